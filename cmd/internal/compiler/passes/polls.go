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
	f.FunnelLoops() // the driver gathers a warp at a loop's end only if there is one such place
	total, polls := ir.Size(f.Blocks)+1, false
	work := map[*ir.Loop]int{} // of the whole loop, or of one iteration if it polls
	for _, loop := range f.Flow().Loops() {
		iteration := ir.Size(loop.Blocks) + 1
		for _, inner := range loop.Inner {
			iteration += max(work[inner]-ir.Size(inner.Blocks), 0)
		}
		n := loop.Header.MostTrips
		if n == 0 {
			n = maxTripCount(f, loop, maxUnpolledWork/iteration)
		}
		if n > 0 {
			work[loop] = n * iteration
			total += (n - 1) * iteration
			continue
		}
		polls = true
		f.Append(loop.Header.Preds[1], ir.Value{Op: ir.Poll, Imm: uint64(iteration)})
	}
	if f.Work = 0; !polls {
		f.Work = total
	}
	f.Renumber()
}
