// Package tallied is for a kernel that also counts something as it goes, such as the
// photons that used up their tries. It has the counters, and backend's Collect and Batches with one.
package tallied

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
)

// Fill is a backend.Fill that gives its count.
type Fill[T any] func(ctx context.Context, dst backend.Buffer[T], first uint64) (tally uint64, err error)

// Gather lends run so many zeros on dev as result has room for, and downloads what it makes of them.
func Gather[T any](dev backend.Device, result []T, run func(backend.Buffer[T]) error) error {
	return backend.Scratch(dev, len(result), func(zeros backend.Buffer[T]) error {
		if err := run(zeros); err != nil {
			return err
		}
		return zeros.Download(result)
	})
}

// Run is Gather for one counter.
func Run(dev backend.Device, run func(counter backend.Buffer[uint64]) error) (uint64, error) {
	var tally [1]uint64
	err := Gather(dev, tally[:], run)
	return tally[0], err
}

// Collect adds up the counts.
func Collect[T any](ctx context.Context, dev backend.Device, count uint64, fill Fill[T]) (items []T, total uint64, err error) {
	items, err = backend.Collect(ctx, dev, count, func(ctx context.Context, dst backend.Buffer[T], first uint64) error {
		tally, err := fill(ctx, dst, first)
		total += tally
		return err
	})
	return items, total, err
}

// Batches yields what join makes of each batch and its count.
func Batches[T, R any](ctx context.Context, dev backend.Device, count uint64, size int, fill Fill[T], join func([]T, uint64) R) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		tallies := make(chan uint64, 2) // the device is at most two batches ahead
		fillAndSend := func(ctx context.Context, dst backend.Buffer[T], first uint64) error {
			tally, err := fill(ctx, dst, first)
			select {
			case tallies <- tally:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		for batch, err := range backend.Batches(ctx, dev, count, size, fillAndSend) {
			var tally uint64
			if err == nil {
				tally = <-tallies
			}
			if !yield(join(batch, tally), err) {
				return
			}
		}
	}
}
