package kmath

import (
	"math"
	"math/bits"
)

// Sin is the sine of x radians.
func Sin[T Float](x T) T {
	sin, _ := Sincos(T(x))
	return T(sin)
}

// Cos is the cosine of x radians.
func Cos[T Float](x T) T {
	_, cos := Sincos(T(x))
	return T(cos)
}

// Sincos is Sin and Cos, for the price of one.
func Sincos[T Float](x T) (sin, cos T) {
	size := Abs(T(x))
	var quadrant uint32
	switch {
	case is32(x) && size < largeAngle32:
		sin32, cos32, q := sincos32(float32(size))
		sin, cos, quadrant = T(sin32), T(cos32), q
	case isFinite(float64(size)):
		r, q := reduce(float64(size))
		sin, cos, quadrant = T(sinNear0(r).rounded()), T(cosNear0(r).rounded()), q
	default:
		return result[T](nan()), result[T](nan())
	}
	if quadrant&1 != 0 {
		sin, cos = cos, sin
	}
	// Bit 1 of a quadrant says whether its sine is negative, and the cosine is one quadrant ahead.
	return T(flipped(sin, quadrant<<30^highWord(T(x)))), T(flipped(cos, (quadrant+1)<<30))
}

// highWord is the 32 bits of x that start with its sign.
func highWord[T Float](x T) uint32 {
	if is32(x) {
		return math.Float32bits(float32(x))
	}
	return uint32(math.Float64bits(float64(x)) >> 32)
}

// flipped is −x if the top bit of sign is set.
func flipped[T Float](x T, sign uint32) T {
	if int32(sign) < 0 {
		return -x
	}
	return x
}

// Tan is the tangent of x radians.
func Tan[T Float](x T) T {
	wide := float64(T(x))
	if !isFinite(wide) {
		return result[T](nan())
	}
	r, quadrant := reduce(math.Abs(wide))
	above, below := sinNear0(r).settled(), cosNear0(r).settled()
	if quadrant&1 != 0 {
		above, below = below, above
	}
	return T(flipped(above.over(below).rounded(), quadrant<<31^highWord(wide)))
}

// Below these, three pieces of π/2 are enough to reduce an angle.
const largeAngle32, largeAngle = 0x1p16, 0x1p30

// sincos32 writes x as quadrant·π/2 + r + lo, and gives the sine and cosine of r + lo.
func sincos32(x float32) (sin, cos float32, quadrant uint32) {
	rounded := fma32(x, 2/math.Pi, rounder32)
	k := rounded - rounder32
	first, second := fma32(k, -halfPiHi32, x), float32(k*halfPiLo32)
	r := first - second
	lo := fma32(k, -halfPiLast32, ((first-r)-second)-fma32(k, halfPiLo32, -second))

	z := float32(r * r)
	sin = r + fma32(float32(z*r), sinTail32(z), lo)
	half := float32(-0.5 * r)
	leading := fma32(half, r, 1)
	rest := fma32(float32(z*z), cosTail32(z), fma32(half, r, 1-leading))
	return sin, leading + fma32(-r, lo, rest), math.Float32bits(rounded)
}

// reduce writes a finite x, not negative, as quadrant·π/2 + r. This is Cody and Waite's method.
func reduce(x float64) (r pair, quadrant uint32) {
	if !(x < largeAngle) {
		return reduceLarge(x)
	}
	rounded := fma(x, 2/math.Pi, rounder)
	k := rounded - rounder
	second := product(k, halfPiLo)
	r = sum(fma(k, -halfPiHi, x), -second.hi)
	return orderedSum(r.hi, fma(k, -halfPiLast, r.lo-second.lo)), uint32(math.Float64bits(rounded))
}

// reduceLarge is Payne and Hanek's method. Only 192 bits of 2/π bear on
// x·2/π modulo 4, and no float64 comes within 2^-62 of a multiple of π/2.
func reduceLarge(x float64) (r pair, quadrant uint32) {
	significand := math.Float64bits(x)&(1<<fractionBits-1) | 1<<fractionBits
	start := uint32(math.Float64bits(x)>>fractionBits) - bias - fractionBits + 62 // the bit that makes multiples of 2
	var window [3]uint64
	first := min(start/64, uint32(len(twoOverPi)-len(window)-1)) // which it is for any large x; saying so spares a kernel the bounds checks
	for i := range window {
		word, shift := first+uint32(i), start%64
		window[i] = twoOverPi[word]<<shift | twoOverPi[word+1]>>(64-shift)
	}
	lowest, _ := bits.Mul64(significand, window[2])
	high, middle := bits.Mul64(significand, window[1])
	middle, carry := bits.Add64(middle, lowest, 0)
	high += significand*window[0] + carry

	quadrant = uint32((high + 1<<61) >> 62)
	high, middle = high<<2|middle>>62, middle<<2 // the fraction, from −½ to ½
	fraction := sum(float64(float64(int64(high)>>32)*0x1p-32), float64(float64(int64(high<<32>>16|middle>>48))*0x1p-80))
	fraction = sum(fraction.hi, fma(float64(int64(middle<<16>>16)), 0x1p-128, fraction.lo))
	return fraction.times(pair{halfPiHi, halfPiLo}).settled(), quadrant
}

// sinNear0 and cosNear0 take an r within π/4, and are good to 2^-55.
func sinNear0(r pair) pair {
	z := float64(r.hi * r.hi)
	tail := product(z, r.hi).times(pair{-twoThirdsHi / 4, fma(z, sinTail(z), -twoThirdsLo/4)})
	leading := orderedSum(r.hi, tail.hi)
	return pair{leading.hi, tail.lo + fma(r.lo, fma(-0.5, z, 1), leading.lo)}
}

func cosNear0(r pair) pair {
	z := product(r.hi, r.hi)
	leading := orderedSum(1, float64(-0.5*z.hi))
	rest := fma(-r.hi, r.lo, fma(-0.5, z.lo, leading.lo))
	return pair{leading.hi, fma(float64(z.hi*z.hi), cosTail(z.hi), rest)}
}
