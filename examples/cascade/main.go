// Command cascade follows showers of particles, a generation at a time. Each generation
// is a list, from which a kernel appends the next to another. The result is the same on every device.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

const layers = 64

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	const primaries = 1000
	found, err := follow(context.Background(), dev, primaries, cascadeArgs{Seed: 1, Energy: 10e9, Critical: 10e6})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d showers made %.0f particles in %d generations\n", primaries, found.particles[stopped]+found.particles[split], found.generations)
	for layer, energy := range found.deposits[:32] {
		fmt.Printf("layer %2d: %7.3f MeV for each\n", layer, energy/primaries/1e6)
	}
}

// showers is what they have left.
type showers struct {
	deposits, particles []float64
	generations         int
}

func follow(ctx context.Context, dev backend.Device, primaries int, a cascadeArgs) (found showers, err error) {
	capacity := primaries * int(a.Energy/a.Critical) // each particle in a list has the critical energy, at least
	var errs [4]error
	a.Parents, errs[0] = reduce.NewList[particle](dev, "parents", capacity)
	defer a.Parents.Close()
	a.Children, errs[1] = reduce.NewList[particle](dev, "children", capacity)
	defer a.Children.Close()
	a.Deposits, errs[2] = reduce.NewTally[float64](dev, "deposits", layers)
	defer a.Deposits.Close()
	a.Particles, errs[3] = reduce.NewTally[float64](dev, "particles", fates)
	defer a.Particles.Close()
	if err := errors.Join(errs[:]...); err != nil {
		return found, err
	}
	if found.generations, err = a.runGenerations(ctx, dev, primaries); err != nil {
		return found, err
	}
	found.deposits, errs[0] = a.Deposits.Sums(ctx)
	found.particles, errs[1] = a.Particles.Sums(ctx)
	return found, errors.Join(errs[:]...)
}

func (a cascadeArgs) runGenerations(ctx context.Context, dev backend.Device, primaries int) (generations int, err error) {
	if err := launchKernel.Run(ctx, dev, primaries, a); err != nil {
		return 0, err
	}
	for generations = 1; ; generations++ {
		a.Parents, a.Children = a.Children, a.Parents
		parents, err := a.Parents.Buffer(ctx)
		if err != nil || parents.Len() == 0 {
			return generations, err
		}
		if err := a.Children.Clear(ctx); err != nil {
			return generations, err
		}
		if err := divideKernel.Run(ctx, dev, parents.Len(), a); err != nil {
			return generations, err
		}
	}
}
