package frontend

import (
	"go/token"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A complex number is a struct of two floats. Its arithmetic is that of Go on amd64, which multiplies and divides in float64.

type parts struct{ re, im *ir.Value }

func complexShape(part *shape) *shape {
	s := structShape([]field{{shape: part}, {shape: part}})
	s.isComplex = true
	return s
}

func (t *translator) partsOf(z value, s *shape) parts {
	part := func(f field) *ir.Value { return t.part(z, t.int64(f.offset), f.shape).number() }
	return parts{part(s.fields[0]), part(s.fields[1])}
}

func (t *translator) convertParts(z parts, to ir.Type) parts {
	if z.re.Type == to {
		return z
	}
	return parts{t.conversion(ir.Convert, to, z.re), t.conversion(ir.Convert, to, z.im)}
}

// makeComplex converts the parts if it must.
func (t *translator) makeComplex(z parts, s *shape) value {
	whole, im := t.start(t.newLocal("a complex number", s.size)), s.fields[1]
	z = t.convertParts(z, im.irType())
	t.storeCell(whole, im.cell, z.re)
	t.storeCell(t.moved(whole, t.int64(im.offset)), im.cell, z.im)
	return value{snapshot: whole}
}

func (t *translator) complexArithmetic(operator token.Token, left, right value, s *shape) value {
	x, y := t.partsOf(left, s), t.partsOf(right, s)
	if operator == token.ADD || operator == token.SUB {
		op := operators[operator].float
		return t.makeComplex(parts{t.op(op, x.re, y.re), t.op(op, x.im, y.im)}, s)
	}
	x, y = t.convertParts(x, ir.F64), t.convertParts(y, ir.F64)
	if operator == token.QUO {
		return t.makeComplex(t.complexQuotient(x, y), s)
	}
	return t.makeComplex(parts{t.crossed(ir.FSub, x.re, y.re, x.im, y.im), t.crossed(ir.FAdd, x.re, y.im, x.im, y.re)}, s)
}

// crossed is a·b ± c·d.
func (t *translator) crossed(op ir.Op, a, b, c, d *ir.Value) *ir.Value {
	return t.op(op, t.op(ir.FMul, a, b), t.op(ir.FMul, c, d))
}

func (t *translator) chooseParts(cond *ir.Value, then, otherwise parts) parts {
	return parts{t.choose(cond, then.re, otherwise.re), t.choose(cond, then.im, otherwise.im)}
}

// complexQuotient is Smith's method, which scales by the larger part of the divisor.
func (t *translator) complexQuotient(x, y parts) parts {
	isRealLarger := t.op(ir.FLessEqual, t.op(ir.FAbs, y.im), t.op(ir.FAbs, y.re))
	larger, smaller := t.choose(isRealLarger, y.re, y.im), t.choose(isRealLarger, y.im, y.re)
	ratio := t.op(ir.FDiv, smaller, larger)
	below := t.op(ir.FAdd, larger, t.op(ir.FMul, ratio, smaller))
	scaled := parts{t.op(ir.FMul, x.re, ratio), t.op(ir.FMul, x.im, ratio)}
	above := t.chooseParts(isRealLarger,
		parts{t.op(ir.FAdd, x.re, scaled.im), t.op(ir.FSub, x.im, scaled.re)},
		parts{t.op(ir.FAdd, scaled.re, x.im), t.op(ir.FSub, scaled.im, x.re)})
	re := t.newVariable("a quotient", t.op(ir.FDiv, above.re, below))
	im := t.newVariable("a quotient", t.op(ir.FDiv, above.im, below))
	t.rarely(t.op(ir.And, t.isNaN(re.get()), t.isNaN(im.get())), func() {
		mended := t.mendQuotient(x, y, parts{re.get(), im.get()})
		re.set(mended.re)
		im.set(mended.im)
	})
	return parts{re.get(), im.get()}
}

// mendQuotient recovers the infinities and zeros that came out as NaNs, as Annex G of the C standard has it.
func (t *translator) mendQuotient(x, y, quotient parts) parts {
	zero := t.float64(0)
	isFinite := func(z parts) *ir.Value { return t.op(ir.And, t.isFinite(z.re), t.isFinite(z.im)) }
	isInfinite := func(z parts) *ir.Value { return t.op(ir.Or, t.isInfinite(z.re), t.isInfinite(z.im)) }
	// unit is ±1 for an infinity, and else ±0.
	unit := func(part *ir.Value) *ir.Value {
		return t.copysign(t.choose(t.isInfinite(part), t.float64(1), zero), part)
	}
	scaledProduct := func(factor *ir.Value, x, y parts) parts {
		return parts{t.op(ir.FMul, factor, t.crossed(ir.FAdd, x.re, y.re, x.im, y.im)), t.op(ir.FMul, factor, t.crossed(ir.FSub, x.im, y.re, x.re, y.im))}
	}
	quotient = t.chooseParts(t.op(ir.And, isInfinite(y), isFinite(x)), scaledProduct(zero, x, parts{unit(y.re), unit(y.im)}), quotient)
	quotient = t.chooseParts(t.op(ir.And, isInfinite(x), isFinite(y)), scaledProduct(t.infinity(), parts{unit(x.re), unit(x.im)}, y), quotient)
	byZero := t.op(ir.And, t.op(ir.FEqual, y.re, zero), t.op(ir.FEqual, y.im, zero))
	infinity := t.copysign(t.infinity(), y.re)
	return t.chooseParts(byZero, parts{t.op(ir.FMul, infinity, x.re), t.op(ir.FMul, infinity, x.im)}, quotient)
}
