// Package passes improves the IR, and prepares it for the back ends. No pass changes a bit of what a kernel computes.
package passes

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Pass is one stage between the front end and the back ends.
type Pass struct {
	Name string
	Run  func(*ir.Func)
}

// All are the passes, in their order.
var All = []Pass{
	{"promote", func(f *ir.Func) { promoteAll(f, 1) }},
	{"races", guardRaces},
	{"unroll", unrollShortLoops},
	{"propagate", propagate},
	{"promote-arrays", func(f *ir.Func) { promoteAll(f, maxChoices) }},
	{"unroll-periods", func(f *ir.Func) { unrollOnce(f, onePeriod) }},
	{"unroll-rings", unrollShortLoops},
	{"divisions", lowerDivisions},
	{"polls", placePolls},
	{"nans", PlaceNaNFixes},
}

// tidy repeats the cheap passes while they shrink the function.
func tidy(f *ir.Func) {
	for size := -1; size != ir.Size(f.Blocks)+len(f.Blocks); {
		size = ir.Size(f.Blocks) + len(f.Blocks)
		simplify(f)
		removeDead(f)
		straighten(f)
	}
	f.Renumber()
}

// latest limits a search for something that dominates. The latest are the
// likeliest, and a search of them all would make a pass quadratic.
func latest[T any](candidates []T) []T {
	const searched = 16
	return candidates[max(len(candidates)-searched, 0):]
}
