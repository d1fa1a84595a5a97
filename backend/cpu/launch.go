package cpu

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
)

// Several slabs a worker even out the load; a bounded slab keeps cancellation prompt.
const (
	slabsPerWorker = 4
	maxSlabGrains  = 32
)

func (d *driver) Launch(l backend.Launch) error {
	slab := l.Grain * min(max(l.Items/l.Grain/d.Workers/slabsPerWorker, 1), maxSlabGrains)
	slabs := (l.Items-1)/slab + 1

	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for failure.Load() == nil {
			i := int(next.Add(1) - 1)
			if i >= slabs {
				return
			}
			lo := i * slab
			if err := runSlab(&l, backend.Range{Lo: lo, Hi: lo + min(slab, l.Items-lo), Path: d.Path}); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(d.Workers, slabs) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func runSlab(l *backend.Launch, r backend.Range) (err error) {
	if err := l.Interrupted(); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: its twin panicked on items %d to %d: %v\n%s", backend.ErrKernel, r.Lo, r.Hi-1, cause, debug.Stack())
		}
	}()
	l.Twin(r)
	return nil
}
