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
