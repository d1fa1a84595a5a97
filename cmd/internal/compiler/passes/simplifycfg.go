package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A branch becomes selects if its two sides and the selects come to no more instructions than this.
const maxSpeculated = 6

// simplifyCFG simplifies the control-flow graph. It merges a block with a successor that has no other
// predecessor, and does if-conversion: both sides of a small branch are computed, and a select chooses.
//
//	if c { a = fadd x 1 } else { b = fmul x 2 }           a = fadd x 1
//	y = phi a b                                     →     b = fmul x 2
//	                                                      y = select c a b
func simplifyCFG(f *ir.Func) { simplifyCFGWith(f, func(*ir.Value) bool { return false }) }

func simplifyCFGWith(f *ir.Func, isFree func(*ir.Value) bool) {
	for _, b := range f.Blocks {
		mergeSuccessors(b)
	}
	f.Order()
	for _, b := range slices.Backward(f.Blocks) { // inner branches first
		if b.Cond != nil && isWorthIfConverting(b, isFree) {
			ifConvert(f, b)
			mergeSuccessors(b)
		}
	}
	f.ElideCopies()
	f.Order()
}

func mergeSuccessors(b *ir.Block) {
	for len(b.Succs) == 1 && len(b.Succs[0].Preds) == 1 {
		next := b.Succs[0]
		for _, phi := range next.Phis() {
			phi.ReplaceWith(phi.Args[0])
		}
		moveValues(next, b)
		b.Cond, b.Succs = next.Cond, next.Succs
		for _, after := range b.Succs {
			after.Preds[slices.Index(after.Preds, next)] = b
		}
		next.Cond, next.Succs, next.Preds = nil, nil, nil
	}
}

func moveValues(from, to *ir.Block) {
	for _, v := range from.Values {
		v.Block = to
	}
	to.Values, from.Values = append(to.Values, from.Values...), nil
}

func isWorthIfConverting(b *ir.Block, isFree func(*ir.Value) bool) bool {
	then, otherwise := b.Succs[0], b.Succs[1]
	if len(then.Succs) != 1 || !slices.Equal(then.Succs, otherwise.Succs) {
		return false
	}
	join, speculated := then.Succs[0], slices.DeleteFunc(slices.Concat(then.Values, otherwise.Values), isFree)
	cost := len(speculated)
	for _, phi := range join.Phis() {
		x, y := phi.Args[slices.Index(join.Preds, then)], phi.Args[slices.Index(join.Preds, otherwise)]
		if x != y && (!isFree(b.Cond) || !isFree(x) || !isFree(y)) {
			cost++
		}
	}
	return cost <= maxSpeculated && !slices.ContainsFunc(speculated, isCostlyOrUnsafe)
}

func isCostlyOrUnsafe(v *ir.Value) bool {
	return !v.Op.IsArithmetic() || v.Op.IsDivision() || v.Op == ir.FDiv || v.Op == ir.Sqrt || v.Op.IsSpecial()
}

func ifConvert(f *ir.Func, b *ir.Block) {
	then, otherwise := b.Succs[0], b.Succs[1]
	join := then.Succs[0]
	for _, v := range slices.Concat(then.Values, otherwise.Values) {
		v.Speculated = true
	}
	moveValues(then, b)
	moveValues(otherwise, b)
	kept, dropped := slices.Index(join.Preds, then), slices.Index(join.Preds, otherwise)
	for _, phi := range join.Phis() {
		phi.Args[kept] = f.Append(b, ir.Value{Op: ir.Select, Type: phi.Type, Args: []*ir.Value{b.Cond, phi.Args[kept], phi.Args[dropped]}, Pos: phi.Pos})
	}
	b.Unlink(otherwise)
	otherwise.Unlink(join)
}
