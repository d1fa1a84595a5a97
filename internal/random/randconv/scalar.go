// Package randconv is cuRAND's conversions of random words to uniforms and
// normals, one at a time and a tile at a time.
package randconv

import (
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/gpumodel/specialunit"
)

// The products in these conversions are exact, so fusing cannot change them.

// Uniform is cuRAND's float32 in (0, 1].
func Uniform(w uint32) float32 { return float32(w)*0x1p-32 + 0x1p-33 }

// Uniform64 is cuRAND's float64 of 53 bits, in (0, 1].
func Uniform64(a, b uint32) float64 { return float64(int64(a)^int64(b)<<21)*0x1p-53 + 0x1p-54 }

// Uniform64OfOneWord is cuRAND's float64 of 32 bits, in (0, 1].
func Uniform64OfOneWord(w uint32) float64 { return float64(int64(w)+1) * 0x1p-32 }

// NormalPair is BoxMuller as an array.
func NormalPair(a, b uint32) (pair [2]float32) {
	pair[0], pair[1] = BoxMuller(a, b)
	return pair
}

// BoxMuller is cuRAND's transform as the GPU computes it. Go passes two numbers in registers, as it does not an array.
func BoxMuller(a, b uint32) (first, second float32) {
	const step = 0x1.921fb6p-30 // 2π / 2^32
	radius := Radius(a)
	sin, cos := specialunit.Sincos(cumath.FMA(float32(b), step, step/2))
	return radius * sin, radius * cos
}

// Radius is that of a pair of normals.
func Radius(w uint32) float32 { return ordinarySqrt(-2 * cumath.Log(Uniform(w))) }

// ordinarySqrt is known to lockstep-gen. It takes a zero, or a finite number from 2^-100 up, which spares a GPU a branch.
func ordinarySqrt(x float32) float32 { return cumath.Sqrt(x) }
