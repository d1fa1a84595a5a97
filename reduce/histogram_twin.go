package reduce

import (
	"slices"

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
	work := workspaces.Get().(*workspace)
	defer workspaces.Put(work)
	counts := work.newCounter(a, len(x))
	args := findSlotArgs[Seen]{Bins: a.Bins}
	if a.X.Class != classFloat {
		args.Bins.takeIntegers()
	}
	for tile := range slices.Chunk(x, slotTile) {
		args.X, args.Slots = convert(tile), work.slots[:len(tile)]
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
