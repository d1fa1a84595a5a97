package frontend

import (
	"math"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// These are the exact functions of package math that have no instruction. Their source is
// assembly on some platforms, and gives other NaNs than the one, so they are written here as IR.

const fractionBits, exponentBias, exponentMask = 52, 1023, 0x7FF

func (t *translator) float64(x float64) *ir.Value { return t.f.Const(ir.F64, ir.F64.Round(x)) }
func (t *translator) infinity() *ir.Value         { return t.float64(math.Inf(1)) }

func (t *translator) isNaN(x *ir.Value) *ir.Value { return t.op(ir.Not, t.op(ir.FEqual, x, x)) }

func (t *translator) isFinite(x *ir.Value) *ir.Value {
	return t.op(ir.FLess, t.op(ir.FAbs, x), t.infinity())
}

func (t *translator) isInfinite(x *ir.Value) *ir.Value {
	return t.op(ir.FEqual, t.op(ir.FAbs, x), t.infinity())
}

func (t *translator) copysign(x, sign *ir.Value) *ir.Value {
	word := x.Type.Integer()
	masked := func(x *ir.Value, mask uint64) *ir.Value {
		return t.op(ir.And, t.conversion(ir.Bitcast, word, x), t.f.Const(word, mask))
	}
	return t.conversion(ir.Bitcast, x.Type, t.op(ir.Or, masked(x, ^word.SignBit()), masked(sign, word.SignBit())))
}

func mathMax(t *translator, _ *ssa.Call, args []value) value {
	return number(t.extremeOrInfinity(ir.FMax, t.infinity(), args[0].number(), args[1].number()))
}

func mathMin(t *translator, _ *ssa.Call, args []value) value {
	return number(t.extremeOrInfinity(ir.FMin, t.float64(math.Inf(-1)), args[0].number(), args[1].number()))
}

// extremeOrInfinity is the built-in min or max, but that the infinity on its side wins over a NaN.
func (t *translator) extremeOrInfinity(op ir.Op, infinity, x, y *ir.Value) *ir.Value {
	return t.choose(t.op(ir.Or, t.op(ir.FEqual, x, infinity), t.op(ir.FEqual, y, infinity)), infinity, t.op(op, x, y))
}

func mathModf(t *translator, _ *ssa.Call, args []value) value {
	x := args[0].number()
	whole := t.op(ir.Trunc, x)
	fraction := t.choose(t.isFinite(x), t.copysign(t.op(ir.FSub, x, whole), x), t.float64(math.NaN()))
	return value{tuple: []value{number(whole), number(fraction)}}
}

func mathFrexp(t *translator, _ *ssa.Call, args []value) value {
	fraction, exponent := t.frexp(args[0].number())
	return value{tuple: []value{number(fraction), number(exponent)}}
}

func (t *translator) frexp(x *ir.Value) (fraction, exponent *ir.Value) {
	const lift = 54 // makes a subnormal number normal
	isSubnormal := t.op(ir.FLess, t.op(ir.FAbs, x), t.float64(0x1p-1022))
	normal := t.op(ir.FMul, x, t.choose(isSubnormal, t.float64(1<<lift), t.float64(1))) // which also fixes a NaN
	bits := t.conversion(ir.Bitcast, ir.I64, normal)
	biased := t.op(ir.And, t.op(ir.ShrU, bits, t.f.Int(ir.I32, fractionBits)), t.int64(exponentMask))
	exponent = t.op(ir.Sub, biased, t.choose(isSubnormal, t.int64(exponentBias-1+lift), t.int64(exponentBias-1)))
	bits = t.op(ir.Or, t.op(ir.And, bits, t.int64(^(exponentMask<<fractionBits))), t.int64((exponentBias-1)<<fractionBits))
	isOrdinary := t.op(ir.And, t.isFinite(x), t.op(ir.Not, t.op(ir.FEqual, x, t.float64(0))))
	return t.choose(isOrdinary, t.conversion(ir.Bitcast, ir.F64, bits), normal), t.choose(isOrdinary, exponent, t.int64(0))
}

func mathLdexp(t *translator, _ *ssa.Call, args []value) value {
	fraction, exponent := t.frexp(args[0].number())
	// As in Go, the sum is for a fraction from 1 to 2, and may wrap.
	total := t.op(ir.Add, t.op(ir.Sub, exponent, t.int64(1)), args[1].number())
	return number(t.scale(t.op(ir.FAdd, fraction, fraction), total))
}

// scale is x·2^k, for an x near 1. Of its two products only the second can round.
func (t *translator) scale(x, k *ir.Value) *ir.Value {
	const beyondRange = 1100
	k = t.op(ir.MaxS, t.op(ir.MinS, k, t.int64(beyondRange)), t.int64(-beyondRange))
	half := t.op(ir.ShrS, k, t.f.Int(ir.I32, 1))
	for _, part := range []*ir.Value{half, t.op(ir.Sub, k, half)} {
		power := t.op(ir.Shl, t.op(ir.Add, part, t.int64(exponentBias)), t.f.Int(ir.I32, fractionBits))
		x = t.op(ir.FMul, x, t.conversion(ir.Bitcast, ir.F64, power))
	}
	return x
}

// mathMod is long division, with digits of 50 bits. A rounded digit may be one too high, and each step is exact even so.
func mathMod(t *translator, _ *ssa.Call, args []value) value {
	const digitBits = 50
	x, divisor := args[0].number(), t.op(ir.FAbs, args[1].number())
	isDefined := t.op(ir.And, t.isFinite(x), t.op(ir.FLess, t.float64(0), divisor))
	fraction, exponent := t.frexp(divisor)
	rest := t.newVariable("a remainder", t.op(ir.FAbs, x))
	t.while(func() *ir.Value { return t.op(ir.And, isDefined, t.op(ir.FLessEqual, divisor, rest.get())) }, func() {
		_, top := t.frexp(rest.get())
		unit := t.scale(fraction, t.op(ir.MaxS, exponent, t.op(ir.Sub, top, t.int64(digitBits))))
		digit := t.op(ir.Trunc, t.op(ir.FDiv, rest.get(), unit))
		left := t.op(ir.FMA, t.op(ir.FNeg, digit), unit, rest.get())
		rest.set(t.choose(t.op(ir.FLess, left, t.float64(0)), t.op(ir.FAdd, left, unit), left))
	})
	return number(t.choose(isDefined, t.copysign(rest.get(), x), t.float64(math.NaN())))
}
