package reduce

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// counter counts the slots of one range of values, on the CPU.
type counter interface {
	add(slots []int32)
	finish()
}

// workspace is the memory for one range. A call has thousands of ranges, so they share a few.
type workspace struct {
	slots  [slotTile]int32
	counts []uint32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) zeros(n int) []uint32 {
	w.counts = slices.Grow(w.counts[:0], n)[:n]
	clear(w.counts)
	return w.counts
}

func (w *workspace) newCounter(a *histogramArgs, values int) counter {
	const fewSlots = 1100 // whose eight counts each still fit in a core's first cache
	switch slots := int(a.Bins.N) + outsideSlots; {
	case values < slots:
		return sharedCounter{a}
	case slots <= fewSlots:
		return ownCounter[[8]uint32]{a, memview.As[[8]uint32](w.zeros(8 * slots))}
	default:
		return ownCounter[[4]uint32]{a, memview.As[[4]uint32](w.zeros(4 * slots))}
	}
}

// sharedCounter is for a range with too few values to pay for counts of its own.
type sharedCounter struct{ shared *histogramArgs }

func (c sharedCounter) add(slots []int32) {
	for _, slot := range slots {
		c.shared.addToSlot(int(slot), 1)
	}
}

func (sharedCounter) finish() {}

// ownCounter has several counts for each slot. Neighbouring values take turns at them, so that a run in one bin is not one chain of additions.
type ownCounter[Turns [4]uint32 | [8]uint32] struct {
	shared *histogramArgs
	own    []Turns
}

func (c ownCounter[Turns]) add(slots []int32) {
	var counts Turns
	own, turns := c.own, len(counts)
	// Go leaves the slice's bookkeeping out of a loop that never empties it.
	for ; len(slots) > 8; slots = slots[8:] {
		own[uint32(slots[0])][0]++
		own[uint32(slots[1])][1]++
		own[uint32(slots[2])][2]++
		own[uint32(slots[3])][3]++
		own[uint32(slots[4])][4%turns]++
		own[uint32(slots[5])][5%turns]++
		own[uint32(slots[6])][6%turns]++
		own[uint32(slots[7])][7%turns]++
	}
	for _, slot := range slots {
		own[slot][0]++
	}
}

func (c ownCounter[Turns]) finish() {
	for slot := range c.own {
		total := uint32(0)
		for turn := range len(c.own[slot]) {
			total += c.own[slot][turn]
		}
		if total != 0 {
			c.shared.addToSlot(slot, uint64(total))
		}
	}
}

func (a *histogramArgs) addToSlot(slot int, count uint64) {
	counts := a.Counts.Data()
	if slot >= len(counts) {
		counts, slot = a.Outside.Data(), slot-len(counts)
	}
	atomic.AddUint64(&counts[slot], count)
}
