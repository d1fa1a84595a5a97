package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func open(t testing.TB, dev backend.Device, atoms sample, step float32) *box {
	b := Must(newBox(dev, atoms, step))
	t.Cleanup(func() { Must(0, b.close()) })
	return b
}

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: pushKernel.Name(), Run: func(c *conformance.Trial) (err error) {
		b, err := newBox(c.Device, crystal(4, 2.6), 0.05)
		defer func() { err = errors.Join(err, b.close()) }()
		if err := errors.Join(err, b.advance(c.Context, 4)); err != nil {
			return err
		}
		ofMotion, ofPosition, err := b.energies(c.Context)
		conformance.Record(c, "energies", ofMotion, ofPosition)
		conformance.Record(c, "positions", Values(b.Pos)...)
		return err
	}})
}

// Every device meets the digest, so a machine without a GPU still checks the trajectory that one gave.
func TestTenThousandStepsKeepTheEnergyAndEndInTheSameBits(t *testing.T) {
	const digest = "c28134d74f522fb7"
	Each(t, func(t *testing.T, dev backend.Device) {
		b := open(t, dev, crystal(6, 1.26), 0.002)
		var totals []float64
		for _, steps := range []int{1, 999, 3000, 3000, 3000} {
			Must(0, b.advance(t.Context(), steps))
			ofMotion, ofPosition, err := b.energies(t.Context())
			Must(0, err)
			if totals = append(totals, ofMotion+ofPosition); math.Abs(ofMotion+ofPosition-totals[0]) > 5e-4*ofMotion {
				t.Errorf("the energy of an atom goes %v, of which %v is kinetic", totals, ofMotion)
			}
		}
		if got := fmt.Sprintf("%.8x", sha256.Sum256(memview.As[byte](append(Values(b.Pos), Values(b.Vel)...)))); got != digest {
			t.Errorf("the digest is %s", got)
		}
	})
}

func TestTheForcesAreThoseOfAllPairs(t *testing.T) {
	b := open(t, Open(t, "auto"), crystal(10, liquidSpacing), 0.004)
	Must(0, b.advance(t.Context(), 30))
	pos, side := Values(b.Pos), float64(b.Side)
	for i, got := range Values(b.Force) {
		var want [4]float64
		for j, q := range pos {
			p := pos[i]
			d := [3]float64{math.Remainder(float64(p.X-q.X), side), math.Remainder(float64(p.Y-q.Y), side), math.Remainder(float64(p.Z-q.Z), side)}
			if r := math.Sqrt(d[0]*d[0] + d[1]*d[1] + d[2]*d[2]); j != i && r < cutoff {
				for k := range d {
					want[k] += (48*math.Pow(r, -13) - 24*math.Pow(r, -7)) * d[k] / r
				}
				want[3] += (4*(math.Pow(r, -12)-math.Pow(r, -6)) - atCutoff) / 2
			}
		}
		for k, part := range []float32{got.X, got.Y, got.Z, got.W} {
			if math.Abs(float64(part)-want[k]) > 2e-3 {
				t.Fatalf("atom %d has %v, want %v", i, got, want)
			}
		}
	}
}

// The step is of no length, so that each meets the same lattice as the peer's does.
func BenchmarkSteps(b *testing.B) {
	for _, along := range []int{32, 100} {
		steps := Steps{Job: fmt.Sprint("md", along), InRound: 20}
		steps.Ours = func(b *testing.B, dev backend.Device) func(context.Context) {
			box := open(b, dev, crystal(along, liquidSpacing), 0)
			return func(ctx context.Context) {
				Must(0, box.advance(ctx, steps.InRound))
				Must(0, Must(box.Starts.Slice(0, 1)).Download(make([]int32, 1)))
			}
		}
		b.Run(fmt.Sprint(along), steps.Benchmark)
	}
}
