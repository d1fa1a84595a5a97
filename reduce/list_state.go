package reduce

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// listState is what the copies of a List share, without the type of its elements.
type listState struct {
	label    string
	capacity int
	counts   backend.Buffer[int64]
	sorter   *sorter // nil on a CPU, whose runs leave the records in place
	owned    []io.Closer

	// turn is locked by a call that changes the list, and read-locked by one that reads it. Only Close waits for it.
	turn sync.RWMutex
	// These are as on the device.
	length, appended int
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

func (s *listState) setLength(length int) error {
	counts := [kernelabi.ListCountWords]int64{kernelabi.ListLength: int64(length)}
	err := s.counts.Upload(counts[:])
	if err == nil {
		s.length = length
	}
	return err
}

var errListInUse = inputerr.Errorf("another call is using it: calls that share a list must take turns")

// Begin is part of kernelabi.Collector. It never has the run wait, since the list's order would then be left to chance.
func (s *listState) Begin() (busy <-chan struct{}, err error) {
	if !s.turn.TryLock() {
		return nil, s.wrap(errListInUse)
	}
	return nil, nil
}

// Withdraw is part of kernelabi.Collector.
func (s *listState) Withdraw() { s.turn.Unlock() }

// Finish is part of kernelabi.Collector. It puts the run's records in order, after the old ones.
func (s *listState) Finish(ctx context.Context, items int) error {
	var counts [kernelabi.ListCountWords]int64
	if err := s.counts.Download(counts[:]); err != nil {
		return s.wrap(err)
	}
	s.appended = int(counts[kernelabi.ListAppended])
	if s.sorter != nil {
		s.appended += s.sorter.readStripes(counts[:])
	}
	switch {
	case s.appended > s.capacity-s.length:
		return s.wrap(&ShortError{Needed: s.length + s.appended, Len: s.capacity})
	case s.appended == 0 || s.sorter == nil:
		return nil
	}
	return s.wrap(s.sorter.place(ctx, items, s.length))
}

// End is part of kernelabi.Collector.
func (s *listState) End(failure error) error {
	defer s.turn.Unlock()
	switch {
	case failure != nil:
		return s.wrap(s.setLength(s.length))
	case s.appended > 0:
		return s.wrap(s.setLength(s.length + s.appended))
	}
	return nil
}

// Reader is part of kernelabi.ListCollector.
func (s *listState) Reader() kernelabi.Collector { return listReader{s} }

// listReader keeps a list's length as it is while a run reads it.
type listReader struct{ list *listState }

func (r listReader) Begin() (busy <-chan struct{}, err error) {
	if !r.list.turn.TryRLock() {
		return nil, r.list.wrap(errListInUse)
	}
	return nil, nil
}

func (r listReader) Withdraw() { r.list.turn.RUnlock() }

func (listReader) Finish(context.Context, int) error { return nil }

func (r listReader) End(error) error {
	r.Withdraw()
	return nil
}
