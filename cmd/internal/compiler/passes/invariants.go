package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// IfConvertInvariants is if-conversion for a back end that computes only once what depends on the arguments alone.
// Such values then cost nothing to speculate, however many there are, and a select of them is invariant too.
//
//	if a.Mode > 0 { k = a long formula of a.X } else { k = 1 }     →     k = select (a.Mode > 0) (the formula) 1
func IfConvertInvariants(f *ir.Func) {
	for size := -1; size != len(f.Blocks); {
		size = len(f.Blocks)
		simplifyCFGWith(f, Invariants{}.Has)
	}
	f.Renumber()
}

// Invariants remembers which values depend on the arguments alone, and are safe to compute anywhere.
// In a version that goes by rows, the row is among the arguments: see FollowsRow.
type Invariants map[*ir.Value]bool

// Has reports whether v is one.
func (known Invariants) Has(v *ir.Value) bool {
	if _, done := known[v]; !done {
		isRead := v.Op == ir.Length || isArgument(v)
		isPure := v.Op == ir.Const || v.Op == ir.Copy || v.Op.IsArithmetic() && !v.Op.IsDivision()
		known[v] = isRead || isPure && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !known.Has(arg) })
	}
	return known[v]
}

// IsFixed reports whether the arguments alone give v, in the items that do not fail. Unlike Has, it looks through a few bounds checks.
func (known Invariants) IsFixed(v *ir.Value) bool {
	const maxDepth = 6
	var isFixed func(v *ir.Value, depth int) bool
	isFixed = func(v *ir.Value, depth int) bool {
		mayBe := depth < maxDepth && (v.Op == ir.Index || v.Op.IsArithmetic() && !v.Op.IsDivision())
		return known.Has(v) || mayBe && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !isFixed(arg, depth+1) })
	}
	return isFixed(v, 0)
}

func isArgument(v *ir.Value) bool {
	return v.Op == ir.Load && v.Mem.Space == ir.Arguments && v.Args[0].Op == ir.Const
}

// Divergence finds what may differ between items that run in step. It renumbers f.
func Divergence(f *ir.Func) *divergence.Analysis { return divergence.Analyse(f, mayDifferByItem) }

// WithinRow guesses what differs between neighbouring items. It takes them to be in one row, and so to share any quotient
// of their numbers by a size or a large constant, and to load the same from one place. It renumbers f.
func WithinRow(f *ir.Func) *divergence.Analysis {
	differs := func(v *ir.Value) bool { return mayDifferByItem(v) && (v.Op != ir.Load || v.Mem.Space == ir.Local) }
	return divergence.AnalyseAssuming(f, differs, isRowNumber)
}

func isRowNumber(v *ir.Value) bool {
	if v.Op != ir.DivS && v.Op != ir.DivU && v.Op != ir.ShrS && v.Op != ir.ShrU {
		return false
	}
	number, by := v.Args[0], v.Args[1]
	if number.Op == ir.Low {
		number = number.Args[0]
	}
	if by.Op != ir.Const {
		return number.Op == ir.Item && v.Op.IsDivision() && (Invariants{}).Has(by)
	}
	return number.Op == ir.Item && (by.Int() >= warpLanes || v.Op.IsShift() && 1<<by.Imm >= warpLanes)
}

// mayDifferByItem is true of the item's number and a member's, and of whatever is read from memory that can change.
func mayDifferByItem(v *ir.Value) bool {
	return v.Op == ir.Item || v.Op == ir.Member || v.Op == ir.Lane || v.Op == ir.Take || v.Op == ir.Reserve || v.Op == ir.Sample || v.Op == ir.Load && !v.Mem.ReadOnly()
}
