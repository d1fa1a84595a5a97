package passes

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// fact is what range analysis knows of a value: its known bits, and its interval as a signed number.
// The zero fact is that of a value which no item has been seen to reach.
type fact struct {
	typ         ir.Type
	zeros, ones uint64
	lo, hi      int64
}

func anyOf(t ir.Type) fact {
	switch t {
	case ir.Bool:
		return fact{typ: t, hi: 1}
	case ir.I32:
		return fact{typ: t, lo: math.MinInt32, hi: math.MaxInt32}
	}
	return fact{typ: t, lo: math.MinInt64, hi: math.MaxInt64}
}

func exactly(t ir.Type, bits uint64) fact {
	return fact{typ: t, zeros: ^bits & t.Mask(), ones: bits, lo: t.Signed(bits), hi: t.Signed(bits)}
}

func (a fact) isReached() bool  { return a.typ != ir.Void }
func (a fact) isConstant() bool { return a.lo == a.hi && a.isReached() }

// knownLow is the number of low bits that are all known.
func (a fact) knownLow() int { return bits.TrailingZeros64(^(a.zeros | a.ones)) }

// within narrows the range. Where nothing would be left, no item comes, and any fact will do.
func (a fact) within(lo, hi int64) fact {
	if max(a.lo, lo) > min(a.hi, hi) {
		return a
	}
	a.lo, a.hi = max(a.lo, lo), min(a.hi, hi)
	// The top of the range must have the low bits that are known.
	if excess := (uint64(a.hi) - a.ones) & (1<<a.knownLow() - 1); excess <= uint64(a.hi-a.lo) {
		a.hi -= int64(excess)
	}
	if a.lo == a.hi {
		return exactly(a.typ, uint64(a.lo)&a.typ.Mask())
	}
	if a.lo >= 0 {
		a.zeros |= a.typ.Mask() &^ (1<<bits.Len64(uint64(a.hi)) - 1) &^ a.ones
	}
	return a
}

// withBits is the fact that follows from known bits.
func withBits(t ir.Type, zeros, ones uint64) fact {
	a := anyOf(t)
	a.zeros, a.ones = zeros&t.Mask(), ones&t.Mask()
	if t == ir.Bool || (a.zeros|a.ones)&t.SignBit() != 0 {
		return a.within(t.Signed(a.ones), t.Signed(^a.zeros&t.Mask()))
	}
	return a
}

// join is what two facts have in common.
func (a fact) join(b fact) fact {
	switch {
	case !a.isReached():
		return b
	case !b.isReached() || a == b:
		return a
	case a.isFiniteNonNegative() && b.isFiniteNonNegative():
		return floatsBetween(a.typ, min(a.lo, b.lo), max(a.hi, b.hi))
	case a.typ.IsFloat():
		return anyOf(a.typ)
	}
	return fact{a.typ, a.zeros & b.zeros, a.ones & b.ones, min(a.lo, b.lo), max(a.hi, b.hi)}
}

// derive gives the fact of an arithmetic value from those of its operands.
func derive(v *ir.Value, x, y, z fact) fact {
	t := v.Type
	switch {
	case v.Op == ir.Select && x.isConstant():
		return []fact{z, y}[x.ones]
	case v.Op == ir.Select:
		return y.join(z)
	case x.isConstant() && (len(v.Args) < 2 || y.isConstant()) && (len(v.Args) < 3 || z.isConstant()):
		return exactly(t, ir.Eval(v, x.ones, y.ones, z.ones))
	case v.Op.IsShift() && y.isConstant() && y.ones < uint64(t.Bits()):
		return shifted(v.Op, x, int(y.ones))
	}
	if x.typ.IsFloat() || t.IsFloat() {
		return deriveFloat(v, []fact{x, y, z}[:len(v.Args)])
	}
	nonNegative := x.lo >= 0 && y.lo >= 0 // signed and unsigned then agree
	switch v.Op {
	case ir.And:
		return withBits(t, x.zeros|y.zeros, x.ones&y.ones)
	case ir.Or:
		return withBits(t, x.zeros&y.zeros, x.ones|y.ones)
	case ir.Xor:
		return withBits(t, x.zeros&y.zeros|x.ones&y.ones, x.zeros&y.ones|x.ones&y.zeros)
	case ir.Add, ir.Sub, ir.Mul:
		return combined(v, x, y)
	case ir.Equal, ir.LessS, ir.LessU:
		return compared(v.Op, x, y)
	case ir.MinS:
		return anyOf(t).within(min(x.lo, y.lo), min(x.hi, y.hi))
	case ir.MaxS:
		return anyOf(t).within(max(x.lo, y.lo), max(x.hi, y.hi))
	case ir.OnesCount, ir.LeadingZeros:
		return anyOf(t).within(0, int64(x.typ.Bits()))
	case ir.SignExtend, ir.ZeroExtend, ir.Low:
		return resized(v.Op, t, x)
	}
	switch op := v.Op; {
	case op == ir.MinU && y.lo >= 0:
		return anyOf(t).within(0, y.hi)
	case (op == ir.RemU || op == ir.RemS && nonNegative) && y.lo >= 0:
		return anyOf(t).within(0, max(y.hi-1, 0))
	case (op == ir.DivS || op == ir.DivU) && nonNegative:
		return anyOf(t).within(0, x.hi/max(y.lo, 1))
	case (op == ir.DivU || op == ir.RemU || op == ir.RemS) && x.lo >= 0:
		return anyOf(t).within(0, x.hi)
	case op == ir.RemS && y.lo >= 0:
		return anyOf(t).within(-y.hi, y.hi)
	case op == ir.DivS && y.lo >= 0:
		return anyOf(t).within(min(x.lo, 0)/max(y.lo, 1), max(x.hi, 0)/max(y.lo, 1))
	case (op == ir.ShrS || op == ir.ShrU) && x.lo >= 0:
		return anyOf(t).within(0, x.hi)
	}
	return anyOf(t)
}

