package vector

import (
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/gpumodel/specialunit"
)

// The functions of cumath/special.go. Each is worked out as for a positive normal argument, and then mended.

const (
	fractionBits = 23
	fractionMask = 1<<fractionBits - 1
	offsetBits   = 17 // into a segment
	floatOne     = 0x3F800000
)

func (l *lowering) special(v *ir.Value, x *code.Value) *code.Value {
	isOrdinary := l.rangeOf(v.Args[0]).Within(leastNormal, infinity-1)
	sign := l.and(x, l.u32(signBit))
	// mended takes the results for a zero or a subnormal, and for +∞. Any other odd argument gives a NaN.
	mended := func(usual, ofZero, ofInfinity *code.Value) *code.Value {
		if isOrdinary {
			return usual
		}
		isOdd := l.either(l.lessS(x, l.u32(leastNormal)), l.lessS(l.u32(infinity-1), x))
		return l.unlessRarely(ir.F32, l.both(l.needed(v), isOdd), value{low: usual}, func() value {
			other := l.choose(l.equal(x, l.u32(infinity)), ofInfinity, l.u32(uint32(ir.F32.NaN())))
			return value{low: l.choose(l.equal(l.and(x, l.u32(infinity)), l.u32(0)), ofZero, other)}
		}).low
	}
	switch v.Op {
	case ir.FastRcp:
		return l.or(l.fastRcp(l.and(x, l.u32(signBit-1))), sign)
	case ir.FastRsqrt:
		return mended(l.fastRsqrt(x), l.or(sign, l.u32(infinity)), l.u32(0))
	case ir.FastSqrt:
		return mended(l.fastSqrt(x), sign, x)
	case ir.FastLog2:
		return mended(l.fastLog2(x), l.u32(signBit|infinity), x)
	}
	return l.fastExp2(x)
}

// quadratic gives a specialunit.Quadratic as high·2^LowBits + low, where low need not be small, and may be negative.
// The place is the segment's number within the function that starts at first, and then so many bits of offset.
func (l *lowering) quadratic(first uintptr, place *code.Value, bits uint32) (high, low *code.Value) {
	const lowBits, cBits = specialunit.LowBits, specialunit.CBits
	var table specialunit.Table
	start := unsafe.Offsetof(table.Quadratics) + first*unsafe.Sizeof(table.Quadratics[0])
	segment, offset := l.shr(place, bits), l.and(place, l.u32(1<<bits-1))
	segments := uint32(128)
	if first >= specialunit.Exp2 {
		segments = 64
	}
	k, packed := l.coefficients(start, segments, segment)
	b, c := l.sar(packed, cBits), l.sar(l.shl(packed, 32-cBits), 32-cBits)
	square := l.square(l.shl(place, offsetBits-bits), false)

	restOfK := l.u32(uint32(specialunit.Quadratics[first+1].K % (1 << lowBits)))
	if first == specialunit.Log2 {
		restOfK = l.step(code.Decrement, l.equal(segment, l.u32(0)), restOfK)
	}
	high = l.add(k, l.mul(b, l.shr(offset, lowBits)))
	return high, l.add(l.add(restOfK, l.mul(c, square)), l.mul(b, l.and(offset, l.u32(1<<lowBits-1))))
}

// significand is the float of a quadratic without its last bits.
func (l *lowering) significand(first uintptr, place *code.Value, bits, dropped uint32) *code.Value {
	high, low := l.quadratic(first, place, bits)
	return l.emit(code.SignedToFloat, l.shr(l.add(high, l.sar(low, specialunit.LowBits)), dropped-specialunit.LowBits))
}

// flushed takes the bits of a positive float whose exponent may have gone below the normal ones.
func (w *words) flushed(bits *code.Value) *code.Value {
	return w.keep(w.lessS(w.u32(leastNormal-1), bits), bits)
}

