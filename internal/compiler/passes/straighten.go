package passes

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// A branch becomes selects if its two sides and the selects come to no more instructions than this.
const maxSpeculated = 6

// straighten joins the blocks that follow one another, and turns small branches into selects.
func straighten(f *ir.Func) {
	for _, b := range f.Blocks {
		absorbSuccessors(b)
	}
	f.Order()
	for _, b := range slices.Backward(f.Blocks) { // inner branches first
		if b.Cond != nil && isWorthSelecting(b) {
			selectInstead(f, b)
			absorbSuccessors(b)
		}
	}
	f.ElideCopies()
	f.Order()
}

func absorbSuccessors(b *ir.Block) {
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

func isWorthSelecting(b *ir.Block) bool {
	then, otherwise := b.Succs[0], b.Succs[1]
	if len(then.Succs) != 1 || !slices.Equal(then.Succs, otherwise.Succs) {
		return false
	}
	join, cost := then.Succs[0], len(then.Values)+len(otherwise.Values)
	for _, phi := range join.Phis() {
		if phi.Args[slices.Index(join.Preds, then)] != phi.Args[slices.Index(join.Preds, otherwise)] {
			cost++
		}
	}
	return cost <= maxSpeculated && !slices.ContainsFunc(slices.Concat(then.Values, otherwise.Values), isCostlyOrUnsafe)
}

func isCostlyOrUnsafe(v *ir.Value) bool {
	return !v.Op.IsArithmetic() || v.Op.IsDivision() || v.Op == ir.FDiv || v.Op == ir.Sqrt || v.Op == ir.FastSin || v.Op == ir.FastCos
}

func selectInstead(f *ir.Func, b *ir.Block) {
	then, otherwise := b.Succs[0], b.Succs[1]
	join := then.Succs[0]
	moveValues(then, b)
	moveValues(otherwise, b)
	kept, dropped := slices.Index(join.Preds, then), slices.Index(join.Preds, otherwise)
	for _, phi := range join.Phis() {
		phi.Args[kept] = f.Append(b, ir.Value{Op: ir.Select, Type: phi.Type, Args: []*ir.Value{b.Cond, phi.Args[kept], phi.Args[dropped]}, Pos: phi.Pos})
	}
	b.Unlink(otherwise)
	otherwise.Unlink(join)
}
