package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func noise(rng *rand.Rand, count int) []complex128 {
	signals := make([]complex128, count*points)
	for k := range signals {
		signals[k] = complex(rng.Float64()-0.5, rng.Float64()-0.5)
	}
	return signals
}

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: transformKernel.Name(), Run: func(c *conformance.Trial) error {
		signals := noise(c.Rand, 3)
		err := transformAll(c.Context, c.Device, signals)
		conformance.Record(c, "transforms", signals...)
		return err
	}})
}

// gonum has another order of operations, so the two agree only to their rounding.
func TestItAgreesWithGonums(t *testing.T) {
	signals := noise(rand.New(rand.NewPCG(1, 2)), 300)
	var want []complex128
	for signal := range slices.Chunk(signals, points) {
		want = append(want, fourier.NewCmplxFFT(points).Coefficients(nil, signal)...)
	}
	Each(t, func(t *testing.T, dev backend.Device) {
		got := slices.Clone(signals)
		if err := transformAll(t.Context(), dev, got); err != nil || !cmplxs.EqualApprox(got, want, 1e-13) {
			t.Errorf("%v: it is %v from gonum's", err, cmplxs.Distance(got, want, 2))
		}
	})
}
