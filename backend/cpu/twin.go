package cpu

import (
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
)

// The slabs of a hand-written twin. It cannot be stopped within one, and says by its Grain which are too small.
const (
	// Several slabs for each worker even out the load.
	slabsPerWorker = 4
	// No slab is longer than this many grains, in case the items turn slow.
	maxSlabGrains = 32
	// A slab is at most this many times the one whose time it is sized by.
	maxGrowth = 16
)

func (l *launch) runTwin() {
	defer l.awaitHelpers()
	if l.QuickItems {
		// A small run would take longer to hand over than to do.
		l.shareTwin(l.Grain)
		return
	}
	// On a goroutine of its own, a twin that calls runtime.Goexit cannot end the caller's.
	var first sync.WaitGroup
	first.Go(func() { l.shareTwin(l.probe()) })
	first.Wait()
}

func (l *launch) twinPath() backend.Path {
	if l.on.Path == backend.Source {
		return backend.Portable
	}
	return l.on.Path
}

// probe times the first item, then the first 16, then 256 and so on, and
// returns a slab size that is safe to start with.
func (l *launch) probe() int {
	affordable := l.Grain
	for done, end := 0, 1; end < l.Grain && end-done <= affordable; done, end = end, end*maxGrowth {
		items, took := l.doSlab(end-done, l.twinPath(), 0)
		if items == 0 {
			break
		}
		affordable = pace.Affordable(items, took, l.Grain)
	}
	return affordable
}

// shareTwin does the remaining items, with as many of the other workers as would get a slab.
func (l *launch) shareTwin(slab int) {
	if helpers := min(l.on.Workers-1, (l.itemsLeft()-1)/slab); helpers > 0 {
		l.addHelpers(helpers, func(worker int) { l.workOnTwin(slab, worker) })
	}
	l.workOnTwin(slab, 0)
}

func (l *launch) workOnTwin(slab, worker int) {
	evenShare := l.Items / l.Grain / l.on.Workers / slabsPerWorker
	maxSlab := min(max(evenShare, 1), maxSlabGrains) * l.Grain
	for {
		items, took := l.doSlab(slab, l.twinPath(), worker)
		if items == 0 {
			return
		}
		slab = pace.Affordable(items, took, min(slab*maxGrowth, maxSlab))
		if slab > l.Grain || l.QuickItems {
			slab = pace.WholeUnits(slab, l.Grain)
		}
	}
}
