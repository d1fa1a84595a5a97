package kmath

import "math"

// Erf is the error function.
func Erf[T Float](x T) T {
	const isOne = 6
	wide := float64(T(x))
	switch size := math.Abs(wide); {
	case size < firstPiece:
		slope := erfSlope(wide)
		return T(fma(wide, slope.hi, float64(wide*slope.lo)))
	case size >= firstPiece:
		k, tail := erfcParts(min(size, isOne))
		return T(math.Copysign(whole(1).minus(tail.scaled(powerOfTwo(k))).hi, wide))
	}
	return result[T](wide)
}

// Erfc is 1 − Erf(x), which keeps its precision for large x.
func Erfc[T Float](x T) T {
	const isZero = 27.5
	wide := float64(T(x))
	switch size := math.Abs(wide); {
	case size < firstPiece:
		return T(whole(1).minus(erfSlope(wide).times(whole(wide))).hi)
	case size >= firstPiece:
		k, tail := erfcParts(min(size, isZero))
		if wide < 0 {
			return T(2 - scale(tail.rounded(), k))
		}
		return T(scale(tail.rounded(), k))
	}
	return result[T](wide)
}

// Erfinv is the inverse of Erf.
func Erfinv[T Float](y T) T {
	wide := float64(T(y))
	size := math.Abs(wide)
	switch {
	case size < 0x1p-30:
		slope := whole(1).over(pair{twoOverRootPiHi, twoOverRootPiLo})
		return T(math.Copysign(fma(size, slope.hi, float64(size*slope.lo)), wide))
	case size == 1:
		return T(math.Copysign(infinity(), wide))
	case !(size < 1):
		return result[T](nan())
	}
	x := guessErfinv(size)
	for step := range 3 { // of Halley's method, each of which triples the digits
		if step == 2 && is32(y) {
			break
		}
		newton := float64(erfExcess(x, size) / float64(twoOverRootPiHi*roughExp2(float64(-math.Log2E*float64(x*x)))))
		x -= float64(newton / fma(x, newton, 1))
	}
	return T(math.Copysign(x, wide))
}

// guessErfinv is Winitzki's approximation, which is right to 0.2%.
func guessErfinv(y float64) float64 {
	const a = 0.147
	log := roughLog(fma(-y, y, 1))
	b, c := fma(0.5, log, 2/(math.Pi*a)), float64(log*(-1/a))
	return math.Sqrt(float64(c / (math.Sqrt(fma(b, b, c)) + b)))
}

// erfExcess is erf(x) − y, for an x that nearly makes it 0.
func erfExcess(x, y float64) float64 {
	if x < firstPiece {
		return erfSlope(x).times(whole(x)).minus(whole(y)).hi
	}
	k, tail := erfcParts(x)
	return sum(1, -y).minus(tail.scaled(powerOfTwo(k))).hi
}

// firstPiece is where erfcPieces starts.
const firstPiece = 0.5

// erfSlope is erf(x)/x, below the first piece.
func erfSlope(x float64) pair {
	z := float64(x * x)
	return pair{twoOverRootPiHi, fma(z, erfTail(z), twoOverRootPiLo)}
}

// erfcParts gives erfc(x) as 2^k·tail, from e^(−x²) and the piece that x is in.
func erfcParts(x float64) (k int32, tail pair) {
	const withinPiece = fractionBits - 2
	number := math.Float64bits(x) >> withinPiece
	piece := &erfcPieces[number-math.Float64bits(firstPiece)>>withinPiece]
	t := x - math.Float64frombits((2*number+1)<<(withinPiece-1))
	p := 0.0
	for i := range piece.terms {
		p = fma(p, t, piece.terms[i])
	}
	k, excess := expParts(product(x, -x))
	return k, onePlus(excess).settled().times(orderedSum(piece.constant.hi, fma(p, t, piece.constant.lo)))
}
