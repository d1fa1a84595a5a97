package cpu

import (
	"time"

	"github.com/lockstep/lockstep/backend/internal/pace"
)

// The slabs of a generated kernel go by the measured time of its items. Each is a share of what is left, so that
// the workers end together, which is called guided self-scheduling. Such a kernel can be stopped within a slab.
const (
	// leastSlabTime is long beside the cost of claiming a slab, and leastShare beside that of a helper.
	leastSlabTime = 3 * time.Microsecond
	leastShare    = 4 * time.Microsecond
	// wholeVectors is the most items that generated code takes at once.
	wholeVectors = 32
	// mostSlabItems bounds a slab of items that are too short to poll.
	mostSlabItems = 1 << 21
	// leastRefillingSlab keeps the lanes of a kernel that refills them busy. Most are idle at the end of each slab.
	leastRefillingSlab = 32 * wholeVectors
	// No item takes less, in nanoseconds.
	leastCost = 0.01
)

// cost is the time of an item in nanoseconds, or 0 if that is unknown.
type cost float64

func costOf(items int, took time.Duration) cost { return max(cost(took)/cost(items), leastCost) }

// itemsIn is how many items take about so long.
func (c cost) itemsIn(span time.Duration) int { return int(min(cost(span)/c, mostSlabItems)) }

// runGenerated is the caller's part. It also takes on helpers as the items prove worth them, and tries the other paths.
func (l *launch) runGenerated() {
	known := l.on.recordOf(l.Program)
	if l.runIfShort(known) {
		return
	}
	defer l.awaitHelpers()
	defer known.postponeTrial()
	each := known.cost()
	var items int
	var took time.Duration
	for l.itemsLeft() > 0 {
		if more := l.helpersWorthHaving(each) - l.helpers; more > 0 {
			start := each
			l.addHelpers(more, func(worker int) { l.workOnGenerated(known, start, worker) })
		}
		slab, slabTook := l.doSlab(l.slabFor(known, each), known.path(), 0)
		if slab == 0 {
			break
		}
		each, items, took = costOf(slab, slabTook), items+slab, took+slabTook
		if known.isTrialDue(slabTook) {
			l.try(known, each)
		}
	}
	if items > 0 {
		known.setCost(costOf(items, took))
	}
	l.AfterLastSlab(0)
}

func (l *launch) workOnGenerated(known *record, each cost, worker int) {
	for {
		items, took := l.doSlab(l.slabFor(known, each), known.path(), worker)
		if items == 0 {
			l.AfterLastSlab(worker)
			return
		}
		each = costOf(items, took)
	}
}

func (l *launch) helpersWorthHaving(each cost) int {
	workers := l.itemsLeft() / l.unit()
	if each > 0 {
		workers = min(workers, l.itemsLeft()/max(each.itemsIn(leastShare), 1))
	}
	return min(workers, l.on.Workers) - 1
}

// unit fills the vectors, unless that would leave workers with nothing.
func (l *launch) unit() int { return min(l.vectorItems(), (l.Items-1)/l.on.Workers+1) }

func (l *launch) vectorItems() int {
	if l.ThreadsPerItem > 0 {
		return 1
	}
	return wholeVectors
}

// slabFor is for items of that cost. A run's first slab goes by the last run's, and is a mere share in case these differ.
func (l *launch) slabFor(known *record, each cost) int {
	if each == 0 {
		return l.unit()
	}
	left := l.itemsLeft()
	share := left / (2 * l.on.Workers)
	switch {
	case l.on.Workers == 1 && !known.isTrialDueWithin(time.Duration(each*cost(min(left, mostSlabItems)))):
		share = left
	case l.Refills && l.ThreadsPerItem == 0:
		share = max(share, min(l.Items/max(l.on.Workers, 2), leastRefillingSlab))
	}
	if left < l.Items {
		share = max(share, each.itemsIn(leastSlabTime))
	}
	return pace.WholeUnits(min(share, each.itemsIn(pace.Target))+l.unit()-1, l.unit())
}

// try does one slab on the kernel's path and the next on a rival, and tells the record.
func (l *launch) try(known *record, each cost) {
	const trialTime = 100 * time.Microsecond // enough to reach a steady pace
	trialItems := 4 * l.vectorItems()
	size := pace.WholeUnits(min(max(each.itemsIn(trialTime), trialItems), l.itemsLeft()/(2*l.on.Workers)), l.unit())
	usual, rival := known.path(), known.rival()
	usualItems, usualTook := l.doSlab(size, usual, 0)
	rivalItems, rivalTook := l.doSlab(size, rival, 0)
	if usualItems == size && rivalItems == size {
		known.judge(rival, usualTook, rivalTook)
	}
}
