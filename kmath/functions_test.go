package kmath_test

import (
	"math"
	"math/rand/v2"

	. "github.com/lockstep/lockstep/kmath/internal/exact"
	"github.com/lockstep/lockstep/kmath/internal/probe"
)

type function struct {
	name  string
	id    probe.Function
	bound float64                    // in ULP
	std   func(x, y float64) float64 // package math: the special cases, and the truth for float32
	exact func(x, y Number) Number
	hard  []float64 // arguments near which it is hard
}

func (f function) takesTwo() bool { return f.id >= probe.Pow }

func one[T any](f func(T) T) func(T, T) T { return func(x, _ T) T { return f(x) } }

// within stands in for arguments that are far past overflow or underflow.
func within(x Number, limit float64) Number {
	if math.Abs(Float(x)) > limit {
		return Of(math.Copysign(limit, Float(x)))
	}
	return x
}

func exactSin(x Number) Number { sin, _ := Sincos(x); return sin }
func exactCos(x Number) Number { _, cos := Sincos(x); return cos }
func otherLeg(x Number) Number { return Sqrt(Sub(Of(1), Mul(x, x))) }

func signed(size Number, negative bool) Number {
	if negative {
		return Neg(size)
	}
	return size
}

func exactPow(x, y Number) Number {
	return signed(Exp(within(Mul(y, Log(Abs(x))), 2000)), x.Sign() < 0 && math.Abs(math.Mod(Float(y), 2)) == 1)
}

func exactTanh(x Number) Number {
	t := Expm1(within(Scale(x, 1), 2000))
	return Div(t, Add(t, Of(2)))
}

func exactSinh(x Number) Number {
	x = within(x, 2000)
	return Scale(Sub(Expm1(x), Expm1(Neg(x))), -1)
}

func exactCosh(x Number) Number {
	x = within(x, 2000)
	return Scale(Add(Exp(x), Exp(Neg(x))), -1)
}

// exactErfinv refines package math's answer by Newton's method.
func exactErfinv(y Number) Number {
	x := Of(math.Erfinv(Float(y)))
	for range 2 {
		x = Sub(x, Scale(Mul(Mul(Sub(Erf(x), y), RootPi()), Exp(Mul(x, x))), -1))
	}
	return x
}

func stdLgamma(x float64) float64 { log, _ := math.Lgamma(x); return log }

func stdSignOfGamma(x float64) float64 { _, sign := math.Lgamma(x); return float64(sign) }

var (
	hardForExp = []float64{709.782712893384, -708.3964185322641, -745.1332191019411, -730, 88.72284, -87.33654, -103.97208, math.Ln2 / 2, -math.Ln2 / 2, 1.5 * math.Ln2, -37, 50}
	hardForLog = []float64{1, math.Sqrt2, 1 / math.Sqrt2, 4.0 / 3, 2.0 / 3, 10, 0x1p-1022, 0x1p-1060, 0x1p-126, 0x1p1023}
	// The last two are the float64 and the float32 that are nearest to a multiple of π/2.
	hardAngles   = []float64{math.Pi / 4, math.Pi / 2, math.Pi, 1e4 * math.Pi, 1e8 * math.Pi, 0.5, 0x1p16, 0x1p30, 1e22, 1e300, 6381956970095103 * 0x1p797, 16367173 * 0x1p72}
	hardSlopes   = []float64{1, -1, math.Sqrt2 - 1, math.Sqrt2 + 1, math.Sqrt2 / 2, math.Sin(math.Pi / 8), 0.25, 0x1p60, 0x1p-60}
	hardForSinh  = []float64{0x1p-27, math.Ln2 / 2, 1, -1, 40, 89.41599, 710.4758600739439}
	hardForGamma = []float64{1, 2, 0.75, 1.25, 1.4616, 1.75, 2.25, 12, 0x1p-70, -1, -2.4570247382208006, -2.7476826467274127, -3.25, -20, 4.085e36, 2.5599833278516383e305}
	hardForErf   = []float64{0.5, -0.5, 0.47, 0.625, 1, 2, 5.9, 9.2, 10, 26.5, 27.2, 0x1p-1022}
)

