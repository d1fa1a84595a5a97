// Command absorb moves torch photons through an absorbing medium, with a kernel of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

var (
	lengths = []float32{900, 5000, 3000, 400}
	sampler = backend.TextureOptions{Filter: cumath.Linear, Address: cumath.Clamp}
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dev, err := lockstep.Open("auto")
	if err != nil {
		return err
	}
	defer dev.Close() // which frees the buffer and the texture too

	const n = 1_000_000
	photons, allocErr := backend.Alloc[sphoton.Photon](dev, "photons", n)
	table, tableErr := backend.NewTexture(dev, "absorption lengths", len(lengths), 1, lengths, sampler)
	if err := errors.Join(allocErr, tableErr); err != nil {
		return err
	}
	if err := storch.GenerateInto(ctx, photons, storch.DefaultSource(), storch.Options{Seed: 1}); err != nil {
		return err
	}
	if err := absorb.Run(ctx, dev, n, absorbArgs{Photons: photons, Lengths: table, Seed: 2, Depth: 2000, Speed: 225}); err != nil {
		return err
	}
	result, absorbed := make([]sphoton.Photon, n), 0
	if err := photons.Download(result); err != nil {
		return err
	}
	for _, p := range result {
		if p.Flag == flagAbsorbed {
			absorbed++
		}
	}
	fmt.Printf("%d of %d photons were absorbed\n", absorbed, n)
	return nil
}
