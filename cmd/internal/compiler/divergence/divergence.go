// Package divergence finds what may differ between items that are at one place together. The rest is uniform.
//
// A value varies if an operand does, or if it is a phi where items meet that a varying branch has parted.
// A value from a loop also varies after that loop, if items may leave it at different times.
package divergence

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Analysis is what varies in a function.
type Analysis struct {
	*Nest
	Varying  map[*ir.Value]bool
	Branches map[*ir.Block]bool // at which items part
	Joins    map[*ir.Block]bool // at which items that have parted meet

	isSource, isUniform func(*ir.Value) bool
	onward              []frontier // by block ID
}

// Analyse starts from the values for which isSource is true. It renumbers f, and may add blocks that only jump.
func Analyse(f *ir.Func, isSource func(*ir.Value) bool) *Analysis {
	return AnalyseAssuming(f, isSource, func(*ir.Value) bool { return false })
}

// AnalyseAssuming is Analyse, but takes some values to be uniform whatever their operands.
func AnalyseAssuming(f *ir.Func, isSource, isUniform func(*ir.Value) bool) *Analysis {
	d := &Analysis{
		Nest: newNest(f), isSource: isSource, isUniform: isUniform,
		Varying: map[*ir.Value]bool{}, Branches: map[*ir.Block]bool{}, Joins: map[*ir.Block]bool{},
	}
	d.onward = d.frontiers(f.Blocks)
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				if !d.Varying[v] && d.mustVary(v) {
					d.Varying[v], changed = true, true
				}
			}
			if b.Cond != nil && !d.Branches[b] && d.VariesAt(b.Cond, b) {
				d.Branches[b], changed = true, true
				d.follow(b.Succs, d.LoopOf(b))
			}
		}
	}
	return d
}

func (d *Analysis) mustVary(v *ir.Value) bool {
	switch {
	case d.isUniform(v):
		return false
	case d.isSource(v), v.Op == ir.Phi && d.Joins[v.Block]:
		return true
	case v.Op == ir.Index:
		return d.VariesAt(v.Args[0], v.Block)
	}
	return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return d.VariesAt(arg, v.Block) })
}

// VariesAt reports whether v varies for a use in b.
func (d *Analysis) VariesAt(v *ir.Value, b *ir.Block) bool {
	return d.Varying[v] || v.Op != ir.Const && d.ExitsDivergently(v.Block, b)
}

// ExitsDivergently reports whether items come from one block to the other in different iterations of a loop.
func (d *Analysis) ExitsDivergently(from, to *ir.Block) bool {
	for l := range d.LoopsLeft(from, to) {
		if l.Diverges {
			return true
		}
	}
	return false
}

// follow traces the items that have parted for the given blocks, a subtree at a time, until they are together again.
// Each block is labelled by the last place where its items parted or met, and one that gets two labels is a join.
func (d *Analysis) follow(starts []*ir.Block, within *Loop) {
	labels := map[*ir.Block]*ir.Block{}
	var pending []*ir.Block // in the order of the function
	arrive := func(b, label *ir.Block) {
		switch earlier, known := labels[b]; {
		case !within.Holds(b):
			d.diverge(within)
		case !known:
			at, _ := slices.BinarySearchFunc(pending, b, func(x, y *ir.Block) int { return x.ID - y.ID })
			labels[b], pending = label, slices.Insert(pending, at, b)
		case earlier != label:
			labels[b], d.Joins[b] = b, true
		}
	}
	for _, b := range starts {
		arrive(b, b)
	}
	for len(pending) > 1 {
		b := pending[0]
		pending = pending[1:]
		if d.onward[b.ID].leavesLoop {
			d.diverge(within)
		}
		for _, next := range d.onward[b.ID].joins {
			arrive(next, labels[b])
		}
	}
}

// diverge notes that items leave a loop at different times, and so perhaps by different exits.
func (d *Analysis) diverge(l *Loop) {
	if !l.Diverges {
		l.Diverges = true
		d.follow(l.Exits, l.Outer)
	}
}
