package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// foldBranches makes one branch of two that go to a common place, as those of && and || do.
// Where lanes part at a branch, that costs more than the few instructions which it skips.
//
//	if p { q = less u w; if q { A } }      →     q = less u w; if and p q { A }
func foldBranches(f *ir.Func) {
	f.Order()
	for _, b := range slices.Backward(f.Blocks) {
		for side := 0; b.Cond != nil && side < 2; side++ {
			if foldInto(f, b, side) {
				break
			}
		}
	}
	cleanUp(f)
}

// foldInto reports whether it has taken into b the branch that is on one of its sides.
func foldInto(f *ir.Func, b *ir.Block, side int) bool {
	inner, skip := b.Succs[side], b.Succs[1-side]
	if inner.Cond == nil || inner.Cold || len(inner.Values) > maxSpeculated || slices.ContainsFunc(inner.Values, isCostlyOrUnsafe) {
		return false
	}
	innerSkip := slices.IndexFunc(inner.Succs, func(other *ir.Block) bool { return leadAlike(skip, other) })
	if innerSkip < 0 {
		return false
	}
	for _, v := range inner.Values {
		v.Speculated = true
	}
	moveValues(inner, b)
	is := func(cond *ir.Value, truth bool) *ir.Value {
		if truth {
			return cond
		}
		return f.Append(b, ir.Value{Op: ir.Not, Type: ir.Bool, Args: []*ir.Value{cond}, Pos: cond.Pos})
	}
	goesOn := f.Append(b, ir.Value{Op: ir.And, Type: ir.Bool, Args: []*ir.Value{is(b.Cond, side == 0), is(inner.Cond, innerSkip == 1)}, Pos: b.Cond.Pos})
	target, dropped := inner.Succs[1-innerSkip], inner.Succs[innerSkip]
	dropped.End()
	inner.Preds, inner.Succs, inner.Cond, dropped.Preds = nil, nil, nil, nil
	b.Cond, b.Succs, target.Preds = goesOn, []*ir.Block{target, skip}, []*ir.Block{b}
	return true
}

// leadAlike reports whether two blocks do nothing but go to the same place with the same values, or end the item.
func leadAlike(x, y *ir.Block) bool {
	if len(x.Values) > 0 || len(y.Values) > 0 || len(x.Succs) > 1 || !slices.Equal(x.Succs, y.Succs) {
		return false
	}
	if len(x.Succs) == 0 {
		return true
	}
	join := x.Succs[0]
	return !slices.ContainsFunc(join.Phis(), func(phi *ir.Value) bool {
		return phi.Args[slices.Index(join.Preds, x)] != phi.Args[slices.Index(join.Preds, y)]
	})
}
