package reduce

import (
	"context"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// spoilage is the failure, if there is one, that has left a tally or a list unfit for use until it is cleared.
type spoilage struct{ cause atomic.Pointer[error] }

// Spoil is part of kernelabi.Collector.
func (s *spoilage) Spoil(failure error) { s.cause.CompareAndSwap(nil, &failure) }

// checkWhole only quotes the earlier failure, so that the caller does not take it for one of this call.
func (s *spoilage) checkWhole() error {
	if cause := s.cause.Load(); cause != nil {
		return inputerr.Errorf("a call that changes it has failed (%s), so it holds only a part of its contents: call Clear, and start again", (*cause).Error())
	}
	return nil
}

// changing is for a call that leaves it whole only if it succeeds. A queue may find that out later.
func (s *spoilage) changing(ctx context.Context, change func(context.Context) error) error {
	abandon := func(failure error) error {
		s.Spoil(failure)
		return failure
	}
	call := &queued.Call{Abandon: abandon}
	err := change(queued.AsCall(ctx, call))
	if err != nil && !call.IsQueued {
		return abandon(err)
	}
	return err
}

// mend follows the call that has cleared the words. If it was spoiled, that waits, since in a queue that has failed the call does nothing.
func (s *spoilage) mend(ctx context.Context, words backend.Buffer[int64]) error {
	if s.cause.Load() == nil {
		return nil
	}
	if backstage.Admit(queued.Waiting(ctx), words, nil) != nil {
		return ctx.Err()
	}
	s.cause.Store(nil)
	return nil
}
