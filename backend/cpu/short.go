package cpu

import (
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
)

// A launch that is known to be short, such as a step of a simulation, is scheduled by affinity. Each worker has a share
// of the items, the same in every step, and takes slabs from a counter of its own. It then helps those that are behind.
//
// Slabs thus do not start in rising order. So all are done even after an item has failed, which generated code makes quick.
// The caller always takes the lowest that is left, so an item that never ends cannot hide a lower one that fails.
const (
	// A worker's share takes from so long to so long.
	leastShareTime, mostShareTime = 2 * time.Microsecond, time.Millisecond
	// It is cut into so many slabs at most, of at least that time.
	slabsInShare, leastShortSlabTime = 8, 8 * time.Microsecond
)

type share struct {
	claimed atomic.Int64 // items, from its first
	isBusy  atomic.Bool  // its worker may be doing a slab, or merging
	_       [cacheLine - 12]byte
}

type shortLaunch struct {
	*launch
	path                  backend.Path
	shares                []share
	shareItems, slabItems int
}

// runIfShort reports whether it has done the launch.
func (l *launch) runIfShort(known *record) bool {
	each := known.cost()
	total := time.Duration(each * cost(min(l.Items, mostSlabItems*l.on.Workers)))
	isShort := each > 0 && l.Items/l.on.Workers < mostSlabItems && total < mostShareTime*time.Duration(l.on.Workers)
	if !isShort || total < 2*leastShareTime || l.on.Workers == 1 || known.isTrialDueWithin(0) || !l.hireCrew() {
		return false
	}
	workers := known.steadyWorkers(int(total/leastShareTime), l.on.crew.crowding.workers(l.on.Workers, now()))
	s := &shortLaunch{launch: l, path: known.path(), shareItems: pace.WholeUnits((l.Items-1)/workers+l.unit(), l.unit())}
	slabs := min(max(int(total/leastShortSlabTime)/workers, 1), slabsInShare)
	s.slabItems = pace.WholeUnits((s.shareItems-1)/slabs+l.unit(), l.unit())
	if l.Refills && l.ThreadsPerItem == 0 {
		s.slabItems = max(s.slabItems, leastRefillingSlab)
	}
	s.shares = make([]share, (l.Items-1)/s.shareItems+1)
	if err := l.Interrupted(); err != nil {
		l.fail(err)
		return true
	}
	l.on.crew.post(&job{helpers: len(s.shares) - 1, work: s.help})
	s.lead(known, total/time.Duration(len(s.shares)))
	return true
}

// lead is the caller's part. It is told how long a share should take.
func (s *shortLaunch) lead(known *record, expected time.Duration) {
	start := now()
	items := s.doShare(0, 0)
	took := now() - start
	missing := 0
	for k := 1; k < len(s.shares); k++ {
		if !s.awaitOwner(k, start+took+min(took, leastShortSlabTime)) && s.on.crew.hasHadTimeToWake(k, start+took) {
			missing++
		}
		s.doShare(k, 0)
	}
	s.AfterLastSlab(0)
	for k := 1; k < len(s.shares); k++ {
		s.await(&s.shares[k])
	}
	whole := now() - start
	s.on.crew.crowding.noteMissing(missing, whole)
	s.on.crew.crowding.noteStall(whole - 3*max(took, expected))
	known.setCost(s.costFrom(items, took, whole))
	known.isTrialDue(took)
}

// costFrom goes by the caller's own share, whose time has no waiting in it, unless the whole launch has taken far longer.
// The other shares are then the heavier, and the next launch must be cut finely enough to even them out.
func (s *shortLaunch) costFrom(ownItems int, own, whole time.Duration) cost {
	if ownItems == 0 || whole > 2*(own+leastShortSlabTime) {
		return costOf(s.shareItems, whole)
	}
	return costOf(ownItems, own)
}

// awaitOwner gives a worker until then to start its share, and reports whether it has.
func (s *shortLaunch) awaitOwner(k int, until time.Duration) bool {
	own := &s.shares[k]
	for own.claimed.Load() == 0 && now() < until {
	}
	return own.claimed.Load() > 0
}

func (s *shortLaunch) await(other *share) {
	isDone := func() bool { return !other.isBusy.Load() }
	for nap := 20 * time.Microsecond; !s.on.crew.spinUntil(isDone); nap = min(2*nap, time.Millisecond) {
		time.Sleep(nap) // it has been suspended, or its items have turned slow
	}
}

func (s *shortLaunch) help(worker int) {
	own := &s.shares[worker]
	own.isBusy.Store(true) // before any claim, since the caller returns once all is claimed and no one is busy
	defer own.isBusy.Store(false)
	items := s.doShare(worker, worker)
	for k := 1; k < len(s.shares) && s.slabItems < s.shareItems; k++ {
		items += s.doShare((worker+k)%len(s.shares), worker)
	}
	if items > 0 {
		s.AfterLastSlab(worker)
	}
}

// doShare has a worker do what is left of share k, and gives how many items that was.
func (s *shortLaunch) doShare(k, worker int) (items int) {
	claimed, first := &s.shares[k].claimed, k*s.shareItems
	end := min(first+s.shareItems, s.Items)
	for int(claimed.Load()) < s.shareItems {
		lo := first + int(claimed.Add(int64(s.slabItems))) - s.slabItems
		if hi := min(lo+s.slabItems, end); lo < hi {
			s.callTwin(backend.Range{Lo: lo, Hi: hi, Path: s.path, Worker: worker})
			items += hi - lo
		}
	}
	return items
}
