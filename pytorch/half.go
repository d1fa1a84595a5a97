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

// toFloat16 rounds a number that is no NaN to the nearest, with ties to even.
func toFloat16(x float32) Float16 {
	sign, magnitude := math.Float32bits(x)&signBit, math.Float32bits(x)&^signBit
	bits := min(shiftToNearest(magnitude-halfRebias, halfDropped), halfInfinity)
	if size := math.Float32frombits(magnitude); size < 0x1p-14 {
		// The last place of a float32 from 0.5 to 1 is that of a subnormal Float16, so the addition does the rounding.
		bits = math.Float32bits(size+0.5) - math.Float32bits(0.5)
	}
	return Float16(sign>>16 | bits)
}

// toBFloat16 does likewise.
func toBFloat16(x float32) BFloat16 { return BFloat16(shiftToNearest(math.Float32bits(x), 16)) }

func shiftToNearest(bits, shift uint32) uint32 {
	isOdd := bits >> shift & 1
	return (bits + 1<<(shift-1) - 1 + isOdd) >> shift
}
