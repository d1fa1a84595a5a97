package ptxrun

import (
	"math"
	"strings"

	"github.com/lockstep/lockstep/cumath"
)

func (s scalar) float(x uint64) float64 {
	if s.bits == 32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// rounded gives x as a float of this type. The manual does not say which NaN an instruction gives.
func (s scalar) rounded(x float64) uint64 {
	switch {
	case math.IsNaN(x) && s.bits == 32:
		return 0xFFC0DEAD
	case math.IsNaN(x):
		return 0xFFF80000DEADBEEF
	case s.bits == 32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// floatFunction has no arithmetic that leaves its rounding unstated, which the driver might fuse.
// A float32 is worked on as a float64, whose digits are enough that rounding twice does no harm.
func floatFunction(verb string, t scalar) function {
	comparisons := map[string]func(x, y float64) bool{
		"setp.eq":  func(x, y float64) bool { return x == y },
		"setp.lt":  func(x, y float64) bool { return x < y },
		"setp.le":  func(x, y float64) bool { return x <= y },
		"setp.nan": func(x, y float64) bool { return math.IsNaN(x) || math.IsNaN(y) },
	}
	if compare := comparisons[verb]; compare != nil {
		return func(x, y, _ uint64) uint64 { return truth(compare(t.float(x), t.float(y))) }
	}
	fma := math.FMA
	if t.bits == 32 {
		fma = func(x, y, z float64) float64 { return float64(cumath.FMA(float32(x), float32(y), float32(z))) }
	}
	compute := map[string]func(x, y, z float64) float64{
		"add.rn":  func(x, y, _ float64) float64 { return x + y },
		"sub.rn":  func(x, y, _ float64) float64 { return x - y },
		"mul.rn":  func(x, y, _ float64) float64 { return x * y },
		"div.rn":  func(x, y, _ float64) float64 { return x / y },
		"rcp.rn":  func(x, _, _ float64) float64 { return 1 / x },
		"fma.rn":  fma,
		"sqrt.rn": func(x, _, _ float64) float64 { return math.Sqrt(x) },
		"neg":     func(x, _, _ float64) float64 { return -x },
		"abs":     func(x, _, _ float64) float64 { return math.Abs(x) },
		"min":     func(x, y, _ float64) float64 { return min(numberOf(x, y), numberOf(y, x)) },
		"max":     func(x, y, _ float64) float64 { return max(numberOf(x, y), numberOf(y, x)) },
	}[verb]
	if model := approximations[verb]; model != nil && t.bits == 32 {
		compute = func(x, _, _ float64) float64 { return float64(model(float32(x))) }
	}
	if compute == nil {
		return nil
	}
	return func(x, y, z uint64) uint64 { return t.rounded(compute(t.float(x), t.float(y), t.float(z))) }
}

// approximations have the bits that were measured, since the manual gives only their errors.
var approximations = map[string]func(float32) float32{
	"sin.approx": cumath.FastSin, "cos.approx": cumath.FastCos, "rcp.approx.ftz": cumath.FastRcp, "rsqrt.approx.ftz": cumath.FastRsqrt,
	"sqrt.approx.ftz": cumath.FastSqrt, "ex2.approx.ftz": cumath.FastExp2, "lg2.approx.ftz": cumath.FastLog2,
}

// numberOf is x, unless that is a NaN.
func numberOf(x, otherwise float64) float64 {
	if math.IsNaN(x) {
		return otherwise
	}
	return x
}

var integerRoundings = map[string]func(float64) float64{"rni": math.RoundToEven, "rzi": math.Trunc, "rmi": math.Floor, "rpi": math.Ceil}

// conversionOf takes what lies between cvt and the source's type, such as rn.f32.
func conversionOf(form string, from scalar) function {
	rounding, result, isRounded := strings.Cut(form, ".")
	if !isRounded {
		rounding, result = "", form
	}
	to, toInteger := scalarOf(result), integerRoundings[rounding]
	switch {
	case from.kind != 'f' && to.kind != 'f' && rounding == "":
		return func(x, _, _ uint64) uint64 { return from.extended(x) }
	case from.kind != 'f' && to.kind == 'f' && rounding == "rn":
		return func(x, _, _ uint64) uint64 { return integerToFloat(from.extended(x), from, to) }
	case from.kind != 'f':
		return nil
	case to == from && toInteger != nil:
		return func(x, _, _ uint64) uint64 { return to.rounded(toInteger(from.float(x))) }
	case to.kind != 'f' && toInteger != nil:
		return func(x, _, _ uint64) uint64 { return floatToInteger(toInteger(from.float(x)), from, to) }
	case to.kind == 'f' && (rounding == "rn") == (to.bits < from.bits):
		return func(x, _, _ uint64) uint64 { return to.rounded(from.float(x)) }
	}
	return nil
}

func integerToFloat(x uint64, from, to scalar) uint64 {
	switch {
	case from.kind == 's' && to.bits == 32:
		return to.rounded(float64(float32(int64(x))))
	case from.kind == 's':
		return to.rounded(float64(int64(x)))
	case to.bits == 32:
		return to.rounded(float64(float32(x)))
	}
	return to.rounded(float64(x))
}

// floatToInteger clamps a whole number. By the manual a NaN gives 0 only if both types have 32 bits.
func floatToInteger(x float64, from, to scalar) uint64 {
	top := uint64(1) << (to.bits - 1)
	switch {
	case math.IsNaN(x):
		return top * truth(from.bits == 64 || to.bits == 64)
	case to.kind == 'u' && x >= 2*float64(top):
		return math.MaxUint64
	case to.kind == 'u':
		return uint64(max(x, 0))
	case x >= float64(top):
		return top - 1
	}
	return uint64(int64(max(x, -float64(top))))
}
