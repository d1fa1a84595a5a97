package vector

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// words writes operations on lanes of 32 bits. It folds what follows from constants,
// which is most of the work on a small I64, and makes up for what a machine lacks.
type words struct {
	*code.Builder
	machine *code.Machine

	// These undo an operation, whose operands are at hand wherever its result is.
	wordsOf, halvesOf map[value]value
}

func newWords(machine *code.Machine) *words {
	return &words{
		Builder: code.NewBuilder(), machine: machine,
		wordsOf: map[value]value{}, halvesOf: map[value]value{},
	}
}

func (w *words) emit(op *code.Op, args ...*code.Value) *code.Value { return w.emitAt(op, 0, args...) }

func (w *words) emitAt(op *code.Op, a int64, args ...*code.Value) *code.Value {
	return w.Emit(op, code.Immediates{a}, args...)
}

const (
	signBit = 1 << 31
	allOnes = math.MaxUint32
)

// pattern is 64 bits, over and over.
func (w *words) pattern(bits uint64) *code.Value { return w.emitAt(code.Const, int64(bits)) }
func (w *words) u32(n uint32) *code.Value        { return w.pattern(uint64(n)<<32 | uint64(n)) }
func (w *words) f32(x float32) *code.Value       { return w.u32(math.Float32bits(x)) }
func (w *words) u64(n uint64) value              { return value{w.u32(uint32(n)), w.u32(uint32(n >> 32))} }

// known gives the word that is in every lane of x, if that is a constant.
func known(x *code.Value) (word uint32, ok bool) {
	return uint32(x.Imm[0]), x.Op == code.Const && uint32(x.Imm[0]>>32) == uint32(x.Imm[0])
}

func is(x *code.Value, word uint32) bool {
	n, ok := known(x)
	return ok && n == word
}

// binary folds two constants, and a right operand, or one of an operation that commutes, that changes nothing.
func (w *words) binary(op *code.Op, x, y *code.Value, neutral uint32, fold func(a, b uint32) uint32) *code.Value {
	a, isFirstKnown := known(x)
	b, isSecondKnown := known(y)
	switch {
	case isFirstKnown && isSecondKnown:
		return w.u32(fold(a, b))
	case is(y, neutral):
		return x
	case is(x, neutral) && op.Commutes:
		return y
	}
	return w.emit(op, x, y)
}

func (w *words) add(x, y *code.Value) *code.Value {
	return w.binary(code.Add, x, y, 0, func(a, b uint32) uint32 { return a + b })
}

func (w *words) sub(x, y *code.Value) *code.Value {
	return w.binary(code.Sub, x, y, 0, func(a, b uint32) uint32 { return a - b })
}

func (w *words) mul(x, y *code.Value) *code.Value {
	if is(x, 0) || is(y, 0) {
		return w.u32(0)
	}
	return w.binary(code.Mul, x, y, 1, func(a, b uint32) uint32 { return a * b })
}

// times shifts if it can, as a product takes several times as long.
func (w *words) times(x *code.Value, factor uint32) *code.Value {
	if bits.OnesCount32(factor) == 1 {
		return w.shl(x, uint32(bits.TrailingZeros32(factor)))
	}
	return w.mul(x, w.u32(factor))
}

func (w *words) and(x, y *code.Value) *code.Value {
	if is(x, 0) || is(y, 0) {
		return w.u32(0)
	}
	return w.binary(code.And, x, y, allOnes, func(a, b uint32) uint32 { return a & b })
}

func (w *words) or(x, y *code.Value) *code.Value {
	return w.binary(code.Or, x, y, 0, func(a, b uint32) uint32 { return a | b })
}

func (w *words) xor(x, y *code.Value) *code.Value {
	switch joins := w.machine.Has(code.Xor3) && !is(x, 0) && !is(y, 0); {
	case joins && x.Op == code.Xor && !w.IsInvariant(x):
		return w.emit(code.Xor3, x.Args[0], x.Args[1], y)
	case joins && y.Op == code.Xor && !w.IsInvariant(y):
		return w.emit(code.Xor3, y.Args[0], y.Args[1], x)
	}
	return w.binary(code.Xor, x, y, 0, func(a, b uint32) uint32 { return a ^ b })
}

// shiftBy takes any count.
func (w *words) shiftBy(op *code.Op, x *code.Value, count uint32, fold func(uint32) uint32) *code.Value {
	switch n, isKnown := known(x); {
	case isKnown:
		return w.u32(fold(n))
	case count == 0:
		return x
	case count >= 32 && op != code.ShrSBy:
		return w.u32(0)
	}
	return w.emitAt(op, int64(min(count, 31)), x)
}

func (w *words) shl(x *code.Value, count uint32) *code.Value {
	return w.shiftBy(code.ShlBy, x, count, func(n uint32) uint32 { return n << count })
}

func (w *words) shr(x *code.Value, count uint32) *code.Value {
	return w.shiftBy(code.ShrUBy, x, count, func(n uint32) uint32 { return n >> count })
}

func (w *words) sar(x *code.Value, count uint32) *code.Value {
	return w.shiftBy(code.ShrSBy, x, count, func(n uint32) uint32 { return uint32(int32(n) >> count) })
}

// shift is Shl, ShrS or ShrU.
func (w *words) shift(op *code.Op, x, count *code.Value) *code.Value {
	switch n, isKnown := known(count); {
	case is(x, 0):
		return x
	case !isKnown:
		return w.emit(op, x, count)
	case op == code.Shl:
		return w.shl(x, n)
	case op == code.ShrU:
		return w.shr(x, n)
	default:
		return w.sar(x, n)
	}
}

func (w *words) comparison(op *code.Op, x, y *code.Value, holds func(a, b uint32) bool) *code.Value {
	a, isFirstKnown := known(x)
	b, isSecondKnown := known(y)
	if isFirstKnown && isSecondKnown || x == y {
		return w.truth(holds(a, b))
	}
	return w.emit(op, x, y)
}

func (w *words) equal(x, y *code.Value) *code.Value {
	return w.comparison(code.Equal, x, y, func(a, b uint32) bool { return a == b })
}

func (w *words) lessS(x, y *code.Value) *code.Value {
	return w.comparison(code.LessS, x, y, func(a, b uint32) bool { return int32(a) < int32(b) })
}

func (w *words) lessU(x, y *code.Value) *code.Value {
	switch {
	case is(y, 0):
		return w.truth(false)
	case is(y, 1):
		return w.equal(x, w.u32(0))
	case !w.machine.Has(code.LessU):
		return w.lessS(w.xor(x, w.u32(signBit)), w.xor(y, w.u32(signBit)))
	}
	return w.comparison(code.LessU, x, y, func(a, b uint32) bool { return a < b })
}

func (w *words) choose(mask, then, otherwise *code.Value) *code.Value {
	switch plain, isNegated := w.negated(mask); {
	case mask.Op == code.AllLanes || then == otherwise:
		return then
	case mask.Op == code.NoLanes:
		return otherwise
	case isNegated:
		return w.choose(plain, otherwise, then)
	case is(otherwise, 0):
		return w.emit(code.Keep, mask, then)
	}
	return w.emit(code.Select, mask, then, otherwise)
}

// keep is x in the lanes of mask, and else zero.
func (w *words) keep(mask, x *code.Value) *code.Value { return w.choose(mask, x, w.u32(0)) }

// step is Increment or Decrement.
func (w *words) step(op *code.Op, mask, x *code.Value) *code.Value {
	if mask.Op == code.NoLanes {
		return x
	}
	return w.emit(op, mask, x, w.u32(allOnes))
}
