package kmath

import "math"

// Pow is x^y.
func Pow[T Float](x, y T) T {
	base, exponent := float64(T(x)), float64(T(y))
	size, sign := math.Abs(base), 1.0
	if math.Signbit(base) && isOdd(exponent) {
		sign = -1
	}
	var power float64
	switch {
	case !isPositiveFinite(size) || !isFinite(exponent):
		power = powOfSpecial(base, exponent)
	case base < 0 && exponent != math.Trunc(exponent):
		power = nan()
	case is32(x):
		power = roughExp2(float64(float64(exponent*math.Log2E) * roughLog(size)))
	default:
		power = exp(fineLog(size).times(whole(exponent)))
	}
	return result[T](float64(sign * power))
}

func isOdd(x float64) bool {
	half := float64(0.5 * x)
	return x == math.Trunc(x) && half != math.Trunc(half)
}

// powOfSpecial is |x^y| for a base that is 0, infinite or a NaN, or an exponent that is one of the last two.
func powOfSpecial(base, exponent float64) float64 {
	switch size := math.Abs(base); {
	case exponent == 0 || base == 1 || base == -1 && !math.IsNaN(exponent):
		return 1
	case math.IsNaN(size) || math.IsNaN(exponent):
		return nan()
	case (size > 1) == (exponent > 0):
		return infinity()
	}
	return 0
}

// Cbrt is the cube root.
func Cbrt[T Float](x T) T {
	wide := float64(T(x))
	if !isPositiveFinite(math.Abs(wide)) {
		return result[T](wide)
	}
	// Write |x| as 2^3q·a. Newton's method needs no division if it finds 1/∛a.
	const thirds = 400 // which makes every exponent positive
	k, m := split(math.Abs(wide))
	q := int32(uint32(k+3*thirds)/3) - thirds
	a, inverse := m, inverseCbrt(m)
	for step := range int32(2) {
		if step < k-3*q {
			a, inverse = a+a, float64(inverse*inverseCbrt2)
		}
	}
	const third = 1.0 / 3
	inverse = fma(float64(third*inverse), fma(float64(-a*inverse), float64(inverse*inverse), 1), inverse)
	inverseSquare := float64(inverse * inverse)
	root := float64(a * inverseSquare)
	cube := product(root, root).times(whole(root))
	root = fma((a-cube.hi)-cube.lo, float64(third*inverseSquare), root)
	return T(math.Copysign(float64(root*powerOfTwo(q)), wide))
}

// Hypot is √(x² + y²), without needless overflow or underflow.
func Hypot[T Float](x, y T) T {
	a, b := math.Abs(float64(T(x))), math.Abs(float64(T(y)))
	switch {
	case a == infinity() || b == infinity():
		return T(infinity())
	case is32(x):
		return result[T](math.Sqrt(fma(a, a, float64(b*b))))
	}
	to, back := safeScale(max(a, b))
	a, b = float64(a*to), float64(b*to)
	return result[T](float64(product(a, a).plus(product(b, b)).root().rounded() * back))
}

// safeScale gives a factor after which x can be squared as a pair, and its inverse.
func safeScale(x float64) (to, back float64) {
	switch {
	case x > 0x1p400:
		return 0x1p-700, 0x1p700
	case x < 0x1p-400:
		return 0x1p700, 0x1p-700
	}
	return 1, 1
}
