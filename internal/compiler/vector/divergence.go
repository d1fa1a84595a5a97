package vector

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// divergence says what may differ between the lanes that are at one place together. The rest is uniform.
type divergence struct {
	*outline
	varying  map[*ir.Value]bool
	branches map[*ir.Block]bool // at which lanes part
	joins    map[*ir.Block]bool // at which lanes that have parted meet
	changed  bool
}

func findDivergence(o *outline) *divergence {
	d := &divergence{outline: o, varying: map[*ir.Value]bool{}, branches: map[*ir.Block]bool{}, joins: map[*ir.Block]bool{}}
	for d.changed = true; d.changed; {
		d.changed = false
		for _, b := range o.f.Blocks {
			for _, v := range b.Values {
				if !d.varying[v] && d.mustVary(v) {
					d.varying[v], d.changed = true, true
				}
			}
			if b.Cond != nil && !d.branches[b] && d.variesAt(b.Cond, b) {
				d.branches[b], d.changed = true, true
				d.follow(b.Succs, d.of(b).loop)
			}
		}
	}
	return d
}

func (d *divergence) mustVary(v *ir.Value) bool {
	switch {
	case v.Op == ir.Item, v.Op == ir.Load && v.Mem.Space == ir.Local, v.Op == ir.Phi && d.joins[v.Block]:
		return true
	case v.Op == ir.Index:
		return d.variesAt(v.Args[0], v.Block)
	}
	return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return d.variesAt(arg, v.Block) })
}

// variesAt reports whether v varies for a use in b.
func (d *divergence) variesAt(v *ir.Value, b *ir.Block) bool {
	return d.varying[v] || v.Op != ir.Const && d.leavesApart(v.Block, b)
}

// leavesApart reports whether lanes come from one block to the other in different iterations of a loop.
func (d *divergence) leavesApart(from, to *ir.Block) bool {
	for l := range d.loopsLeft(from, to) {
		if l.diverges {
			return true
		}
	}
	return false
}

// follow traces the lanes that have parted for the given blocks, until they are together again.
// Each block is labelled by the last place where its lanes parted or met, and one that gets two labels is a join.
func (d *divergence) follow(starts []*ir.Block, within *loop) {
	labels, pending := map[*ir.Block]*ir.Block{}, []*ir.Block{}
	arrive := func(b, label *ir.Block) {
		switch earlier, known := labels[b]; {
		case !within.holds(b):
			d.diverge(within)
		case within != nil && b == within.Header: // no lane is still on its way to the latch
		case !known:
			labels[b], pending = label, append(pending, b)
		case earlier != label:
			labels[b], d.joins[b] = b, true
		}
	}
	for _, b := range starts {
		arrive(b, b)
	}
	for len(pending) > 1 {
		b := slices.MinFunc(pending, func(x, y *ir.Block) int { return x.ID - y.ID })
		pending = slices.DeleteFunc(pending, func(other *ir.Block) bool { return other == b })
		onward := b.Succs
		if inner := d.loopAt(b); inner != nil {
			onward = inner.exits
		}
		for _, next := range onward {
			arrive(next, labels[b])
		}
	}
}

// diverge notes that lanes leave a loop at different times, and so perhaps by different exits.
func (d *divergence) diverge(l *loop) {
	if !l.diverges {
		l.diverges = true
		d.follow(l.exits, l.outer)
	}
}
