package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	// The copies of a loop's body come to about so many instructions.
	partialSize = 160
	// A loop that must test its exits in each copy gains only that it polls less often.
	maxCountedCopies, maxOtherCopies = 8, 4
)

// unrollInnerLoops makes rounds of several iterations, for a GPU. A round's loads are in flight
// together, and it tests its count and polls only once. The driver unrolls no loop that has a check or a poll.
//
//	for ; k < n; k++ { s += x[k] }     →     for ; k+7 < n; k += 8 { s += x[k]; ...; s += x[k+7] }
//	                                         and then the old loop, for what remains
func unrollInnerLoops(f *ir.Func) {
	f.FunnelLoops()
	known := analyseRanges(f)
	unrollOnce(f, func(_ *ir.Func, loop *ir.Loop) unrolling { return known.partially(loop) })
}

func (k *facts) partially(loop *ir.Loop) unrolling {
	u := unrolling{loop: loop, copies: maxOtherCopies}
	if len(loop.Inner) > 0 || loop.Header.MostTrips > 0 {
		return unrolling{}
	}
	exits := 0
	for _, b := range loop.Blocks {
		if slices.ContainsFunc(b.Succs, func(next *ir.Block) bool { return !loop.Has[next] }) {
			exits++
		}
	}
	if exit := findCountedExit(loop); exit != nil && exits == 1 && k.flow.Dominates(exit.block, loop.Header.Preds[1]) {
		u.exit, u.copies, u.testsFirst = exit, maxCountedCopies, exit.block == loop.Header && len(loop.Blocks) > 1 && !isBare(loop.Header.Preds[1], loop)
	}
	for u.copies > 1 && u.copies*ir.Size(loop.Blocks) > partialSize {
		u.copies /= 2
	}
	if u.exit != nil && k.cannotWrap(u.exit) {
		u.remainderTrips = u.copies + 1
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
