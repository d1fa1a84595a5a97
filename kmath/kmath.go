// Package kmath is elementary functions for kernels, on float32 and float64.
//
// Each gives the same bits in a kernel on any device, and in ordinary Go on any
// platform. Its error is at most 1 ULP for every argument, and 2 for Erfc, Erfinv and Lgamma.
// Special cases are those of package math, but every NaN that a function
// computes has the bits 7FFFFFFF or 7FFFFFFFFFFFFFFF.
//
// Go may fuse a product with a sum, even across calls, unless the product is
// converted. So every product, quotient, argument and result here is.
package kmath

import (
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/cumath"
)

//go:generate go run ./internal/derive

// Float is either float type.
type Float interface{ ~float32 | ~float64 }

const (
	signBit32 = 1 << 31
	signBit   = 1 << 63

	fractionBits32, bias32 = 23, 127
	fractionBits, bias     = 52, 1023

	// Adding one of these rounds to an integer, which is then in the low bits of the sum.
	rounder32 = 0x1.8p23
	rounder   = 0x1.8p52
)

func is32[T Float](x T) bool { return unsafe.Sizeof(x) == 4 }

// seldom tells the compiler that items seldom come this way, so that the code had better be small than quick.
func seldom() {}

func nan() float64      { return math.Float64frombits(signBit - 1) }
func infinity() float64 { return math.Inf(1) }

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// result rounds x to T, and gives a NaN its bits.
func result[T Float](x float64) T {
	switch {
	case !math.IsNaN(x):
		return T(x)
	case is32(T(0)):
		return T(cumath.NaN())
	}
	return T(nan())
}

func fma(a, b, c float64) float64   { return math.FMA(a, b, c) }
func fma32(a, b, c float32) float32 { return cumath.FMA(a, b, c) }

// powerOfTwo is 2^k, which must be normal.
func powerOfTwo(k int32) float64 { return math.Float64frombits(uint64(uint32(k+bias)) << fractionBits) }

// scale is x·2^k, for an x near 1 and |k| below 2000. Only the second product can round.
func scale(x float64, k int32) float64 {
	return float64(float64(x*powerOfTwo(k>>1)) * powerOfTwo(k-k>>1))
}

// Sqrt is the square root, correctly rounded.
func Sqrt[T Float](x T) T { return result[T](math.Sqrt(float64(T(x)))) }

// FMA is a*b + c, rounded once.
func FMA[T Float](a, b, c T) T {
	if is32(a) {
		return T(fma32(float32(a), float32(b), float32(c)))
	}
	return result[T](fma(float64(a), float64(b), float64(c)))
}

// Floor is the greatest integer that is at most x.
func Floor[T Float](x T) T { return result[T](math.Floor(float64(T(x)))) }

// Ceil is the least integer that is at least x.
func Ceil[T Float](x T) T { return result[T](math.Ceil(float64(T(x)))) }

// Trunc is x without its fraction.
func Trunc[T Float](x T) T { return result[T](math.Trunc(float64(T(x)))) }

// RoundToEven is the nearest whole number, and of two that are as near the even one.
func RoundToEven[T Float](x T) T { return result[T](math.RoundToEven(float64(T(x)))) }

// Abs clears the sign bit, of a NaN too.
func Abs[T Float](x T) T { return Copysign(T(x), 0) }

// Copysign is x with the sign bit of sign.
func Copysign[T Float](x, sign T) T {
	if is32(x) {
		return T(math.Float32frombits(math.Float32bits(float32(x))&^signBit32 | math.Float32bits(float32(sign))&signBit32))
	}
	return T(math.Copysign(float64(x), float64(sign)))
}
