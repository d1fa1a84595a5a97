package passes

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// lowerConstantDivisions turns division by a constant into multiplication, where an operand
// does not fit in 32 bits. It comes late, since it hides the result's range.
//
//	q = divu x 7     →     h = mulhighu x 0x2492492492492493
//	                       q = (h + (x-h)>>1) >> 2
func lowerConstantDivisions(f *ir.Func) {
	lowerDivisionsIf(f, func(v *ir.Value, dividend Range) bool {
		fitsWord := dividend.Within(-math.MaxInt32, math.MaxInt32) && -math.MaxInt32 <= v.Args[1].Int() && v.Args[1].Int() <= math.MaxInt32
		return v.Type == ir.I64 && !fitsWord
	})
}

// lowerAllConstantDivisions does the rest, which the vector back end and Go do themselves, but a GPU's driver does not.
func lowerAllConstantDivisions(f *ir.Func) {
	lowerDivisionsIf(f, func(*ir.Value, Range) bool { return true })
}

func lowerDivisionsIf(f *ir.Func, isWanted func(v *ir.Value, dividend Range) bool) {
	rangeOf := Ranges(f)
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if v.Op.IsDivision() && v.Args[1].Op == ir.Const && isWanted(v, rangeOf(v.Args[0])) {
				v.ReplaceWith(divider{f, v, rangeOf(v.Args[0]).Lo >= 0}.result())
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
	// hasSpareBit means that the dividend's top bit is clear.
	hasSpareBit bool
}

func (d divider) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return d.f.Append(d.v.Block, ir.Value{Op: op, Type: d.v.Type, Args: args, Pos: d.v.Pos})
}

func (d divider) shift(op ir.Op, x *ir.Value, count int) *ir.Value {
	return d.op(op, x, d.f.Int(ir.I32, int64(count)))
}

func (d divider) result() *ir.Value {
	x, divisor := d.v.Args[0], d.v.Args[1]
	var quotient *ir.Value
	if d.v.Op == ir.DivU || d.v.Op == ir.RemU || d.hasSpareBit && divisor.Int() > 0 {
		quotient = d.unsigned(x, divisor.Imm)
	} else {
		quotient = d.signed(x, divisor.Int())
	}
	if d.v.Op == ir.DivU || d.v.Op == ir.DivS {
		return quotient
	}
	return d.op(ir.Sub, x, d.op(ir.Mul, quotient, divisor))
}

// signed rounds toward zero. A shift rounds down, so a negative x is raised before it, or its quotient after it.
func (d divider) signed(x *ir.Value, divisor int64) *ir.Value {
	width, size := x.Type.Bits(), uint64(max(divisor, -divisor))
	sign, log := d.shift(ir.ShrS, x, width-1), bits.Len64(size-1)
	quotient := x
	switch {
	case size == 1:
	case bits.OnesCount64(size) == 1:
		quotient = d.shift(ir.ShrS, d.op(ir.Add, x, d.shift(ir.ShrU, sign, width-log)), log)
	default:
		multiplier := d.over(1<<(log-1), size)
		// As an unsigned number a negative x is 2^width too great, and so its high product is too great by the multiplier.
		high := d.op(ir.Add, d.op(ir.MulHighU, x, multiplier), d.op(ir.And, sign, d.f.Int(x.Type, -multiplier.Int())))
		quotient = d.op(ir.Sub, d.shift(ir.ShrS, high, log-1), sign)
	}
	if divisor < 0 {
		return d.op(ir.Sub, d.f.Int(x.Type, 0), quotient)
	}
	return quotient
}

// over is n·2^width/divisor, rounded up.
func (d divider) over(n, divisor uint64) *ir.Value {
	width := d.v.Type.Bits()
	quotient, _ := bits.Div64(n>>(64-width), n<<width, divisor)
	return d.f.Const(d.v.Type, quotient+1)
}

// unsigned is Granlund and Montgomery's method. The multiplier has a bit more than
// the dividend. Unless that has one to spare, the multiplier's top bit is implied.
func (d divider) unsigned(x *ir.Value, divisor uint64) *ir.Value {
	log := bits.Len64(divisor - 1)
	if bits.OnesCount64(divisor) == 1 {
		return d.shift(ir.ShrU, x, log)
	}
	if d.hasSpareBit {
		return d.shift(ir.ShrU, d.op(ir.MulHighU, x, d.over(1<<(log-1), divisor)), log-1)
	}
	high := d.op(ir.MulHighU, x, d.over(1<<log-divisor, divisor))
	return d.shift(ir.ShrU, d.op(ir.Add, high, d.shift(ir.ShrU, d.op(ir.Sub, x, high), 1)), log-1)
}
