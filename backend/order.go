package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/queued"
)

// This file keeps each call after the queued work that the program has put before it.
//
//	a call that   first waits for                               and does nothing if this has failed
//	waits         every queue of the device                     its context's queue, or one that has used its memory
//	is queued     the other queues that have used its memory    one of those
//
// So queues that share no memory run side by side.

// openQueues may be read without the lock. The slice is never changed.
func (d *device) openQueues() []*queue {
	if queues := d.queues.Load(); queues != nil {
		return *queues
	}
	return nil
}

func (d *device) setQueues(queues []*queue) { d.queues.Store(&queues) }

// follow waits for the work that a call at that place must come after, or until ctx ends.
func (d *device) follow(ctx context.Context, at place, used []*resource) error {
	awaited := d.openQueues()
	if len(awaited) == 0 {
		return nil
	}
	concerned := d.otherUsers(at, used)
	if at.isQueued() {
		awaited = concerned
	} else if at.scope != nil {
		concerned = slices.Insert(concerned, 0, at.scope.queue)
	}
	for _, q := range awaited {
		if err := q.land(ctx); err != nil {
			return err
		}
	}
	for _, q := range concerned {
		if failure := q.failed(); failure != nil {
			return at.passOn(failure)
		}
	}
	return nil
}

// passOn gives a failure to a call that waits. For a queued call it is that of another
// queue, and now fails its own too, in which the call goes on to do nothing.
func (p place) passOn(failure error) error {
	if !p.isQueued() {
		return failure
	}
	call := &queued.Call{Number: int(p.scope.calls.Load()) + 1}
	if p.hasBegun() {
		call = p.call
	}
	if p.scope.landNow(); p.scope.failed() == nil {
		p.scope.failCall(call, fmt.Errorf("another queue that has used its memory has failed: %w", failure))
	}
	return nil
}

// otherUsers gives the queues but the call's own that have used some of the memory. A queued call adds its own to those of each.
func (d *device) otherUsers(at place, used []*resource) (others []*queue) {
	var own *queue
	if at.scope != nil {
		own = at.scope.queue
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range used {
		r.queues = slices.DeleteFunc(r.queues, func(q *queue) bool { return q.hasEnded.Load() })
		for _, q := range r.queues {
			if q != own && !r.isConstant && !slices.Contains(others, q) {
				others = append(others, q)
			}
		}
		if at.isQueued() && !slices.Contains(r.queues, own) {
			r.queues = append(r.queues, own)
		}
	}
	return others
}

// leaveQueues is for memory that is to be freed or lent anew. It waits for the queues that have used it, and gives the failure of one.
func (r *resource) leaveQueues() (failure error) {
	r.dev.mu.Lock()
	queues := slices.Clone(r.queues)
	r.dev.mu.Unlock()
	for _, q := range queues {
		if q.flight.Load() != nil {
			q.landNow()
		}
		if !q.hasEnded.Load() {
			failure = cmp.Or(failure, q.failed())
		}
	}
	r.dev.mu.Lock()
	defer r.dev.mu.Unlock()
	r.queues = nil
	return failure
}

// confirm takes the refusal of a call by a tally or a list. In a queue that has failed, that may only be a consequence,
// which a GPU would not yet know of. So there it gives nil, and the call goes on to do nothing.
func (p place) confirm(ctx context.Context, refusal error) error {
	if refusal == nil || !p.isQueued() {
		return refusal
	}
	if err := p.scope.land(ctx); err != nil || p.scope.failed() != nil {
		return err
	}
	return refusal
}

func (r *resource) admit(ctx context.Context, check func() error) error {
	if r == nil { // the zero Buffer
		return nil
	}
	at, err := r.dev.placeOf(ctx)
	if err != nil {
		return err
	}
	if err := r.dev.follow(ctx, at, []*resource{r}); err != nil || check == nil {
		return err
	}
	return at.confirm(ctx, check())
}
