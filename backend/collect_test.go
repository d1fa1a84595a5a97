package backend

import (
	"context"
	"errors"
	"testing"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// ending is a collector that notes what End is told, and answers that with an error.
type ending struct{ told, answer error }

func (*ending) Begin() (<-chan struct{}, error)   { return nil, nil }
func (*ending) Withdraw()                         {}
func (*ending) Finish(context.Context, int) error { return nil }

func (e *ending) End(failure error) error {
	e.told = failure
	return e.answer
}

func TestATallyHearsOfAListThatFailsAtTheEndOfItsRun(t *testing.T) {
	tally, list := &ending{}, &ending{answer: ErrDriver}
	err := (&device{}).collect(t.Context(), []kernelabi.Collector{tally, list}, 1, func() error { return nil })
	if !errors.Is(err, ErrDriver) || !errors.Is(tally.told, ErrDriver) {
		t.Errorf("the run gave %v, and the tally was told %v", err, tally.told)
	}
}