// combined knows the low bits of a sum, difference or product, and its range unless that may wrap.
func combined(v *ir.Value, x, y fact) fact {
	t := v.Type
	known, low := uint64(1)<<min(x.knownLow(), y.knownLow())-1, ir.Eval(v, x.ones, y.ones, 0)
	zeros := known &^ low
	if v.Op == ir.Mul {
		zeros |= 1<<min(bits.TrailingZeros64(^x.zeros)+bits.TrailingZeros64(^y.zeros), 64) - 1
	}
	result := withBits(t, zeros, known&low)
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for _, a := range []int64{x.lo, x.hi} {
		for _, b := range []int64{y.lo, y.hi} {
			corner, fits := exactResult(v.Op, a, b)
			if !fits || corner != t.Signed(uint64(corner)) {
				return result
			}
			lo, hi = min(lo, corner), max(hi, corner)
		}
	}
	return result.within(lo, hi)
}

func exactResult(op ir.Op, a, b int64) (result int64, fits bool) {
	switch op {
	case ir.Add:
		return a + b, (a+b > a) == (b > 0)
	case ir.Sub:
		return a - b, (a-b < a) == (b > 0)
	}
	return a * b, math.Abs(float64(a)*float64(b)) < 1<<62
}

func shifted(op ir.Op, x fact, count int) fact {
	t := x.typ
	switch op {
	case ir.Shl:
		result := withBits(t, x.zeros<<count|(1<<count-1), x.ones<<count)
		if whole := anyOf(t); x.lo >= whole.lo>>count && x.hi <= whole.hi>>count {
			return result.within(x.lo<<count, x.hi<<count)
		}
		return result
	case ir.ShrS:
		return withBits(t, uint64(t.Signed(x.zeros)>>count), uint64(t.Signed(x.ones)>>count)).within(x.lo>>count, x.hi>>count)
	}
	result := withBits(t, x.zeros>>count|^(t.Mask()>>count), x.ones>>count)
	if x.lo >= 0 {
		return result.within(x.lo>>count, x.hi>>count)
	}
	return result
}

func compared(op ir.Op, x, y fact) fact {
	ordered := op == ir.LessS || op == ir.LessU && x.lo >= 0 && y.lo >= 0
	switch {
	case op == ir.Equal && (x.hi < y.lo || y.hi < x.lo || x.ones&y.zeros != 0 || x.zeros&y.ones != 0):
		return exactly(ir.Bool, 0)
	case ordered && x.hi < y.lo:
		return exactly(ir.Bool, 1)
	case ordered && x.lo >= y.hi:
		return exactly(ir.Bool, 0)
	}
	return anyOf(ir.Bool)
}

func resized(op ir.Op, t ir.Type, x fact) fact {
	result := withBits(t, x.zeros, x.ones)
	switch {
	case op == ir.ZeroExtend && x.lo < 0:
		return withBits(t, x.zeros|^ir.I32.Mask(), x.ones)
	case op == ir.Low && (x.lo < math.MinInt32 || x.hi > math.MaxInt32):
		return result
	}
	return result.within(x.lo, x.hi)
}
