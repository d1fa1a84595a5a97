// Package cumath is CUDA's float32 functions and texture filter in Go, bit for
// bit and on every architecture. Twins of CUDA kernels are written with it.
//
// Go may fuse a*b + c into one rounding. Write float32(a*b) + c where the
// kernel rounds twice, and FMA where it calls fmaf. Every NaN that a function
// here computes is CUDA's, with the bits 7FFFFFFF.
package cumath

import "math"

const (
	signBit = 1 << 31
	infBits = 0x7F800000
	nanBits = 0x7FFFFFFF
)

func fromBits(b uint32) float32 { return math.Float32frombits(b) }

// NaN is the one NaN that the GPU's float32 arithmetic produces.
func NaN() float32 { return fromBits(nanBits) }

// FMA is fmaf: a*b + c, rounded once.
func FMA(a, b, c float32) float32 {
	// The product is exact in float64. Rounding the sum twice can only go wrong
	// where the first rounding lands halfway between two float32s.
	product := float64(a) * float64(b)
	sum := product + float64(c)
	if math.Float64bits(sum)&(1<<29-1) != 1<<28 && math.Abs(sum) >= 0x1p-126 {
		return float32(sum)
	}
	return narrowViaOdd(product, float64(c), sum)
}

// narrowViaOdd rounds x + y to float32, given their float64 sum. An inexact sum
// is moved to its odd neighbour, which is never a tie.
func narrowViaOdd(x, y, sum float64) float32 {
	if math.IsNaN(sum) {
		return NaN()
	}
	yPart := sum - x
	lost := (x - (sum - yPart)) + (y - yPart)
	bits := math.Float64bits(sum)
	switch {
	case lost == 0 || bits&1 == 1:
	case (lost > 0) == (sum > 0):
		bits++
	default:
		bits--
	}
	return float32(math.Float64frombits(bits))
}

// Sqrt is sqrtf, correctly rounded.
func Sqrt(x float32) float32 {
	if x >= 0 {
		return float32(math.Sqrt(float64(x)))
	}
	return NaN()
}

// Abs is fabsf for a number.
func Abs(x float32) float32 { return fromBits(math.Float32bits(x) &^ signBit) }
