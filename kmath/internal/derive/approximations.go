package main

import (
	"sync"

	. "github.com/lockstep/lockstep/kmath/internal/exact"
)

// approximation is a polynomial of kmath. Its weight turns an error in it into a relative error of the whole function.
type approximation struct {
	name, meaning string
	bits          uint // 24 or 53
	lo, hi        float64
	terms         int
	target        func(x Number) (value, weight Number)
}

const (
	single, double = 24, 53

	halfLn2       = 0.3467 // each range has a little to spare
	atanhSquare   = 0.0295 // of (√2 − 1)/(√2 + 1)
	quarterSquare = 0.6171 // of π/4
	// A float32 quadrant is chosen by a rounded 2/π, so its angle may be a little more.
	wideQuarterSquare = 0.63
	tangentSquare     = 0.1717 // of tan(π/8)
)

var one = Of(1)

func ratio(above, below float64) Number { return Div(Of(above), Of(below)) }

func power(x Number, n int) Number {
	product := one
	for range n {
		product = Mul(product, x)
	}
	return product
}

// beyond gives what is left of whole once the leading terms in x are gone, over the next power of x.
func beyond(whole, x Number, leading ...Number) (value, weight Number) {
	rest := whole
	for k, c := range leading {
		rest = Sub(rest, Mul(c, power(x, k)))
	}
	next := power(x, len(leading))
	return Div(rest, next), Div(next, whole)
}

// These take z = x², and give an odd function of x over x.

func sinOver(z Number) Number {
	sin, _ := Sincos(Sqrt(z))
	return Div(sin, Sqrt(z))
}

func cosine(z Number) Number {
	_, cos := Sincos(Sqrt(z))
	return cos
}

func twiceAtanhOver(z Number) Number {
	s := Sqrt(z)
	return Div(Sub(Log1p(s), Log1p(Neg(s))), s)
}

func atanBeyondT(z Number) (value, weight Number) { return beyond(Div(Atan(Sqrt(z)), Sqrt(z)), z, one) }

var approximations = []approximation{
	{"expTail32", "(e^x − 1 − x)/x²", single, -halfLn2, halfLn2, 5, func(x Number) (Number, Number) {
		return beyond(Exp(x), x, one, one)
	}},
	{"exp2Tail32", "(2^x − 1)/x", single, -0.5, 0.5, 6, func(x Number) (Number, Number) {
		return beyond(Exp(Mul(x, Ln2())), x, one)
	}},
	{"logTail32", "(ln(1 + x) − x)/x²", single, -0.3334, 0.3334, 9, func(x Number) (Number, Number) {
		return beyond(Div(Log1p(x), x), x, one)
	}},
	{"sinTail32", "(sin r − r)/r³, of x = r²", single, 0, wideQuarterSquare, 4, func(z Number) (Number, Number) {
		return beyond(sinOver(z), z, one)
	}},
	{"cosTail32", "(cos r − 1 + r²/2)/r⁴, of x = r²", single, 0, wideQuarterSquare, 3, func(z Number) (Number, Number) {
		return beyond(cosine(z), z, one, Of(-0.5))
	}},
	{"exp2Short", "(2^x − 1)/x", double, -0.5, 0.5, 7, func(x Number) (Number, Number) {
		return beyond(Div(Expm1(Mul(x, Ln2())), x), x)
	}},
	{"logShort", "2·atanh(s)/s, of x = s²", double, 0, atanhSquare, 6, func(z Number) (Number, Number) {
		return beyond(twiceAtanhOver(z), z)
	}},
	{"atanShort", "(atan t − t)/t³, of x = t²", double, 0, tangentSquare, 7, atanBeyondT},
	{"expTail", "(e^x − 1 − x − x²/2)/x³", double, -halfLn2, halfLn2, 10, func(x Number) (Number, Number) {
		return beyond(Div(Expm1(x), x), x, one, Of(0.5))
	}},
	{"logTail", "(2·atanh s − 2s)/s³, of x = s²", double, 0, atanhSquare, 7, func(z Number) (Number, Number) {
		return beyond(twiceAtanhOver(z), z, Of(2))
	}},
	{"logFarTail", "(2·atanh s − 2s − 2s³/3 − 2s⁵/5)/s⁷, of x = s²", double, 0, atanhSquare, 7, func(z Number) (Number, Number) {
		return beyond(twiceAtanhOver(z), z, Of(2), ratio(2, 3), ratio(2, 5))
	}},
	{"sinTail", "(sin r − r + r³/6)/r⁵, of x = r²", double, 0, quarterSquare, 6, func(z Number) (Number, Number) {
		return beyond(sinOver(z), z, one, ratio(-1, 6))
	}},
	{"cosTail", "(cos r − 1 + r²/2)/r⁴, of x = r²", double, 0, quarterSquare, 6, func(z Number) (Number, Number) {
		return beyond(cosine(z), z, one, Of(-0.5))
	}},
	{"atanTail", "(atan t − t)/t³, of x = t²", double, 0, tangentSquare, 11, atanBeyondT},
	{"erfTail", "(erf t − 2t/√π)/t³, of x = t²", double, 0, 0.25, 9, func(z Number) (Number, Number) {
		return beyond(Div(Erf(Sqrt(z)), Sqrt(z)), z, Div(Of(2), RootPi()))
	}},
	{"lgammaTail", "(ln Γ(2 + x) − (1 − γ)·x)/x²", double, -0.25, 0.25, 13, func(x Number) (Number, Number) {
		return beyond(Div(Lgamma(Add(Of(2), x)), x), x, slopeAt2())
	}},
	{"inverseCbrt", "1/∛x", double, 0.707, 1.415, 6, func(x Number) (Number, Number) {
		return beyond(inverseCbrt(x), x)
	}},
}

func inverseCbrt(x Number) Number { return Exp(Div(Log(x), Of(-3))) }

// slopeAt2 is that of ln Γ, which is 1 less Euler's constant γ. A central difference gives 100 bits of it.
var slopeAt2 = sync.OnceValue(func() Number {
	step := Of(0x1p-50)
	return Div(Sub(Lgamma(Add(Of(2), step)), Lgamma(Sub(Of(2), step))), Scale(step, 1))
})
