package main

import (
	"errors"
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: "update", Run: func(c *conformance.Trial) (err error) {
		const side = 192
		alike := make([]uint32, words(side))
		l := lattice{black: conformance.InOut(c, "black", alike), white: conformance.InOut(c, "white", alike), side: side, temperature: 2.5}
		for range 5 {
			err = errors.Join(err, l.sweep(c.Context))
		}
		broken := conformance.InOut(c, "broken", []int64{0})
		return errors.Join(err, measureKernel.Run(c.Context, c.Device, words(side), measureArgs{l.half(1), broken}))
	}})
}

// onsager is the exact energy of a spin in an infinite lattice. The elliptic integral comes from the arithmetic-geometric mean.
func onsager(temperature float64) float64 {
	tanh := math.Tanh(2 / temperature)
	complement := 2*tanh*tanh - 1
	a, g := 1.0, math.Abs(complement)
	for range 20 {
		a, g = (a+g)/2, math.Sqrt(a*g)
	}
	return -(1 + complement/a) / tanh
}

func TestTheEnergyIsOnsagers(t *testing.T) {
	dev := testdev.Open(t, "auto")
	for _, temperature := range []float64{1.5, 2, 3} {
		got := testdev.Must(meanEnergy(t.Context(), dev, 128, temperature, 600))
		t.Logf("T = %v: %.4f; Onsager has %.4f", temperature, got, onsager(temperature))
		if math.Abs(got-onsager(temperature)) > 0.005 {
			t.Fail()
		}
	}
}

func BenchmarkIsing(b *testing.B) {
	const sweeps = 8
	testdev.BesidePeers(b, "ising", 2*sweeps*words(1<<16), nil, func(b *testing.B, dev backend.Device, n int) (func() error, backend.Buffer[uint32]) {
		side := int(math.Sqrt(float64(n / sweeps * wordSpins)))
		alike := make([]uint32, words(side))
		l := lattice{black: testdev.Buffer(b, dev, alike...), white: testdev.Buffer(b, dev, alike...), side: side, temperature: 2}
		return func() (err error) {
			for range sweeps {
				err = errors.Join(err, l.sweep(b.Context()))
			}
			return err
		}, l.white
	})
}
