package bounds

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// bound is the interval of a value, with what the compiler can foresee of it. Only the step bears on safety.
type bound struct {
	step *step
	// hasLo and hasHi say which ends follow from the items and the arguments, rather than from the type.
	hasLo, hasHi bool
	// isLoose means that no item need come near the ends.
	isLoose bool
	// scale is the greatest constant factor on the way to it.
	scale float64
	// roots are what it varies with: the item's number, counters, and values that come from data.
	roots []*ir.Value
	// trends say which way it goes with each root, quotient and remainder.
	trends []trend
	// used has a bit for each context, by depth, whose condition has narrowed it.
	used uint64
}

type trend struct {
	with  *ir.Value
	rises bool
}

func (b bound) isInvariant() bool { return len(b.roots) == 0 }

// isCounted reports whether it varies with no data.
func (b bound) isCounted() bool { return !slices.ContainsFunc(b.roots, isData) }

// isData is true of any root but the item's number, the member's, and a loop's variable.
func isData(root *ir.Value) bool {
	return root.Op != ir.Item && root.Op != ir.Member && root.Op != ir.Phi
}

// isTight reports whether some item is likely to reach each end. In i - i/w*w or i - i%w none does, as one term undoes the other.
func (b bound) isTight() bool {
	return b.hasLo && b.hasHi && !b.isLoose && !slices.ContainsFunc(b.trends, func(t trend) bool {
		isRemainder := t.with.Op == ir.RemS || t.with.Op == ir.RemU || t.with.Op == ir.And
		return slices.Contains(b.trends, trend{t.with, !t.rises}) || isRemainder && slices.Contains(b.trends, trend{t.with.Args[0], !t.rises})
	})
}

// plus is what can be foreseen of a value that rises with both b and other. It has no step yet.
func (b bound) plus(other bound) bound {
	return bound{
		hasLo: b.hasLo && other.hasLo, hasHi: b.hasHi && other.hasHi, isLoose: b.isLoose || other.isLoose,
		scale: max(b.scale, other.scale), roots: union(b.roots, other.roots), trends: union(b.trends, other.trends), used: b.used | other.used,
	}
}

func (b bound) minus(other bound) bound { return b.plus(other.negated()) }

func (b bound) negated() bound {
	b.hasLo, b.hasHi, b.trends = b.hasHi, b.hasLo, slices.Clone(b.trends)
	for i := range b.trends {
		b.trends[i].rises = !b.trends[i].rises
	}
	return b
}

func (b bound) with(s *step) bound {
	b.step = s
	return b
}

func union[T comparable](list, others []T) []T {
	for _, x := range others {
		if !slices.Contains(list, x) {
			list = append(slices.Clip(list), x)
		}
	}
	return list
}
