package kmath

import "math"

// Beyond this, e^−x no longer shows beside e^x.
const oneSided = 40

// Sinh is the hyperbolic sine, as (t + t/(t + 1))/2 with t = e^|x| − 1.
func Sinh[T Float](x T) T {
	wide := float64(T(x))
	size := math.Abs(wide)
	switch {
	case !(size >= 0x1p-27):
		return result[T](wide)
	case is32(x):
		t := roughExpm1(size)
		return T(math.Copysign(float64(0.5*(t+float64(t/(t+1)))), wide))
	case size >= oneSided:
		return T(math.Copysign(halfExp(size), wide))
	}
	t := expm1(size)
	return T(math.Copysign(t.plus(t.over(t.plus(whole(1)))).scaled(0.5).hi, wide))
}

// Cosh is the hyperbolic cosine, as (t + 1/t)/2 with t = e^|x|.
func Cosh[T Float](x T) T {
	size := math.Abs(float64(T(x)))
	switch {
	case is32(x):
		t := roughExp2(float64(size * math.Log2E))
		return result[T](float64(0.5 * (t + float64(1/t))))
	case !(size < oneSided):
		return T(halfExp(size))
	}
	t := expm1(size).plus(whole(1))
	return T(t.plus(whole(1).over(t)).scaled(0.5).hi)
}

// halfExp is e^x/2, which is finite a little further than e^x.
func halfExp(x float64) float64 {
	if !(x < 750) {
		return beyondRange(x)
	}
	k, excess := expParts(whole(x))
	return scale(onePlus(excess).rounded(), k-1)
}

// Tanh is the hyperbolic tangent, as t/(t + 2) with t = e^2|x| − 1.
func Tanh[T Float](x T) T {
	wide := float64(T(x))
	size := min(math.Abs(wide), 20) // from there on the result is 1
	switch {
	case !(size >= 0x1p-27):
		return result[T](wide)
	case is32(x):
		t := roughExpm1(size + size)
		return T(math.Copysign(float64(t/(t+2)), wide))
	}
	t := expm1(size + size)
	return T(math.Copysign(t.over(t.plus(whole(2))).rounded(), wide))
}
