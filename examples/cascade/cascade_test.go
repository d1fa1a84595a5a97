package main

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: divideKernel.Name(), Run: func(c *conformance.Trial) error {
		found, err := follow(c.Context, c.Device, 40, cascadeArgs{Seed: c.Rand.Uint64(), Energy: 1e9, Critical: 1e7})
		conformance.Record(c, "deposits", found.deposits...)
		conformance.Record(c, "particles", found.particles...)
		conformance.Record(c, "generations", found.generations)
		return err
	}})
}

// A stick of length x, whose pieces are broken at random until all are shorter than 1, ends as 2x pieces on average. The
// piece that holds a given point is broken 1 + 2·ln x times on average, and each break is one mean free path deeper.
func TestTheShowersAreThoseOfABrokenStick(t *testing.T) {
	const primaries, energy, critical = 10_000, 1e9, 1e7
	found := Must(follow(t.Context(), Open(t, "auto"), primaries, cascadeArgs{Seed: 1, Energy: energy, Critical: critical}))
	var total, depth float64
	for layer, deposit := range found.deposits {
		total += deposit
		depth += (float64(layer) + 0.5) * deposit / (primaries * energy)
	}
	if total != primaries*energy || found.particles[stopped] != found.particles[split]+primaries {
		t.Errorf("energy or particles were lost: %v and %v", total, found.particles)
	}
	const x = energy / critical
	// The variance of the pieces is less than x, and that of a point's depth is 1 + 4·ln x.
	if pieces := found.particles[stopped] / primaries; math.Abs(pieces-2*x) > 4*math.Sqrt(x/primaries) {
		t.Errorf("a shower ends as %.2f particles, want %v", pieces, 2*x)
	}
	if want := 1 + 2*math.Log(x); math.Abs(depth-want) > 4*math.Sqrt((1+4*math.Log(x))/primaries) {
		t.Errorf("its energy is left at the depth %.3f, want %.3f", depth, want)
	}
}
