// Command slab counts the particles that a scattering slab reflects, transmits
// and absorbs, with the same result on every device.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
)

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	total, err := count(context.Background(), dev, 2_000_000, slabArgs{Seed: 1, Thickness: 4, Albedo: 0.9})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d reflected, %d transmitted, %d absorbed\n", total[reflected], total[transmitted], total[absorbed])
}

func count(ctx context.Context, dev backend.Device, particles int, args slabArgs) (total [fates]uint64, err error) {
	if args.Counts, err = backend.Alloc[uint64](dev, "counts", len(total)); err != nil {
		return total, err
	}
	defer args.Counts.Close()
	if err := slabKernel.Run(ctx, dev, particles, args); err != nil {
		return total, err
	}
	err = args.Counts.Download(total[:])
	return total, err
}
