package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// crew is the helpers that a device keeps at hand, for one launch at a time. To wake a sleeping thread takes tens of microseconds,
// which is as long as a small run. So a helper that is done waits a little for the next job, without sleeping, and only then ends.
//
// Helpers have numbers, from 1, so that each can have the same items in every step of a loop, and find their data in its own cache.
type crew struct {
	_      [cacheLine]byte // the helpers spin on this line
	posted atomic.Pointer[job]
	_      [cacheLine]byte

	isHired  atomic.Bool
	isAwake  []atomic.Bool   // by number
	wokenAt  []time.Duration // likewise, for whoever has hired the crew
	crowding crowding
}

// job is for the helpers up to a number.
type job struct {
	helpers int
	work    func(worker int)
}

// hire reports whether the caller now has the crew, until it dismisses it.
func (c *crew) hire(workers int) bool {
	if !c.isHired.CompareAndSwap(false, true) {
		return false
	}
	if c.isAwake == nil {
		c.isAwake, c.wokenAt = make([]atomic.Bool, workers), make([]time.Duration, workers)
	}
	return true
}

// dismiss takes the job down, so that the memory of its launch can be collected.
func (c *crew) dismiss() {
	c.posted.Store(noJob)
	c.isHired.Store(false)
}

var noJob = &job{}

// post does not wait. A helper that comes late must find that nothing is left.
func (c *crew) post(j *job) {
	c.posted.Store(j)
	for worker := 1; worker <= j.helpers; worker++ {
		if isAwake := &c.isAwake[worker]; !isAwake.Load() && isAwake.CompareAndSwap(false, true) {
			c.wokenAt[worker] = now()
			go c.serve(worker)
		}
	}
}

// hasHadTimeToWake reports whether a helper that is missing at that time can only be lacking a core.
func (c *crew) hasHadTimeToWake(worker int, at time.Duration) bool {
	return at-c.wokenAt[worker] > leastGap
}

func (c *crew) serve(worker int) {
	var last *job
	hasJob := func() bool {
		j := c.posted.Load()
		return j != last && worker <= j.helpers
	}
	isAwake, hasReturned := &c.isAwake[worker], false
	defer func() {
		if !hasReturned { // a twin has called runtime.Goexit
			isAwake.Store(false)
		}
	}()
	for {
		if !c.spinUntil(hasJob) {
			isAwake.Store(false)
			if !hasJob() || !isAwake.CompareAndSwap(false, true) { // one may have been posted just before
				hasReturned = true
				return
			}
		}
		if last = c.posted.Load(); worker <= last.helpers {
			last.work(worker)
		}
	}
}

// spinUntil reports whether something came true within a short time. Other goroutines get their turns meanwhile.
func (c *crew) spinUntil(isTrue func() bool) bool {
	const patience, turn, looks = 200 * time.Microsecond, 50 * time.Microsecond, 64
	if isTrue() {
		return true
	}
	start := now()
	for last, nextYield := start, start+turn; last-start < patience; {
		for range looks {
			if isTrue() {
				return true
			}
		}
		if last > nextYield {
			runtime.Gosched()
			nextYield += turn
		}
		at := now()
		c.crowding.noteGap(at - last)
		last = at
	}
	return isTrue()
}

var epoch = time.Now()

// now reads only the monotonic clock, and so takes half as long as time.Now.
func now() time.Duration { return time.Since(epoch) }
