package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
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
	turns := l.mulTowardZero(size, l.u32(perRadian))
	if !isSmall {
		turns = l.emit(f.Sub, turns, l.emit(f.Floor, turns))
	}
	phase := l.emit(code.FloatToSigned, l.emit(f.Mul, turns, l.f32(4*quarter)))

	// The place is counted from the nearest zero of the sine. The cosine's is its inverse.
	place := l.xor(phase, l.sar(l.shl(phase, 8), 31))
	square, sign := l.square(place, v.Op == ir.FastCos), l.shl(phase, 7)
	a, bc := l.sineCoefficients(place, v.Op == ir.FastCos)
	if v.Op == ir.FastCos {
		place, sign = l.xor(place, l.u32(allOnes)), l.shl(l.add(phase, l.u32(quarter)), 7)
	} else if !isSmall {
		sign = l.xor(sign, x)
	}
	result := l.or(l.sineOfPlace(place, square, a, bc), l.and(sign, l.u32(signBit)))
	if isSmall {
		return result
	}
	return l.choose(l.lessS(size, l.u32(infinity)), result, l.u32(uint32(ir.F32.NaN())))
}

// sineOfPlace is (2048·A + B·offset + C·square)/2^37, cut to 24 bits. The sum is kept in two floats, which are exact.
func (l *lowering) sineOfPlace(place, square, a, bc *code.Value) *code.Value {
	// This is never negative, and fits in 32 bits.
	rest := l.sub(l.mul(l.shr(bc, 16), l.and(place, l.u32(1<<17-1))), l.mul(l.and(bc, l.u32(0xFFFF)), square))
	low := l.add(l.shl(l.and(a, l.u32(255)), 11), rest)
	return l.cutToFloat(l.add(l.shr(a, 8), l.shr(low, 19)), l.and(low, l.u32(1<<19-1)), 0x1p-18, 0x1p-37)
}
