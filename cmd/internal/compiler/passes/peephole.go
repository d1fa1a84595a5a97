package passes

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// These are the peephole rules that gvn applies to one instruction at a time. Each keeps every bit, so floats have few.
//
//	add x 0         →     x
//	remu x 8        →     and x 7
//	fdiv x 4        →     fmul x 0.25

// arithmetic gives a simpler value that equals v, or nil.
func (s *simplifier) arithmetic(v *ir.Value) *ir.Value {
	if folded := s.f.Fold(v); folded != nil {
		return folded
	}
	if v.Op.Commutes() && v.Args[0].Op == ir.Const {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	switch {
	case v.Op == ir.Select:
		return s.selection(v.Args[0], v.Args[1], v.Args[2])
	case len(v.Args) == 1:
		return s.unary(v, v.Args[0])
	case v.Args[0].Type.IsFloat():
		return s.float(v, v.Args[0], v.Args[1])
	case v.Args[0] == v.Args[1]:
		return s.withItself(v, v.Args[0])
	case v.Args[1].Op == ir.Const:
		return s.withConstant(v, v.Args[0], v.Args[1])
	case v.Op == ir.Sub:
		return s.difference(v.Args[0], v.Args[1])
	}
	return nil
}

// difference finds the length of a slice such as s[k:k+n] or s[i*n:(i+1)*n].
func (s *simplifier) difference(x, y *ir.Value) *ir.Value {
	switch {
	case x.Op == ir.Add && x.Args[0] == y:
		return x.Args[1]
	case x.Op == ir.Add && x.Args[1] == y:
		return x.Args[0]
	case x.Op != y.Op || x.Op != ir.Mul && x.Op != ir.Shl || x.Args[1] != y.Args[1]:
	case x.Args[0].Op == ir.Add && x.Args[0].Args[0] == y.Args[0]:
		return s.op(x.Op, x.Args[0].Args[1], x.Args[1])
	}
	return nil
}

func (s *simplifier) selection(cond, then, otherwise *ir.Value) *ir.Value {
	switch {
	case cond.IsConst(1) || then == otherwise:
		return then
	case cond.IsConst(0):
		return otherwise
	case cond.Op == ir.Not:
		return s.op(ir.Select, cond.Args[0], otherwise, then)
	case then.Type == ir.Bool: // no back end has to choose between conditions
		return s.op(ir.Or, s.op(ir.And, cond, then), s.op(ir.And, s.op(ir.Not, cond), otherwise))
	}
	return nil
}

func (s *simplifier) unary(v, x *ir.Value) *ir.Value {
	isWidened := func(x *ir.Value) bool { return x.Op == ir.Convert && x.Type == ir.F64 }
	switch v.Op {
	case ir.Not, ir.FNeg, ir.Bitcast:
		if x.Op == v.Op {
			return x.Args[0]
		}
	case ir.Low:
		return s.low(x)
	case ir.Convert:
		// Rounding twice does not harm a root, so float32(math.Sqrt(float64(x))) is one operation.
		if x.Op == ir.Sqrt && isWidened(x.Args[0]) {
			return s.op(x.Op, x.Args[0].Args[0])
		}
		if isWidened(x) && x.Args[0].Op.RoundsToInteger() { // whose NaN is the one NaN already
			return x.Args[0]
		}
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		if isWidened(x) {
			v.Op, v.Args[0] = ir.Convert, s.op(v.Op, x.Args[0])
		}
	case ir.FloatToSigned, ir.FloatToUnsigned:
		if isWidened(x) {
			v.Args[0] = x.Args[0]
		}
	}
	return nil
}

// low does in 32 bits what was widened only to be cut again.
func (s *simplifier) low(x *ir.Value) *ir.Value {
	isExtension := func(x *ir.Value) bool { return x.Op == ir.SignExtend || x.Op == ir.ZeroExtend }
	switch {
	case isExtension(x):
		return x.Args[0]
	case x.Op == ir.Shl && isExtension(x.Args[0]):
		return s.op(ir.Shl, x.Args[0].Args[0], x.Args[1])
	}
	return nil
}

func (s *simplifier) float(v, x, y *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.FDiv && isModestPowerOfTwo(y):
		return s.op(ir.FMul, x, s.f.Const(y.Type, y.Type.Round(1/y.Type.Float(y.Imm))))
	case v.Op == ir.FAdd && y.Op == ir.Const && x.Op == ir.FMul && ScalesAnInteger(x): // as in turning a word into a uniform
		return s.op(ir.FMA, x.Args[0], x.Args[1], y)
	}
	return nil
}

