package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

type valueSet map[*ir.Value]bool

// forwardSlice gives the sources, and all that is computed from them: through operands and through
// variables in memory. It does not follow a choice that a branch makes; package divergence does.
func forwardSlice(f *ir.Func, isSource func(*ir.Value) bool) valueSet {
	found, holders := valueSet{}, map[*ir.Memory]bool{}
	for size := -1; size != len(found); {
		size = len(found)
		for v := range f.Values {
			operands := v.Args
			if v.Op == ir.Index { // its result is its first operand
				operands = operands[:1]
			}
			if isSource(v) || v.Op == ir.Load && holders[v.Mem] || slices.ContainsFunc(operands, func(arg *ir.Value) bool { return found[arg] }) {
				found[v] = true
			}
			if found[v] && v.Op == ir.Store && v.Mem.Space == ir.Local {
				holders[v.Mem] = true
			}
		}
	}
	return found
}
