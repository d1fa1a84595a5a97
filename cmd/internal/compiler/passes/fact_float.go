package passes

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// The fact of a float is a range of its bits. Finite floats from +0 up are in
// the order of their bits, and only of those is more known than a constant.

func (a fact) isFiniteNonNegative() bool {
	return a.typ.IsFloat() && a.lo >= 0 && uint64(a.hi) < a.typ.Round(math.Inf(1))
}

func floatsBetween(t ir.Type, lo, hi int64) fact {
	if lo == hi {
		return exactly(t, uint64(lo))
	}
	return fact{typ: t, lo: lo, hi: hi}
}

// deriveFloat is enough to know that a uniform deviate is positive and normal, and so to drop a logarithm's special cases.
func deriveFloat(v *ir.Value, operands []fact) fact {
	x, t := operands[0], v.Type
	rising := func(lo, hi [3]uint64) fact {
		return floatsBetween(t, int64(ir.Eval(v, lo[0], lo[1], lo[2])), int64(ir.Eval(v, hi[0], hi[1], hi[2])))
	}
	switch {
	case (v.Op == ir.UnsignedToFloat || v.Op == ir.SignedToFloat) && x.lo >= 0:
		return rising([3]uint64{uint64(x.lo)}, [3]uint64{uint64(x.hi)})
	case v.Op == ir.UnsignedToFloat:
		return rising([3]uint64{0}, [3]uint64{x.typ.Mask()})
	}
	var lo, hi [3]uint64
	for i, operand := range operands {
		if !operand.isFiniteNonNegative() {
			return anyOf(t)
		}
		lo[i], hi[i] = uint64(operand.lo), uint64(operand.hi)
	}
	switch v.Op {
	case ir.FAdd, ir.FMul, ir.FMA, ir.Sqrt, ir.Convert, ir.FAbs:
		return rising(lo, hi)
	case ir.Bitcast:
		return anyOf(t).within(x.lo, x.hi)
	case ir.FEqual:
		return compared(ir.Equal, x, operands[1])
	case ir.FLess:
		return compared(ir.LessS, x, operands[1])
	case ir.FLessEqual:
		if greater := compared(ir.LessS, operands[1], x); greater.isConstant() {
			return exactly(ir.Bool, 1-greater.ones)
		}
	}
	return anyOf(t)
}
