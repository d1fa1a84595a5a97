package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// floats writes operations on one float type, part by part.
type floats struct {
	*code.FloatOps
	w   *words
	typ ir.Type
}

func (w *words) floats(t ir.Type) floats {
	if t == ir.F32 {
		return floats{code.Float32, w, t}
	}
	return floats{code.Float64, w, t}
}

func (f floats) do(op *code.Op, args ...value) (result value) {
	var lows, highs []*code.Value
	for _, arg := range args {
		lows, highs = append(lows, arg.low), append(highs, arg.high)
	}
	result.low = f.w.emit(op, lows...)
	if f.typ == ir.F64 {
		result.high = f.w.emit(op, highs...)
	}
	return result
}

func (f floats) bits(bits uint64) value { return f.w.constant(f.typ, bits) }
func (f floats) number(x float64) value { return f.bits(f.typ.Round(x)) }
func (f floats) neg(x value) value      { return f.do(code.Xor, x, f.bits(f.typ.SignBit())) }
func (f floats) abs(x value) value      { return f.do(code.And, x, f.bits(f.typ.SignBit()-1)) }

func (f floats) compare(op *code.Op, x, y value) *code.Value {
	masks := f.do(op, x, y)
	if f.typ == ir.F64 {
		return f.w.joinMask(masks)
	}
	return masks.low
}

func (l *lowering) float(v *ir.Value, x, y, z value) value {
	f := l.floats(v.Args[0].Type)
	switch v.Op {
	case ir.FEqual, ir.FLess, ir.FLessEqual:
		return value{low: f.compare(map[ir.Op]*code.Op{ir.FEqual: f.Equal, ir.FLess: f.Less, ir.FLessEqual: f.LessEqual}[v.Op], x, y)}
	case ir.FAdd, ir.FSub, ir.FMul, ir.FDiv:
		return f.do(map[ir.Op]*code.Op{ir.FAdd: f.Add, ir.FSub: f.Sub, ir.FMul: f.Mul, ir.FDiv: f.Div}[v.Op], x, y)
	case ir.FMA:
		return l.fma(f, v, x, y, z)
	case ir.FMin, ir.FMax:
		return f.extreme(v, x, y)
	case ir.FNeg:
		return f.neg(x)
	case ir.FAbs:
		return f.abs(x)
	case ir.FixNaN:
		return l.chooseValue(f.typ, f.compare(f.Equal, x, x), x, f.bits(f.typ.NaN()))
	case ir.FastSin, ir.FastCos:
		return value{low: l.fastSine(v, x.low)}
	case ir.FastRcp, ir.FastRsqrt, ir.FastSqrt, ir.FastExp2, ir.FastLog2:
		return value{low: l.special(v, x.low)}
	}
	return f.do(map[ir.Op]*code.Op{ir.Sqrt: f.Sqrt, ir.Floor: f.Floor, ir.Ceil: f.Ceil, ir.Trunc: f.Trunc, ir.RoundEven: f.RoundEven}[v.Op], x)
}

// fma takes a factor's minus into the instruction.
func (l *lowering) fma(f floats, v *ir.Value, x, y, z value) value {
	switch isNegated := func(i int) bool { return v.Args[i].Op == ir.FNeg && v.Args[i].Block == l.at }; {
	case isNegated(0):
		return f.do(f.FNMA, l.value(v.Args[0].Args[0]), y, z)
	case isNegated(1):
		return f.do(f.FNMA, x, l.value(v.Args[1].Args[0]), z)
	}
	return f.do(f.FMA, x, y, z)
}

// extreme is Go's min or max, which give a NaN if either is one, and put −0 below +0.
func (f floats) extreme(v *ir.Value, x, y value) value {
	exact, plain := f.Min, f.Lesser
	if v.Op == ir.FMax {
		exact, plain = f.Max, f.Greater
	}
	if f.w.machine.Has(exact) {
		return f.do(exact, x, y)
	}
	bound := v.Args[1]
	switch size := math.Abs(f.typ.Float(bound.Imm)); {
	case bound.Op == ir.Const && size > 0, v.Op == ir.FMin && bound.IsConst(0):
		return f.do(plain, y, x)
	case bound.IsConst(0):
		return f.do(f.Add, f.do(plain, y, x), y)
	case v.Op == ir.FMax:
		return f.neg(f.least(f.neg(x), f.neg(y)))
	}
	return f.least(x, y)
}

// extremeOf is Lesser or Greater if a Select chooses between the floats that it compares, and else nil.
func (l *lowering) extremeOf(choice *ir.Value) *code.Op {
	cond, then, otherwise := choice.Args[0], choice.Args[1], choice.Args[2]
	switch f := l.floats(choice.Type); {
	case cond.Op != ir.FLess || !l.machine.Has(f.Lesser):
	case cond.Args[0] == then && cond.Args[1] == otherwise:
		return f.Lesser
	case cond.Args[0] == otherwise && cond.Args[1] == then:
		return f.Greater
	}
	return nil
}

// least has the bits of both orders. These differ only for zeros and NaNs, and then the sign or the NaN survives.
func (f floats) least(x, y value) value {
	return f.do(code.Or, f.do(f.Lesser, x, y), f.do(f.Lesser, y, x))
}

// limit keeps a number between two others.
func (f floats) limit(x, lowest, highest value) value {
	if f.w.machine.Has(f.Min) {
		return f.do(f.Min, f.do(f.Max, x, lowest), highest)
	}
	return f.do(f.Lesser, f.do(f.Greater, x, lowest), highest)
}
