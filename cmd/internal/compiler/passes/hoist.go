package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// hoistCommon computes once, before their branches, an offset that several conditional accesses each compute.
// A GPU runs such short branches as predicated instructions, and so would pay for each.
//
//	if p { j = add row x; a = load U[j+0] }            j = add row x
//	if q { j = add row x; b = load U[j+1] }     →      if p { a = load U[j+0] }
//	                                                   if q { b = load U[j+1] }
//
// It follows the pass "narrow", after which nothing is gained from knowing that a value is small.
func hoistCommon(f *ir.Func) {
	const maxDepth = 6 // of the expressions
	for range maxDepth {
		if !hoistOnce(f) {
			return
		}
		cleanUp(f)
	}
}

// hoistOnce moves the first of each pair up, and leaves it to gvn to drop the second.
func hoistOnce(f *ir.Func) (changed bool) {
	flow, first := f.Flow(), map[expression]*ir.Value{}
	for _, b := range f.Blocks {
		if !isShortSide(b) {
			continue
		}
		for _, v := range b.Values {
			if isCostlyOrUnsafe(v) || v.Type.IsFloat() || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Block == b }) {
				continue
			}
			key := expression{op: v.Op, typ: v.Type}
			copy(key.args[:], v.Args)
			earlier := first[key]
			if earlier == nil || !isShortSide(earlier.Block) || !flow.Dominates(earlier.Block.Preds[0], b) || earlier.Block == b {
				first[key] = v
				continue
			}
			side, above := earlier.Block, earlier.Block.Preds[0]
			side.Values = slices.DeleteFunc(side.Values, func(other *ir.Value) bool { return other == earlier })
			earlier.Block, earlier.Small, earlier.Speculated = above, false, true
			above.Values, changed = append(above.Values, earlier), true
			delete(first, key)
		}
	}
	return changed
}

// isShortSide reports whether b is all of one side of a branch, and is little more than an access.
func isShortSide(b *ir.Block) bool {
	const maxSize = 12
	isAccess := func(v *ir.Value) bool { return v.Op.IsAccess() }
	return len(b.Preds) == 1 && b.Preds[0].Cond != nil && len(b.Succs) == 1 && len(b.Values) <= maxSize && slices.ContainsFunc(b.Values, isAccess)
}
