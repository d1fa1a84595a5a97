package main

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.Check(t, slabKernel, 10_000, func(c *conformance.Trial) slabArgs {
		return slabArgs{conformance.InOut(c, "tallies", make([]tally, tallies)), c.Rand.Uint64(), 4, 0.9}
	})
}

// With no scattering the answer is Beer's law. The others are from van de Hulst's
// tables for isotropic scattering at normal incidence, in "Multiple Light Scattering".
func TestTheSharesAreTheKnownOnes(t *testing.T) {
	const particles = 1_000_000
	dev := testdev.Open(t, "auto")
	for _, known := range []struct {
		albedo                 float32
		reflected, transmitted float64
	}{{0, 0, 1 / math.E}, {0.9, 0.2674, 0.5916}, {1, 0.3413, 0.6587}} {
		got := testdev.Must(count(t.Context(), dev, particles, slabArgs{Seed: 1, Thickness: 1, Albedo: known.albedo}))
		for end, want := range map[fate]float64{reflected: known.reflected, transmitted: known.transmitted} {
			if share := float64(got[end]) / particles; math.Abs(share-want) > 4*math.Sqrt(want*(1-want)/particles) {
				t.Errorf("albedo %v, fate %d: %v, want %v", known.albedo, end, share, want)
			}
		}
		if sum := got[reflected] + got[transmitted] + got[absorbed]; sum != particles {
			t.Errorf("albedo %v: %d particles were counted", known.albedo, sum)
		}
	}
}

func BenchmarkSlab(b *testing.B) {
	testdev.BesidePeers(b, "slab", 1<<28, func(b *testing.B, dev backend.Device, n int) (func() error, backend.Buffer[tally]) {
		args := slabArgs{testdev.Buffer(b, dev, make([]tally, tallies)...), 1, 4, 0.9}
		return func() error { return slabKernel.Run(b.Context(), dev, n, args) }, args.Tallies
	})
}
