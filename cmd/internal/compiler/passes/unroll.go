package passes

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	maxUnrolledTrips        = 17   // 16 iterations, and a last test
	maxUnrolledSize         = 2000 // instructions in one loop, but for cold ones
	maxUnrolledSizeWithCold = 4000
	// A longer loop is unrolled if that may put an array of this size in registers.
	maxTripsForRegisters, maxRegisterArrayBytes = 66, 66 * 4
	// No loop is unrolled once the kernel has this many instructions.
	maxGrownSize = 40_000
	maxNesting   = 4
)

// unrollShortLoops unrolls short loops fully, from the inner ones outward, which makes their indices constant.
//
//	for k := range 3 { sum += v[k] }     →     sum += v[0]; sum += v[1]; sum += v[2]
func unrollShortLoops(f *ir.Func) {
	for range maxNesting {
		if !unrollOnce(f, fully) {
			return
		}
	}
}

func fully(f *ir.Func, loop *ir.Loop) unrolling {
	most := maxUnrolledTrips
	if indexesSmallArray(loop) {
		most = maxTripsForRegisters
	}
	most = min(most, maxUnrolledSize/max(loop.Flow.HotSize(loop.Blocks), 1), maxUnrolledSizeWithCold/max(ir.Size(loop.Blocks), 1))
	return unrolling{loop: loop, copies: cmp.Or(maxTripCount(f, loop, most), tripsOfMember(f, loop, most))}
}

// tripsOfMember is maxTripCount for a loop in which members take turns, as in k := t; k < 1024; k += 256.
func tripsOfMember(f *ir.Func, loop *ir.Loop, limit int) int {
	exit := findCountedExit(loop)
	if !f.Cooperates || exit == nil || exit.step < 0 || !exit.stays || exit.block != loop.Header || exit.bound().Op != ir.Const {
		return 0
	}
	start := exit.counter.Args[slices.IndexFunc(loop.Header.Preds, func(b *ir.Block) bool { return !loop.Has[b] })]
	if bound := exit.bound().Int(); start.Op == ir.Member && 0 < bound && bound <= exit.step*int64(limit-1) {
		return int((bound-1)/exit.step) + 2
	}
	return 0
}

// indexesSmallArray reports whether unrolling may let a variable of the item leave memory.
func indexesSmallArray(loop *ir.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
			return v.Op.IsAccess() && (v.Mem.Space == ir.Local || v.Mem.Space == ir.Private) && v.Args[0].Op != ir.Const && v.Mem.Size <= maxRegisterArrayBytes
		})
	})
}

// forksOut reports whether every member of some call of Together fails. That region is then outside the loop, and copies would share its Member.
func forksOut(loop *ir.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return forks(b) && !loop.Has[b.Succs[0]] })
}

// unrollOnce unrolls each loop for which choose wants several copies, unless it does so for a loop inside.
// What is constant in each copy is left to propagateRanges, which also drops the back edge of a loop that is fully unrolled.
func unrollOnce(f *ir.Func, choose func(*ir.Func, *ir.Loop) unrolling) (changed bool) {
	var unrollings []unrolling
	loopOf, size := map[*ir.Block]*ir.Loop{}, ir.Size(f.Blocks)
	for _, loop := range f.Flow().Loops() {
		if size > maxGrownSize || slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return loopOf[b] != nil }) || forksOut(loop) {
			continue
		}
		if u := choose(f, loop); u.copies > 1 {
			unrollings = append(unrollings, u)
			size += u.copies * ir.Size(loop.Blocks)
			for _, b := range loop.Blocks {
				loopOf[b] = loop
			}
		}
	}
	if len(unrollings) == 0 {
		return false
	}
	for _, u := range unrollings {
		demotePhis(f, u.loop.Header)
	}
	demoteLiveOuts(f, loopOf)
	for _, u := range unrollings {
		u.build(f)
	}
	mem2reg(f, 1)
	propagateRanges(f)
	mem2reg(f, 1)
	return true
}
