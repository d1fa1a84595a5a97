package vector

import (
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// A variable that is left in memory has a vector of the frame for each of its words.
// So a uniform index takes one load, and lanes may rewrite the bytes beside their own cell.

// pointAtLocal is for the word k bytes on from an access. It gives the lanes' offsets, or nil if they are side by side at the pointer.
func (l *lowering) pointAtLocal(v *ir.Value, k uint32) (offsets *code.Value) {
	start := l.roomFor(v.Mem, (v.Mem.Size+3)/4*l.machine.Bytes())
	isUniform := !l.VariesAt(v.Args[0], l.at)
	if isUniform && (v.Args[0].Op != ir.Const || v.Offset() < 0 || v.Offset() >= v.Mem.Size) {
		l.skipIfNoLanes()
	}
	word := l.and(l.offsetOf(v).low, l.u32(allOnes-3))
	offsets = l.shl(word, uint32(bits.TrailingZeros(uint(l.machine.Lanes))))
	l.emitAt(code.PointInFrame, start+int64(k)*int64(l.machine.Lanes))
	if isUniform {
		l.advance(l.extend(offsets))
		return nil
	}
	return l.add(offsets, l.shl(l.laneNumbers(), 2))
}

func (l *lowering) loadLocal(v *ir.Value, k uint32) *code.Value {
	if offsets := l.pointAtLocal(v, k); offsets != nil {
		return l.gatherWords(offsets, 0)
	}
	return l.emit(code.Load)
}

// gatherWords reads at offsets below 2^31 from a place near the pointer.
func (l *lowering) gatherWords(offsets *code.Value, place int64) *code.Value {
	if l.machine.Has(code.Gather) {
		return l.emitAt(code.Gather, place, l.active.mask, offsets)
	}
	l.scalarize(code.EachLoad[4], l.active.mask, l.extend(l.add(offsets, l.u32(uint32(place)))), value{})
	return l.emitAt(code.ReadFrame, l.laneData)
}

func (l *lowering) scatterWords(offsets *code.Value, place int64, words *code.Value) {
	if l.machine.Has(code.Scatter) {
		l.emitAt(code.Scatter, place, l.active.mask, offsets, words)
		return
	}
	l.scalarize(code.EachStore[4], l.active.mask, l.extend(l.add(offsets, l.u32(uint32(place)))), value{low: words})
}

func (l *lowering) storeLocal(v *ir.Value, data value) {
	if size := uint32(v.Cell.Size()); size < 4 {
		cell := l.shift(code.Shl, l.u32(1<<(8*size)-1), l.bitInWord(v))
		others := l.emit(code.AndNot, l.loadLocal(v, 0), cell)
		data.low = l.or(others, l.and(l.shift(code.Shl, data.low, l.bitInWord(v)), cell))
	}
	for i, word := range data.parts() {
		if offsets := l.pointAtLocal(v, 4*uint32(i)); offsets != nil {
			l.scatterWords(offsets, 0, word)
		} else {
			l.emit(code.Store, l.choose(l.active.mask, word, l.emit(code.Load)))
		}
	}
}
