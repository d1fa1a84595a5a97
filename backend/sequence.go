package backend

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/internal/queued"
)

const batchLabel = "batch"

// sequence brings the items of a Fill to the host, through one stage or two.
type sequence struct {
	filler
	dev       *device
	count     uint64
	batchSize int // at most count
}

func (s *sequence) isOneBatch() bool { return uint64(s.batchSize) == s.count }

// eachBatch makes a batch and passes it to take, by turns, until take returns false.
func (s *sequence) eachBatch(ctx context.Context, take func([]byte) bool) error {
	if s.count == 0 {
		return nil
	}
	via, err := s.borrowStage()
	if err != nil {
		return err
	}
	defer s.dev.returnStage(via)

	for first := uint64(0); first < s.count; {
		batch, err := s.produce(ctx, via, first)
		if err != nil || !take(batch) {
			return err
		}
		first += uint64(len(batch) / s.itemBytes())
	}
	return nil
}

// eachBatchAhead is eachBatch, but makes the next batch while take has this one.
func (s *sequence) eachBatchAhead(ctx context.Context, take func([]byte) bool) error {
	if s.isOneBatch() {
		return s.eachBatch(ctx, take)
	}
	front, err := s.borrowStage()
	if err != nil {
		return err
	}
	defer s.dev.returnStage(front)
	back, err := s.borrowStage()
	if err != nil {
		return err
	}
	defer s.dev.returnStage(back)
	return s.overlap(ctx, front, back, take)
}

func (s *sequence) borrowStage() (*stage, error) {
	return s.dev.borrowStage(batchLabel, s.batchSize*s.itemBytes())
}

// overlap has a goroutine fill one stage while take has the other. The channel
// is unbuffered, so once a batch has been received the other stage is free again.
func (s *sequence) overlap(ctx context.Context, front, back *stage, take func([]byte) bool) error {
	ready := make(chan []byte)
	producing, stopProducing := context.WithCancel(ctx)
	defer func() {
		stopProducing()
		for range ready {
			// The stages must not be given back while the device writes to them.
		}
	}()

	outcome := errFillExited // which stands if produceAll never returns
	go func() {
		defer close(ready)
		outcome = s.produceAll(producing, front, back, ready)
	}()
	for batch := range ready {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !take(batch) {
			return nil
		}
	}
	return outcome
}

var errFillExited = fmt.Errorf("%w: the fill of a batch called runtime.Goexit", ErrKernel)

func (s *sequence) produceAll(ctx context.Context, front, back *stage, ready chan<- []byte) error {
	for first := uint64(0); first < s.count; {
		batch, err := s.produce(ctx, front, first)
		if err != nil {
			return err
		}
		first += uint64(len(batch) / s.itemBytes())
		ready <- batch
		front, back = back, front
	}
	return nil
}

// produce makes the batch that starts at item first, in the stage's host memory.
func (s *sequence) produce(ctx context.Context, via *stage, first uint64) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	n := int(min(uint64(s.batchSize), s.count-first))
	batch := slices.Clip(via.host.data[:n*s.itemBytes()])
	if s.dev.info.HostMemory {
		return batch, s.callFill(ctx, s.dev.borrowHost(batchLabel, batch, s.itemBytes()), first)
	}
	if via.suitsDirectStores() && slices.Contains(s.opts, StoresOnly()) {
		return batch, s.callFill(ctx, span{res: via.host.res, n: n, size: s.itemBytes()}, first)
	}
	onDevice := span{res: via.device.span.res, n: n, size: s.itemBytes()}
	if err := s.callFill(ctx, onDevice, first); err != nil {
		return nil, err
	}
	return batch, onDevice.download(unsafe.Pointer(&batch[0]), n)
}

// callFill turns a panic into an error: on the goroutine of overlap, no caller could recover it.
func (s *sequence) callFill(ctx context.Context, dst span, first uint64) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the fill of the batch from item %d panicked: %v\n%s", ErrKernel, first, cause, debug.Stack())
		}
	}()
	defer func() { err = cmp.Or(dst.res.leaveQueues(), err) }() // a fill may have taken a queue's context in place of its own
	return s.fill(queued.Waiting(ctx), dst, first)
}
