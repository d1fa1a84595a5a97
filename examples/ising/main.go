// Command ising measures the energy of the Ising model on a square lattice, with the same result on every device.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	for _, temperature := range []float64{1.5, 2, 2.5, 3} {
		energy, err := meanEnergy(context.Background(), dev, 256, temperature, 500)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("at T = %.1f the energy of a spin is %.4f\n", temperature, energy)
	}
}

// lattice is a square of spins, joined at its edges. Its side is a multiple of 64.
type lattice struct {
	black, white backend.Buffer[uint32]
	side         int
	temperature  float64
	steps        uint64 // so far; each has random numbers of its own
}

func words(side int) int { return side * side / 2 / wordSpins }

func (l *lattice) half(colour int) half {
	planes := [2]backend.Buffer[uint32]{l.black, l.white}
	return half{Spins: planes[colour], Others: planes[1-colour], Rows: l.side, Words: l.side / 2 / wordSpins, Colour: colour}
}

// sweep offers every spin a flip.
func (l *lattice) sweep(ctx context.Context) error {
	chance := func(rise float64) uint32 { return uint32(kmath.Exp(-rise/l.temperature) * (1<<32 - 1)) }
	for colour := range 2 {
		args := updateArgs{half: l.half(colour), Seed: 1, Step: l.steps, Chance4: chance(4), Chance8: chance(8)}
		if err := updateKernel.Run(ctx, l.black.Device(), l.black.Len(), args); err != nil {
			return err
		}
		l.steps++
	}
	return nil
}

// meanEnergy starts with all spins alike, lets them settle for so many sweeps, and then measures for as many.
func meanEnergy(ctx context.Context, dev backend.Device, side int, temperature float64, sweeps int) (energy float64, err error) {
	black, blackErr := backend.Alloc[uint32](dev, "black", words(side))
	white, whiteErr := backend.Alloc[uint32](dev, "white", words(side))
	broken, brokenErr := backend.Alloc[int64](dev, "broken bonds", 1)
	err = errors.Join(blackErr, whiteErr, brokenErr)
	defer func() { err = errors.Join(err, black.Close(), white.Close(), broken.Close()) }()
	if err != nil {
		return 0, err
	}
	l := lattice{black: black, white: white, side: side, temperature: temperature}
	err = backend.Queue(ctx, dev, func(ctx context.Context) (err error) {
		for sweep := 0; sweep < 2*sweeps && err == nil; sweep++ {
			if err = l.sweep(ctx); err == nil && sweep >= sweeps {
				err = measureKernel.Run(ctx, dev, black.Len(), measureArgs{l.half(0), broken})
			}
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	var total [1]int64
	err = broken.Download(total[:])
	// A spin has two bonds, each of energy −1, or +1 if it is broken.
	return float64(2*total[0])/float64(side*side*sweeps) - 2, err
}
