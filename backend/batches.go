package backend

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/hostmem"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memview"
)

// Fill writes items first, first+1, ... of some sequence to all of dst, which
// it must neither keep nor close. Batches, Collect and CollectInto call it in order, one
// call at a time. If it panics they give an error that matches ErrKernel.
type Fill[T any] func(ctx context.Context, dst Buffer[T], first uint64) error

// Default batches: enough to hide a GPU's launch time, and to stay in a CPU's cache.
const (
	deviceBatchBytes = 32 << 20
	hostBatchBytes   = 8 << 20
)

// Batches yields the count items that fill makes, size at a time (0 picks a
// good size). While the loop's body works on one batch the device makes the
// next. A batch is valid only until the body returns. An error ends the loop.
func Batches[T any](ctx context.Context, dev Device, count uint64, size int, fill Fill[T]) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		s, err := newSequence(ctx, dev, count, size, fill)
		if err == nil {
			err = s.eachBatch(ctx, func(batch []T) bool { return yield(batch, nil) })
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Collect returns the count items that fill makes, as one slice.
func Collect[T any](ctx context.Context, dev Device, count uint64, fill Fill[T]) ([]T, error) {
	s, err := newSequence(ctx, dev, count, 0, fill)
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return []T{}, nil
	}
	if !s.dev.info.HostMemory && s.isOneBatch() {
		return s.cloneOnlyBatch(ctx)
	}
	all, err := hostmem.Make[T](count)
	if err != nil {
		return nil, &Error{Op: "collect", Label: "result", Err: err}
	}
	if err := s.writeTo(ctx, all); err != nil {
		return nil, err
	}
	return all, nil
}

// CollectInto is Collect into a slice of the caller's, which it fills. The CPU writes it in place.
// After an error, what dst holds is unspecified.
func CollectInto[T any](ctx context.Context, dev Device, dst []T, fill Fill[T]) error {
	s, err := newSequence(ctx, dev, uint64(len(dst)), 0, fill)
	if err != nil || len(dst) == 0 {
		return err
	}
	return s.writeTo(ctx, dst)
}

// newSequence checks the arguments of Batches and its kin, and settles the batch size.
func newSequence[T any](ctx context.Context, dev Device, count uint64, size int, fill Fill[T]) (sequence[T], error) {
	if size < 0 {
		return sequence[T]{}, inputerr.Errorf("the batch size %d is negative", size)
	}
	d, deviceErr := coreOf(dev)
	_, sizeErr := byteSize[T](size)
	if err := errors.Join(deviceErr, sizeErr, ctx.Err()); err != nil {
		return sequence[T]{}, err
	}
	if d.open.Err() != nil {
		return sequence[T]{}, d.errClosed()
	}
	if size == 0 {
		size = max(d.defaultBatchBytes()/memview.Size[T](), 1)
	}
	return sequence[T]{dev: d, count: count, batchSize: int(min(uint64(size), count)), fill: fill}, nil
}

func (d *device) defaultBatchBytes() int {
	if d.info.HostMemory {
		return hostBatchBytes
	}
	return deviceBatchBytes
}

// cloneOnlyBatch avoids make, since clearing the memory would take longer than the GPU does.
func (s sequence[T]) cloneOnlyBatch(ctx context.Context) (all []T, err error) {
	err = s.eachBatch(ctx, func(batch []T) bool {
		all = slices.Clone(batch)
		return true
	})
	return all, err
}

// writeTo fills all, which has room for every item. The CPU writes it in place.
func (s sequence[T]) writeTo(ctx context.Context, all []T) error {
	if s.dev.info.HostMemory {
		return s.callFill(ctx, borrowHost(s.dev, batchLabel, all), 0)
	}
	done := 0
	return s.eachBatch(ctx, func(batch []T) bool {
		hostmem.Copy(memview.Bytes(all[done:]), memview.Bytes(batch))
		done += len(batch)
		return true
	})
}
