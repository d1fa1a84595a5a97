package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/queued"
)

// listState is what the copies of a List share, without the type of its elements. Only the device knows the list's length.
type listState struct {
	label string
	listCounts
	sorter *sorter // nil on a CPU, whose runs leave the records in place
	owned  []io.Closer

	// turn is locked by a call that changes the list, and read-locked by one that reads it. Only Close waits for it.
	turn sync.RWMutex
	// A list is spoiled only if the driver fails while it is being put back as it was.
	spoilage
}

func (s *listState) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the list %q: %w", s.label, err)
}

func (s *listState) close() (err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	for _, part := range s.owned {
		err = errors.Join(err, part.Close())
	}
	return err
}

// listOf gives the state of the list that has a collector, unless ctx has ended.
func listOf(ctx context.Context, c kernelabi.Collector) (*listState, error) {
	s, isSet := c.(*listState)
	if !isSet {
		return nil, inputerr.Errorf("the list was not made by NewList")
	}
	return s, s.wrap(ctx.Err())
}

var errListInUse = inputerr.Errorf("another call is using it: calls that share a list must take turns")

// length waits for the device.
func (s *listState) length(ctx context.Context) (int, error) {
	if !s.turn.TryRLock() {
		return 0, errListInUse
	}
	defer s.turn.RUnlock()
	if err := backstage.Admit(queued.Waiting(ctx), s.Counts, s.checkWhole); err != nil {
		return 0, err
	}
	var counts [kernelabi.ListCountWords]int64
	err := s.Counts.Download(counts[:])
	return int(counts[kernelabi.ListLength]), err
}

func (s *listState) clear(ctx context.Context) error {
	if !s.turn.TryLock() {
		return errListInUse
	}
	defer s.turn.Unlock()
	if err := backend.FillInto(ctx, s.Counts, 0); err != nil {
		return err
	}
	return s.mend(ctx, s.Counts)
}

// Begin is part of kernelabi.Collector. It never has the run wait, since the list's order would then be left to chance.
func (s *listState) Begin() (busy <-chan struct{}, err error) {
	return nil, s.keepTurn(s.turn.TryLock(), s.End)
}

// keepTurn refuses a run that has not got its turn, and ends the turn of one that finds the list spoiled.
func (s *listState) keepTurn(hasTurn bool, end func()) error {
	if !hasTurn {
		return s.wrap(errListInUse)
	}
	err := s.checkWhole()
	if err != nil {
		end()
	}
	return s.wrap(err)
}

// End is part of kernelabi.Collector.
func (s *listState) End() { s.turn.Unlock() }

// Order is part of kernelabi.ListCollector.
func (s *listState) Order(ctx context.Context, items int) error {
	dev := s.Counts.Device()
	if err := checkRoomKernel.Run(ctx, dev, 1, s.listCounts); err != nil || s.sorter == nil {
		return s.wrap(err)
	}
	place := func(ctx context.Context) error { return s.sorter.place(ctx, items) }
	if queued.Innermost(ctx) != nil {
		return s.wrap(place(ctx))
	}
	err := backend.Queue(ctx, dev, place) // which spares a wait after each of its kernels
	return s.wrap(cmp.Or(ctx.Err(), err))
}

// Lengthen is part of kernelabi.ListCollector.
func (s *listState) Lengthen(ctx context.Context) error {
	return s.wrap(lengthenKernel.Run(ctx, s.Counts.Device(), 1, s.listCounts))
}

// ErrShort is part of kernelabi.ListCollector.
func (s *listState) ErrShort(needed int) error {
	return s.wrap(&ShortError{Needed: needed, Len: s.Capacity})
}

// Reader is part of kernelabi.ListCollector.
func (s *listState) Reader() kernelabi.Collector { return listReader{s} }

// listReader keeps a list's length as it is while a run reads it.
type listReader struct{ *listState }

func (r listReader) Begin() (busy <-chan struct{}, err error) {
	return nil, r.keepTurn(r.turn.TryRLock(), r.End)
}

func (r listReader) End() { r.turn.RUnlock() }
