package passes

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A loop needs no poll if all its iterations come to no more instructions than this.
const maxUnpolledWork = 8192

// insertPolls puts a safepoint, where an item can be stopped, on the back edge of every loop that may be long.
//
//	loop: ...                   loop: ...
//	      jump loop       →           poll 12      the instructions of an iteration
//	                                  jump loop
//
// An inner loop that is bounded, but may be long, only counts its work for the loop around it.
// If no loop needs a poll, the pass notes the most instructions that an item takes, so that a run can start at full size.
func insertPolls(f *ir.Func) {
	f.FunnelLoops() // the driver gathers a warp at a loop's end only if there is one such place
	total, polls := ir.Size(f.Blocks)+1, false
	costs := map[*ir.Loop]loopCost{}
	for _, loop := range f.Flow().Loops() {
		each, latch := iterationCost(loop, costs), loop.Header.Preds[1]
		switch n := mostTrips(f, loop, each.worst); {
		case n == 0:
			costs[loop], polls = each, true // its last iteration does not come to the poll
			f.Append(latch, ir.Value{Op: ir.Poll, Imm: uint64(each.owed)})
		case isSeldomAtItsBound(loop, each):
			costs[loop] = loopCost{worst: n * each.worst, owed: each.owed}
			total += (n - 1) * each.worst
			f.Append(latch, ir.Value{Op: ir.Spend, Imm: uint64(each.owed)})
		default:
			costs[loop] = loopCost{worst: n * each.worst, owed: n * each.owed}
			total += (n - 1) * each.worst
		}
	}
	if f.Work = 0; !polls {
		f.Work = total
	}
	f.Renumber()
}

// loopCost is in instructions.
type loopCost struct {
	worst int // the most that may pass without a poll
	owed  int // the part of that which no inner Poll or Spend counts
}

// iterationCost takes the whole costs of the inner loops.
func iterationCost(loop *ir.Loop, costs map[*ir.Loop]loopCost) loopCost {
	size := ir.Size(loop.Blocks) + 1
	each := loopCost{size, size}
	for _, inner := range loop.Inner {
		each.worst += max(costs[inner].worst-ir.Size(inner.Blocks), 0)
		each.owed += max(costs[inner].owed-ir.Size(inner.Blocks), 0)
	}
	return each
}

// isSeldomAtItsBound is true of an inner loop whose bound is too high to stand for its usual length.
// Only the passes for a GPU give a loop such a bound, so no other back end meets a Spend.
func isSeldomAtItsBound(loop *ir.Loop, each loopCost) bool {
	return loop.Parent != nil && loop.Header.MostTrips*each.worst > maxUnpolledWork/2
}

// mostTrips bounds a loop that needs no poll, and is 0 for any other. An iteration takes so many instructions.
func mostTrips(f *ir.Func, loop *ir.Loop, iteration int) int {
	if n := loop.Header.MostTrips; n > 0 {
		return n
	}
	return maxTripCount(f, loop, maxUnpolledWork/iteration)
}
