package kmath

import "math"

// Exp is e^x.
func Exp[T Float](x T) T {
	if is32(x) {
		return T(exp32(float32(x)))
	}
	return T(exp(whole(float64(x))))
}

// Exp2 is 2^x.
func Exp2[T Float](x T) T {
	if is32(x) {
		return T(exp2Of32(float32(x)))
	}
	return T(exp2(float64(x)))
}

// Expm1 is e^x − 1, which keeps its precision near 0.
func Expm1[T Float](x T) T {
	wide := float64(T(x))
	switch {
	case math.Abs(wide) < 0x1p-54:
		return T(wide)
	case is32(x):
		return result[T](roughExpm1(wide))
	case wide < -40:
		return -1
	case wide < 50:
		return T(expm1(wide).rounded())
	}
	return T(exp(whole(wide)))
}

// exp32 writes x as k·ln 2 + r, and gives 2^k·e^r.
func exp32(x float32) float32 {
	const resultIsNormal = 87
	if !(Abs(x) < resultIsNormal) {
		return result[float32](roughExp2(float64(float64(x) * math.Log2E)))
	}
	biased := fma32(x, math.Log2E, rounder32+bias32)
	k := biased - (rounder32 + bias32)
	r := fma32(k, -ln2Lo32, fma32(k, -ln2Hi32, x))
	p := fma32(fma32(expTail32(r), r, 1), r, 1)
	return float32(p * math.Float32frombits(math.Float32bits(biased)<<fractionBits32))
}

func exp2Of32(x float32) float32 {
	const resultIsNormal = 125
	if !(Abs(x) < resultIsNormal) {
		return result[float32](roughExp2(float64(x)))
	}
	biased := x + (rounder32 + bias32)
	r := x - (biased - (rounder32 + bias32))
	return float32(fma32(exp2Tail32(r), r, 1) * math.Float32frombits(math.Float32bits(biased)<<fractionBits32))
}

// The rough functions work in float64, to the 30 bits or so that a float32 result needs.

// roughExp2Parts gives 2^x as power·(1 + excess).
func roughExp2Parts(x float64) (power, excess float64) {
	const beyondFloat32 = 200
	x = min(max(x, -beyondFloat32), beyondFloat32)
	biased := x + (rounder + bias)
	r := x - (biased - (rounder + bias))
	return math.Float64frombits(math.Float64bits(biased) << fractionBits), float64(exp2Short(r) * r)
}

func roughExp2(x float64) float64 {
	power, excess := roughExp2Parts(x)
	return fma(power, excess, power)
}

func roughExpm1(x float64) float64 {
	power, excess := roughExp2Parts(float64(x * math.Log2E))
	return fma(power, excess, power-1)
}

// beyondRange is the exponential of a NaN, or of a number so large that it overflows or underflows.
func beyondRange(x float64) float64 {
	switch {
	case x > 0:
		return infinity()
	case x < 0:
		return 0
	}
	return nan()
}

func exp(x pair) float64 {
	if !(math.Abs(x.hi) < 750) {
		return beyondRange(x.hi)
	}
	k, excess := expParts(x)
	return scale(onePlus(excess).rounded(), k)
}

func exp2(x float64) float64 {
	if !(math.Abs(x) < 1100) {
		return beyondRange(x)
	}
	k := math.RoundToEven(x)
	return scale(onePlus(expm1Near0(whole(x-k).times(pair{ln2Hi, ln2Lo}))).rounded(), int32(k))
}

func expm1(x float64) pair {
	k, excess := expParts(whole(x))
	power := powerOfTwo(k)
	return sum(power, -1).plus(excess.scaled(power))
}

func onePlus(small pair) pair {
	s := orderedSum(1, small.hi)
	return pair{s.hi, s.lo + small.lo}
}

// expParts gives e^x as 2^k·(1 + excess).
func expParts(x pair) (k int32, excess pair) {
	rounded := fma(x.hi, math.Log2E, rounder)
	n := rounded - rounder
	return int32(math.Float64bits(rounded)), expm1Near0(pair{fma(n, -ln2Hi, x.hi), fma(n, -ln2Lo, x.lo)})
}

// expm1Near0 takes an r within ln 2/2, and is good to 2^-58.
func expm1Near0(r pair) pair {
	square := product(r.hi, r.hi)
	leading := orderedSum(r.hi, float64(0.5*square.hi))
	rest := fma(float64(square.hi*r.hi), expTail(r.hi), fma(0.5, square.lo, leading.lo))
	return pair{leading.hi, rest + fma(r.lo, leading.hi+rest, r.lo)}
}
