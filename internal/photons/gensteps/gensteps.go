// Package gensteps is the host's work that the sources which take gensteps share. A genstep is a step of
// a particle's track that makes photons. The sources upload gensteps a block at a time, warn of odd ones,
// and count the photons that are exhausted: those that have used up their tries at a wavelength.
package gensteps

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/sphoton"
)

// UploadAt copies a block of values to the part of dst that starts at first.
func UploadAt[T any](dst backend.Buffer[T], first int, values []T) error {
	part, err := dst.Slice(first, first+len(values))
	if err != nil {
		return err
	}
	return part.Upload(values)
}

// CountExhausted lends run a counter on dev that starts at 0, and gives what it ends at.
func CountExhausted(dev backend.Device, run func(counter backend.Buffer[uint64]) error) (uint64, error) {
	var count [1]uint64
	err := backend.Scratch(dev, len(count), func(counter backend.Buffer[uint64]) error {
		if err := run(counter); err != nil {
			return err
		}
		return counter.Download(count[:])
	})
	return count[0], err
}

// Fill is a backend.Fill that also counts its exhausted photons.
type Fill func(ctx context.Context, dst backend.Buffer[sphoton.Photon], first uint64) (exhausted uint64, err error)

// Collect is backend.Collect, and adds up the counts.
func Collect(ctx context.Context, dev backend.Device, count uint64, fill Fill, opts ...backend.FillOption) (photons []sphoton.Photon, exhausted uint64, err error) {
	fillAndAdd := func(ctx context.Context, dst backend.Buffer[sphoton.Photon], first uint64) error {
		more, err := fill(ctx, dst, first)
		exhausted += more
		return err
	}
	photons, err = backend.Collect(ctx, dev, count, fillAndAdd, opts...)
	return photons, exhausted, err
}

// batch is the form of qcerenkov.Result.
type batch = struct {
	Photons   []sphoton.Photon
	Exhausted uint64
}

// Batches is backend.Batches with FillAhead, and gives each batch with its count.
func Batches[Result ~batch](ctx context.Context, dev backend.Device, count uint64, size int, fill Fill, opts ...backend.FillOption) iter.Seq2[Result, error] {
	opts = append([]backend.FillOption{backend.FillAhead()}, opts...)
	return func(yield func(Result, error) bool) {
		counts := make(chan uint64, 2) // the device is at most two batches ahead
		fillAndSend := func(ctx context.Context, dst backend.Buffer[sphoton.Photon], first uint64) error {
			exhausted, err := fill(ctx, dst, first)
			select {
			case counts <- exhausted:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		for photons, err := range backend.Batches(ctx, dev, count, size, fillAndSend, opts...) {
			var exhausted uint64
			if err == nil {
				exhausted = <-counts
			}
			if !yield(Result{Photons: photons, Exhausted: exhausted}, err) {
				return
			}
		}
	}
}