// isModestPowerOfTwo reports whether v is a constant that scales any integer exactly.
func isModestPowerOfTwo(v *ir.Value) bool {
	if v.Op != ir.Const {
		return false
	}
	fraction, exponent := math.Frexp(v.Type.Float(v.Imm))
	return math.Abs(fraction) == 0.5 && -64 <= exponent && exponent <= 32
}

func (s *simplifier) withItself(v, x *ir.Value) *ir.Value {
	switch v.Op {
	case ir.And, ir.Or, ir.MinS, ir.MinU, ir.MaxS, ir.MaxU:
		return x
	case ir.Xor, ir.Sub, ir.LessS, ir.LessU:
		return s.f.Const(v.Type, 0)
	case ir.Equal:
		return s.f.Bool(true)
	}
	return nil
}

func (s *simplifier) withConstant(v, x, c *ir.Value) *ir.Value {
	const ones = math.MaxUint64
	op, t := v.Op, x.Type
	isPowerOfTwo, log := bits.OnesCount64(c.Imm) == 1, s.f.Int(ir.I32, int64(bits.TrailingZeros64(c.Imm)))
	switch {
	case c.IsConst(0) && (op == ir.Add || op == ir.Sub || op == ir.Or || op == ir.Xor || op.IsShift()),
		c.IsConst(ones) && op == ir.And,
		c.IsConst(1) && op == ir.DivS:
		return x
	case c.IsConst(0) && (op == ir.Mul || op == ir.And || op == ir.LessU || op.IsDivision()),
		c.IsConst(1) && op == ir.RemS,
		c.Imm >= uint64(t.Bits()) && (op == ir.Shl || op == ir.ShrU):
		return s.f.Const(v.Type, 0)
	case c.IsConst(ones) && op == ir.Or:
		return c
	case c.IsConst(ones) && op == ir.Xor && t == ir.Bool:
		return s.op(ir.Not, x)
	case c.Imm >= uint64(t.Bits()) && op == ir.ShrS:
		return s.op(ir.ShrS, x, s.f.Int(ir.I32, int64(t.Bits()-1)))
	case c.IsConst(0) && op == ir.Equal && x.Op == ir.RemS && x.Args[1].Op == ir.Const && x.Args[1].Int() > 0 && bits.OnesCount64(x.Args[1].Imm) == 1:
		return s.op(ir.Equal, s.op(ir.RemU, x.Args...), c) // the sign does not bear on whether it is a multiple
	case op == ir.Sub:
		return s.op(ir.Add, x, s.f.Const(t, -c.Imm))
	case isPowerOfTwo && op == ir.Mul:
		return s.op(ir.Shl, x, log)
	case isPowerOfTwo && op == ir.DivU:
		return s.op(ir.ShrU, x, log)
	case isPowerOfTwo && op == ir.RemU:
		return s.op(ir.And, x, s.f.Const(t, c.Imm-1))
	case op.Commutes() && op != ir.Equal && op != ir.MulHighU && x.Op == op && x.Args[1].Op == ir.Const:
		return s.op(op, x.Args[0], s.op(op, x.Args[1], c))
	}
	return nil
}

// ScalesAnInteger reports whether the product in an FMul or FMA is of an integer and a power of two, and so is exact.
func ScalesAnInteger(v *ir.Value) bool {
	return isModestPowerOfTwo(v.Args[1]) && (v.Args[0].Op == ir.SignedToFloat || v.Args[0].Op == ir.UnsignedToFloat)
}