var functions = []function{
	{"Exp", probe.Exp, 1, one(math.Exp), one(func(x Number) Number { return Exp(within(x, 2000)) }), hardForExp},
	{"Exp2", probe.Exp2, 1, one(math.Exp2), one(func(x Number) Number { return Exp(Mul(within(x, 2000), Ln2())) }), []float64{1024, -1022, -1050, -1075, 128, -126, -150, 0.5, -0.5}},
	{"Expm1", probe.Expm1, 1, one(math.Expm1), one(func(x Number) Number { return Expm1(within(x, 2000)) }), hardForExp},
	{"Log", probe.Log, 1, one(math.Log), one(Log), hardForLog},
	{"Log2", probe.Log2, 1, one(math.Log2), one(func(x Number) Number { return Div(Log(x), Ln2()) }), hardForLog},
	{"Log10", probe.Log10, 1, one(math.Log10), one(func(x Number) Number { return Div(Log(x), ln10) }), hardForLog},
	{"Log1p", probe.Log1p, 1, one(math.Log1p), one(Log1p), []float64{-1, math.Sqrt2 - 1, 1/math.Sqrt2 - 1, 0x1p-53, -0x1p-53, 0x1p-25, 0x1p53}},
	{"Sin", probe.Sin, 1, one(math.Sin), one(exactSin), hardAngles},
	{"Cos", probe.Cos, 1, one(math.Cos), one(exactCos), hardAngles},
	{"Tan", probe.Tan, 1, one(math.Tan), one(func(x Number) Number { return Div(Sincos(x)) }), hardAngles},
	{"Asin", probe.Asin, 1, one(math.Asin), one(func(x Number) Number { return Atan2(x, otherLeg(x)) }), hardSlopes},
	{"Acos", probe.Acos, 1, one(math.Acos), one(func(x Number) Number { return Atan2(otherLeg(x), x) }), hardSlopes},
	{"Atan", probe.Atan, 1, one(math.Atan), one(Atan), hardSlopes},
	{"Tanh", probe.Tanh, 1, one(math.Tanh), one(exactTanh), []float64{0x1p-27, math.Ln2 / 4, 0.55, 9, 19}},
	{"Cbrt", probe.Cbrt, 1, one(math.Cbrt), one(func(x Number) Number { return signed(Exp(Div(Log(Abs(x)), Of(3))), x.Sign() < 0) }), hardForLog},
	{"Erf", probe.Erf, 1, one(math.Erf), one(func(x Number) Number { return Erf(within(x, 40)) }), hardForErf},
	{"Erfc", probe.Erfc, 2, one(math.Erfc), one(func(x Number) Number { return Erfc(within(x, 40)) }), hardForErf},
	{"Rsqrt", probe.Rsqrt, 1, one(func(x float64) float64 { return 1 / math.Sqrt(x) }), one(func(x Number) Number { return Div(Of(1), Sqrt(x)) }), hardForLog},
	{"Sinh", probe.Sinh, 1, one(math.Sinh), one(exactSinh), hardForSinh},
	{"Cosh", probe.Cosh, 1, one(math.Cosh), one(exactCosh), hardForSinh},
	{"Erfinv", probe.Erfinv, 2, one(math.Erfinv), one(exactErfinv), []float64{1, -1, 0.5205, 0.52, 0.5, 0.85, 0x1p-30, 0x1p-26, 0x1p-1022}},
	{"Lgamma", probe.Lgamma, 2, one(stdLgamma), one(Lgamma), hardForGamma},
	{"Pow", probe.Pow, 1, math.Pow, exactPow, append([]float64{1, 1, 1, -1, -3}, hardForLog...)},
	{"Atan2", probe.Atan2, 1, math.Atan2, Atan2, hardForLog},
	{"Hypot", probe.Hypot, 1, math.Hypot, func(x, y Number) Number { return Sqrt(Add(Mul(x, x), Mul(y, y))) }, hardForLog},
}

var ln10 = Log(Of(10))

var exactFunctions = []function{
	{name: "Sqrt", id: probe.Sqrt, std: one(math.Sqrt)},
	{name: "Abs", id: probe.Abs, std: one(math.Abs)},
	{name: "Floor", id: probe.Floor, std: one(math.Floor)},
	{name: "Ceil", id: probe.Ceil, std: one(math.Ceil)},
	{name: "Trunc", id: probe.Trunc, std: one(math.Trunc)},
	{name: "RoundToEven", id: probe.RoundToEven, std: one(math.RoundToEven)},
	{name: "SignOfGamma", id: probe.SignOfGamma, std: one(stdSignOfGamma)},
	{name: "Copysign", id: probe.Copysign, std: math.Copysign},
}

// draw gives arguments of any size, of everyday size, and near the hard ones.
// It uses no function whose bits depend on the platform, since digests are recorded.
func draw[T float32 | float64](f function, rng *rand.Rand) (x, y T) {
	unit := func() float64 { return float64(2*rng.Float64()) - 1 }
	anySize := func() T {
		if isFloat32[T]() {
			return T(math.Float32frombits(rng.Uint32N(0x7F800000) | rng.Uint32()<<31))
		}
		return T(math.Float64frombits(rng.Uint64N(0x7FF<<52) | rng.Uint64()<<63))
	}
	switch kind := rng.IntN(4); {
	case kind == 0:
		x = anySize()
	case kind == 1 || f.hard == nil:
		x = T(math.Ldexp(unit(), rng.IntN(14)-4))
	default:
		x = T(f.hard[rng.IntN(len(f.hard))] * (1 + math.Ldexp(unit(), -rng.IntN(60))))
	}
	switch kind := rng.IntN(4); {
	case kind == 0:
		return x, anySize()
	case f.id != probe.Pow:
		return x, T(float64(x) * math.Ldexp(unit(), rng.IntN(8)-2))
	case x < 0 || kind == 1 || x == 1 || x == 0 || math.IsInf(float64(x), 0):
		return x, T(math.Round(math.Ldexp(unit(), rng.IntN(10))))
	}
	// The power is then anywhere from underflow to overflow.
	limit := 746.0
	if isFloat32[T]() {
		limit = 104
	}
	return x, T(limit * unit() / Float(Log(Of(float64(x)))))
}

func isFloat32[T float32 | float64]() bool {
	_, ok := any(T(0)).(float32)
	return ok
}

// format is the digits of T, and the exponents of its least and its first impossible power of two.
func format[T float32 | float64]() (digits, least, overflow int) {
	if isFloat32[T]() {
		return 24, -149, 128
	}
	return 53, -1074, 1024
}

func bitsOf[T float32 | float64](x T) uint64 {
	if isFloat32[T]() {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(float64(x))
}

func isTheNaN[T float32 | float64](x T) bool {
	return bitsOf(x) == math.MaxInt64 || isFloat32[T]() && bitsOf(x) == math.MaxInt32
}
