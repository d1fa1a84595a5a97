package kmath

import "math"

// pair is the number hi + lo, which has about twice the digits of a float64.
// The functions keep their leading terms as pairs, so that only the last rounding matters.
type pair struct{ hi, lo float64 }

func whole(x float64) pair { return pair{x, 0} }

// sum is a + b exactly, by Knuth's method.
func sum(a, b float64) pair {
	hi := a + b
	bPart := hi - a
	return pair{hi, (a - (hi - bPart)) + (b - bPart)}
}

// orderedSum is a + b exactly if |a| is at least |b|, by Dekker's.
func orderedSum(a, b float64) pair {
	hi := a + b
	return pair{hi, (a - hi) + b}
}

// product is a·b exactly.
func product(a, b float64) pair {
	hi := float64(a * b)
	return pair{hi, fma(a, b, -hi)}
}

func (a pair) rounded() float64 { return a.hi + a.lo }

// settled moves what it can from lo to hi.
func (a pair) settled() pair { return orderedSum(a.hi, a.lo) }

// scaled takes a power of two, or its negative.
func (a pair) scaled(by float64) pair { return pair{float64(a.hi * by), float64(a.lo * by)} }

func (a pair) plus(b pair) pair {
	s := sum(a.hi, b.hi)
	return orderedSum(s.hi, s.lo+(a.lo+b.lo))
}

func (a pair) minus(b pair) pair { return a.plus(pair{-b.hi, -b.lo}) }

func (a pair) times(b pair) pair {
	p := product(a.hi, b.hi)
	return pair{p.hi, fma(a.hi, b.lo, fma(a.lo, b.hi, p.lo))}
}

func (a pair) over(b pair) pair {
	inverse := float64(1 / b.hi)
	hi := float64(a.hi * inverse)
	rest := fma(-hi, b.lo, fma(-hi, b.hi, a.hi)+a.lo)
	return pair{hi, float64(rest * inverse)}
}

// root is the square root, by one step of Newton's method.
func (a pair) root() pair {
	hi := math.Sqrt(a.hi)
	if hi == 0 {
		return pair{}
	}
	return pair{hi, float64((fma(-hi, hi, a.hi) + a.lo) / (hi + hi))}
}
