package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// The accesses that are in no group. See groups.go for those that are.

// offsetOf is an access's whole offset.
func (l *lowering) offsetOf(v *ir.Value) value { return l.add64(l.value(v.Args[0]), l.u64(v.Imm)) }

func (l *lowering) pointAt(memory *ir.Memory) {
	switch memory.Space {
	case ir.Arguments:
		l.emitAt(code.PointInFrame, kernelabi.FrameBytes)
	case ir.Memo: // which all lanes share
		l.emitAt(code.PointInFrame, l.roomFor(memory, memory.Size))
	case ir.Shared:
		l.emitAt(code.PointInFrame, l.roomFor(memory, memory.WordBytes()))
	default:
		l.emitAt(code.PointAt, l.placeOf(memory))
	}
}

// advance adds a uniform offset to the pointer.
func (l *lowering) advance(offset value) {
	low, isLowKnown := known(offset.low)
	high, isHighKnown := known(offset.high)
	switch {
	case is(offset.low, 0) && is(offset.high, 0):
	case isLowKnown && isHighKnown:
		l.emitAt(code.AddBytes, int64(high)<<32|int64(low))
	case is(offset.high, 0):
		l.emit(code.AddWord, offset.low)
	default:
		l.emit(code.AddPair, l.emit(code.ZipLow, offset.low, offset.high))
	}
}

func (l *lowering) load(v *ir.Value) value {
	switch {
	case v.Mem.Space == ir.Local:
		return l.fromWords(v, func(k uint32) *code.Value { return l.loadLocal(v, k) })
	case v.Mem.Space == ir.Arguments && v.Args[0].Op == ir.Const && v.Cell == ir.Float64:
		pair := l.emitAt(code.FramePair, kernelabi.FrameBytes+v.Offset())
		return value{pair, pair}
	case v.Mem.Space == ir.Arguments && v.Args[0].Op == ir.Const:
		return l.fromWords(v, func(k uint32) *code.Value {
			return l.emitAt(code.FrameWord, kernelabi.FrameBytes+v.Offset()&^3+int64(k))
		})
	case !l.Varying[v]:
		return l.loadUniform(v)
	case v.Mem.Space == ir.Table && (v.Cell.Size() < 8 || !l.machine.Has(code.Gather)): // whose start is safe to read, and whose end is padded
		offset := l.keep(l.active.mask, l.and(l.offsetOf(v).low, l.u32(allOnes-3)))
		return l.fromWords(v, func(k uint32) *code.Value {
			return l.Emit(code.Lookup, code.Immediates{l.placeOf(v.Mem), int64(k), 1}, offset)
		})
	}
	return l.gather(v)[0]
}

// fromWords gives what a load does, from the aligned word that holds its cell and the one 4 bytes on.
func (l *lowering) fromWords(v *ir.Value, word func(k uint32) *code.Value) value {
	switch v.Cell.Size() {
	case 8:
		return l.fromIntegers(v.Cell, value{word(0), word(4)})
	case 4:
		return value{low: word(0)}
	}
	return l.fromIntegers(v.Cell, value{low: l.shift(code.ShrU, word(0), l.bitInWord(v))})
}

func (l *lowering) bitInWord(v *ir.Value) *code.Value {
	return l.shl(l.and(l.offsetOf(v).low, l.u32(3)), 3)
}

// fromIntegers ignores what lies above a narrow cell.
func (l *lowering) fromIntegers(cell ir.Cell, x value) value {
	unused := uint32(32 - 8*cell.Size())
	switch cell {
	case ir.Flag:
		x.low = l.lessS(l.u32(0), l.and(x.low, l.u32(0xFF)))
	case ir.Int8, ir.Int16:
		x.low = l.sar(l.shl(x.low, unused), unused)
	case ir.Uint8, ir.Uint16:
		x.low = l.and(x.low, l.u32(allOnes>>unused))
	case ir.Float64:
		return l.toHalves(x)
	}
	return x
}

// storedIntegers is what a store writes, as words.
func (l *lowering) storedIntegers(v *ir.Value) value {
	switch x := l.value(v.Args[1]); v.Cell {
	case ir.Flag:
		return value{low: l.keep(x.low, l.u32(1))}
	case ir.Float64:
		return l.toWords(x)
	default:
		return x
	}
}

// pointAtUniform is for an access whose offset is the same in all lanes.
func (l *lowering) pointAtUniform(v *ir.Value) {
	l.skipIfNoLanes()
	switch {
	case l.pointByWalking(v.Mem, 0, []term{{v.Args[0], 1}}, v.Offset()):
	case l.isShort(v.Mem) && v.Args[0].Op != ir.Const:
		l.pointAt(v.Mem)
		l.advanceShort(l.value(v.Args[0]).low, v.Offset())
	default:
		l.pointAt(v.Mem)
		l.advance(l.offsetOf(v))
	}
}

func (l *lowering) loadUniform(v *ir.Value) (x value) {
	l.pointAtUniform(v)
	x = l.broadcast(v, 0)
	for _, part := range x.parts() {
		part.Uniform = true
	}
	return x
}

