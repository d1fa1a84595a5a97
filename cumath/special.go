package cumath

import (
	"math"

	"github.com/lockstep/lockstep/internal/gpumodel/specialunit"
)

// The special function unit, from which --use_fast_math builds quotients, roots,
// exponentials and logarithms. Subnormal arguments and results are zeros of their sign.

const (
	fractionBits = 23
	fractionMask = 1<<fractionBits - 1
	exponentBias = 127
	// A segment's number is the top of the fraction, and the offset into it is the rest.
	offsetBits = 17
	offsetMask = 1<<offsetBits - 1
)

// FastRcp is PTX's rcp.approx.ftz.f32, the hardware's 1/x.
func FastRcp(x float32) float32 {
	sign, exponent, fraction := split(x)
	switch {
	case x != x:
		return NaN()
	case exponent == -exponentBias:
		return fromBits(sign | infBits)
	case fraction == 0:
		return fromBits(sign | scaled(1, -exponent))
	}
	offset := fraction & (offsetMask >> 1)
	q := specialunit.Quadratics[specialunit.Rcp+fraction>>(offsetBits-1)].At(offset, 2*offset)
	return fromBits(sign | scaled(q>>15, -24-exponent))
}

// FastRsqrt is rsqrt.approx.ftz.f32, the hardware's 1/√x.
func FastRsqrt(x float32) float32 {
	sign, exponent, fraction := split(x)
	switch {
	case exponent == -exponentBias:
		return fromBits(sign | infBits)
	case !(x > 0):
		return NaN()
	case x > math.MaxFloat32:
		return 0
	case fraction == 0 && exponent&1 == 0:
		return fromBits(scaled(1, -exponent/2))
	}
	return fromBits(scaled(ofRoot(specialunit.Rsqrt, exponent, fraction)>>16, -24-exponent>>1))
}

// FastSqrt is sqrt.approx.ftz.f32, the hardware's √x.
func FastSqrt(x float32) float32 {
	sign, exponent, fraction := split(x)
	switch {
	case exponent == -exponentBias:
		return fromBits(sign)
	case !(x > 0):
		return NaN()
	case x > math.MaxFloat32:
		return x
	}
	return fromBits(scaled(ofRoot(specialunit.Sqrt, exponent, fraction)>>17, -23+exponent>>1))
}

// FastExp2 is ex2.approx.ftz.f32, the hardware's 2^x.
func FastExp2(x float32) float32 {
	switch {
	case x != x:
		return NaN()
	case x >= 128:
		return fromBits(infBits)
	case x <= -128:
		return 0
	}
	// The unit takes x in fixed point, and negates one that is not whole by inverting its bits.
	fixed := int32(Abs(x) * (1 << fractionBits))
	switch {
	case x < 0 && fixed&fractionMask == 0:
		fixed = -fixed
	case x < 0:
		fixed = ^fixed
	}
	return fromBits(scaled(quadratic(specialunit.Exp2, uint32(fixed&fractionMask))>>15, -23+fixed>>fractionBits))
}

// FastLog2 is lg2.approx.ftz.f32, the hardware's logarithm to base 2.
func FastLog2(x float32) float32 {
	_, exponent, fraction := split(x)
	switch {
	case exponent == -exponentBias:
		return fromBits(signBit | infBits)
	case !(x > 0):
		return NaN()
	case x > math.MaxFloat32:
		return x
	case x == 1:
		return 0
	}
	fixed := quadratic(specialunit.Log2, fraction)>>2 + int64(exponent)<<36
	if fixed < 0 {
		fixed++
	}
	return float32(specialunit.CutTo24Bits(float64(fixed)) * 0x1p-36)
}

// split gives a zero or a subnormal the exponent -exponentBias.
func split(x float32) (sign uint32, exponent int32, fraction uint32) {
	b := math.Float32bits(x)
	return b & signBit, int32(b&infBits>>fractionBits) - exponentBias, b & fractionMask
}

// quadratic evaluates the function whose segments start at first.
func quadratic(first, fraction uint32) int64 {
	offset := fraction & offsetMask
	return specialunit.Quadratics[first+fraction>>offsetBits].At(offset, offset)
}

func ofRoot(first uint32, exponent int32, fraction uint32) int64 {
	return quadratic(first, uint32(exponent&1)<<fractionBits|fraction)
}

// scaled gives the bits of n·2^exponent, or of 0 if that is subnormal. The positive n has at most 24 bits.
func scaled(n int64, exponent int32) uint32 {
	bits := int32(math.Float32bits(float32(n))) + exponent<<fractionBits
	if bits < 1<<fractionBits {
		return 0
	}
	return uint32(bits)
}
