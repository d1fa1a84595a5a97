package pytorch

import "math"

// Float16 is the bits of a torch.float16.
type Float16 uint16

// BFloat16 is the bits of a torch.bfloat16.
type BFloat16 uint16

const (
	signBit      = 1 << 31
	infinityBits = 0x7F800000

	halfInfinity = 0x7C00
	halfDropped  = 13               // the fraction bits of a float32 that a Float16 lacks
	halfRebias   = (127 - 15) << 23 // the difference of their exponents' biases, in place
)

// Float32 is the same number.
func (h Float16) Float32() float32 {
	sign, magnitude := uint32(h)<<16&signBit, uint32(h)&0x7FFF
	bits := magnitude<<halfDropped + halfRebias
	if magnitude < 1<<10 { // subnormal
		bits = math.Float32bits(float32(int32(magnitude)) * 0x1p-24)
	}
	if magnitude >= halfInfinity {
		bits |= infinityBits
	}
	return math.Float32frombits(sign | bits)
}

// Float32 is the same number.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }

// toFloat16 rounds a number that is no NaN to the nearest, with ties to even. An addition does that, of a float32 whose last
// place is the result's. Its low bits hold the result's exponent less 1, and the sum adds the significand to them, leading 1 and all.
func toFloat16(x float32) Float16 {
	const (
		beyondGreatest = (127 + 16) << 23
		leastExponent  = 127 - 14 // as a float32 has it. A subnormal Float16 has the same last place
	)
	magnitude := min(math.Float32bits(x)&^signBit, beyondGreatest)
	exponent := max(magnitude>>23, leastExponent)
	rounder := exponent*(1<<23+1<<10) + (halfDropped<<23 - leastExponent<<10)
	rounded := math.Float32bits(math.Float32frombits(magnitude) + math.Float32frombits(rounder))
	return Float16(math.Float32bits(x)&signBit>>16 | rounded)
}

// toBFloat16 likewise rounds to the nearest, with ties to even.
func toBFloat16(x float32) BFloat16 {
	bits := math.Float32bits(x)
	isOdd := bits >> 16 & 1
	return BFloat16((bits + (1<<15 - 1) + isOdd) >> 16)
}

// equalHalves is == for floats of 16 bits, of which y is no NaN. Only the two zeros are equal with other bits.
func equalHalves[H Float16 | BFloat16](x, y H) bool {
	compared := H(0xFFFF)
	if y<<1 == 0 {
		compared = 0x7FFF
	}
	return (x^y)&compared == 0
}
