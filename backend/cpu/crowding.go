package cpu

import (
	"sync/atomic"
	"time"
)

// crowding finds out how many of a device's workers really have a core. If there are more threads than cores, the system
// suspends each in turn for milliseconds, and a short launch that has given one of them items must wait that long.
//
// A spinning worker reads the clock all the time, so it sees a suspension as a gap. A launch sees workers that do not come, or that stall it.
// After periods that lose much time so, some workers are left to rest. After calm ones, one is tried again.
// Two programs thus come to share the cores, as TCP's senders share a link.
type crowding struct {
	lost atomic.Int64 // since the period began

	// These are for whoever has hired the crew.
	periodStart time.Duration
	wasCrowded  bool // the last period
	resting     int  // workers
	// One of them is tried again when it has been calm for the time of patience, which then halves.
	calm, patience time.Duration
}

const (
	leastGap = 300 * time.Microsecond
	period   = 10 * time.Millisecond
	// To try a worker that has no core costs a period or two, so that is seldom done.
	fullPatience = 16 * period
)

func (c *crowding) noteGap(gap time.Duration) {
	if gap > leastGap {
		c.lost.Add(int64(gap))
	}
}

// noteMissing takes the workers that have not come to a launch, and its time.
func (c *crowding) noteMissing(workers int, launch time.Duration) {
	if workers > 0 {
		c.lost.Add(int64(workers) * int64(launch))
	}
}

// noteStall takes how much longer a launch has taken than its items explain. That has held up all its workers, so it weighs more.
func (c *crowding) noteStall(stall time.Duration) {
	const weight = 4
	if stall > leastGap {
		c.lost.Add(weight * int64(stall))
	}
}

// workers is how many of so many a short launch should have.
func (c *crowding) workers(all int, at time.Duration) int {
	if elapsed := at - c.periodStart; elapsed >= period {
		c.periodStart = at
		c.endPeriod(all, elapsed, time.Duration(c.lost.Swap(0)))
	}
	return all - c.resting
}

// endPeriod passes over one crowded period alone, which a garbage collection may have caused.
func (c *crowding) endPeriod(all int, elapsed, lost time.Duration) {
	isCrowded := lost > elapsed/2
	switch working := all - c.resting; {
	case isCrowded && c.wasCrowded:
		c.resting += min(max(working/6, 1), working-1)
		c.calm, c.patience = 0, fullPatience
	case !isCrowded:
		for c.calm += elapsed; c.resting > 0 && c.calm >= c.patience; c.resting-- {
			c.calm, c.patience = c.calm-c.patience, max(c.patience/2, period)
		}
	}
	c.wasCrowded = isCrowded
}
