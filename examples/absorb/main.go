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
	"github.com/lockstep/lockstep/reduce"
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
	defer dev.Close() // which frees the buffers and the texture too

	const n, depth = 1_000_000, 2000
	photons, allocErr := backend.Alloc[sphoton.Photon](dev, "photons", n)
	paths, pathsErr := backend.Alloc[float32](dev, "paths", n)
	quarters, quartersErr := backend.Alloc[uint64](dev, "quarters", 4)
	table, tableErr := backend.NewTexture(dev, "absorption lengths", len(lengths), 1, lengths, sampler)
	if err := errors.Join(allocErr, pathsErr, quartersErr, tableErr); err != nil {
		return err
	}
	if err := storch.GenerateInto(ctx, photons, storch.DefaultSource(), storch.Options{Seed: 1}); err != nil {
		return err
	}
	if err := absorb.Run(ctx, dev, n, absorbArgs{Photons: photons, Paths: paths, Lengths: table, Seed: 2, Depth: depth, Speed: 225}); err != nil {
		return err
	}
	// A photon that got through has gone the whole depth, which is over the last bin.
	outside, err := reduce.HistogramInto(ctx, quarters, paths, 0, depth)
	if err != nil {
		return err
	}
	var counts [4]uint64
	if err := quarters.Download(counts[:]); err != nil {
		return err
	}
	fmt.Printf("%d of %d photons were absorbed\n", n-outside.Over, n)
	fmt.Println("in each quarter of the depth:", counts)
	return nil
}
