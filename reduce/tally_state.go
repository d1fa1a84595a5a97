package reduce

import (
	"context"
	"fmt"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// tallyState is what the copies of a Tally share, without the type of its terms.
type tallyState struct {
	TallyOption
	tallydigits.Shape
	label     string
	termBytes int
	form      tallydigits.Form
	words     backend.Buffer[int64]

	// Any number of runs may add at once, and any other call has the tally to itself. A call that only waits holds up
	// no run, unlike with a sync.RWMutex, under which runs that take two tallies could wait for one another for ever.
	mu        sync.Mutex
	changed   sync.Cond
	runs      int
	isHeld    bool
	isSpoiled bool
}

// planes is the words of a cell.
func (s *tallyState) planes() int {
	if s.isQuantum {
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

var errSpoiled = inputerr.Errorf("a call that changes it has failed, so it holds only some of its terms: call Clear, and start again")

// Begin is part of kernelabi.Collector.
func (s *tallyState) Begin() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.isHeld {
		s.changed.Wait()
	}
	if s.isSpoiled {
		return s.wrap(errSpoiled)
	}
	s.runs++
	return nil
}

// Finish is part of kernelabi.Collector.
func (*tallyState) Finish(context.Context, int) error { return nil }

// End is part of kernelabi.Collector.
func (s *tallyState) End(outcome kernelabi.Outcome) error {
	s.update(func() {
		s.runs--
		s.isSpoiled = s.isSpoiled || outcome == kernelabi.Failed
	})
	return nil
}

func (s *tallyState) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// holdTally has the tally whose words those are to itself, for the length of a call.
func holdTally(ctx context.Context, words backend.Buffer[int64], call func(*tallyState) error) error {
	s, isSet := backend.CollectorOf(words).(*tallyState)
	if !isSet {
		return inputerr.Errorf("the tally was not made by NewTally")
	}
	if err := checkOpen(words); err != nil {
		return s.wrap(err)
	}
	if err := s.hold(ctx); err != nil {
		return s.wrap(err)
	}
	defer s.update(func() { s.isHeld = false })
	return s.wrap(call(s))
}

// useTally is holdTally for a call that needs all the terms.
func useTally(ctx context.Context, words backend.Buffer[int64], call func(*tallyState) error) error {
	return holdTally(ctx, words, func(s *tallyState) error {
		if s.isSpoiled {
			return errSpoiled
		}
		return call(s)
	})
}

func (s *tallyState) hold(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil {
		if s.runs == 0 && !s.isHeld {
			s.isHeld = true
			return nil
		}
		s.changed.Wait()
	}
	return ctx.Err()
}

// changing is for a call that holds the tally, and that leaves it whole only if it succeeds.
func (s *tallyState) changing(change func() error) error {
	err := change()
	s.isSpoiled = err != nil
	return err
}

// checkOpen fails if a buffer or its device has been closed.
func checkOpen[T any](b backend.Buffer[T]) error {
	_, err := b.Slice(0, 0)
	return err
}