// fastRcp takes any argument that has no sign.
func (l *lowering) fastRcp(size *code.Value) *code.Value {
	fraction, power := l.and(size, l.u32(fractionMask)), l.and(size, l.u32(infinity))
	n := l.choose(l.equal(fraction, l.u32(0)), l.f32(1<<24), l.significand(specialunit.Rcp, fraction, offsetBits-1, 15))
	result := l.flushed(l.add(n, l.sub(l.u32(floatOne-24<<fractionBits), power)))
	result = l.choose(l.lessS(size, l.u32(leastNormal)), l.u32(infinity), result)
	return l.choose(l.lessS(l.u32(infinity), size), l.u32(uint32(ir.F32.NaN())), result)
}

// splitRoot gives the exponent's last bit with the fraction, and half the exponent, in its place in a float.
func (w *words) splitRoot(x *code.Value) (place, halfExponent *code.Value) {
	unbiased := w.sub(x, w.u32(floatOne))
	return w.and(unbiased, w.u32(1<<(fractionBits+1)-1)), w.shl(w.sar(unbiased, fractionBits+1), fractionBits)
}

func (l *lowering) fastRsqrt(x *code.Value) *code.Value {
	place, halfExponent := l.splitRoot(x)
	n := l.choose(l.equal(place, l.u32(0)), l.f32(1<<24), l.significand(specialunit.Rsqrt, place, offsetBits, 16))
	return l.sub(n, l.add(halfExponent, l.u32(24<<fractionBits)))
}

func (l *lowering) fastSqrt(x *code.Value) *code.Value {
	place, halfExponent := l.splitRoot(x)
	return l.add(l.significand(specialunit.Sqrt, place, offsetBits, 17), l.sub(halfExponent, l.u32(23<<fractionBits)))
}

// fastExp2 takes any argument. At ±128, to which it is limited, the result's exponent gives +∞ or 0 by itself.
func (l *lowering) fastExp2(x *code.Value) *code.Value {
	size := l.and(x, l.u32(signBit-1))
	limited := l.emit(code.MinS, size, l.u32(math.Float32bits(128)))
	fixed := l.emit(code.FloatToSigned, l.emit(code.Float32.Mul, limited, l.f32(1<<fractionBits)))
	isWhole := l.equal(l.and(fixed, l.u32(fractionMask)), l.u32(0))
	fixed = l.step(code.Increment, l.both(isWhole, l.lessS(x, l.u32(0))), l.xor(fixed, l.sar(x, 31)))

	n := l.significand(specialunit.Exp2, l.and(fixed, l.u32(fractionMask)), offsetBits, 15)
	result := l.flushed(l.add(n, l.sub(l.and(fixed, l.u32(allOnes-fractionMask)), l.u32(23<<fractionBits))))
	return l.choose(l.lessS(l.u32(infinity), size), l.u32(uint32(ir.F32.NaN())), result)
}

// fastLog2 keeps its 44 bits of fixed point as 23 and 21. One that is negative is inverted.
func (l *lowering) fastLog2(x *code.Value) *code.Value {
	const (
		lowBits  = specialunit.LowBits
		restBits = 21
		fromHigh = restBits - (lowBits - 2)
	)
	high, low := l.quadratic(specialunit.Log2, l.and(x, l.u32(fractionMask)), offsetBits)
	high = l.add(high, l.sar(low, lowBits))
	exponent := l.sar(l.sub(x, l.u32(floatOne)), fractionBits)
	whole := l.add(l.shl(exponent, 36-restBits), l.shr(high, fromHigh))
	rest := l.or(l.shl(high, lowBits-2), l.shr(l.and(low, l.u32(1<<lowBits-1)), 2))
	negative := l.sar(whole, 31)
	size := l.cutToFloat(l.xor(whole, negative), l.and(l.xor(rest, negative), l.u32(1<<restBits-1)), 0x1p-15, 0x1p-36)
	return l.keep(l.not(l.equal(x, l.u32(floatOne))), l.or(size, l.and(whole, l.u32(signBit))))
}
