package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// gather does loads that differ only in the constant part of their offsets, which may be anything in each lane.
func (l *lowering) gather(loads ...*ir.Value) []value {
	scalarized := func() []value { return l.loadScalarized(l.active.mask, loads...) }
	canGather := l.truth(l.machine.Has(code.Gather))
	for _, v := range loads {
		canGather = l.both(canGather, l.hasShortOffsets(v))
		if v.Cell.Size() < 4 {
			canGather = l.both(canGather, l.hasWord(v.Mem))
		}
	}
	if canGather.Op == code.NoLanes {
		return scalarized()
	}
	results, mask := newVariables(loads), l.both(l.active.mask, canGather)
	var held heldWord
	words := l.gatherFields(loads, mask)
	for i, v := range loads {
		if size := v.Cell.Size(); size >= 4 && words[v.Offset()] != nil && words[v.Offset()+size-4] != nil {
			results[i].set(l, l.fromWords(v, func(k uint32) *code.Value { return words[v.Offset()+int64(k)] }))
		} else {
			results[i].set(l, l.gatherCell(v, mask, &held))
		}
	}
	if canGather.Op != code.AllLanes { // this test needs no mask, and so is made once for the call
		depth := l.Depth()
		l.If(code.IfRarely, code.Immediates{}, l.not(canGather))
		l.setAll(results, scalarized())
		l.CloseTo(depth)
	}
	return l.getAll(results)
}

// heldWord is the four bytes from a constant offset on, as far as they are in the buffer.
type heldWord struct {
	bytes  *code.Value
	offset int64
}

// gatherCell takes a narrow cell from a whole word, which may serve the next cells too. At the buffer's end that word starts early.
func (l *lowering) gatherCell(v *ir.Value, mask *code.Value, held *heldWord) value {
	offset, size := l.offsetOf(v).low, v.Cell.Size()
	switch {
	case size == 8:
		return l.fromIntegers(v.Cell, l.toWords(l.gatherPairs(v.Mem, mask, offset)))
	case size == 4:
		l.pointAt(v.Mem)
		return value{low: l.emit(code.Gather, mask, offset)}
	case held.bytes == nil || v.Offset() < held.offset || v.Offset()+size > held.offset+4:
		start := l.emit(code.MinS, offset, l.sub(l.bytesOf(v.Mem), l.u32(4)))
		l.pointAt(v.Mem)
		*held = heldWord{l.shift(code.ShrU, l.emit(code.Gather, mask, start), l.shl(l.sub(offset, start), 3)), v.Offset()}
	}
	return l.fromIntegers(v.Cell, value{low: l.shr(held.bytes, uint32(8*(v.Offset()-held.offset)))})
}

// bytesOf is the size of a shared variable, or of a buffer in a fast version, where that fits in an int32.
func (l *lowering) bytesOf(buffer *ir.Memory) *code.Value {
	if buffer.Space == ir.Shared {
		return l.u32(uint32(buffer.WordBytes()))
	}
	return l.mul(l.emitAt(code.FrameWord, kernelabi.FrameBytes+buffer.At+8), l.u32(uint32(buffer.Size)))
}

// hasWord is true in all lanes if narrow cells may be gathered as words, and else in none.
func (l *lowering) hasWord(memory *ir.Memory) *code.Value {
	if !l.isShort(memory) || !memory.Space.IsCommon() {
		return l.truth(false)
	}
	return l.lessS(l.u32(3), l.bytesOf(memory))
}

// hasShortOffsets is true in all lanes if the access's offsets fit in an int32, and else in none.
// A fast version is run only with buffers in which they do.
func (l *lowering) hasShortOffsets(v *ir.Value) *code.Value {
	if l.f.IsFast || v.Mem.Space != ir.Buffer || v.Offset() < math.MaxInt32 && l.rangeOf(v.Args[0]).Within(-math.MaxInt32, math.MaxInt32-max(v.Offset(), 0)) {
		return l.truth(true)
	}
	length := l.frameInteger(kernelabi.FrameBytes + v.Mem.At + 8)
	return l.less64(length, l.u64(uint64(math.MaxInt32/v.Mem.Size)), false)
}
