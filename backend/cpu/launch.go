package cpu

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/backend"
)

// launch deals the items of one backend.Launch out to workers, a slab at a time.
// How large those are is for generated.go to say, or for twin.go.
type launch struct {
	backend.Launch
	on *driver
	// keepsTime means that later runs go by this one's time. Otherwise the last slab is not timed.
	keepsTime bool

	claimed atomic.Int64 // items before this one have a worker
	failure atomic.Pointer[error]
	// working is read-locked by each helper that may do items. One that starts late is not waited for.
	working sync.RWMutex
	helpers int // so far
	hasCrew bool
}

func (d *driver) Launch(request backend.Launch) error {
	l := &launch{Launch: request, on: d}
	defer l.dismissCrew()
	switch {
	case l.Source == nil:
		l.runTwin()
	case d.Path == backend.Source:
		l.Twin = l.Source
		l.runTwin()
	default:
		l.keepsTime = true
		l.runGenerated()
	}
	if failure := l.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (l *launch) itemsLeft() int { return l.Items - int(l.claimed.Load()) }

// hireCrew reports whether the launch has the device's crew, which another may be using.
func (l *launch) hireCrew() bool {
	l.hasCrew = l.hasCrew || l.on.crew.hire(l.on.Workers)
	return l.hasCrew
}

func (l *launch) dismissCrew() {
	if l.hasCrew {
		l.on.crew.dismiss()
	}
}

// addHelpers has so many more workers call work.
func (l *launch) addHelpers(n int, work func(worker int)) {
	help := func(worker int) {
		if l.working.TryRLock() {
			defer l.working.RUnlock()
			work(worker)
		}
	}
	earlier := l.helpers
	l.helpers += n
	if l.hasCrew || earlier == 0 && l.hireCrew() {
		l.on.crew.post(&job{helpers: l.helpers, work: help})
		return
	}
	for worker := earlier + 1; worker <= l.helpers; worker++ {
		go help(worker)
	}
}

// awaitHelpers is for when no item is left to claim. The lock is never given back.
func (l *launch) awaitHelpers() {
	if !l.on.crew.spinUntil(l.working.TryLock) {
		l.working.Lock()
	}
}

// doSlab does up to size items, and gives how many. That is 0 once the launch is over. A slab
// that has been claimed is done, so that no item below a failure is left out.
func (l *launch) doSlab(size int, path backend.Path, worker int) (items int, took time.Duration) {
	if l.itemsLeft() == 0 || l.failure.Load() != nil {
		return 0, 0
	}
	if err := l.Interrupted(); err != nil {
		l.fail(err)
		return 0, 0
	}
	lo, hi := l.claim(size)
	if lo == hi {
		return 0, 0
	}
	slab := backend.Range{Lo: lo, Hi: hi, Path: path, Worker: worker}
	if hi == l.Items && !l.keepsTime {
		l.callTwin(slab)
		return 0, 0
	}
	start := now()
	l.callTwin(slab)
	return hi - lo, now() - start
}

// claim takes the next items, of which there may be none.
func (l *launch) claim(size int) (lo, hi int) {
	for {
		lo = int(l.claimed.Load())
		hi = lo + min(size, l.Items-lo)
		if l.claimed.CompareAndSwap(int64(lo), int64(hi)) {
			return lo, hi
		}
	}
}

// callTwin fails the launch unless the twin returns.
func (l *launch) callTwin(r backend.Range) {
	returned := false
	defer func() {
		cause := recover()
		switch err, _ := cause.(error); {
		case errors.Is(err, backend.ErrKernel): // from a backend.Twin, which has said all
			l.fail(err)
		case cause != nil:
			l.fail(fmt.Errorf("%w: its twin panicked on items %d to %d: %v\n%s", backend.ErrKernel, r.Lo, r.Hi-1, cause, debug.Stack()))
		case !returned:
			l.fail(fmt.Errorf("%w: its twin called runtime.Goexit on items %d to %d", backend.ErrKernel, r.Lo, r.Hi-1))
		}
	}()
	l.Twin(r)
	returned = true
}

// fail keeps the first error. Which failing item is the lowest, package backend works out when the launch is over.
func (l *launch) fail(err error) { l.failure.CompareAndSwap(nil, &err) }
