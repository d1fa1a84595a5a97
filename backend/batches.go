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
// it must neither keep nor close. Batches and Collect call it in order, one
// call at a time.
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
		if err := pump(ctx, dev, count, size, fill, func(batch []T) bool { return yield(batch, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// Collect returns the count items that fill makes, as one slice.
func Collect[T any](ctx context.Context, dev Device, count uint64, fill Fill[T]) ([]T, error) {
	d, err := checkSequence[T](ctx, dev, 0)
	if err != nil {
		return nil, err
	}
	all := []T{}
	if !d.info.HostMemory && count <= uint64(deviceBatchBytes/memview.Size[T]()) {
		// One batch. Unlike make, Clone does not clear the memory first, which would take longer than the GPU does.
		err = pump(ctx, dev, count, 0, fill, func(batch []T) bool { all = slices.Clone(batch); return true })
		return all, err
	}
	all, err = hostmem.Make[T](count)
	if err != nil {
		return nil, &Error{Op: "collect", Label: "result", Err: err}
	}
	if d.info.HostMemory && count > 0 {
		err = fill(ctx, borrowHost(d, all), 0)
	} else {
		done := 0
		err = pump(ctx, dev, count, 0, fill, func(batch []T) bool {
			done += copy(all[done:], batch)
			return true
		})
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}

func checkSequence[T any](ctx context.Context, dev Device, size int) (*device, error) {
	if size < 0 {
		return nil, inputerr.Errorf("the batch size %d is negative", size)
	}
	d, nilErr := coreOf(dev)
	_, err := byteSize[T](size)
	if err = errors.Join(nilErr, err, ctx.Err()); err == nil && d.closed.Load() {
		err = d.errClosed()
	}
	return d, err
}

// pump passes each batch to take until take returns false.
func pump[T any](ctx context.Context, dev Device, count uint64, size int, fill Fill[T], take func([]T) bool) error {
	d, err := checkSequence[T](ctx, dev, size)
	if err != nil || count == 0 {
		return err
	}
	if size == 0 && d.info.HostMemory {
		size = max(hostBatchBytes/memview.Size[T](), 1)
	} else if size == 0 {
		size = max(deviceBatchBytes/memview.Size[T](), 1)
	}
	size = int(min(uint64(size), count))

	var stages [2]*stage
	for i := range stages {
		if stages[i], err = d.borrowStage(size * memview.Size[T]()); err != nil {
			return err
		}
		defer d.returnStage(stages[i])
		if uint64(size) == count { // nothing to overlap
			batch, err := produce(ctx, d, stages[0], 0, size, fill)
			if err == nil {
				take(batch)
			}
			return err
		}
	}

	// The channel is unbuffered, so when a send is taken the other stage is free again.
	ready := make(chan []T)
	inner, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		for range ready { // wait for the device
		}
	}()
	var failure error
	go func() {
		defer close(ready)
		for first, turn := uint64(0), 0; first < count; turn ^= 1 {
			n := min(uint64(size), count-first)
			var batch []T
			if batch, failure = produce(inner, d, stages[turn], first, int(n), fill); failure != nil {
				return
			}
			ready <- batch
			first += n
		}
	}()
	for batch := range ready {
		if err := ctx.Err(); err != nil || !take(batch) {
			return err
		}
	}
	return failure
}

func produce[T any](ctx context.Context, d *device, s *stage, first uint64, n int, fill Fill[T]) ([]T, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	batch := memview.As[T](s.host.data)[:n:n]
	if d.info.HostMemory {
		return batch, fill(ctx, borrowHost(d, batch), first)
	}
	dst := Buffer[T]{span: span{res: s.device.res, n: n}}
	if err := fill(ctx, dst, first); err != nil {
		return nil, err
	}
	return batch, dst.Download(batch)
}
