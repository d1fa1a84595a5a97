package vector

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// Neighbouring cells of 8 or 16 bits move together if every lane is here, and else one by one.

func (l *lowering) togetherOrApart(together, apart func()) {
	depth := l.Depth()
	if l.here.mask.Op != code.AllLanes {
		l.If(code.IfNone, code.EachVector, l.not(l.here.mask))
	}
	together()
	l.CloseTo(depth)
	l.ifLanesAreMissing(apart)
}

func (l *lowering) loadNarrow(r *run) {
	v := r.accesses[0]
	cell := newVariable(v.Type, false)
	l.togetherOrApart(func() {
		l.pointAtRun(r)
		cell.set(l, l.fromIntegers(v.Cell, value{low: l.emit(code.LoadNarrow[r.stride])}))
	}, func() {
		cell.set(l, l.loadEach(v, l.here.mask))
	})
	l.define(v, cell.get(l))
}

func (l *lowering) storeNarrow(r *run) {
	v := r.accesses[0]
	l.togetherOrApart(func() {
		l.pointAtRun(r)
		l.emit(code.StoreNarrow[r.stride], l.and(l.storedIntegers(v).low, l.u32(1<<(8*r.stride)-1)))
	}, func() {
		l.store(v)
	})
}
