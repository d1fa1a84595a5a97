package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	// The copies of a loop's body come to about so many instructions.
	partialSize = 160
	// A block that works on its tiles has few warps, and so needs more in each to hide the loads from shared memory.
	partialSizeOnTiles = 480
	// A loop with branches gains little but that it polls less often, and gets half as many.
	maxCopies = 8
)

// unrollInnerLoops makes rounds of several iterations, for a GPU. A round's loads are in flight
// together, and it tests its count only once. The driver unrolls no loop that has a check or a poll.
//
//	for ; k < n; k++ { s += x[k] }     →     for ; k+7 < n; k += 8 { s += x[k]; ...; s += x[k+7] }
//	                                         and then the old loop, for what remains
//
// A poll in a nest of loops is dear, and most inner loops are short. So an inner loop starts with a long
// part, which polls, and which a short one skips. What is left after that has a bound, and needs no poll.
//
//	for ; k+200 < n; k += 8 { ... }            the long part, in strips that poll
//	for ; k+7 < n; k += 8 { ... }              at most 26 rounds
func unrollInnerLoops(f *ir.Func) {
	if len(f.Flow().Loops()) == 0 {
		return
	}
	stage := func(choose func(*facts, *ir.Loop) unrolling) {
		f.FunnelLoops()
		known := analyseRanges(f)
		unrollOnce(f, func(_ *ir.Func, loop *ir.Loop) unrolling {
			if loop.Header.IsUnrolled {
				return unrolling{}
			}
			return choose(known, loop)
		})
	}
	stage((*facts).longPart)
	stage(func(k *facts, loop *ir.Loop) unrolling { return k.partially(loop, maxCopies) })
	// A remainder of up to seven would wait for its loads as many times. So it gets a round of half the length.
	stage(func(k *facts, loop *ir.Loop) unrolling {
		if loop.Header.MostTrips <= maxCopies || !loadsFrom(loop, ir.Buffer) {
			return unrolling{}
		}
		return k.partially(loop, maxCopies/2)
	})
}

// longPart gives the rounds that poll, for a counted loop within another. They leave as many iterations as may go without.
func (k *facts) longPart(loop *ir.Loop) unrolling {
	u := k.partially(loop, maxCopies)
	if u.remainderTrips == 0 || loop.Parent == nil || loop.Header.MostTrips > 0 {
		return unrolling{}
	}
	u.reserved = maxUnpolledWork / (ir.Size(loop.Blocks) + 1)
	u.remainderTrips += u.reserved
	return u
}

func loadsFrom(loop *ir.Loop, space ir.Space) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Load && v.Mem.Space == space })
	})
}

func (k *facts) partially(loop *ir.Loop, copies int) unrolling {
	u := unrolling{loop: loop, copies: copies, isPartial: true}
	if len(loop.Inner) > 0 {
		return unrolling{}
	}
	exits, branches := 0, 0
	for _, b := range loop.Blocks {
		if b.Cond != nil {
			branches++
		}
		if slices.ContainsFunc(b.Succs, func(next *ir.Block) bool { return !loop.Has[next] }) {
			exits++
		}
	}
	if exit := findCountedExit(loop); exit != nil && exits == 1 && k.flow.Dominates(exit.block, loop.Header.Preds[1]) {
		u.exit, u.testsFirst = exit, exit.block == loop.Header && !isBare(loop.Header.Preds[1], loop)
	}
	if u.exit == nil || branches > 1 {
		u.copies = min(copies, maxCopies/2)
	}
	size := partialSize
	if branches == 1 && loadsFrom(loop, ir.Shared) && !loadsFrom(loop, ir.Buffer) {
		size = partialSizeOnTiles
	}
	for u.copies > 1 && u.copies*ir.Size(loop.Blocks) > size {
		u.copies /= 2
	}
	if u.exit != nil && k.cannotWrap(u.exit) {
		u.remainderTrips, u.hoisted = u.copies+1, k.countedIndices(loop, u.exit)
		u.stripRounds = u.roundsInStrip()
	}
	return u
}

// isBare reports whether a loop is its header and a latch that only jumps, so that its test comes last.
func isBare(latch *ir.Block, loop *ir.Loop) bool {
	return len(loop.Blocks) == 2 && len(latch.Values) == 0
}

// cannotWrap reports whether the counter is sure to meet its bound, rather than pass it and start again.
func (k *facts) cannotWrap(exit *countedExit) bool {
	if exit.stays && exit.lead == 0 && (exit.step == 1 || exit.step == -1) {
		return true
	}
	counter, room := k.anywhere(exit.counter), anyOf(exit.counter.Type)
	if exit.block.Cond.Op == ir.LessU {
		room.lo = 0
	}
	if exit.step > 0 {
		return counter.lo >= room.lo && counter.hi <= room.hi-exit.step
	}
	return counter.lo >= room.lo-exit.step
}
