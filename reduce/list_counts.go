package reduce

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// listCounts is a list's counts, as package kernelabi lays them out, for the kernels that end a run which has appended to it.
type listCounts struct {
	Counts   backend.Buffer[int64]
	Capacity int
	Slots    int // of each stripe, and 0 on a CPU
}

func (c *listCounts) length() *int64 { return &c.Counts.Data()[kernelabi.ListLength] }

func (c *listCounts) counterOf(stripe int) *int64 {
	return &c.Counts.Data()[(1+stripe)*kernelabi.StripeCountBytes/8]
}

// filled is the slots of a stripe that hold records.
func (c *listCounts) filled(stripe int) int { return min(int(*c.counterOf(stripe)), c.Slots) }

// needed is the list's length, with the records of the run in hand.
func (c *listCounts) needed() int64 {
	total := *c.length() + c.Counts.Data()[kernelabi.ListAppended]
	for stripe := range kernelabi.Stripes {
		total += int64(c.filled(stripe))
	}
	return total
}

// checkRoom has one item. If that fails, a queue does nothing more.
//
//lockstep:kernel portable
func checkRoom(_ int, c *listCounts) {
	if needed := c.needed(); needed > int64(c.Capacity) {
		c.Counts.Data()[kernelabi.ListNeeded] = needed
		panic("the list is too short")
	}
}

// lengthen has one item.
//
//lockstep:kernel portable
func lengthen(_ int, c *listCounts) {
	*c.length() = c.needed()
	c.Counts.Data()[kernelabi.ListAppended] = 0
	for stripe := range kernelabi.Stripes {
		*c.counterOf(stripe) = 0
	}
}
