package kmath

import "math"

// Log is the natural logarithm.
func Log[T Float](x T) T {
	if is32(x) {
		return T(log32(float32(x)))
	}
	return logIn(T(x), whole(1))
}

// Log2 is the logarithm to base 2.
func Log2[T Float](x T) T { return logIn(T(x), pair{log2EHi, log2ELo}) }

// Log10 is the logarithm to base 10.
func Log10[T Float](x T) T { return logIn(T(x), pair{log10EHi, log10ELo}) }

// Log1p is ln(1 + x), which keeps its precision near 0.
func Log1p[T Float](x T) T {
	wide := float64(T(x))
	u := sum(1, wide)
	switch {
	case math.Abs(wide) < 0x1p-54 || is32(x) && math.Abs(wide) < 0x1p-25:
		return T(wide)
	case !isPositiveFinite(u.hi):
		return result[T](logOfSpecial(u.hi))
	case is32(x):
		return T(roughLog(u.hi))
	}
	k, m := split(u.hi)
	return T(timesLn2(k).plus(logNear1(sum(m-1, scale(u.lo, -k)))).rounded())
}

// logIn is the natural logarithm times a unit.
func logIn[T Float](x T, unit pair) T {
	wide := float64(x)
	switch {
	case !isPositiveFinite(wide):
		return result[T](logOfSpecial(wide))
	case is32(x):
		return T(float64(roughLog(wide) * unit.hi))
	}
	k, m := split(wide)
	natural := timesLn2(k).plus(logNear1(whole(m - 1)))
	if unit.hi == 1 {
		return T(natural.hi)
	}
	return T(natural.times(unit).rounded())
}

func isPositiveFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

func logOfSpecial(x float64) float64 {
	switch {
	case x == 0:
		return -infinity()
	case x > 0:
		return x
	}
	return nan()
}

// log32 writes x as 2^k·(1 + f), with |f| at most 1/3.
func log32(x float32) float32 {
	const leastNormal, infinite, twoThirds = 1 << fractionBits32, 0x7F800000, 0x3F2AAAAB
	bits := math.Float32bits(x)
	if bits-leastNormal >= infinite-leastNormal {
		return logIn(x, whole(1))
	}
	exponent := (bits - twoThirds) &^ (leastNormal - 1) // k, left where it is
	f := math.Float32frombits(bits-exponent) - 1
	return fma32(float32(int32(exponent)), ln2Hi32/leastNormal, fma32(float32(f*f), logTail32(f), f))
}

// split writes a positive x as 2^k·m, with m from √½ to √2.
func split(x float64) (k int32, m float64) {
	const rootHalf, lift = 0x3FE6A09E667F3BCD, 54
	if x < 0x1p-1022 {
		x, k = float64(x*(1<<lift)), -lift
	}
	bits := math.Float64bits(x)
	exponent := int64(bits-rootHalf) >> fractionBits
	return k + int32(exponent), math.Float64frombits(bits - uint64(exponent)<<fractionBits)
}

func timesLn2(k int32) pair { return whole(float64(k)).times(pair{ln2Hi, ln2Lo}) }

// The rest use ln(1 + f) = 2·atanh s, with s = f/(2 + f).

func roughLog(x float64) float64 {
	k, m := split(x)
	s := float64((m - 1) / (m + 1))
	return fma(float64(k), ln2Hi, float64(s*logShort(float64(s*s))))
}

func atanhArgument(f pair) pair {
	below := orderedSum(2, f.hi)
	return f.over(pair{below.hi, below.lo + f.lo})
}

// logNear1 is ln(1 + f), good to 2^-56.
func logNear1(f pair) pair {
	s := atanhArgument(f)
	z := float64(s.hi * s.hi)
	return pair{s.hi + s.hi, fma(float64(s.hi*z), logTail(z), s.lo+s.lo)}
}

// fineLog is good to 2^-67, as Pow needs: it multiplies the error by up to 745.
func fineLog(x float64) pair {
	k, m := split(x)
	s := atanhArgument(whole(m - 1))
	z := s.times(s)
	tail := pair{twoFifthsHi, twoFifthsLo}.plus(product(z.hi, logFarTail(z.hi)))
	tail = pair{twoThirdsHi, twoThirdsLo}.plus(z.times(tail))
	return timesLn2(k).plus(s.scaled(2).plus(s.times(z).times(tail)))
}
