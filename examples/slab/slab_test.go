package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.Check(t, slabKernel, 10_000, func(c *conformance.Trial) slabArgs {
		return slabArgs{conformance.InOut(c, "counts", make([]uint64, fates)), c.Rand.Uint64(), 4, 0.9}
	})
}

// transport solves the transport equation by discrete ordinates, one generation of collisions at a time.
func transport(thickness, albedo float64) (shares [fates]float64) {
	const cells, angles = 200, 50
	width := thickness / cells
	var collisions [cells]float64
	for k := range collisions {
		collisions[k] = math.Exp(-float64(k)*width) * -math.Expm1(-width)
	}
	shares[transmitted] = math.Exp(-thickness)
	for range 40 {
		var next [cells]float64
		for angle := range angles {
			path := width / ((float64(angle) + 0.5) / angles)
			crosses := math.Exp(-path)
			escapes := (1 - crosses) / path // of those that start in a cell
			for _, end := range []fate{reflected, transmitted} {
				flux := 0.0
				for k := range cells {
					if end == reflected {
						k = cells - 1 - k
					}
					born := albedo * collisions[k] / (2 * angles)
					next[k] += flux*(1-crosses) + born*(1-escapes)
					flux = flux*crosses + born*escapes
				}
				shares[end] += flux
			}
		}
		collisions = next
	}
	shares[absorbed] = max(1-shares[reflected]-shares[transmitted], 0)
	return shares
}

func TestTheSharesAreThoseOfTheTransportEquation(t *testing.T) {
	const particles = 1_000_000
	dev := testdev.Open(t, "auto")
	for _, albedo := range []float32{0, 0.9, 1} {
		got := testdev.Must(count(t.Context(), dev, particles, slabArgs{Seed: 1, Thickness: 1, Albedo: albedo}))
		want := transport(1, float64(albedo))
		t.Logf("albedo %v: %d; the equation gives %.4f", albedo, got, want)
		for end, share := range want {
			if math.Abs(float64(got[end])/particles-share) > 4*math.Sqrt(share*(1-share)/particles) {
				t.Errorf("albedo %v: fate %d is off", albedo, end)
			}
		}
		if sum := got[reflected] + got[transmitted] + got[absorbed]; sum != particles {
			t.Errorf("albedo %v: %d particles were counted", albedo, sum)
		}
	}
}

// plainSlab is the kernel as one would write it without lockstep.
func plainSlab(particles int, thickness, albedo float64) (total [fates]uint64) {
	rng := rand.New(rand.NewPCG(1, 0))
	follow := func() fate {
		for depth, cosine := 0.0, 1.0; ; cosine = 2*rng.Float64() - 1 {
			depth -= cosine * math.Log(1-rng.Float64())
			switch {
			case depth < 0:
				return reflected
			case depth > thickness:
				return transmitted
			case rng.Float64() > albedo:
				return absorbed
			}
		}
	}
	for range particles {
		total[follow()]++
	}
	return total
}

func BenchmarkSlab(b *testing.B) {
	testdev.BesidePeers(b, "slab", 1<<28, func(n int) { plainSlab(n, 4, 0.9) }, func(b *testing.B, dev backend.Device, n int) (func() error, backend.Buffer[uint64]) {
		args := slabArgs{testdev.Buffer(b, dev, make([]uint64, fates)...), 1, 4, 0.9}
		return func() error { return slabKernel.Run(b.Context(), dev, n, args) }, args.Counts
	})
}
