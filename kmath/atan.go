package kmath

import "math"

// Atan is the inverse tangent, from −π/2 to π/2.
func Atan[T Float](x T) T { return T(Atan2(T(x), 1)) }

// Atan2 is the angle of the point (x, y), from −π to π.
func Atan2[T Float](y, x T) T {
	wideY, wideX := float64(T(y)), float64(T(x))
	rise, run := math.Abs(wideY), math.Abs(wideX)
	if is32(y) {
		a := roughAngle(rise, run)
		if math.Signbit(wideX) {
			a = math.Pi - a
		}
		if decidesFloat32(a) {
			return Copysign(T(a), T(y))
		}
		seldom()
	}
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
	if is32(x) {
		if a := roughAngle(size, roughOtherLeg(size)); decidesFloat32(a) {
			return Copysign(T(a), T(x))
		}
		seldom()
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
	if is32(x) {
		a := roughAngle(roughOtherLeg(size), size)
		if wide < 0 {
			a = math.Pi - a
		}
		if decidesFloat32(a) {
			return T(a)
		}
		seldom()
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

// A float32 angle is first found roughly, in a fifth of the time. That nearly always decides
// how the precise one would round, and only if it does not is that computed. This is Ziv's method.

// roughOtherLeg is otherLeg for a float32, whose square is exact.
func roughOtherLeg(x float64) float64 { return math.Sqrt(fma(-x, x, 1)) }

// roughAngle is angle with a relative error below 2^-39, for sides whose squares float64 holds. It is NaN for two zeros, or an infinity.
func roughAngle(rise, run float64) float64 {
	mirrored := rise > run
	if mirrored {
		rise, run = run, rise
	}
	var turns float64 // by π/4
	if rise > float64((math.Sqrt2-1)*run) {
		turns = 1
	}
	t := float64(fma(-turns, run, rise) * float64(1/fma(turns, rise, run)))
	z := float64(t * t)
	a := fma(turns, math.Pi/4, fma(float64(t*z), atanShort(z), t))
	if mirrored {
		return math.Pi/2 - a
	}
	return a
}

// decidesFloat32 reports whether a rough angle is 0, or rounds to the same normal float32 as all within 2^-38 of its size do.
func decidesFloat32(a float64) bool {
	const (
		dropped       = fractionBits - fractionBits32
		tie           = 1 << (dropped - 1)
		margin        = 1 << (fractionBits + 1 - 38)
		leastNormal32 = 0x1p-126
	)
	fromBelowTie := uint32(math.Float64bits(a))&(1<<dropped-1) - (tie - margin)
	return fromBelowTie > 2*margin && (a >= leastNormal32 || a == 0)
}
