// Package special calls the functions of the special function unit in a kernel, so
// that the card, package cumath and the vector code can be compared.
package special

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
)

//go:generate go tool lockstep-gen

// Names go by a function's number.
var Names = []string{"rcp", "rsqrt", "sqrt", "exp2", "log2"}

// Evaluate fills dst with a function of the floats whose bits are first + i·step.
func Evaluate(ctx context.Context, dst backend.Buffer[float32], function int, first, step uint32) error {
	return special_unitKernel.Run(ctx, dst.Device(), dst.Len(), specialArgs{dst, uint32(function), first, step})
}

type specialArgs struct {
	Out                   backend.Buffer[float32]
	Function, First, Step uint32
}

//lockstep:kernel
func special_unit(i int, a *specialArgs) {
	x, out := math.Float32frombits(a.First+uint32(i)*a.Step), a.Out.Data()
	switch a.Function {
	case 0:
		out[i] = cumath.FastRcp(x)
	case 1:
		out[i] = cumath.FastRsqrt(x)
	case 2:
		out[i] = cumath.FastSqrt(x)
	case 3:
		out[i] = cumath.FastExp2(x)
	default:
		out[i] = cumath.FastLog2(x)
	}
}
