package sineunit

import "math"

// Quarter is a quarter of a turn, as a phase.
const Quarter = 1 << 23

// Phase is the fraction of a turn in a finite angle that is not negative. Only its low 25 bits count.
func Phase(angle float32) uint32 {
	const perRadian = 0x1.45f306p-3
	if turns := cutTo24Bits(float64(angle) * perRadian); turns < 1<<24 {
		return uint32(int64(turns * (4 * Quarter)))
	}
	return 0
}

// Sine gives the bits of a float32.
func Sine(phase uint32) uint32 {
	place := phase ^ uint32(int32(phase<<8)>>31) // an odd quadrant is the mirror of an even one
	segment, offset := &Segments[place>>17&63], place&(1<<17-1)
	fixed := 2048*int64(segment.A) + int64(segment.B)*int64(offset) + int64(segment.C)*int64(Square(offset))
	return math.Float32bits(float32(cutTo24Bits(float64(fixed))*0x1p-37)) | phase>>24<<31
}

// Sincos is cumath.FastSin and FastCos of an angle that Phase takes. In a kernel it is those two.
func Sincos(angle float32) (sin, cos float32) {
	phase := Phase(angle)
	return math.Float32frombits(Sine(phase)), math.Float32frombits(Sine(phase + Quarter))
}

// cutTo24Bits rounds toward zero to the precision of a float32.
func cutTo24Bits(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ (1<<29 - 1)) }
