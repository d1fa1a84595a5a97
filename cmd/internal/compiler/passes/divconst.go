package passes

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// lowerConstantDivisions turns 64-bit division by a constant into multiplication, which
// the back ends do only where the operands fit in 32 bits. It comes late, since it hides the result's range.
//
//	q = divu x 7     →     h = mulhighu x 0x2492492492492493
//	                       q = (h + (x-h)>>1) >> 2
func lowerConstantDivisions(f *ir.Func) {
	rangeOf := Ranges(f)
	fitsWord := func(v *ir.Value) bool { return rangeOf(v).Within(-math.MaxInt32, math.MaxInt32) }
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if v.Op.IsDivision() && v.Type == ir.I64 && v.Args[1].Op == ir.Const && (!fitsWord(v.Args[0]) || !fitsWord(v.Args[1])) {
				v.ReplaceWith(divider{f, v}.result())
			}
			b.Values = append(b.Values, v)
		}
	}
	f.ElideCopies()
	cleanUp(f)
}

type divider struct {
	f *ir.Func
	v *ir.Value
}

func (d divider) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return d.f.Append(d.v.Block, ir.Value{Op: op, Type: ir.I64, Args: args, Pos: d.v.Pos})
}

func (d divider) shift(op ir.Op, x *ir.Value, count int) *ir.Value {
	return d.op(op, x, d.f.Int(ir.I32, int64(count)))
}

func (d divider) result() *ir.Value {
	x, divisor := d.v.Args[0], d.v.Args[1]
	var quotient *ir.Value
	if d.v.Op == ir.DivU || d.v.Op == ir.RemU {
		quotient = d.unsigned(x, divisor.Imm)
	} else {
		quotient = d.signed(x, divisor.Int())
	}
	if d.v.Op == ir.DivU || d.v.Op == ir.DivS {
		return quotient
	}
	return d.op(ir.Sub, x, d.op(ir.Mul, quotient, divisor))
}

// signed divides the magnitudes. A sign is all ones or all zeros, and (x ^ sign) − sign applies it.
func (d divider) signed(x *ir.Value, divisor int64) *ir.Value {
	apply := func(x, sign *ir.Value) *ir.Value { return d.op(ir.Sub, d.op(ir.Xor, x, sign), sign) }
	if log := bits.TrailingZeros64(uint64(divisor)); divisor > 1 && divisor == 1<<log { // a shift rounds down, so a negative x is raised first
		raise := d.shift(ir.ShrU, d.shift(ir.ShrS, x, 63), 64-log)
		return d.shift(ir.ShrS, d.op(ir.Add, x, raise), log)
	}
	sign, divisorSign := d.shift(ir.ShrS, x, 63), divisor>>63
	magnitude := d.unsigned(apply(x, sign), uint64((divisor^divisorSign)-divisorSign))
	return apply(magnitude, d.op(ir.Xor, sign, d.f.Int(ir.I64, divisorSign)))
}

// unsigned is Granlund and Montgomery's method, with a multiplier of 65 bits whose top bit is implied.
func (d divider) unsigned(x *ir.Value, divisor uint64) *ir.Value {
	log := bits.Len64(divisor - 1)
	if bits.OnesCount64(divisor) == 1 {
		return d.shift(ir.ShrU, x, log)
	}
	multiplier, _ := bits.Div64(1<<log-divisor, 0, divisor)
	high := d.op(ir.MulHighU, x, d.f.Const(ir.I64, multiplier+1))
	return d.shift(ir.ShrU, d.op(ir.Add, high, d.shift(ir.ShrU, d.op(ir.Sub, x, high), 1)), log-1)
}
