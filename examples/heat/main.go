// Command heat lets a square plate cool through its edges, by thousands of short steps in a queue. The result is the same on every device.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	const side = 129
	plate := bump(side)
	changes, err := cool(context.Background(), dev, plate, side, 1e-8)
	if err != nil {
		log.Fatal(err)
	}
	steps := len(changes)
	fmt.Printf("after %d steps the centre is at %.5f, and by the closed form at %.5f\n", steps, plate[len(plate)/2], decay(side, steps))
}

// bump is a plate's slowest mode, which keeps its shape as it cools. Its centre is at 1.
func bump(side int) []float32 {
	wave := func(k int) float64 { return kmath.Sin(math.Pi * float64(k) / float64(side-1)) }
	plate := make([]float32, side*side)
	for y := 1; y < side-1; y++ {
		for x := 1; x < side-1; x++ {
			plate[y*side+x] = float32(wave(x) * wave(y))
		}
	}
	return plate
}

// decay is the factor by which the heat equation makes the bump fall in the time of so many steps.
func decay(side, steps int) float64 {
	waveNumber := math.Pi / float64(side-1)
	return math.Exp(-2 * waveNumber * waveNumber * rate * float64(steps))
}

// stepsInRound is how many are queued between two looks at the change. Each look waits for the device.
const stepsInRound = 100

// cool steps the plate by whole rounds, until a step's change is below the limit. It gives the change of every step.
func cool(ctx context.Context, dev backend.Device, plate []float32, side int, limit float64) (changes []float64, err error) {
	a := stepArgs{Side: side}
	var errs [3]error
	a.From, errs[0] = backend.AllocFrom(dev, "plate", plate)
	defer a.From.Close()
	a.To, errs[1] = backend.AllocFrom(dev, "next plate", plate)
	defer a.To.Close()
	a.Change, errs[2] = reduce.NewTally[float32](dev, "change", stepsInRound)
	defer a.Change.Close()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	err = backend.Queue(ctx, dev, func(ctx context.Context) error {
		for {
			ofRound, err := a.round(ctx, dev)
			if changes = append(changes, ofRound...); err != nil || slices.Min(ofRound) < limit {
				return err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return changes, a.From.Download(plate)
}

func (a *stepArgs) round(ctx context.Context, dev backend.Device) (changes []float64, err error) {
	if err := a.Change.Clear(ctx); err != nil {
		return nil, err
	}
	for a.Slot = range stepsInRound {
		if err := stepKernel.Run(ctx, dev, a.Side-2, a.Side-2, *a); err != nil {
			return nil, err
		}
		a.From, a.To = a.To, a.From
	}
	return a.Change.Sums(ctx)
}
