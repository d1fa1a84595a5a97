package kmath

import "math"

// Rsqrt is 1/√x. For a float32 it is quicker than a root and a division, and closer.
func Rsqrt[T Float](x T) T {
	if is32(x) {
		return T(rsqrt32(float32(x)))
	}
	wide := float64(T(x))
	if !isPositiveFinite(wide) {
		return result[T](float64(1 / math.Sqrt(wide)))
	}
	k, m := split(wide)
	if k&1 != 0 {
		m += m
	}
	return T(float64(whole(1).over(whole(m).root()).rounded() * powerOfTwo(-(k >> 1))))
}

// rsqrt32 halves and negates the exponent, which is right to 4%, and takes three steps of Newton's method.
// The last one keeps what its first product loses.
func rsqrt32(x float32) float32 {
	const leastNormal, infinite, guess = 1 << fractionBits32, 0x7F800000, 0x5F376000
	bits := math.Float32bits(x)
	if bits-leastNormal >= infinite-leastNormal {
		return result[float32](float64(1 / math.Sqrt(float64(x))))
	}
	y := math.Float32frombits(guess - bits>>1)
	for range 2 {
		y = fma32(float32(0.5*y), fma32(-float32(x*y), y, 1), y)
	}
	root := float32(x * y)
	shortfall := fma32(-fma32(x, y, -root), y, fma32(-root, y, 1))
	return fma32(float32(0.5*y), shortfall, y)
}
