package cpu

import (
	"sync/atomic"
	"time"
)

// crowding finds out how many of a device's workers really have a core. If there are more threads than cores, the system
// suspends each in turn for milliseconds, and a short launch that has given one of them items must wait that long.
//
// A spinning worker reads the clock all the time, so it sees a suspension as a gap. After a period with many, some workers
// are left to sleep. After one with few, one is woken again. Two programs thus come to share the cores, as TCP's senders share a link.
type crowding struct {
	lost atomic.Int64 // in gaps, since the period began

	// These are for whoever has hired the crew.
	periodStart time.Duration
	resting     int // workers
}

const (
	leastGap = 300 * time.Microsecond
	period   = 10 * time.Millisecond
)

func (c *crowding) noteGap(gap time.Duration) {
	if gap > leastGap {
		c.lost.Add(int64(gap))
	}
}

// workers is how many of so many a short launch should have.
func (c *crowding) workers(all int, at time.Duration) int {
	if elapsed := at - c.periodStart; elapsed >= period {
		switch lost := time.Duration(c.lost.Swap(0)); {
		case lost > elapsed/2:
			c.resting += (all - c.resting + 2) / 4
		case lost < elapsed/8:
			c.resting = max(c.resting-int(elapsed/period), 0)
		}
		c.periodStart = at
	}
	return all - c.resting
}
