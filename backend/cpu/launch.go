package cpu

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
)

const (
	// Several slabs for each worker even out the load.
	slabsPerWorker = 4
	// No slab is longer than this many grains, in case the items turn slow.
	maxSlabGrains = 32
	// A slab is at most this many times the one whose time it is sized by.
	maxGrowth = 16
	// Generated code may take so many.
	vectorsAtOnce = 2
)

// launch deals the items of one backend.Launch out to workers, a slab at a time.
type launch struct {
	backend.Launch
	path    backend.Path
	maxSlab int
	// minSlab fills the vectors of generated code, which takes as long for one item, and can be stopped within a slab.
	minSlab int

	claimed atomic.Int64 // items before this one have a worker
	failure atomic.Pointer[error]
	workers sync.WaitGroup
}

func (d *driver) Launch(request backend.Launch) error {
	evenShare := request.Items / request.Grain / d.Workers / slabsPerWorker
	grains := min(max(evenShare, 1), maxSlabGrains)
	l := &launch{Launch: request, path: d.Path, maxSlab: grains * request.Grain}
	if d.Path == backend.Source {
		l.path = backend.Portable
		if l.Source != nil {
			l.Twin = l.Source
		}
	}
	if l.Source != nil {
		l.minSlab = vectorsAtOnce * l.path.Lanes()
	}
	l.runOn(d.Workers)
	if failure := l.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (l *launch) runOn(workers int) {
	defer l.workers.Wait()
	if l.QuickItems {
		// A small run would take longer to hand over than to do.
		l.share(workers, l.Grain)
		return
	}
	// On a goroutine of its own, a twin that calls runtime.Goexit cannot end the caller's.
	l.workers.Go(func() { l.share(workers, l.probe()) })
}

// probe times the first item, then the first 16, then 256 and so on, and
// returns a slab size that is safe to start with.
func (l *launch) probe() int {
	affordable := l.Grain
	for done, end := 0, 1; end < l.Grain; done, end = end, end*maxGrowth {
		if end-done > affordable {
			break
		}
		took, more := l.doSlab(end - done)
		if !more {
			break
		}
		affordable = pace.Affordable(end-done, took, l.Grain)
	}
	return affordable
}

// share does the remaining items, with as many of the other workers as would get a slab.
func (l *launch) share(workers, slab int) {
	left := l.Items - int(l.claimed.Load())
	for range min(workers-1, (left-1)/slab) {
		l.workers.Go(func() { l.work(slab) })
	}
	l.work(slab)
}

func (l *launch) work(slab int) {
	for {
		slab = max(slab, min(l.minSlab, l.Grain))
		took, more := l.doSlab(slab)
		if !more {
			return
		}
		slab = pace.Affordable(slab, took, min(slab*maxGrowth, l.maxSlab))
		if slab > l.Grain || l.QuickItems {
			slab = pace.WholeUnits(slab, l.Grain)
		}
	}
}

// doSlab does up to size items, and reports whether the launch goes on. A slab
// that has been claimed is done, so that no item below a failure is left out.
func (l *launch) doSlab(size int) (took time.Duration, more bool) {
	if int(l.claimed.Load()) == l.Items || l.failure.Load() != nil {
		return 0, false
	}
	if err := l.Interrupted(); err != nil {
		l.fail(err)
		return 0, false
	}
	r := l.claim(size)
	if r.Lo == r.Hi {
		return 0, false
	}
	if r.Hi == l.Items {
		l.callTwin(r)
		return 0, false
	}
	start := time.Now()
	l.callTwin(r)
	return time.Since(start), true
}

// claim takes the next items, of which there may be none.
func (l *launch) claim(size int) backend.Range {
	for {
		lo := int(l.claimed.Load())
		hi := lo + min(size, l.Items-lo)
		if l.claimed.CompareAndSwap(int64(lo), int64(hi)) {
			return backend.Range{Lo: lo, Hi: hi, Path: l.path}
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

// fail keeps the first error.
func (l *launch) fail(err error) { l.failure.CompareAndSwap(nil, &err) }
