// Package exact computes elementary functions to about 150 bits, with math/big.
// The approximations of kmath are derived from it, and tested against it.
package exact

import (
	"math/big"
	"sync"
)

const (
	// Precision is the number of bits that arithmetic keeps.
	Precision = 224
	// A series ends when its terms are this many bits below its sum.
	seriesBits = 180
	// piBits is enough to reduce any float64 angle.
	piBits = 1600
)

// Number is a real number, which is never changed.
type Number = *big.Float

func fresh() Number { return new(big.Float).SetPrec(Precision) }

// Of is x, which must not be a NaN.
func Of(x float64) Number { return fresh().SetFloat64(x) }

// Add is x + y.
func Add(x, y Number) Number { return fresh().Add(x, y) }

// Sub is x − y.
func Sub(x, y Number) Number { return fresh().Sub(x, y) }

// Mul is x·y.
func Mul(x, y Number) Number { return fresh().Mul(x, y) }

// Div is x/y.
func Div(x, y Number) Number { return fresh().Quo(x, y) }

// Neg is −x.
func Neg(x Number) Number { return fresh().Neg(x) }

// Abs is |x|.
func Abs(x Number) Number { return fresh().Abs(x) }

// Sqrt is √x.
func Sqrt(x Number) Number { return fresh().Sqrt(x) }

// Scale is x·2^k.
func Scale(x Number, k int) Number { return fresh().SetMantExp(x, k) }

// Float is the nearest float64.
func Float(x Number) float64 {
	nearest, _ := x.Float64()
	return nearest
}

var one = Of(1)

// series sums first and the terms after it. Term n is the one before, times x, times ratio(n).
func series(first, x Number, ratio func(n int64) (above, below int64)) Number {
	sum, term, factor := new(big.Float).Copy(first), new(big.Float).Copy(first), new(big.Float)
	lastBit := int(first.Prec()) - (Precision - seriesBits)
	for n := int64(1); term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-lastBit; n++ {
		above, below := ratio(n)
		term.Mul(term, x)
		if above != 1 {
			term.Mul(term, factor.SetInt64(above))
		}
		term.Quo(term, factor.SetInt64(below))
		sum.Add(sum, term)
	}
	return sum
}

// oddSeries is x + x·z/3 + x·z²/5 + …, which gives the inverse tangent and its hyperbolic kin.
func oddSeries(x, z Number) Number {
	return series(x, z, func(n int64) (int64, int64) { return 2*n - 1, 2*n + 1 })
}

// Pi is π to 1600 bits, by Machin's formula.
var Pi = sync.OnceValue(func() Number {
	wide := func() Number { return new(big.Float).SetPrec(piBits) }
	atanOfInverse := func(n float64) Number {
		return oddSeries(wide().Quo(one, Of(n)), wide().Quo(one, Of(-n*n)))
	}
	return wide().Sub(wide().Mul(Of(16), atanOfInverse(5)), wide().Mul(Of(4), atanOfInverse(239)))
})

// Ln2 is the natural logarithm of 2.
var Ln2 = sync.OnceValue(func() Number { return logOnePlus(one) })

// nearestInteger keeps all the bits of x.
func nearestInteger(x Number) *big.Int {
	n, _ := new(big.Float).Add(x, Of(0.5*float64(x.Sign()))).Int(nil)
	return n
}

// Expm1 is e^x − 1, for |x| below a million.
func Expm1(x Number) Number {
	if Float(Abs(x)) > 0.5 {
		return Sub(Exp(x), one)
	}
	return series(fresh().Set(x), x, func(n int64) (int64, int64) { return 1, n + 1 })
}

// Exp is e^x, for |x| below a million.
func Exp(x Number) Number {
	k := nearestInteger(Div(x, Ln2())).Int64()
	return Scale(Add(one, Expm1(Sub(x, Mul(Of(float64(k)), Ln2())))), int(k))
}

func logOnePlus(f Number) Number {
	s := Div(f, Add(Of(2), f))
	return Scale(oddSeries(s, Mul(s, s)), 1)
}

// Log is the natural logarithm of a positive x.
func Log(x Number) Number {
	k := Mul(x, Of(0.7)).MantExp(nil)
	return Add(Mul(Of(float64(k)), Ln2()), logOnePlus(Sub(Scale(x, -k), one)))
}

// Log1p is ln(1 + x).
func Log1p(x Number) Number {
	if Float(Abs(x)) < 0.25 {
		return logOnePlus(x)
	}
	return Log(Add(one, x))
}

// Sincos is the sine and the cosine of any float64.
func Sincos(x Number) (sin, cos Number) {
	precision := uint(Precision + 80 + max(x.MantExp(nil), 0))
	wide := func() Number { return new(big.Float).SetPrec(precision) }
	halfPi := wide().Quo(Pi(), Of(2))
	k := nearestInteger(wide().Quo(x, halfPi))
	r := Sub(x, wide().Mul(wide().SetInt(k), halfPi))
	z := Neg(Mul(r, r))
	sin = series(r, z, func(n int64) (int64, int64) { return 1, 2 * n * (2*n + 1) })
	cos = Sqrt(Sub(one, Mul(sin, sin)))
	for range new(big.Int).Mod(k, big.NewInt(4)).Int64() {
		sin, cos = cos, Neg(sin)
	}
	return sin, cos
}

// Atan is the inverse tangent. It halves the angle until the series is quick.
func Atan(x Number) Number {
	if Float(Abs(x)) > 0.125 {
		return Scale(Atan(Div(x, Add(one, Sqrt(Add(one, Mul(x, x)))))), 1)
	}
	return oddSeries(fresh().Set(x), Neg(Mul(x, x)))
}

// Atan2 is the angle of a point other than the origin.
func Atan2(y, x Number) Number {
	angle := Scale(Pi(), -1)
	if x.Sign() != 0 {
		angle = Atan(Abs(Div(y, x)))
	}
	if x.Sign() < 0 {
		angle = Sub(Pi(), angle)
	}
	if y.Signbit() {
		return Neg(angle)
	}
	return angle
}

// RootPi is √π.
var RootPi = sync.OnceValue(func() Number { return Sqrt(Pi()) })

// Below this the series of Erf is used, and from here on the continued fraction of Erfc.
const erfSeriesLimit = 4

// Erf is the error function.
func Erf(x Number) Number {
	switch {
	case x.Sign() < 0:
		return Neg(Erf(Neg(x)))
	case Float(x) >= erfSeriesLimit:
		return Sub(one, Erfc(x))
	}
	z := Mul(x, x)
	sum := series(fresh().Set(x), Scale(z, 1), func(n int64) (int64, int64) { return 1, 2*n + 1 })
	return Div(Scale(sum, 1), Mul(RootPi(), Exp(z)))
}

// Erfc is 1 − Erf(x), for |x| below a thousand.
func Erfc(x Number) Number {
	size := Float(x)
	if size < erfSeriesLimit {
		return Sub(one, Erf(x))
	}
	tail := x
	for n := 40 + int(2000/(size*size)); n > 0; n-- {
		tail = Add(x, Div(Of(float64(n)/2), tail))
	}
	return Div(Exp(Neg(Mul(x, x))), Mul(RootPi(), tail))
}
