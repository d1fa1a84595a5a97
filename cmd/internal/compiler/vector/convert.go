package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

func (l *lowering) convert(v *ir.Value, x value) value {
	switch from, to := v.Args[0].Type, v.Type; v.Op {
	case ir.SignExtend:
		return value{x.low, l.sar(x.low, 31)}
	case ir.ZeroExtend:
		return l.extend(x.low)
	case ir.Low:
		return value{low: x.low}
	case ir.Convert:
		return l.resize(x, from, to)
	case ir.SignedToFloat, ir.UnsignedToFloat:
		return l.toFloat(v, x)
	case ir.FloatToSigned, ir.FloatToUnsigned:
		return l.toInteger(v, x)
	}
	switch v.Type { // of a Bitcast
	case ir.F64:
		return l.toHalves(x)
	case ir.I64:
		return l.toWords(x)
	}
	return x
}

// resize converts between the float types.
func (w *words) resize(x value, from, to ir.Type) value {
	switch {
	case from == to:
		return x
	case to == ir.F64:
		return w.halves(code.WidenLow, code.WidenHigh, x.low)
	}
	return value{low: w.emit(code.Narrow, x.low, x.high)}
}

// wordIn lays a word into the low end of a float64, whose last place then sets its weight.
func (w *words) wordIn(x *code.Value, base float64) value {
	return w.toHalves(value{x, w.u32(uint32(math.Float64bits(base) >> 32))})
}

func (w *words) unsignedToFloat64(x *code.Value) value {
	f := w.floats(ir.F64)
	return f.do(f.Sub, w.wordIn(x, 0x1p52), f.number(0x1p52))
}

// unsignedToFloat32 converts each half of the word exactly, if it must, and rounds only their sum.
func (w *words) unsignedToFloat32(x *code.Value) *code.Value {
	if w.machine.Has(code.UnsignedToFloat) {
		return w.emit(code.UnsignedToFloat, x)
	}
	high, low := w.emit(code.SignedToFloat, w.shr(x, 16)), w.emit(code.SignedToFloat, w.and(x, w.u32(0xFFFF)))
	return w.emit(code.Float32.FMA, high, w.f32(0x1p16), low)
}

func (l *lowering) toFloat(v *ir.Value, x value) value {
	known, signed, f := l.rangeOf(v.Args[0]), v.Op == ir.SignedToFloat, l.floats(ir.F64)
	fitsSigned := known.Within(0, math.MaxInt32) || signed && known.Within(math.MinInt32, math.MaxInt32)
	fitsUnsigned := known.Within(0, math.MaxUint32) || !signed && v.Args[0].Type == ir.I32
	switch {
	case fitsSigned && v.Type == ir.F32:
		return value{low: l.emit(code.SignedToFloat, x.low)}
	case fitsUnsigned && v.Type == ir.F32:
		return value{low: l.unsignedToFloat32(x.low)}
	case fitsUnsigned:
		return l.unsignedToFloat64(x.low)
	case fitsSigned:
		return f.do(f.Sub, l.wordIn(l.xor(x.low, l.u32(signBit)), 0x1p52), f.number(0x1p52+0x1p31))
	case v.Type == ir.F64:
		return l.wideToFloat64(x, signed)
	}
	exact := func() value { return l.resize(l.wideToFloat64(l.roundToOdd(x, signed), signed), ir.F64, ir.F32) }
	switch {
	case x.low.Uniform:
	case signed:
		isLarge := l.butNot(l.needed(v), l.equal(x.high, l.sar(x.low, 31)))
		return l.unlessRarely(ir.F32, isLarge, value{low: l.emit(code.SignedToFloat, x.low)}, exact)
	case v.Args[0].Op == ir.Add && passes.FollowsItem(v.Args[0]): // it is an id, which is seldom large, and not random bits
		isLarge := l.butNot(l.needed(v), l.equal(x.high, l.u32(0)))
		return l.unlessRarely(ir.F32, isLarge, value{low: l.unsignedToFloat32(x.low)}, exact)
	}
	return exact()
}

// wideToFloat64 converts each word exactly, and rounds only their sum.
func (w *words) wideToFloat64(x value, signed bool) value {
	f, bias := w.floats(ir.F64), 0x1p84+0x1p52
	if signed {
		x.high, bias = w.xor(x.high, w.u32(signBit)), bias+0x1p63
	}
	return f.do(f.Add, f.do(f.Sub, w.wordIn(x.high, 0x1p84), f.number(bias)), w.wordIn(x.low, 0x1p52))
}

// roundToOdd makes a large number fit in a float64, and keeps all that decides its rounding to a float32.
func (w *words) roundToOdd(x value, signed bool) value {
	const lost, large = 1<<11 - 1, 1 << 20
	size := x.high
	if signed {
		size = w.xor(size, w.sar(size, 31))
	}
	sticky := w.add(w.and(x.low, w.u32(lost)), w.u32(lost))
	return value{w.choose(w.lessU(size, w.u32(large)), x.low, w.and(w.or(x.low, sticky), w.u32(allOnes-lost))), x.high}
}

// lowWordOf takes a whole float64 below 2^51 in size. The sum has it at its low end, in two's complement.
func (w *words) lowWordOf(x value) *code.Value {
	f := w.floats(ir.F64)
	return w.toWords(f.do(f.Add, x, f.number(0x1.8p52))).low
}

// toInteger takes the short way where every lane fits in an int32.
func (l *lowering) toInteger(v *ir.Value, x value) value {
	from, signed := v.Args[0].Type, v.Op == ir.FloatToSigned
	exact := func() value { return l.saturate(l.resize(x, from, ir.F64), v.Type, signed) }
	if l.IsInvariant(x.low) {
		return exact()
	}
	f := l.floats(from)
	if !signed && from == ir.F32 && v.Type == ir.I32 && l.machine.Has(code.FloatToUnsigned) {
		return value{low: l.emit(code.FloatToUnsigned, f.do(f.Greater, x, f.number(0)).low)}
	}
	fits := f.compare(f.Less, f.abs(x), f.number(0x1p31))
	var short value
	if from == ir.F32 {
		short.low = l.emit(code.FloatToSigned, x.low)
	} else {
		short.low = l.lowWordOf(f.do(f.Trunc, x))
	}
	if !signed {
		short.low = l.emit(code.MaxS, short.low, l.u32(0))
	}
	if v.Type == ir.I64 {
		short.high = l.sar(short.low, 31)
	}
	return l.unlessRarely(v.Type, l.butNot(l.needed(v), fits), short, exact)
}

// saturate converts any float64.
func (w *words) saturate(x value, to ir.Type, signed bool) value {
	f, lowest, beyond, greatest := w.floats(ir.F64), 0.0, 2*float64(to.SignBit()), to.Mask()
	if signed {
		lowest, beyond, greatest = -beyond/2, beyond/2, greatest/2
	}
	number := w.chooseValue(ir.F64, f.compare(f.Equal, x, x), x, f.number(0))
	whole := f.do(f.Trunc, f.limit(number, f.number(lowest), f.number(beyond)))
	high := f.do(f.Floor, f.do(f.Mul, whole, f.number(0x1p-32)))
	result := value{low: w.lowWordOf(f.do(f.FMA, high, f.number(-0x1p32), whole))}
	if to == ir.I64 {
		result.high = w.lowWordOf(high)
	}
	return w.chooseValue(to, f.compare(f.Less, whole, f.number(beyond)), result, w.constant(to, greatest))
}
