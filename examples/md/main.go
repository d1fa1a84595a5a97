// Command md melts a crystal of Lennard-Jones atoms, by molecular dynamics with cell lists. The motion is chaotic, so
// a difference in one bit would soon grow to a different trajectory. There is none: every device gives the same one.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/lockstep/lockstep"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	dev, err := lockstep.Open("auto")
	if err != nil {
		return err
	}
	defer dev.Close()
	b, err := newBox(dev, crystal(16, liquidSpacing), 0.004)
	defer func() { err = errors.Join(err, b.close()) }()
	if err != nil {
		return err
	}
	const stepsInRound = 200
	for round := 1; round <= 5; round++ {
		if err := b.advance(ctx, stepsInRound); err != nil {
			return err
		}
		ofMotion, ofPosition, err := b.energies(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("step %4d: kinetic %.9f, potential %.9f, total %.5f\n", round*stepsInRound, ofMotion, ofPosition, ofMotion+ofPosition)
	}
	return nil
}

// liquidSpacing gives the density of the liquid near its triple point, 0.844.
const liquidSpacing = 1.058

// sample is atoms in a cube of that side.
type sample struct {
	pos, vel []vec
	side     float32
}

// crystal is a cubic lattice, with each atom up to a tenth of the spacing from its site, and a random velocity.
func crystal(along int, spacing float32) sample {
	rng := rand.New(rand.NewPCG(1, 2))
	near := func(site int) float32 { return float32(1000*site+400+rng.IntN(200)) / 1000 * spacing }
	speed := func() float32 { return float32(rng.IntN(4001)-2000) / 1000 }
	atoms := sample{side: float32(along) * spacing}
	for i := range along * along * along {
		atoms.pos = append(atoms.pos, vec{X: near(i % along), Y: near(i / along % along), Z: near(i / along / along)})
		atoms.vel = append(atoms.vel, vec{X: speed(), Y: speed(), Z: speed()})
	}
	return atoms
}
