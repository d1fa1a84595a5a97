package reduce

import (
	"context"
	"sync"
)

// turns lets any number of runs add to a tally at once, or any other call have it alone. A call that waits goes before new runs.
// A run does not wait here: it first gives up its other tallies, so that no two can wait for one another.
type turns struct {
	mu      sync.Mutex
	runs    int
	isHeld  bool
	waiting int // calls that want to hold it
	// changed is closed when one of the above falls. It is nil until someone waits.
	changed chan struct{}
}

// tryRun starts a run's turn and gives nil, or else gives a channel that is closed when it is worth trying again.
func (t *turns) tryRun() (busy <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isHeld || t.waiting > 0 {
		return t.nextChange()
	}
	t.runs++
	return nil
}

func (t *turns) endRun() { t.update(func() { t.runs-- }) }

// hold waits to have the tally alone. Unless it fails, release must follow.
func (t *turns) hold(ctx context.Context) error {
	t.update(func() { t.waiting++ })
	defer t.update(func() { t.waiting-- })
	for ctx.Err() == nil {
		busy := t.tryHold()
		if busy == nil {
			return nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (t *turns) tryHold() (busy <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isHeld || t.runs > 0 {
		return t.nextChange()
	}
	t.isHeld = true
	return nil
}

func (t *turns) release() { t.update(func() { t.isHeld = false }) }

// nextChange needs the lock.
func (t *turns) nextChange() <-chan struct{} {
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.changed
}

func (t *turns) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}
