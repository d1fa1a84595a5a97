// Package randconv is cuRAND's conversions of random words to uniforms and
// normals, one at a time and a tile at a time.
package randconv

import "github.com/lockstep/lockstep/cumath"

// The products in these conversions are exact, so fusing cannot change them.

// Uniform is cuRAND's float32 in (0, 1].
func Uniform(w uint32) float32 { return float32(w)*0x1p-32 + 0x1p-33 }

// Uniform64 is cuRAND's float64 of 53 bits, in (0, 1].
func Uniform64(a, b uint32) float64 { return float64(int64(a)^int64(b)<<21)*0x1p-53 + 0x1p-54 }

// Uniform64OfOneWord is cuRAND's float64 of 32 bits, in (0, 1].
func Uniform64OfOneWord(w uint32) float64 { return float64(int64(w)+1) * 0x1p-32 }

// NormalPair is cuRAND's Box-Muller transform as the GPU computes it.
func NormalPair(a, b uint32) [2]float32 {
	const step = 0x1.921fb6p-30 // 2π / 2^32
	radius := cumath.Sqrt(-2 * cumath.Log(Uniform(a)))
	angle := cumath.FMA(float32(b), step, step/2)
	return [2]float32{radius * cumath.FastSin(angle), radius * cumath.FastCos(angle)}
}
