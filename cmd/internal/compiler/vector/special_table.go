package vector

import (
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/gpumodel/specialunit"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// The look-ups in a specialunit.Table. A machine that can permute holds the small
// tables in vectors and does without the large one, since a gather waits on the cache.

const logPairBytes = 3

func (l *lowering) gatherFromUnit(offset uintptr, logScale int64, index *code.Value) *code.Value {
	return l.Emit(code.Lookup, code.Immediates{int64(unsafe.Offsetof(kernelabi.Frame{}.SpecialUnit)), int64(offset), 1 << logScale, logScale}, index)
}

// quadFromUnit reads four words for each lane, in the time of one.
func (l *lowering) quadFromUnit(start uintptr, offset *code.Value) []*code.Value {
	rows := make([]*code.Value, quadWords)
	if offset.Uniform { // its quads would count as uniform too, though their lanes differ
		for k := range rows {
			rows[k] = l.gatherFromUnit(start+4*uintptr(k), 0, offset)
		}
		return rows
	}
	for k := range rows {
		rows[k] = l.Emit(code.LookupQuads, l.forQuads(int64(unsafe.Offsetof(kernelabi.Frame{}.SpecialUnit)), int64(start), k), offset)
	}
	return l.transposeInQuads(rows)
}

// sineCoefficients takes the sine's place. Where quads can be looked up, one serves both the sine and the cosine.
func (l *lowering) sineCoefficients(place *code.Value, ofCosine bool) (first, second *code.Value) {
	const segments, logQuadBytes = 64, 4
	if l.machine.Has(code.LookupQuads) {
		words := l.quadFromUnit(unsafe.Offsetof(specialunit.Table{}.Mirrored), l.and(l.shr(place, offsetBits-logQuadBytes), l.u32((segments-1)<<logQuadBytes)))
		if ofCosine {
			return words[2], words[3]
		}
		return words[0], words[1]
	}
	if ofCosine {
		place = l.xor(place, l.u32(allOnes))
	}
	return l.coefficients(unsafe.Offsetof(specialunit.Table{}.Segments), segments, l.and(l.shr(place, offsetBits), l.u32(segments-1)))
}

// permutes is false for an index that does not change, which is looked up only once.
func (l *lowering) permutes(index *code.Value) bool {
	return l.machine.Has(code.Permute) && !l.IsInvariant(index)
}

// held reads a word of one of so many pairs, the first of which has that word at start. Only the index's low bits count.
func (l *lowering) held(start uintptr, pairs uint32, index *code.Value) *code.Value {
	half := uintptr(pairs/2) << logPairBytes
	if pairs > 2*uint32(l.machine.Lanes) {
		isLower := l.equal(l.and(index, l.u32(pairs/2)), l.u32(0))
		return l.choose(isLower, l.held(start, pairs/2, index), l.held(start+half, pairs/2, index))
	}
	lower, upper := l.gatherFromUnit(start, logPairBytes, l.laneNumbers()), l.gatherFromUnit(start+half, logPairBytes, l.laneNumbers())
	return l.emit(code.Permute, lower, upper, index)
}

// coefficients reads one of so many pairs of words.
func (l *lowering) coefficients(start uintptr, pairs uint32, segment *code.Value) (first, second *code.Value) {
	if l.permutes(segment) {
		return l.held(start, pairs, segment), l.held(start+4, pairs, segment)
	}
	if l.machine.Has(code.LookupQuads) { // the table goes on after any such pairs
		words := l.quadFromUnit(start, l.shl(segment, logPairBytes))
		return words[0], words[1]
	}
	return l.gatherFromUnit(start, logPairBytes, segment), l.gatherFromUnit(start+4, logPairBytes, segment)
}

// square is specialunit.Square of the low 17 bits of place, or of their inverse.
func (l *lowering) square(place *code.Value, ofInverse bool) *code.Value {
	if !l.permutes(place) {
		both := l.gatherFromUnit(unsafe.Offsetof(specialunit.Table{}.Squares), 0, l.and(place, l.u32(1<<17-4)))
		if ofInverse {
			return l.shr(both, 16)
		}
		return l.and(both, l.u32(0xFFFF))
	}
	if ofInverse {
		place = l.xor(place, l.u32(allOnes))
	}
	// specialunit.Table describes this.
	nibble := func(word uintptr, rowBit, columnBit uint32) *code.Value {
		row := l.held(unsafe.Offsetof(specialunit.Table{}.Corrections)+4*word, 32, l.shr(place, rowBit))
		return l.shift(code.ShrU, row, l.and(l.shr(place, columnBit-2), l.u32(7<<2)))
	}
	top := l.and(l.shr(place, 5), l.u32(1<<12-1))
	correction := l.and(l.add(nibble(0, 8, 5), nibble(1, 12, 2)), l.u32(15))
	return l.add(l.shr(l.mul(top, top), 9), l.sub(correction, l.u32(specialunit.CorrectionBias)))
}
