package reduce

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// tallyState is what the copies of a Tally share, without the type of its terms.
type tallyState struct {
	tallydigits.Shape
	quantum   quantum // zero if it has none
	label     string
	termBytes int
	form      tallydigits.Form
	words     backend.Buffer[int64]

	turns turns
	spoilage
}

// planes is the words of a cell.
func (s *tallyState) planes() int {
	if s.HasQuantum() {
		return s.form.Count
	}
	return s.form.Count + 1
}

func (s *tallyState) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the tally %q: %w", s.label, err)
}

// Begin is part of kernelabi.Collector.
func (s *tallyState) Begin() (busy <-chan struct{}, err error) {
	if busy := s.turns.tryRun(); busy != nil {
		return busy, nil
	}
	if err = s.checkWhole(); err != nil {
		s.turns.endRun()
	}
	return nil, s.wrap(err)
}

// End is part of kernelabi.Collector.
func (s *tallyState) End() { s.turns.endRun() }

// tallyOf gives the state of the tally whose words those are, if it is open.
func tallyOf(words backend.Buffer[int64]) (*tallyState, error) {
	s, isSet := backstage.CollectorOf(words).(*tallyState)
	if !isSet {
		return nil, inputerr.Errorf("the tally was not made by NewTally")
	}
	return s, s.wrap(checkOpen(words))
}

// holdTally has a tally to itself, for the length of a call.
func holdTally(ctx context.Context, words backend.Buffer[int64], call func(*tallyState) error) error {
	s, err := tallyOf(words)
	if err != nil {
		return err
	}
	if err := s.turns.hold(ctx); err != nil {
		return s.wrap(err)
	}
	defer s.turns.release()
	return s.wrap(call(s))
}

// useTally is holdTally for a call that needs all the terms.
func useTally(ctx context.Context, words backend.Buffer[int64], call func(*tallyState) error) error {
	return holdTally(ctx, words, func(s *tallyState) error {
		if err := backstage.Admit(ctx, words, s.checkWhole); err != nil {
			return err
		}
		return call(s)
	})
}

func (s *tallyState) clear(ctx context.Context) error {
	if err := backstage.Admit(ctx, s.words, nil); err != nil {
		return err
	}
	if err := s.changing(ctx, func(ctx context.Context) error { return backend.FillInto(ctx, s.words, 0) }); err != nil {
		return err
	}
	return s.mend(ctx, s.words)
}

// checkOpen fails if a buffer or its device has been closed. It leaves out the call by which it finds that.
func checkOpen[T any](b backend.Buffer[T]) error {
	_, err := b.Slice(0, 0)
	if ofSlice, isWrapped := errors.AsType[*backend.Error](err); isWrapped {
		return ofSlice.Err
	}
	return err
}
