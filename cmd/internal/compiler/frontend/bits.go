package frontend

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// bitFunction is a function of math/bits, on an x whose own width may be less than its type's.
type bitFunction func(t *translator, x *ir.Value, width int64) *ir.Value

// bitsIntrinsics are the functions of math/bits that have instructions. The rest are compiled from their source.
func bitsIntrinsics() map[string]intrinsic {
	known := map[string]intrinsic{"Mul64": mul64}
	functions := map[string]bitFunction{
		"Len": bitLength, "LeadingZeros": leadingZeros, "TrailingZeros": trailingZeros, "OnesCount": onesCount, "Reverse": reverse,
	}
	for name, function := range functions {
		for _, suffix := range []string{"", "8", "16", "32", "64"} {
			known[name+suffix] = func(t *translator, call *ssa.Call, args []value) value {
				result := function(t, args[0].number(), t.shapeOf(call.Call.Args[0].Type()).bits())
				if result.Type != t.shapeOf(call.Type()).irType() {
					result = t.op(ir.ZeroExtend, result)
				}
				return number(result)
			}
		}
	}
	return known
}

func mul64(t *translator, _ *ssa.Call, args []value) value {
	x, y := args[0].number(), args[1].number()
	return value{tuple: []value{number(t.op(ir.MulHighU, x, y)), number(t.op(ir.Mul, x, y))}}
}

func bitLength(t *translator, x *ir.Value, _ int64) *ir.Value {
	return t.op(ir.Sub, t.f.Int(ir.I32, int64(x.Type.Bits())), t.op(ir.LeadingZeros, x))
}

func leadingZeros(t *translator, x *ir.Value, width int64) *ir.Value {
	return t.op(ir.Sub, t.op(ir.LeadingZeros, x), t.f.Int(ir.I32, int64(x.Type.Bits())-width))
}

func trailingZeros(t *translator, x *ir.Value, width int64) *ir.Value {
	return t.op(ir.MinU, t.op(ir.LeadingZeros, t.op(ir.Reverse, x)), t.f.Int(ir.I32, width))
}

func onesCount(t *translator, x *ir.Value, _ int64) *ir.Value { return t.op(ir.OnesCount, x) }

func reverse(t *translator, x *ir.Value, width int64) *ir.Value {
	return t.op(ir.ShrU, t.op(ir.Reverse, x), t.f.Int(ir.I32, int64(x.Type.Bits())-width))
}
