package ir

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/cumath"
)

// Eval gives the bits of the arithmetic value v, from those of its operands.
func Eval(v *Value, x, y, z uint64) uint64 {
	from := v.Args[0].Type
	switch op := v.Op; {
	case op >= SignExtend:
		return convert(op, from, v.Type, x) & v.Type.Mask()
	case op.IsComparison():
		return bit(compare(op, from, x, y))
	case op >= FAdd:
		return evalFloat(op, from, v.Type, x, y, z)
	case op == Select && x == 1:
		return y
	case op == Select:
		return z
	}
	return evalInteger(v.Op, from, x, y) & v.Type.Mask()
}

// Fold gives the constant that the arithmetic value v is, or nil if an operand is not constant.
func (f *Func) Fold(v *Value) *Value {
	var operands [3]uint64
	for i, arg := range v.Args {
		if arg.Op != Const {
			return nil
		}
		operands[i] = arg.Imm
	}
	return f.Const(v.Type, Eval(v, operands[0], operands[1], operands[2]))
}

func bit(truth bool) uint64 {
	if truth {
		return 1
	}
	return 0
}

func compare(op Op, t Type, x, y uint64) bool {
	switch op {
	case Equal:
		return x == y
	case LessS:
		return t.Signed(x) < t.Signed(y)
	case LessU:
		return x < y
	case FEqual:
		return t.Float(x) == t.Float(y)
	case FLess:
		return t.Float(x) < t.Float(y)
	}
	return t.Float(x) <= t.Float(y)
}

func evalInteger(op Op, t Type, x, y uint64) uint64 {
	if op.IsDivision() && y == 0 {
		return 0 // in code that is never reached
	}
	unused := 64 - t.Bits()
	switch op {
	case Not:
		return ^x
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case MulHighU:
		high, _ := bits.Mul64(x<<unused, y)
		return high
	case DivS:
		return uint64(t.Signed(x) / t.Signed(y))
	case DivU:
		return x / y
	case RemS:
		return uint64(t.Signed(x) % t.Signed(y))
	case RemU:
		return x % y
	case MinS:
		return uint64(min(t.Signed(x), t.Signed(y)))
	case MinU:
		return min(x, y)
	case MaxS:
		return uint64(max(t.Signed(x), t.Signed(y)))
	case MaxU:
		return max(x, y)
	case Shl:
		return x << y
	case ShrS:
		return uint64(t.Signed(x) >> y)
	case ShrU:
		return x >> y
	case Reverse:
		return bits.Reverse64(x) >> unused
	case OnesCount:
		return uint64(bits.OnesCount64(x))
	case LeadingZeros:
		return uint64(bits.LeadingZeros64(x) - unused)
	}
	panic("ir: no rule for " + op.String())
}

var specialFunctions = map[Op]func(float32) float32{
	FastSin: cumath.FastSin, FastCos: cumath.FastCos, FastRcp: cumath.FastRcp, FastRsqrt: cumath.FastRsqrt,
	FastSqrt: cumath.FastSqrt, FastExp2: cumath.FastExp2, FastLog2: cumath.FastLog2,
}

// evalFloat works in float64. For the basic operations on float32 that is
// exact: with more than twice the digits, rounding twice does no harm.
func evalFloat(op Op, from, to Type, xBits, yBits, zBits uint64) uint64 {
	x, y, z := from.Float(xBits), from.Float(yBits), from.Float(zBits)
	switch op {
	case FAdd:
		return to.Round(x + y)
	case FSub:
		return to.Round(x - y)
	case FMul:
		return to.Round(x * y)
	case FDiv:
		return to.Round(x / y)
	case FMA:
		if to == F32 {
			return to.Round(float64(cumath.FMA(float32(x), float32(y), float32(z))))
		}
		return to.Round(math.FMA(x, y, z))
	case Sqrt:
		return to.Round(math.Sqrt(x))
	case FMin:
		return to.Round(min(x, y))
	case FMax:
		return to.Round(max(x, y))
	case Floor:
		return to.Round(math.Floor(x))
	case Ceil:
		return to.Round(math.Ceil(x))
	case Trunc:
		return to.Round(math.Trunc(x))
	case RoundEven:
		return to.Round(math.RoundToEven(x))
	case FastSin, FastCos, FastRcp, FastRsqrt, FastSqrt, FastExp2, FastLog2:
		return to.Round(float64(specialFunctions[op](float32(x))))
	case Convert, FixNaN:
		return to.Round(x)
	case FNeg:
		return xBits ^ to.SignBit()
	case FAbs:
		return xBits &^ to.SignBit()
	}
	panic("ir: no rule for " + op.String())
}

func convert(op Op, from, to Type, x uint64) uint64 {
	switch {
	case op == SignExtend:
		return uint64(from.Signed(x))
	case op == SignedToFloat && to == F32:
		return uint64(math.Float32bits(float32(from.Signed(x))))
	case op == SignedToFloat:
		return math.Float64bits(float64(from.Signed(x)))
	case op == UnsignedToFloat && to == F32:
		return uint64(math.Float32bits(float32(x)))
	case op == UnsignedToFloat:
		return math.Float64bits(float64(x))
	case op == FloatToSigned:
		return saturateSigned(from.Float(x), to)
	case op == FloatToUnsigned:
		return saturateUnsigned(from.Float(x), to)
	}
	return x
}

func saturateSigned(x float64, to Type) uint64 {
	switch limit := float64(to.SignBit()); {
	case math.IsNaN(x):
		return 0
	case x >= limit:
		return to.SignBit() - 1
	case x <= -limit:
		return to.SignBit()
	}
	return uint64(int64(x))
}

func saturateUnsigned(x float64, to Type) uint64 {
	switch {
	case !(x > 0):
		return 0
	case x >= 2*float64(to.SignBit()):
		return to.Mask()
	}
	return uint64(x)
}
