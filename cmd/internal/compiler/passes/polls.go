package passes

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A loop needs no poll if all its iterations come to no more instructions than this.
const maxUnpolledWork = 8192

// placePolls lets an item be stopped in every loop that may be long. If there is none, it notes the item's work.
func placePolls(f *ir.Func) {
	total, polls := ir.Size(f.Blocks)+1, false
	work := map[*ir.Loop]int{} // of the whole loop, or of one iteration if it polls
	for _, loop := range f.Flow().Loops() {
		iteration := ir.Size(loop.Blocks) + 1
		for _, inner := range loop.Inner {
			iteration += max(work[inner]-ir.Size(inner.Blocks), 0)
		}
		if n := trips(f, loop, maxUnpolledWork/iteration); n > 0 {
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
