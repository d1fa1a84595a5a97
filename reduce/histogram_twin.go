package reduce

import (
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
)

// histogramTwin finds the slots of a tile of values with vectors, and then counts them.
func histogramTwin(r backend.Range, a *histogramArgs) {
	type kind struct{ class, size uint32 }
	switch (kind{a.X.Class, a.X.Size}) {
	case kind{classFloat, 4}:
		countRange(r, a, findSlot32Twin, asTheyAre[float32])
	case kind{classFloat, 8}:
		countRange(r, a, findSlot64Twin, asTheyAre[float64])
	case kind{classSigned, 1}:
		countIntegers[int8](r, a)
	case kind{classSigned, 2}:
		countIntegers[int16](r, a)
	case kind{classSigned, 4}:
		countIntegers[int32](r, a)
	case kind{classUnsigned, 1}:
		countIntegers[uint8](r, a)
	case kind{classUnsigned, 2}:
		countIntegers[uint16](r, a)
	case kind{classUnsigned, 4}:
		countIntegers[uint32](r, a)
	default:
		countRange(r, a, findSlotWideTwin, asTheyAre[uint64])
	}
}

const slotTile = 4096

func asTheyAre[T Number](tile []T) []T { return tile }

// countIntegers is for those that a float64 holds exactly.
func countIntegers[T Integer](r backend.Range, a *histogramArgs) {
	floats := make([]float64, min(r.Hi-r.Lo, slotTile))
	countRange(r, a, findSlot64Twin, func(tile []T) []float64 {
		for i, x := range tile {
			floats[i] = float64(x)
		}
		return floats[:len(tile)]
	})
}

func countRange[T, Seen Number](r backend.Range, a *histogramArgs, find *backend.Twin[findSlotArgs[Seen]], convert func([]T) []Seen) {
	x := valuesIn[T](&a.X, r)
	counts := newCounter(a, len(x))
	args := findSlotArgs[Seen]{Bins: a.Bins, Slots: make([]int32, min(len(x), slotTile))}
	if a.X.Class != classFloat {
		args.Bins.takeIntegers()
	}
	for tile := range slices.Chunk(x, slotTile) {
		args.X, args.Slots = convert(tile), args.Slots[:len(tile)]
		find.Do(backend.Range{Hi: len(tile), Path: r.Path}, &args)
		counts.add(args.Slots)
	}
	counts.finish()
}

type findSlotArgs[T Number] struct {
	X     []T
	Slots []int32
	Bins  binning
}

// findSlot starts with a branch on the arguments, so that each way gets a loop of its own.
func findSlot[T Number](i int, a *findSlotArgs[T], slotOf func(x T, isRound bool) int32) {
	if a.Bins.IsRound != 0 {
		a.Slots[i] = slotOf(a.X[i], true)
	} else {
		a.Slots[i] = slotOf(a.X[i], false)
	}
}

//lockstep:kernel cpu
func findSlot32(i int, a *findSlotArgs[float32]) {
	findSlot(i, a, func(x float32, isRound bool) int32 { return a.Bins.slotOf(float64(x), isRound) })
}

//lockstep:kernel cpu
func findSlot64(i int, a *findSlotArgs[float64]) { findSlot(i, a, a.Bins.slotOf) }

//lockstep:kernel cpu
func findSlotWide(i int, a *findSlotArgs[uint64]) { findSlot(i, a, a.Bins.slotOfWide) }

// counter keeps the counts of one range, unless it has too few values to pay for that.
type counter struct {
	shared *histogramArgs
	// Neighbouring values take turns at a slot's counts, so that a run in one bin is not one chain of additions.
	own [][turns]uint32
}

const turns = 4

func newCounter(a *histogramArgs, values int) counter {
	slots := int(a.Bins.Count) + outsideSlots
	if values < slots {
		return counter{shared: a}
	}
	return counter{shared: a, own: make([][turns]uint32, slots)}
}

func (c counter) add(slots []int32) {
	if own := c.own; own != nil {
		// Go leaves the slice's bookkeeping out of a loop that never empties it.
		for ; len(slots) > 2*turns; slots = slots[2*turns:] {
			own[uint32(slots[0])][0]++
			own[uint32(slots[1])][1]++
			own[uint32(slots[2])][2]++
			own[uint32(slots[3])][3]++
			own[uint32(slots[4])][0]++
			own[uint32(slots[5])][1]++
			own[uint32(slots[6])][2]++
			own[uint32(slots[7])][3]++
		}
		for _, slot := range slots {
			own[slot][0]++
		}
		return
	}
	for _, slot := range slots {
		c.shared.addToSlot(int(slot), 1)
	}
}

func (c counter) finish() {
	for slot, counts := range c.own {
		if total := counts[0] + counts[1] + counts[2] + counts[3]; total != 0 {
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
