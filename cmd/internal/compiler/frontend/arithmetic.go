package frontend

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// operator is an operation as each kind of number needs it.
type operator struct{ signed, unsigned, float ir.Op }

func (o operator) of(s *shape) ir.Op {
	switch {
	case s.irType().IsFloat():
		return o.float
	case s.signed:
		return o.signed
	}
	return o.unsigned
}

var (
	operators = map[token.Token]operator{
		token.ADD: {ir.Add, ir.Add, ir.FAdd},
		token.SUB: {ir.Sub, ir.Sub, ir.FSub},
		token.MUL: {ir.Mul, ir.Mul, ir.FMul},
		token.QUO: {ir.DivS, ir.DivU, ir.FDiv},
		token.REM: {signed: ir.RemS, unsigned: ir.RemU},
		token.AND: {signed: ir.And, unsigned: ir.And},
		token.OR:  {signed: ir.Or, unsigned: ir.Or},
		token.XOR: {signed: ir.Xor, unsigned: ir.Xor},
		token.SHL: {signed: ir.Shl, unsigned: ir.Shl},
		token.SHR: {signed: ir.ShrS, unsigned: ir.ShrU},
	}
	less    = operator{ir.LessS, ir.LessU, ir.FLess}
	equal   = operator{ir.Equal, ir.Equal, ir.FEqual}
	minimum = operator{ir.MinS, ir.MinU, ir.FMin}
	maximum = operator{ir.MaxS, ir.MaxU, ir.FMax}

	atomicMinimum = operator{ir.AtomicMinS, ir.AtomicMinU, ir.AtomicFMin}
	atomicMaximum = operator{ir.AtomicMaxS, ir.AtomicMaxU, ir.AtomicFMax}
)

func (t *translator) binary(v *ssa.BinOp) *ir.Value {
	s, left, right := t.shapeOf(v.X.Type()), t.operand(v.X), t.operand(v.Y)
	switch v.Op {
	case token.EQL:
		return t.equal(left, right, s)
	case token.NEQ:
		return t.op(ir.Not, t.equal(left, right, s))
	}
	x, y := left.number(), right.number()
	switch v.Op {
	case token.LSS:
		return t.op(less.of(s), x, y)
	case token.GTR:
		return t.op(less.of(s), y, x)
	case token.LEQ:
		return t.atMost(x, y, s)
	case token.GEQ:
		return t.atMost(y, x, s)
	case token.AND_NOT:
		return t.op(ir.And, x, t.op(ir.Xor, y, t.f.Int(y.Type, -1)))
	}
	op := operators[v.Op].of(s)
	switch {
	case op.IsShift():
		y = t.shiftCount(y, t.shapeOf(v.Y.Type()))
	case op.IsDivision():
		t.check(t.op(ir.Not, t.op(ir.Equal, y, t.f.Int(y.Type, 0))), "integer divide by zero")
	}
	return t.wrap(t.op(op, x, y), s)
}

func (t *translator) atMost(x, y *ir.Value, s *shape) *ir.Value {
	if s.irType().IsFloat() {
		return t.op(ir.FLessEqual, x, y)
	}
	return t.op(ir.Not, t.op(less.of(s), y, x))
}

func (t *translator) shiftCount(count *ir.Value, s *shape) *ir.Value {
	if s.signed {
		t.check(t.op(ir.Not, t.op(ir.LessS, count, t.f.Int(count.Type, 0))), "negative shift amount")
	}
	if count.Type == ir.I64 {
		return t.op(ir.Low, t.op(ir.MinU, count, t.int64(64)))
	}
	return count
}

// wrap cuts a result to the width of a narrow integer, and extends it again.
func (t *translator) wrap(x *ir.Value, s *shape) *ir.Value {
	switch {
	case s.irType() != ir.I32 || s.bits() == 32:
		return x
	case s.signed:
		unused := t.f.Int(ir.I32, 32-s.bits())
		return t.op(ir.ShrS, t.op(ir.Shl, x, unused), unused)
	}
	return t.op(ir.And, x, t.f.Int(ir.I32, 1<<s.bits()-1))
}

// widen gives any integer as an I64.
func (t *translator) widen(x *ir.Value, s *shape) *ir.Value {
	switch {
	case x.Type == ir.I64:
		return x
	case s.signed:
		return t.op(ir.SignExtend, x)
	}
	return t.op(ir.ZeroExtend, x)
}

func (t *translator) convert(parts []*ir.Value, from, to *shape) *ir.Value {
	x, result := parts[0], to.irType()
	switch {
	case x.Type.IsFloat() && x.Type == result:
		return x
	case x.Type.IsFloat() && result.IsFloat():
		return t.conversion(ir.Convert, result, x)
	case x.Type.IsFloat():
		return t.saturate(x, to)
	case result.IsFloat() && from.signed:
		return t.conversion(ir.SignedToFloat, result, x)
	case result.IsFloat():
		return t.conversion(ir.UnsignedToFloat, result, x)
	case result == ir.I64:
		return t.widen(x, from)
	case x.Type == ir.I64:
		x = t.op(ir.Low, x)
	}
	return t.wrap(x, to)
}

// saturate converts a float to an integer of any width.
func (t *translator) saturate(x *ir.Value, to *shape) *ir.Value {
	const wordBits = 32
	if !to.signed {
		n := t.conversion(ir.FloatToUnsigned, to.irType(), x)
		if to.bits() < wordBits {
			n = t.op(ir.MinU, n, t.f.Int(ir.I32, 1<<to.bits()-1))
		}
		return n
	}
	n := t.conversion(ir.FloatToSigned, to.irType(), x)
	if to.bits() < wordBits {
		limit := int64(1) << (to.bits() - 1)
		n = t.op(ir.MaxS, t.op(ir.MinS, n, t.f.Int(ir.I32, limit-1)), t.f.Int(ir.I32, -limit))
	}
	return n
}

func (t *translator) equal(x, y value, s *shape) *ir.Value {
	switch {
	case s.cell == ir.Flag:
		return t.op(ir.Not, t.op(ir.Xor, x.number(), y.number()))
	case s.kind == scalarKind:
		return t.op(equal.of(s), x.number(), y.number())
	case s.isAggregate():
		same := t.newVariable("equal", t.f.Bool(true))
		t.eachLeaf(s, t.int64(0), false, func(leaf *shape, offset *ir.Value) {
			leavesEqual := t.equal(t.part(x, offset, leaf), t.part(y, offset, leaf), leaf)
			same.set(t.op(ir.And, same.get(), leavesEqual))
		})
		return same.get()
	case s.kind == handleKind:
		t.refuse("a kernel cannot compare buffers or textures: decide that before the run, and pass a bool")
	}
	bothNil := t.op(ir.Not, t.op(ir.Or, x.valid(), y.valid()))
	if s.kind != pointerKind || !mayOverlap(x.region, y.region) {
		return bothNil
	}
	sameAddress := t.op(ir.Equal, t.address(x.place()), t.address(y.place()))
	return t.op(ir.Or, bothNil, t.op(ir.And, t.op(ir.And, x.valid(), y.valid()), sameAddress))
}

func mayOverlap(a, b *region) bool {
	return a != nil && b != nil && (a == b || a.memory.Space == ir.Buffer && b.memory.Space == ir.Buffer)
}

// address orders places in regions that may overlap.
func (t *translator) address(p place) *ir.Value {
	if p.region.memory.Space != ir.Buffer {
		return p.offset
	}
	return t.op(ir.Add, t.emit(ir.Value{Op: ir.Address, Type: ir.I64, Mem: p.region.memory}), p.offset)
}
