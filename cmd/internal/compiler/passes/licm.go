package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A longer loop would gain little, and hold registers for all that was moved. So only its checks move,
// and their conditions, and the low words of what is held anyway.
const maxHoistingSize = 200

// hoistInvariants is loop-invariant code motion. It moves before a loop what every iteration computes alike.
//
//	loop: j = index next len(Rows)            j = index next len(Rows)
//	      end = load Rows[j]          →       end = load Rows[j]
//	      if k < end ...                      loop: if k < end ...
//
// A check or a load moves only from the loop's start: the part that every item which enters does before
// any effect, exit or inner loop. A load also needs the loop to store to no memory that it may read.
// preload.go moves those that follow the loop's test.
func hoistInvariants(f *ir.Func) {
	f.FunnelLoops()
	flow := f.Flow()
	for _, loop := range flow.Loops() {
		hoistFrom(flow, loop)
	}
	for _, loop := range flow.Loops() {
		if len(loop.Inner) == 0 && ir.Size(loop.Blocks) <= maxPreloadingSize {
			preload(f, loop)
		}
	}
	f.ElideCopies()
	f.Order()
	cleanUp(f)
}

func hoistFrom(flow *ir.Flow, loop *ir.Loop) {
	before, latch := loop.Header.Preds[0], loop.Header.Preds[1]
	written := map[ir.Space]bool{}
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if v.Op.IsAccess() && v.Op != ir.Load || v.Op == ir.Zero {
				written[v.Mem.Space] = true
			}
		}
	}
	isLong := ir.Size(loop.Blocks) > maxHoistingSize
	isAtStart := true // no exit or inner loop has come yet, nor an effect that stays
	// Checks stay within their region, since a failure names its member. But a member's first loads may be those of all.
	hasEntered := false
	mayMove := func(v *ir.Value) bool {
		switch {
		case v.Op == ir.Phi || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return loop.Has[arg.Block] }):
			return false
		case hasEntered && v.Op.HasSite():
			return false
		case isLong:
			return v.Op == ir.Low || isAtStart && (v.Op == ir.Check || v.Op.IsComparison())
		case v.Op == ir.Load:
			return isAtStart && !written[v.Mem.Space]
		case v.Op == ir.Index || v.Op == ir.Check || v.Op.IsDivision():
			return isAtStart
		}
		return v.Op.IsArithmetic()
	}
	for _, b := range loop.Blocks {
		// An inner loop's blocks may come after those that follow it, so its exits and effects would be seen too late.
		isInnerHeader := slices.ContainsFunc(loop.Inner, func(inner *ir.Loop) bool { return inner.Header == b })
		isAlwaysDone := flow.Dominates(b, latch)
		isAtStart = isAtStart && !isInnerHeader
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			if !isAlwaysDone || !mayMove(v) {
				hasEntered = hasEntered || v.Op == ir.Enter
				isAtStart = isAtStart && (!v.Op.HasEffect() || v.Op == ir.Enter)
				return false
			}
			v.Block, v.Speculated = before, v.Speculated || !isAtStart
			before.Values = append(before.Values, v)
			return true
		})
		isExit := func(next *ir.Block) bool { return !loop.Has[next] }
		isAtStart = isAtStart && !slices.ContainsFunc(b.Succs, isExit)
	}
}
