package vector

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// Neighbouring cells of 8 or 16 bits move together if every lane is active, and else one by one.

func (l *lowering) wholeOrScalarized(whole, scalarized func()) {
	depth := l.Depth()
	if l.active.mask.Op != code.AllLanes {
		l.If(code.IfNone, code.EachVector, l.not(l.active.mask))
	}
	whole()
	l.CloseTo(depth)
	l.ifLanesAreMissing(scalarized)
}

func (l *lowering) loadNarrow(g *group) {
	v := g.accesses[0]
	cell := newVariable(v.Type, false)
	l.wholeOrScalarized(func() {
		l.pointAtGroup(g)
		cell.set(l, l.fromIntegers(v.Cell, value{low: l.emit(code.LoadNarrow[g.stride])}))
	}, func() {
		cell.set(l, l.loadScalarized(l.active.mask, v)[0])
	})
	l.define(v, cell.get(l))
}

func (l *lowering) storeNarrow(g *group) {
	v := g.accesses[0]
	l.wholeOrScalarized(func() {
		l.pointAtGroup(g)
		l.emit(code.StoreNarrow[g.stride], l.and(l.storedIntegers(v).low, l.u32(1<<(8*g.stride)-1)))
	}, func() {
		l.store(v)
	})
}
