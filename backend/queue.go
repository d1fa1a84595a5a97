package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// Queue calls do once, and returns when dev has done all that do asked for. The result is that of blocking
// calls, but a GPU does not wait between them. That makes a loop of short runs several times as fast.
//
// With the context that do is given, or one derived from it, these calls on dev may return before their work is done: a
// kernel's Run, [FillInto], [CopyInto], the Clear, DrainInto and sorts of package reduce, linalg.MulInto, and each GenerateInto
// that returns only an error. They copy their arguments, and refuse bad ones at once. When one has returned, only ctx can cancel its work.
// Any other call that reads or changes the device's memory first waits for all that has been queued, by any goroutine.
//
// Once a queued call has failed, later ones do nothing and return nil. Until Queue returns, each waiting call with its
// context, or on memory that it has used, does nothing and returns the failure. So does Queue. The failure is
// a [*QueueError] if the call is known, as it always is for an item or a list. Close still frees memory.
//
// The program must order the calls that share a queue. A Queue with the context of one on the same device joins it: it shares
// its failure and the numbers of its calls. The context is an error to use once its Queue has returned.
func Queue(ctx context.Context, dev Device, do func(ctx context.Context) error) (err error) {
	d, err := coreOf(dev)
	if err != nil {
		return err
	}
	if do == nil {
		return inputerr.Errorf("the function of the queue is nil")
	}
	s, err := d.openScope(ctx)
	if err != nil {
		return err
	}
	defer func() { err = withFailure(err, s.close()) }() // also if do panics
	return do(s.ctx)
}

// withFailure puts a queue's failure first, since the function's own error may follow from it.
func withFailure(own, failure error) error {
	switch {
	case own == nil:
		return failure
	case failure == nil || errors.Is(own, failure):
		return own
	}
	return errors.Join(failure, own)
}

// QueueError says which call of a Queue has failed.
type QueueError struct {
	Call int // among those that may return early, from 1. A call that is refused at once has no number
	Err  error
}

func (e *QueueError) Error() string { return fmt.Sprintf("call %d of the queue: %v", e.Call, e.Err) }

// Unwrap returns the cause.
func (e *QueueError) Unwrap() error { return e.Err }

// queue is what a call of Queue shares with those that join it.
type queue struct {
	dev      *device
	root     *scope
	calls    atomic.Int64
	failure  atomic.Pointer[error] // the first
	hasEnded atomic.Bool

	mu            sync.Mutex // held to start a launch, and while the flight lands
	flight        atomic.Pointer[flight]
	spareLaunches []startedLaunch // room for the next flight's
}

func (q *queue) failed() error {
	if failure := q.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (q *queue) fail(failure error) { q.failure.CompareAndSwap(nil, &failure) }

// failCall is for a call of which nothing is running any more.
func (q *queue) failCall(call *queued.Call, failure error) {
	if call.Abandon != nil {
		failure = call.Abandon(failure)
	}
	q.fail(&QueueError{Call: call.Number, Err: failure})
}

// scope is one call of Queue.
type scope struct {
	*queue
	outer    *scope          // that it has joined, or nil
	ctx      context.Context // for its function; it ends with that of the outer scope too
	release  func()          // frees what ctx holds
	returned atomic.Bool
}

// HasReturned is part of queued.Scope.
func (s *scope) HasReturned() bool { return s.returned.Load() }

var errQueueReturned = inputerr.Errorf("the context is that of a Queue which has returned: use the one that Queue was given")

func (d *device) openScope(ctx context.Context) (*scope, error) {
	at, err := d.placeOf(ctx)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if at.scope != nil {
		return at.scope.join(ctx)
	}
	s := &scope{release: func() {}}
	s.queue, s.ctx = &queue{dev: d, root: s}, queued.Within(ctx, s)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open.Err() != nil {
		return nil, d.errClosed()
	}
	d.setQueues(append(slices.Clone(d.openQueues()), s.queue))
	return s, nil
}

// join opens a scope within s. It first lands the flight, so that whatever is in flight from then on is for ctx to stop.
func (s *scope) join(ctx context.Context) (*scope, error) {
	if err := s.land(ctx); err != nil {
		return nil, err
	}
	inner := &scope{queue: s.queue, outer: s}
	ctx, inner.release = endingWith(ctx, s.ctx)
	inner.ctx = queued.Within(ctx, inner)
	return inner, nil
}

// close gives the queue's failure.
func (s *scope) close() error {
	s.returned.Store(true)
	s.landNow()
	if err := s.interrupted(); err != nil {
		s.fail(err)
	}
	s.release()
	if d := s.dev; s.outer == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		s.hasEnded.Store(true)
		d.setQueues(slices.DeleteFunc(slices.Clone(d.openQueues()), func(q *queue) bool { return q == s.queue }))
	}
	return s.failed()
}

// interrupted prefers the error of an outer context, which may be what has ended an inner one.
func (s *scope) interrupted() error {
	if s.outer != nil {
		return cmp.Or(s.outer.interrupted(), s.ctx.Err())
	}
	return s.dev.interrupted(s.ctx)
}

// endingWith gives ctx, but that it also ends when other does.
func endingWith(ctx, other context.Context) (_ context.Context, release func()) {
	if other.Done() == nil || other.Done() == ctx.Done() {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(other, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// place is where a context puts a call on one device.
type place struct {
	scope *scope // nil outside any queue of the device
	waits bool
	call  *queued.Call // that the run is a part of, or nil
}

func (p place) isQueued() bool { return p.scope != nil && !p.waits }

// hasBegun reports whether a queued run is a later part of its call.
func (p place) hasBegun() bool { return p.isQueued() && p.call != nil && p.call.Number != 0 }

func (d *device) placeOf(ctx context.Context) (at place, err error) {
	for mark := queued.Innermost(ctx); mark != nil; mark = mark.Outer {
		if mark.Scope != nil && mark.Scope.HasReturned() {
			return at, errQueueReturned
		}
		if at.scope != nil {
			continue
		}
		at.waits, at.call = at.waits || mark.Waits, cmp.Or(mark.Call, at.call)
		if s, isScope := mark.Scope.(*scope); isScope && s.dev == d {
			at.scope = s
		}
	}
	return at, nil
}
