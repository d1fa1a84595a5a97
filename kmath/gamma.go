package kmath

import "math"

// Lgamma gives the natural logarithm of |Γ(x)|, and the sign of Γ(x), which is 1 or −1.
// For a negative x its error is counted in the ULP of 1 where the result is smaller than that.
func Lgamma[T Float](x T) (lgamma T, sign int) {
	wide := float64(T(x))
	size := math.Abs(wide)
	switch {
	case !isFinite(wide):
		return result[T](wide), 1
	case wide <= 0 && wide == math.Trunc(wide):
		return T(infinity()), 1
	}
	sign = 1
	if wide < 0 && isOdd(math.Floor(wide)) {
		sign = -1
	}
	if size < 0x1p-70 {
		return T(-Log(size)), sign // Γ(x) is 1/x
	}
	log := logGamma(size)
	if wide < 0 { // Euler's reflection: Γ(x)·Γ(−x) = −π/(x·sin πx)
		log = logOfPair(pair{2 * halfPiHi, 2 * halfPiLo}.over(sinOfHalfTurns(size).times(whole(size)))).minus(log)
	}
	return T(log.hi), sign
}

// nearZero is how far lgammaTail reaches. The logarithm of Γ is 0 at 1 and at 2, and only a series keeps its precision there.
const nearZero = 0.25

// logGamma takes a positive x.
func logGamma(x float64) pair {
	centre := math.RoundToEven(x)
	t := x - centre
	if centre < 1 || centre > 2 || math.Abs(t) > nearZero {
		return stirling(x)
	}
	aboutTwo := whole(t).times(pair{slopeAt2Hi, slopeAt2Lo}.plus(product(t, lgammaTail(t))))
	if centre == 1 { // Γ(1 + t) = Γ(2 + t)/(1 + t)
		return aboutTwo.minus(fineLog(x))
	}
	return aboutTwo.settled()
}

// stirling steps up by Γ(z + 1) = z·Γ(z), until eight terms of Stirling's series are enough.
func stirling(x float64) pair {
	const enough = 12
	z, factors := whole(x), whole(1)
	for range enough {
		if z.hi >= enough {
			break
		}
		z, factors = z.plus(whole(1)), factors.times(z)
	}
	leading := z.minus(whole(0.5)).times(logOfPair(z).minus(whole(1)))
	if !isFinite(leading.hi) {
		return whole(infinity())
	}
	inverse := float64(1 / z.hi)
	square, series := float64(inverse*inverse), 0.0
	for _, term := range [...]float64{-3617.0 / 122400, 1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12} {
		series = fma(series, square, term)
	}
	rest := pair{stirlingConstantHi, stirlingConstantLo}.plus(product(series, inverse))
	return leading.plus(rest.minus(logOfPair(factors)))
}

func logOfPair(x pair) pair { return fineLog(x.hi).plus(whole(float64(x.lo / x.hi))) }

// sinOfHalfTurns is |sin πx|.
func sinOfHalfTurns(x float64) pair {
	pi := pair{2 * halfPiHi, 2 * halfPiLo}
	r := math.Abs(x - math.RoundToEven(x))
	if r <= 0.25 {
		return sinNear0(whole(r).times(pi)).settled()
	}
	return cosNear0(whole(0.5 - r).times(pi)).settled()
}
