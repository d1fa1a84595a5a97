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
// If no loop needs one, it notes the most instructions that an item takes, so that a run can start at full size.
func insertPolls(f *ir.Func) {
	total, polls := ir.Size(f.Blocks)+1, false
	work := map[*ir.Loop]int{} // of the whole loop, or of one iteration if it polls
	for _, loop := range f.Flow().Loops() {
		iteration := ir.Size(loop.Blocks) + 1
		for _, inner := range loop.Inner {
			iteration += max(work[inner]-ir.Size(inner.Blocks), 0)
		}
		if n := maxTripCount(f, loop, maxUnpolledWork/iteration); n > 0 {
			work[loop] = n * iteration
			total += (n - 1) * iteration
			continue
		}
		polls = true
		for _, latch := range loop.Header.Preds {
			if loop.Has[latch] {
				f.Append(latch, ir.Value{Op: ir.Poll, Imm: uint64(iteration)})
			}
		}
	}
	if !polls {
		f.Work = total
	}
	f.Renumber()
}
