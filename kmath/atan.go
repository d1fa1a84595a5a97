package kmath

import "math"

// Atan is the inverse tangent, from −π/2 to π/2.
func Atan[T Float](x T) T { return T(Atan2(T(x), 1)) }

// Atan2 is the angle of the point (x, y), from −π to π.
func Atan2[T Float](y, x T) T {
	wideY, wideX := float64(T(y)), float64(T(x))
	rise, run := math.Abs(wideY), math.Abs(wideX)
	switch largest := max(rise, run); {
	case math.IsNaN(largest):
		return result[T](largest)
	case largest == 0:
		run = 1
	case largest == infinity():
		rise, run = oneIfInfinite(rise), oneIfInfinite(run)
	}
	const steep = 0x1p60 // beyond this slope the angle is the slope, or a right angle
	var a pair
	switch {
	case float64(rise*steep) < run:
		a = whole(float64(rise / run))
	case float64(run*steep) < rise:
		a = quarterTurns(1)
	default:
		to, _ := safeScale(max(rise, run))
		a = angle(whole(float64(rise*to)), whole(float64(run*to)))
	}
	if math.Signbit(wideX) {
		a = quarterTurns(2).minus(a)
	}
	return T(math.Copysign(a.rounded(), wideY))
}

func oneIfInfinite(x float64) float64 {
	if x == infinity() {
		return 1
	}
	return 0
}

// Asin is the inverse sine, from −π/2 to π/2.
func Asin[T Float](x T) T {
	wide := float64(T(x))
	size := math.Abs(wide)
	if !(size <= 1) {
		return result[T](nan())
	}
	return T(math.Copysign(angle(whole(size), otherLeg(size)).rounded(), wide))
}

// Acos is the inverse cosine, from 0 to π.
func Acos[T Float](x T) T {
	wide := float64(T(x))
	size := math.Abs(wide)
	if !(size <= 1) {
		return result[T](nan())
	}
	a := angle(otherLeg(size), whole(size))
	if wide < 0 {
		a = quarterTurns(2).minus(a)
	}
	return T(a.rounded())
}

// otherLeg is √(1 − x²).
func otherLeg(x float64) pair { return orderedSum(1, -x).times(orderedSum(1, x)).root() }

func quarterTurns(n float64) pair { return pair{halfPiHi, halfPiLo}.scaled(n) }

// angle is that of a point in the first quadrant. Mirrored and turned, the point comes within π/8 of the axis.
func angle(rise, run pair) pair {
	mirrored := rise.hi > run.hi
	if mirrored {
		rise, run = run, rise
	}
	var turned pair
	if rise.hi > float64((math.Sqrt2-1)*run.hi) {
		rise, run, turned = rise.minus(run), rise.plus(run), quarterTurns(0.5)
	}
	t := rise.over(run).settled()
	z := float64(t.hi * t.hi)
	a := turned.plus(pair{t.hi, fma(float64(t.hi*z), atanTail(z), fma(-z, t.lo, t.lo))})
	if mirrored {
		return quarterTurns(1).minus(a)
	}
	return a
}
