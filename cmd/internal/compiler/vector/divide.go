package vector

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

func (l *lowering) divide(v *ir.Value, x, y value) (result value) {
	switch {
	case v.Imm != 0:
		result = l.extend(l.divideByReciprocal(v, x.low, y.low))
	case v.Type == ir.I32:
		result = l.divide64(v, l.widened(v, x.low), l.widened(v, y.low))
	default:
		return l.divide64(v, x, y)
	}
	if v.Type == ir.I32 {
		result.high = nil
	}
	return result
}

// divideByReciprocal takes the multiplier and the shift that the guard has put among the arguments.
func (l *lowering) divideByReciprocal(v *ir.Value, x, y *code.Value) *code.Value {
	at := kernelabi.FrameBytes + v.Offset()
	quotient := l.shift(code.ShrU, l.multiplyWide(l.add(x, x), l.emitAt(code.FrameWord, at)).high, l.emitAt(code.FrameWord, at+4))
	if v.Op == ir.DivS || v.Op == ir.DivU {
		return quotient
	}
	return l.sub(x, l.mul(quotient, y))
}

func isSigned(division *ir.Value) bool { return division.Op == ir.DivS || division.Op == ir.RemS }

func (l *lowering) widened(division *ir.Value, x *code.Value) value {
	if isSigned(division) {
		return value{x, l.sar(x, 31)}
	}
	return l.extend(x)
}

// divide64 works on magnitudes. A sign is all ones or all zeros, and (x ^ sign) − sign applies it.
func (l *lowering) divide64(v *ir.Value, x, y value) value {
	signOf := func(x value) *code.Value {
		if isSigned(v) {
			return l.sar(x.high, 31)
		}
		return l.u32(0)
	}
	apply := func(x value, sign *code.Value) value {
		return l.sub64(x.with(value{sign, sign}, l.xor), value{sign, sign})
	}
	dividend, divisor := apply(x, signOf(x)), apply(y, signOf(y))
	isWide := l.not(l.equal(l.or(dividend.high, divisor.high), l.u32(0)))
	fitsWord := func(arg *ir.Value) bool { return l.rangeOf(arg).Within(-math.MaxInt32, math.MaxInt32) }
	if v.Type == ir.I32 || isSigned(v) && fitsWord(v.Args[0]) && fitsWord(v.Args[1]) {
		isWide = l.truth(false)
	}
	quotient := l.unlessCold(ir.I64, l.both(l.needed(v), isWide), l.extend(l.divide32(dividend.low, divisor.low)), func() value {
		return l.divideScalarized(l.both(l.needed(v), isWide), dividend, divisor)
	})
	quotient = apply(quotient, l.xor(signOf(x), signOf(y)))
	if v.Op == ir.DivS || v.Op == ir.DivU {
		return quotient
	}
	return l.sub64(x, l.mul64(quotient, y))
}

// divide32 is unsigned. By a constant it is Granlund and Montgomery's method. Otherwise it goes through float64, which is exact.
func (w *words) divide32(x, y *code.Value) *code.Value {
	divisor, isKnown := known(y)
	log := uint32(bits.Len32(divisor - 1))
	switch {
	case isKnown && bits.OnesCount32(divisor) == 1:
		return w.shr(x, log)
	case isKnown && divisor != 0:
		multiplier, _ := bits.Div32(1<<log-divisor, 0, divisor)
		high := w.multiplyWide(x, w.u32(multiplier+1)).high
		return w.shr(w.add(high, w.shr(w.sub(x, high), 1)), log-1)
	}
	f := w.floats(ir.F64)
	if w.IsInvariant(y) { // the half keeps the product clear of whole numbers, by far more than its error
		raised := f.do(f.Add, w.unsignedToFloat64(x), f.number(0.5))
		return w.lowWordOf(f.do(f.Trunc, f.do(f.Mul, raised, f.do(f.Div, f.number(1), w.unsignedToFloat64(y)))))
	}
	return w.lowWordOf(f.do(f.Trunc, f.do(f.Div, w.unsignedToFloat64(x), w.unsignedToFloat64(y))))
}

func (l *lowering) divideScalarized(mask *code.Value, dividend, divisor value) value {
	divisor.low = l.step(code.Increment, l.equal64(divisor, l.u64(0)), divisor.low) // where a check has failed
	l.writeFrame(l.laneOffsets, l.toHalves(divisor))
	l.writeFrame(l.laneData, l.toHalves(dividend))
	l.Emit(code.EachDivide, code.Immediates{l.laneOffsets, l.laneData}, mask)
	return l.toWords(l.readFrame(l.laneData, 8))
}
