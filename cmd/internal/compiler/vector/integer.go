package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

var (
	shifts   = map[ir.Op]*code.Op{ir.Shl: code.Shl, ir.ShrS: code.ShrS, ir.ShrU: code.ShrU}
	extremes = map[ir.Op]*code.Op{ir.MinS: code.MinS, ir.MinU: code.MinU, ir.MaxS: code.MaxS, ir.MaxU: code.MaxU}
)

func (l *lowering) arithmetic(v *ir.Value) value {
	var args [3]value
	for i, arg := range v.Args {
		args[i] = l.value(arg)
	}
	x, y := args[0], args[1]
	switch from := v.Args[0].Type; {
	case v.Op == ir.Select && l.extremeOf(v) != nil:
		return l.floats(v.Type).do(l.extremeOf(v), y, args[2])
	case v.Op == ir.Select:
		return l.chooseValue(v.Type, x.low, y, args[2])
	case v.Op >= ir.SignExtend || v.Op == ir.Convert:
		return l.convert(v, x)
	case from.IsFloat():
		return l.float(v, x, y, args[2])
	case from == ir.Bool:
		return value{low: l.logic(v.Op, x.low, y.low)}
	case v.Op.IsComparison():
		return value{low: l.compareIntegers(v.Op, v.Args[0], v.Args[1])}
	case v.Op.IsDivision():
		return l.divide(v, x, y)
	case v.Op == ir.And:
		return x.with(y, l.and)
	case v.Op == ir.Or:
		return x.with(y, l.or)
	case v.Op == ir.Xor:
		return x.with(y, l.xor)
	case from == ir.I32:
		return value{low: l.integer32(v.Op, x.low, y.low)}
	}
	return l.integer64(v, x, y)
}

func (w *words) logic(op ir.Op, m, n *code.Value) *code.Value {
	switch op {
	case ir.Not:
		return w.not(m)
	case ir.And:
		return w.both(m, n)
	case ir.Or:
		return w.either(m, n)
	case ir.Xor:
		return w.emit(code.MaskXor, m, n)
	}
	panic("vector: no rule for " + op.String() + " of Bools")
}

func (l *lowering) compareIntegers(op ir.Op, first, second *ir.Value) *code.Value {
	x, y := l.value(first), l.value(second)
	bothWithin := func(lo, hi int64) bool { return l.rangeOf(first).Within(lo, hi) && l.rangeOf(second).Within(lo, hi) }
	switch isSmall := bothWithin(math.MinInt32, math.MaxInt32); {
	case op == ir.Equal && isSmall:
		return l.equal(x.low, y.low)
	case op == ir.Equal:
		return l.equal64(x, y)
	case op == ir.LessS && isSmall, bothWithin(0, math.MaxInt32):
		return l.lessS(x.low, y.low)
	case isSmall:
		return l.lessU(x.low, y.low)
	}
	return l.less64(x, y, op == ir.LessS || bothWithin(0, math.MaxInt64))
}

func (w *words) integer32(op ir.Op, x, y *code.Value) *code.Value {
	switch op {
	case ir.Add:
		return w.add(x, y)
	case ir.Sub:
		return w.sub(x, y)
	case ir.Mul:
		return w.mul(x, y)
	case ir.MulHighU:
		return w.multiplyWide(x, y).high
	case ir.Shl, ir.ShrS, ir.ShrU:
		return w.shift(shifts[op], x, y)
	case ir.Reverse:
		return w.reverse(x)
	case ir.OnesCount:
		return w.onesCount(x)
	case ir.LeadingZeros:
		return w.leadingZeros(x)
	}
	return w.emit(extremes[op], x, y)
}

func (l *lowering) integer64(v *ir.Value, x, y value) value {
	isSmall := func(v *ir.Value) bool { return l.rangeOf(v).Within(math.MinInt32, math.MaxInt32) }
	switch op := v.Op; op {
	case ir.Add:
		return l.add64(x, y)
	case ir.Sub:
		return l.sub64(x, y)
	case ir.Mul:
		if isSmall(v) || l.rangeOf(v).Within(0, math.MaxUint32) {
			return l.extend(l.mul(x.low, y.low))
		}
		return l.mul64(x, y)
	case ir.MulHighU:
		return l.mulHigh64(x, y)
	case ir.Shl, ir.ShrS, ir.ShrU:
		return l.shift64(shifts[op], x, y.low)
	case ir.Reverse:
		return value{l.reverse(x.high), l.reverse(x.low)}
	case ir.OnesCount:
		return value{low: l.add(l.onesCount(x.low), l.onesCount(x.high))}
	case ir.LeadingZeros:
		return value{low: l.add(l.leadingZeros(x.high), l.keep(l.equal(x.high, l.u32(0)), l.leadingZeros(x.low)))}
	}
	if isSmall(v.Args[0]) && isSmall(v.Args[1]) {
		low := l.emit(extremes[v.Op], x.low, y.low)
		return value{low, l.sar(low, 31)}
	}
	isLess := l.less64(x, y, v.Op == ir.MinS || v.Op == ir.MaxS)
	if v.Op == ir.MaxS || v.Op == ir.MaxU {
		x, y = y, x
	}
	return l.chooseValue(ir.I64, isLess, x, y)
}

// reverse swaps neighbouring bits, then pairs, and so on.
func (w *words) reverse(x *code.Value) *code.Value {
	for width := uint32(1); width < 32; width *= 2 {
		lower := w.u32(allOnes / (1<<width + 1))
		x = w.or(w.shl(w.and(x, lower), width), w.and(w.shr(x, width), lower))
	}
	return x
}

// onesCount sums within pairs of bits, then nibbles and bytes, and adds the bytes by a product.
func (w *words) onesCount(x *code.Value) *code.Value {
	x = w.sub(x, w.and(w.shr(x, 1), w.u32(0x55555555)))
	x = w.add(w.and(x, w.u32(0x33333333)), w.and(w.shr(x, 2), w.u32(0x33333333)))
	x = w.and(w.add(x, w.shr(x, 4)), w.u32(0x0F0F0F0F))
	return w.shr(w.mul(x, w.u32(0x01010101)), 24)
}

// leadingZeros reads a float's exponent. With the bit after the leading one cleared, rounding cannot raise that.
func (w *words) leadingZeros(x *code.Value) *code.Value {
	const exponentOfTopBit = 127 + 31
	exponent := w.shr(w.unsignedToFloat32(w.emit(code.AndNot, x, w.shr(x, 1))), 23)
	return w.emit(code.MinS, w.sub(w.u32(exponentOfTopBit), exponent), w.u32(32))
}
