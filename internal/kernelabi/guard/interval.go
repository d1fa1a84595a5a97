package guard

import (
	"math"
	"math/bits"
)

// interval is the integers from lo to hi. An empty one is that of a value which no item computes.
type interval struct{ lo, hi int64 }

var (
	empty = interval{1, 0}
	// anything is the result wherever an operation may wrap.
	anything = interval{math.MinInt64, math.MaxInt64}
)

func point(n int64) interval { return interval{n, n} }

func (x interval) isEmpty() bool { return x.lo > x.hi }

func (x interval) isWithin(y interval) bool { return x.isEmpty() || y.lo <= x.lo && x.hi <= y.hi }

func intersect(x, y interval) interval { return interval{max(x.lo, y.lo), min(x.hi, y.hi)} }

func union(x, y interval) interval {
	switch {
	case x.isEmpty():
		return y
	case y.isEmpty():
		return x
	}
	return interval{min(x.lo, y.lo), max(x.hi, y.hi)}
}

// The functions from here on take operands that are not empty.

// isModest reports whether a sum or a difference of two such intervals cannot wrap.
func (x interval) isModest() bool { return x.isWithin(interval{-1 << 61, 1 << 61}) }

func add(x, y interval) interval {
	if !x.isModest() || !y.isModest() {
		return anything
	}
	return interval{x.lo + y.lo, x.hi + y.hi}
}

func sub(x, y interval) interval {
	if !x.isModest() || !y.isModest() {
		return anything
	}
	return interval{x.lo - y.hi, x.hi - y.lo}
}

func mul(x, y interval) interval {
	size := func(x interval) float64 { return max(math.Abs(float64(x.lo)), math.Abs(float64(x.hi))) }
	if size(x)*size(y) > 1<<61 {
		return anything
	}
	a, b, c, d := x.lo*y.lo, x.lo*y.hi, x.hi*y.lo, x.hi*y.hi
	return interval{min(a, b, c, d), max(a, b, c, d)}
}

// div and rem round toward zero. No item divides by 0, as a check comes first.
func div(x, y interval) interval {
	if y.lo < 0 {
		return anything
	}
	least, most := max(y.lo, 1), max(y.hi, 1)
	return interval{min(x.lo/least, x.lo/most), max(x.hi/least, x.hi/most)}
}

func rem(x, y interval) interval {
	switch {
	case y.lo < 0:
		return anything
	case y.lo == y.hi && y.lo > 0 && x.lo/y.lo == x.hi/y.lo:
		return interval{x.lo % y.lo, x.hi % y.lo}
	}
	most := max(y.hi-1, 0)
	return interval{max(min(x.lo, 0), -most), min(max(x.hi, 0), most)}
}

func and(x, y interval) interval {
	switch {
	case x.lo >= 0 && y.lo >= 0:
		return interval{0, min(x.hi, y.hi)}
	case x.lo >= 0:
		return interval{0, x.hi}
	case y.lo >= 0:
		return interval{0, y.hi}
	}
	return anything
}

// or also bounds an exclusive or.
func or(x, y interval) interval {
	if x.lo < 0 || y.lo < 0 {
		return anything
	}
	return interval{0, 1<<bits.Len64(uint64(x.hi|y.hi)) - 1}
}

// shr takes a count that is a point, below 64.
func shr(x, count interval) interval { return interval{x.lo >> count.lo, x.hi >> count.lo} }

// atMost and atLeast take a gap of 0 or 1.
func atMost(x, y interval, gap int64) interval {
	return interval{x.lo, min(x.hi, max(y.hi, math.MinInt64+gap)-gap)}
}

func atLeast(x, y interval, gap int64) interval {
	return interval{max(x.lo, min(y.lo, math.MaxInt64-gap)+gap), x.hi}
}

// except takes from an end of x the one value that y may have.
func except(x, y interval) interval {
	switch {
	case y.lo != y.hi:
	case x == y:
		return empty
	case x.lo == y.lo:
		x.lo++
	case x.hi == y.lo:
		x.hi--
	}
	return x
}

// divides reports whether withQuotient and withRemainder can tell anything.
func divides(x, divisor interval) bool {
	return x.lo >= 0 && x.isModest() && divisor.lo > 0 && divisor.lo == divisor.hi && divisor.isModest()
}

// withQuotient narrows x to where its quotient by the divisor is in q.
func withQuotient(x, divisor, q interval) interval {
	if !divides(x, divisor) {
		return x
	}
	d := divisor.lo
	if q = intersect(q, div(x, divisor)); q.isEmpty() {
		return empty
	}
	return intersect(x, interval{q.lo * d, q.hi*d + d - 1})
}

// withRemainder moves each end of x inward, to the nearest number whose remainder by the divisor is in r.
func withRemainder(x, divisor, r interval) interval {
	if !divides(x, divisor) {
		return x
	}
	d := divisor.lo
	if r = intersect(r, interval{0, d - 1}); r.isEmpty() {
		return empty
	}
	if rest := x.lo % d; rest < r.lo {
		x.lo += r.lo - rest
	} else if rest > r.hi {
		x.lo += d - rest + r.lo
	}
	if rest := x.hi % d; rest > r.hi {
		x.hi -= rest - r.hi
	} else if rest < r.lo {
		x.hi -= rest + d - r.hi
	}
	return x
}
