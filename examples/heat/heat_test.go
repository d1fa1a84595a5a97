package main

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: stepKernel.Name(), Run: func(c *conformance.Trial) error {
		plate := bump(13)
		changes, err := cool(c.Context, c.Device, plate, 13, 1e-6)
		conformance.Record(c, "plate", plate...)
		conformance.Record(c, "changes", changes...)
		return err
	}})
}

// The steps have a closed form of their own, which differs from the equation's by the square of a cell's side.
func TestThePlateCoolsByTheClosedForm(t *testing.T) {
	const side = 65
	factor := 1 - 8*rate*math.Pow(math.Sin(math.Pi/2/(side-1)), 2)
	Each(t, func(t *testing.T, dev backend.Device) {
		plate := bump(side)
		changes := Must(cool(t.Context(), dev, plate, side, 1e-5))
		fall := math.Pow(factor, float64(len(changes)))
		if len(changes) < 1000 || math.Abs(fall/decay(side, len(changes))-1) > 2e-3 {
			t.Fatalf("in %d steps it should fall to %v, and by the equation to %v", len(changes), fall, decay(side, len(changes)))
		}
		for at, start := range bump(side) {
			if want := float64(start) * fall; math.Abs(float64(plate[at])-want) > 1e-4*want {
				t.Fatalf("cell %d is at %v, want %v", at, plate[at], want)
			}
		}
		const squaresOfBump = (side - 1) * (side - 1) / 4
		for k, change := range changes {
			if want := squaresOfBump * math.Pow((1-factor)*math.Pow(factor, float64(k)), 2); math.Abs(change-want) > 1e-3*want {
				t.Fatalf("step %d changes it by %v, want %v", k, change, want)
			}
		}
	})
}
