package backend

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/internal/queued"
)

// Default batches: enough to hide a GPU's launch time, and to stay in a CPU's cache.
const (
	deviceBatchBytes = 32 << 20
	hostBatchBytes   = 8 << 20
)

// filler is a Fill without the type of its items. Its methods are Batches, Collect and CollectInto, for bytes.
type filler struct {
	element reflect.Type
	fill    func(ctx context.Context, dst span, first uint64) error
	opts    []FillOption
}

func (f filler) itemBytes() int { return int(f.element.Size()) }

func (f filler) batches(ctx context.Context, dev Device, count uint64, size int, take func([]byte) bool) error {
	s, err := f.newSequence(ctx, dev, count, size)
	if err != nil {
		return err
	}
	if slices.Contains(f.opts, FillAhead()) {
		return s.eachBatchAhead(ctx, take)
	}
	return s.eachBatch(ctx, take)
}

// collect gives memory that is aligned for the items, since its size is a multiple of theirs.
func (f filler) collect(ctx context.Context, dev Device, count uint64) ([]byte, error) {
	s, err := f.newSequence(ctx, dev, count, 0)
	if err != nil || count == 0 {
		return nil, err
	}
	if !s.dev.info.HostMemory && s.isOneBatch() {
		return s.cloneOnlyBatch(ctx)
	}
	all, err := hostmem.Bytes(count, f.itemBytes())
	if err != nil {
		return nil, &Error{Op: "collect", Label: "result", Err: err}
	}
	if err := s.writeTo(ctx, all); err != nil {
		return nil, err
	}
	return all, nil
}

func (f filler) collectInto(ctx context.Context, dev Device, dst []byte, count uint64) error {
	s, err := f.newSequence(ctx, dev, count, 0)
	if err != nil || count == 0 {
		return err
	}
	return s.writeTo(ctx, dst)
}

// newSequence checks the arguments, and settles the batch size.
func (f filler) newSequence(ctx context.Context, dev Device, count uint64, size int) (*sequence, error) {
	if size < 0 {
		return nil, inputerr.Errorf("the batch size %d is negative", size)
	}
	d, deviceErr := coreOf(dev)
	_, sizeErr := byteSize(f.element, size)
	if err := errors.Join(deviceErr, sizeErr, ctx.Err()); err != nil {
		return nil, err
	}
	if f.fill == nil {
		return nil, inputerr.Errorf("the function that is to fill the batches is nil")
	}
	if d.open.Err() != nil {
		return nil, d.errClosed()
	}
	at, err := d.placeOf(queued.Waiting(ctx))
	if err != nil {
		return nil, err
	}
	if err := d.follow(ctx, at, nil); err != nil {
		return nil, err
	}
	if size == 0 {
		size = max(d.defaultBatchBytes()/f.itemBytes(), 1)
	}
	return &sequence{filler: f, dev: d, count: count, batchSize: int(min(uint64(size), count))}, nil
}

func (d *device) defaultBatchBytes() int {
	if d.info.HostMemory {
		return hostBatchBytes
	}
	return deviceBatchBytes
}

// cloneOnlyBatch avoids make, since clearing the memory would take longer than the GPU does.
func (s *sequence) cloneOnlyBatch(ctx context.Context) (all []byte, err error) {
	err = s.eachBatch(ctx, func(batch []byte) bool {
		all = slices.Clone(batch)
		return true
	})
	return all, err
}

// writeTo fills all, which has room for every item. The CPU writes it in place.
func (s *sequence) writeTo(ctx context.Context, all []byte) error {
	if s.dev.info.HostMemory {
		return s.callFill(ctx, s.dev.borrowHost(batchLabel, all, s.itemBytes()), 0)
	}
	done := 0
	return s.eachBatchAhead(ctx, func(batch []byte) bool {
		hostmem.Copy(all[done:], batch)
		done += len(batch)
		return true
	})
}