// broadcast gives every lane the cell at a place near the pointer.
func (l *lowering) broadcast(v *ir.Value, place int64) value {
	if v.Cell == ir.Float64 {
		pair := l.emitAt(code.LoadPair, place)
		return value{pair, pair}
	}
	if size := v.Cell.Size(); size < 4 {
		return l.fromIntegers(v.Cell, value{low: l.emitAt(code.LoadCell[size], place)})
	}
	return l.fromWords(v, func(k uint32) *code.Value { return l.emitAt(code.LoadWord, place+int64(k)) })
}

// loadFields reads an element only once if all lanes ask for the same, as those of one Segment do, or of one row.
func (l *lowering) loadFields(g *group) []value {
	l.skipIfNoLanes()
	first := g.accesses[0]
	point, disagreeing := func() { l.pointAtPredicted(first, g.predicted) }, l.mispredicted(g)
	if g.predicted == nil {
		element, size := l.elementOf(first)
		index := l.value(element)
		ofLane0 := index.each(l.firstLane)
		disagreeing = l.not(l.equal64(index, ofLane0))
		point = func() {
			l.pointAt(first.Mem)
			l.emitAt(code.AddElements, size, l.emit(code.ZipLow, ofLane0.low, ofLane0.high))
			l.advance(l.u64(first.Imm))
		}
	}
	fields, depth := newVariables(g.accesses), l.Depth()
	if l.isInterleaved && l.active.mask.Op != code.AllLanes { // an empty vector's index may be anything
		l.If(code.IfAny, code.EachVector, l.active.mask)
	}
	l.setAll(fields, l.loadUnless(disagreeing, g.accesses, func() (loaded []value) {
		point()
		for _, v := range g.accesses {
			loaded = append(loaded, l.broadcast(v, v.Offset()-first.Offset()))
		}
		return loaded
	}))
	l.CloseTo(depth)
	return l.getAll(fields)
}

func (w *words) firstLane(x *code.Value) *code.Value {
	if x.Uniform {
		return x
	}
	return w.emit(code.FirstLane, x)
}

// elementOf splits the variable part of an access's offset into an index and a size.
func (l *lowering) elementOf(access *ir.Value) (index *ir.Value, size int64) {
	offset := access.Args[0]
	if size, isScaled := offset.Factor(); isScaled && 0 < size && size <= math.MaxInt32 && l.LoopOf(offset.Block).Holds(l.at) {
		return offset.Args[0], size
	}
	return offset, 1
}

func (l *lowering) writeFrame(offset int64, x value) {
	for i, part := range x.parts() {
		l.emitAt(code.WriteFrame, offset+int64(i)*l.machine.Bytes(), part)
	}
}

// readFrame reads a word for each lane, or a pair if the cells need it.
func (l *lowering) readFrame(offset, cellSize int64) (x value) {
	x.low = l.emitAt(code.ReadFrame, offset)
	if cellSize == 8 {
		x.high = l.emitAt(code.ReadFrame, offset+l.machine.Bytes())
	}
	return x
}

// scalarize runs one of the operations that go lane by lane, from the pointer.
func (l *lowering) scalarize(op *code.Op, mask *code.Value, offset, data value) {
	l.writeFrame(l.laneOffsets, l.toHalves(offset))
	if data.high != nil {
		data = l.toHalves(data)
	}
	if data.low != nil {
		l.writeFrame(l.laneData, data)
	}
	l.Emit(op, code.Immediates{l.laneOffsets, l.laneData}, mask)
}

// loadScalarized is gather for the lanes of a mask, one lane at a time. The constant parts of the offsets move the pointer.
func (l *lowering) loadScalarized(mask *code.Value, loads ...*ir.Value) (loaded []value) {
	l.pointAt(loads[0].Mem)
	l.writeFrame(l.laneOffsets, l.toHalves(l.value(loads[0].Args[0])))
	var advanced uint64
	for _, v := range loads {
		l.advance(l.u64(v.Imm - advanced))
		advanced = v.Imm
		l.Emit(code.EachLoad[v.Cell.Size()], code.Immediates{l.laneOffsets, l.laneData}, mask)
		x := l.readFrame(l.laneData, v.Cell.Size())
		if x.high != nil {
			x = l.toWords(x)
		}
		loaded = append(loaded, l.fromIntegers(v.Cell, x))
	}
	return loaded
}

func (l *lowering) store(v *ir.Value) {
	data, mask := l.storedIntegers(v), l.active.mask
	if v.Mem.Space == ir.Local {
		l.storeLocal(v, data)
		return
	}
	defer l.CloseTo(l.Depth())
	l.pointAt(v.Mem)
	if v.Cell.Size() == 4 && l.machine.Has(code.Scatter) {
		l.emit(code.Scatter, l.both(mask, l.hasShortOffsets(v)), l.offsetOf(v).low, data.low)
		mask = l.butNot(mask, l.hasShortOffsets(v))
		if mask.Op == code.NoLanes {
			return
		}
		l.If(code.IfRarely, code.Immediates{}, mask)
	}
	l.scalarize(code.EachStore[v.Cell.Size()], mask, l.offsetOf(v), data)
}
