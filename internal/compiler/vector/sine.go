package vector

import (
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/specialunit"
)

// fastSine is cumath.FastSin or FastCos, which share all but their last steps.
func (l *lowering) fastSine(v *ir.Value, x *code.Value) *code.Value {
	const (
		perRadian = 0x3E22F983
		quarter   = 1 << 23 // of a turn, in the phase
		fewTurns  = 400     // radians, whose phase fits in an int32
	)
	f, size := code.Float32, x
	isSmall := l.rangeOf(v.Args[0]).Within(0, int64(math.Float32bits(fewTurns)))
	if !isSmall {
		size = l.and(x, l.u32(signBit-1))
	}
	turns := l.emit(f.Mul, size, l.u32(perRadian))
	turns = l.towardZero(turns, l.emit(f.FNMA, size, l.u32(perRadian), turns))
	if !isSmall {
		turns = l.emit(f.Sub, turns, l.emit(f.Floor, turns))
	}
	phase := l.emit(code.FloatToSigned, l.emit(f.Mul, turns, l.f32(4*quarter)))

	// The place is counted from the nearest zero of the sine. The cosine's is its inverse.
	place := l.xor(phase, l.sar(l.shl(phase, 8), 31))
	squares := l.squares(place)
	square, sign := l.and(squares, l.u32(0xFFFF)), l.shl(phase, 7)
	if v.Op == ir.FastCos {
		place, square, sign = l.xor(place, l.u32(allOnes)), l.shr(squares, 16), l.shl(l.add(phase, l.u32(quarter)), 7)
	} else if !isSmall {
		sign = l.xor(sign, x)
	}
	result := l.or(l.sineOfPlace(place, square), l.and(sign, l.u32(signBit)))
	if isSmall {
		return result
	}
	return l.choose(l.lessS(size, l.u32(infinity)), result, l.u32(uint32(ir.F32.NaN())))
}

// towardZero undoes an upward rounding of a positive result, given its excess over the exact one.
func (w *words) towardZero(rounded, excess *code.Value) *code.Value {
	return w.step(code.Decrement, w.emit(code.Float32.Less, w.f32(0), excess), rounded)
}

func (l *lowering) unitTable(offset uintptr, logScale int64, index *code.Value) *code.Value {
	return l.Emit(code.Lookup, code.Immediates{int64(unsafe.Offsetof(kernelabi.Frame{}.SpecialUnit)), int64(offset), 1 << logScale, logScale}, index)
}

// coefficients reads one of so many pairs of words. A machine that can permute holds them in vectors, which is quicker than a gather.
func (l *lowering) coefficients(start uintptr, pairs uint32, segment *code.Value) (first, second *code.Value) {
	const logPairBytes = 3
	if !l.machine.Has(code.Permute) || l.IsInvariant(segment) {
		return l.unitTable(start, logPairBytes, segment), l.unitTable(start+4, logPairBytes, segment)
	}
	lanes := uint32(l.machine.Lanes)
	var among func(word uintptr, from, n uint32) *code.Value
	among = func(word uintptr, from, n uint32) *code.Value {
		if n > 2*lanes {
			isLower := l.equal(l.and(segment, l.u32(n/2)), l.u32(0))
			return l.choose(isLower, among(word, from, n/2), among(word, from+n/2, n/2))
		}
		held := func(from uint32) *code.Value {
			return l.unitTable(word+uintptr(from)<<logPairBytes, logPairBytes, l.laneNumbers())
		}
		return l.emit(code.Permute, held(from), held(from+lanes), segment)
	}
	return among(start, 0, pairs), among(start+4, 0, pairs)
}

// squares is the table's word for the offset in the low 17 bits of place.
func (l *lowering) squares(place *code.Value) *code.Value {
	return l.unitTable(unsafe.Offsetof(specialunit.Table{}.Squares), 0, l.and(place, l.u32(1<<17-4)))
}

// sineOfPlace is (2048·A + B·offset + C·square)/2^37, cut to 24 bits. The sum is kept in two floats, which are exact.
func (l *lowering) sineOfPlace(place, square *code.Value) *code.Value {
	segments := unsafe.Offsetof(specialunit.Table{}.Segments)
	segment := l.and(l.shr(place, 17), l.u32(63))
	a, bc := l.coefficients(segments, 64, segment)
	// This is never negative, and fits in 32 bits.
	rest := l.sub(l.mul(l.shr(bc, 16), l.and(place, l.u32(1<<17-1))), l.mul(l.and(bc, l.u32(0xFFFF)), square))
	low := l.add(l.shl(l.and(a, l.u32(255)), 11), rest)
	return l.cutToFloat(l.add(l.shr(a, 8), l.shr(low, 19)), l.and(low, l.u32(1<<19-1)), 0x1p-18, 0x1p-37)
}

// cutToFloat rounds high·highUnit + low·lowUnit toward zero. Each number has at most 24 bits, and the second term is below highUnit.
func (w *words) cutToFloat(high, low *code.Value, highUnit, lowUnit float32) *code.Value {
	f := code.Float32
	high = w.emit(f.Mul, w.emit(code.SignedToFloat, high), w.f32(highUnit))
	low = w.emit(f.Mul, w.emit(code.SignedToFloat, low), w.f32(lowUnit))
	sum := w.emit(f.Add, high, low)
	return w.towardZero(sum, w.emit(f.Sub, w.emit(f.Sub, sum, high), low))
}
