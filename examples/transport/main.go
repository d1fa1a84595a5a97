// Command transport carries the photons of a flash through a tank, a collision at a
// time, and times their arrival at its wall. Each step appends the survivors to a list. The
// steps are queued, and only totals leave the device. The result is the same on every device.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

var example = tank{Radius: 2000, FreePath: 1000, Albedo: 0.8, Speed: 225}

const (
	bins     = 10
	binWidth = 4 // ns
)

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	const photons = 1_000_000
	seen, err := example.flash(context.Background(), dev, photons)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d photons arrived, after %.4f ns on average and %.1f at most\n", seen.times.Count(), photons, seen.times.Mean(), seen.latest)
	for bin, count := range seen.histogram {
		fmt.Printf("from %2d ns: %d\n", bin*binWidth, count)
	}
	fmt.Printf("from %2d ns: %d\n", bins*binWidth, seen.late)
}

// arrivals is what the wall has seen.
type arrivals struct {
	times     reduce.Accumulator
	latest    float32
	histogram [bins]uint64
	late      uint64 // after the last bin
}

// flash sends a beam of n photons out from the centre, and follows them until none is left.
func (t tank) flash(ctx context.Context, dev backend.Device, n int) (seen arrivals, err error) {
	f := flight{Tank: t, Seed: 1}
	var errs [4]error
	f.Flash, errs[0] = backend.Alloc[sphoton.Photon](dev, "flash", n)
	defer f.Flash.Close()
	f.Photons, errs[1] = reduce.NewList[sphoton.Photon](dev, "photons", n)
	defer f.Photons.Close()
	f.Survivors, errs[2] = reduce.NewList[sphoton.Photon](dev, "survivors", n)
	defer f.Survivors.Close()
	f.ArrivalTimes, errs[3] = reduce.NewList[float32](dev, "arrival times", n)
	defer f.ArrivalTimes.Close()
	if err := errors.Join(errs[:]...); err != nil {
		return seen, err
	}
	if err := backend.Queue(ctx, dev, f.follow); err != nil {
		return seen, err
	}
	times, err := f.ArrivalTimes.Buffer(ctx)
	if err != nil || times.Len() == 0 {
		return seen, err
	}
	return summarize(ctx, times)
}

// follow asks how many photons are left only now and then, since that waits for the device. In between, their last count bounds the items.
func (f *flight) follow(ctx context.Context) error {
	const stepsInRound = 4
	dev, left := f.Flash.Device(), f.Flash.Len()
	source := storch.DefaultSource()
	source.Shape, source.NumPhoton, source.Pos = storch.Point, uint64(left), [3]float32{}
	if err := errors.Join(storch.GenerateInto(ctx, f.Flash, source, storch.Options{}), startKernel.Run(ctx, dev, left, *f)); err != nil {
		return err
	}
	for left > 0 {
		for range stepsInRound {
			f.Photons, f.Survivors = f.Survivors, f.Photons
			if err := errors.Join(f.Survivors.Clear(ctx), stepKernel.Run(ctx, dev, left, *f)); err != nil {
				return err
			}
			f.Step++
		}
		survivors, err := f.Survivors.Buffer(ctx)
		if err != nil {
			return err
		}
		left = survivors.Len()
	}
	return nil
}

func summarize(ctx context.Context, times backend.Buffer[float32]) (seen arrivals, err error) {
	histogram, err := backend.Alloc[uint64](times.Device(), "histogram", bins)
	if err != nil {
		return seen, err
	}
	defer histogram.Close()
	_, latest, minMaxErr := reduce.MinMax(ctx, times)
	outside, histogramErr := reduce.HistogramInto(ctx, histogram, times, 0, bins*binWidth)
	seen.latest, seen.late = latest, outside.Over
	err = errors.Join(minMaxErr, histogramErr, reduce.Accumulate(ctx, &seen.times, times), histogram.Download(seen.histogram[:]))
	return seen, err
}
