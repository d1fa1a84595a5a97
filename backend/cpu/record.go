package cpu

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/backend"
)

// record is what a device has learned of one generated kernel: the cost of its items, and its quickest path.
//
// The widest path is not always that. A kernel that only gathers, or whose items differ widely, may be quicker as scalar
// code. The bits are the same, so now and then a rival path does a slab. It takes over if it wins several times in a row.
type record struct {
	choices []backend.Path
	chosen  atomic.Int32 // among those

	mu       sync.Mutex
	lastCost cost
	workers  int // of its last short launch
	rivalAt  int
	wins     int // of that rival, in a row
	losses   int // of any, since the last change
	// untilTrial is the time that the kernel is yet to run before the next.
	untilTrial time.Duration
}

const (
	firstTrialAfter = time.Millisecond
	winsNeeded      = 3
	// A lost trial is paid for by running so many times as long as it took. That starts low, and doubles with each.
	leastPatience, mostDoublings = 2, 7
)

func (d *driver) recordOf(program *backend.Program) *record {
	known, isKnown := d.records.Load(program)
	if !isKnown {
		known, _ = d.records.LoadOrStore(program, newRecord(d.choices))
	}
	return known.(*record)
}

func newRecord(choices []backend.Path) *record {
	r := &record{choices: choices, untilTrial: firstTrialAfter}
	r.chosen.Store(int32(len(choices) - 1))
	return r
}

func (r *record) path() backend.Path { return r.choices[r.chosen.Load()] }

func (r *record) cost() cost {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastCost
}

func (r *record) setCost(each cost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastCost = each
}

// steadyWorkers gives about as many as the items are worth, and at most so many. It keeps to
// the last number where it can, since a change moves the items from one core's cache to another's.
func (r *record) steadyWorkers(worth, most int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if worth = min(worth, most); worth == most || r.workers > min(2*worth, most) || 2*r.workers <= worth {
		r.workers = worth
	}
	return r.workers
}

// isTrialDue is told of the time that the kernel has run since it was last asked.
func (r *record) isTrialDue(ran time.Duration) bool {
	if len(r.choices) == 1 {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.untilTrial = max(r.untilTrial-ran, 0)
	return r.untilTrial == 0
}

// isTrialDueWithin reports whether a run of that length should leave some items for a trial.
func (r *record) isTrialDueWithin(span time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.choices) > 1 && r.untilTrial <= span
}

// postponeTrial ends a launch. If that was too small for a trial which is due, the next ones need not try in vain.
func (r *record) postponeTrial() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.untilTrial == 0 {
		r.untilTrial = firstTrialAfter
	}
}

func (r *record) rival() backend.Path {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rivalAt == int(r.chosen.Load()) {
		r.rivalAt = (r.rivalAt + 1) % len(r.choices)
	}
	return r.choices[r.rivalAt]
}

// judge takes the times of two slabs of one size.
func (r *record) judge(rival backend.Path, usualTook, rivalTook time.Duration) {
	const margin = 20 // a win is by one part in so many
	r.mu.Lock()
	defer r.mu.Unlock()
	if rivalTook >= usualTook-usualTook/margin {
		r.untilTrial = rivalTook * (leastPatience << min(r.losses, mostDoublings))
		r.rivalAt, r.wins, r.losses = (r.rivalAt+1)%len(r.choices), 0, r.losses+1
		return
	}
	if r.wins++; r.wins == winsNeeded {
		r.chosen.Store(int32(slices.Index(r.choices, rival)))
		r.wins, r.losses = 0, 0
	}
}
