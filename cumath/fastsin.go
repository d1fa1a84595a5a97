package cumath

import (
	"math"

	"github.com/lockstep/lockstep/internal/gpumodel/specialunit"
)

// FastSin is __sinf, the hardware sine.
func FastSin(x float32) float32 { return sineUnit(x, 0, math.Float32bits(x)&signBit) }

// FastCos is __cosf, the hardware cosine.
func FastCos(x float32) float32 { return sineUnit(x, specialunit.Quarter, 0) }

func sineUnit(x float32, lead, sign uint32) float32 {
	if math.Float32bits(x)&infBits == infBits {
		return NaN()
	}
	return fromBits(specialunit.Sine(specialunit.Phase(Abs(x))+lead) ^ sign)
}
