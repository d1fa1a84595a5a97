package cumath

import (
	"math"

	"github.com/lockstep/lockstep/internal/sineunit"
)

// FastSin is __sinf, the hardware sine.
func FastSin(x float32) float32 { return sineUnit(x, 0, math.Float32bits(x)&signBit) }

// FastCos is __cosf, the hardware cosine.
func FastCos(x float32) float32 { return sineUnit(x, 1, 0) }

func sineUnit(x float32, quadrant, sign uint32) float32 {
	if math.Float32bits(x)&infBits == infBits {
		return NaN()
	}
	var phase uint32 // the fraction of a turn, in 25 bits
	if turns := cutTo24Bits(float64(Abs(x)) * float64(fromBits(0x3E22F983))); turns < 1<<24 {
		phase = uint32(int64(turns*(1<<25))) & (1<<25 - 1)
	}
	quadrant += phase >> 23
	if quadrant&1 == 1 {
		phase = ^phase
	}
	segment, offset := &sineunit.Segments[phase>>17&63], phase&(1<<17-1)
	fixed := 2048*int64(segment.A) + int64(segment.B)*int64(offset) + int64(segment.C)*int64(sineunit.Square(offset))
	magnitude := float32(cutTo24Bits(float64(fixed)) * 0x1p-37)
	return fromBits(math.Float32bits(magnitude) | (sign ^ quadrant>>1<<31))
}

// cutTo24Bits rounds toward zero to the precision of a float32.
func cutTo24Bits(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ (1<<29 - 1)) }
