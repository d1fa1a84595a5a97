// Command transport carries the photons of a flash through a tank, a collision at a
// time, and times their arrival at its wall. After each step the survivors are
// compacted, and only totals leave the device. The result is the same on every device.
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

// flight is the photons on their way, and the room that their steps need.
type flight struct {
	stepArgs
	spare        backend.Buffer[sphoton.Photon]
	arrivalTimes backend.Buffer[float32]
	histogram    backend.Buffer[uint64]
	seen         arrivals
}

// flash sends a beam of n photons out from the centre, and follows them until none is left.
func (t tank) flash(ctx context.Context, dev backend.Device, n int) (seen arrivals, err error) {
	f := flight{stepArgs: stepArgs{Tank: t, Seed: 1}}
	defer func() { err = errors.Join(err, f.close()) }()
	if err := f.makeRoom(dev, n); err != nil {
		return seen, err
	}
	source := storch.DefaultSource()
	source.Shape, source.NumPhoton, source.Pos = storch.Point, uint64(n), [3]float32{}
	if err := storch.GenerateInto(ctx, f.Photons, source, storch.Options{}); err != nil {
		return seen, err
	}
	for ; f.Photons.Len() > 0; f.Step++ {
		if err := f.advance(ctx); err != nil {
			return seen, err
		}
	}
	err = f.histogram.Download(f.seen.histogram[:])
	return f.seen, err
}

func (f *flight) makeRoom(dev backend.Device, n int) error {
	return errors.Join(
		allocate(&f.Photons, dev, "photons", n), allocate(&f.spare, dev, "spare photons", n),
		allocate(&f.Times, dev, "times", n), allocate(&f.arrivalTimes, dev, "arrival times", n),
		allocate(&f.Arrived, dev, "arrived", n), allocate(&f.Survived, dev, "survived", n),
		allocate(&f.histogram, dev, "histogram", bins))
}

func allocate[T any](b *backend.Buffer[T], dev backend.Device, label string, n int) (err error) {
	*b, err = backend.Alloc[T](dev, label, n)
	return err
}

func (f *flight) close() error {
	return errors.Join(f.Photons.Close(), f.spare.Close(), f.Times.Close(), f.arrivalTimes.Close(), f.Arrived.Close(), f.Survived.Close(), f.histogram.Close())
}

// advance takes a step, notes the arrivals, and keeps only the survivors.
func (f *flight) advance(ctx context.Context) error {
	if err := stepKernel.Run(ctx, f.Photons.Device(), f.Photons.Len(), f.stepArgs); err != nil {
		return err
	}
	if err := f.noteArrivals(ctx); err != nil {
		return err
	}
	left, err := reduce.CompactInto(ctx, f.spare, f.Photons, f.Survived)
	if err != nil {
		return err
	}
	f.Photons, f.spare = f.spare, f.Photons // the survivors only get fewer, so the spare stays long enough
	return errors.Join(shorten(&f.Photons, left), shorten(&f.Times, left), shorten(&f.Arrived, left), shorten(&f.Survived, left))
}

func shorten[T any](b *backend.Buffer[T], n int) error {
	start, err := b.Slice(0, n)
	if err == nil {
		*b = start
	}
	return err
}

func (f *flight) noteArrivals(ctx context.Context) error {
	n, err := reduce.CompactInto(ctx, f.arrivalTimes, f.Times, f.Arrived)
	if err != nil || n == 0 {
		return err
	}
	times, err := f.arrivalTimes.Slice(0, n)
	if err != nil {
		return err
	}
	_, latest, minMaxErr := reduce.MinMax(ctx, times)
	outside, histogramErr := reduce.HistogramInto(ctx, f.histogram, times, 0, bins*binWidth)
	f.seen.latest = max(f.seen.latest, latest)
	f.seen.late += outside.Over
	return errors.Join(minMaxErr, histogramErr, reduce.Accumulate(ctx, &f.seen.times, times))
}
