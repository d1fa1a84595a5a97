package vector

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// Neighbouring cells of 8 or 16 bits. Few machines have masks for those, so they move together only where no lane is in the way.

// loadNarrow also reads the cells of lanes that are not active, if it can tell that they are in the buffer.
func (l *lowering) loadNarrow(g *group) []value {
	v, hindered := g.accesses[0], l.not(l.active.mask)
	if g.predicted != nil && hindered.Op != code.NoLanes {
		starts := l.emit(code.MaxS, l.sub(l.bytesOf(v.Mem), l.u32(uint32(g.stride)*uint32(l.machine.Lanes)-1)), l.u32(0))
		hindered = l.not(l.lessU(l.firstLane(l.add(l.lowWord(g.predicted), l.u32(uint32(v.Imm)))), starts))
	}
	return l.loadUnless(l.either(hindered, l.mispredicted(g)), g.accesses, func() []value {
		l.pointAtGroup(g)
		return []value{l.fromIntegers(v.Cell, value{low: l.emit(code.LoadNarrow[g.stride])})}
	})
}

func (l *lowering) storeNarrow(g *group) {
	v, hindered := g.accesses[0], l.mispredicted(g)
	isMasked := l.active.mask.Op != code.AllLanes && l.machine.Has(code.StoreNarrowMasked[g.stride])
	if !isMasked {
		hindered = l.either(hindered, l.not(l.active.mask))
	}
	l.usually(hindered, func() {
		l.pointAtGroup(g)
		if cells := l.storedIntegers(v).low; isMasked {
			l.emit(code.StoreNarrowMasked[g.stride], l.active.mask, cells)
		} else {
			l.emit(code.StoreNarrow[g.stride], l.and(cells, l.u32(1<<(8*g.stride)-1)))
		}
	}, func() { l.store(v) })
}
