// Package special calls the functions of the special function unit in a kernel, so
// that the card, package cumath and the vector code can be compared.
package special

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

//go:generate go tool lockstep-gen

// Names go by a function's number. The last takes the bits as a random word, and on a GPU starts from rsqrt.
var Names = []string{"rcp", "rsqrt", "sqrt", "exp2", "log2", "radius"}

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
	case 4:
		out[i] = cumath.FastLog2(x)
	default:
		out[i] = randconv.Radius(math.Float32bits(x))
	}
}

// Composed is what Compose gives for one float.
type Composed struct {
	// The driver's compiler might take these for exact, and simplify them,
	RcpOfSqrt, RcpOfRcp, RcpOfRsqrt, SqrtOfRcp, Exp2OfLog2, Log2OfExp2, TimesRcp, RcpOfScaled float32
	// or work them out itself.
	OfConstants [7]float32
	SumOfLoop   float32
}

// Compose fills dst from the floats whose bits are first + i·step.
func Compose(ctx context.Context, dst backend.Buffer[Composed], first, step uint32) error {
	return special_composedKernel.Run(ctx, dst.Device(), dst.Len(), composedArgs{dst, first, step})
}

type composedArgs struct {
	Out         backend.Buffer[Composed]
	First, Step uint32
}

//lockstep:kernel
func special_composed(i int, a *composedArgs) {
	x, either := math.Float32frombits(a.First+uint32(i)*a.Step), float32(1.7)
	if i%3 == 0 {
		either = 11.3
	}
	var sum uint32
	for k := range 24 { // more steps than lockstep-gen unrolls
		y := float32(k + 3)
		sum += math.Float32bits(cumath.FastRcp(y)) + math.Float32bits(cumath.FastSqrt(y)) + math.Float32bits(cumath.FastLog2(y))
	}
	a.Out.Data()[i] = Composed{
		RcpOfSqrt: cumath.FastRcp(cumath.FastSqrt(x)), RcpOfRcp: cumath.FastRcp(cumath.FastRcp(x)),
		RcpOfRsqrt: cumath.FastRcp(cumath.FastRsqrt(x)), SqrtOfRcp: cumath.FastSqrt(cumath.FastRcp(x)),
		Exp2OfLog2: cumath.FastExp2(cumath.FastLog2(x)), Log2OfExp2: cumath.FastLog2(cumath.FastExp2(x)),
		TimesRcp: x * cumath.FastRcp(x), RcpOfScaled: cumath.FastRcp(-4 * x),
		OfConstants: [7]float32{
			cumath.FastRcp(either), cumath.FastRsqrt(either), cumath.FastSqrt(either), cumath.FastExp2(either),
			cumath.FastLog2(either), cumath.FastSin(either), cumath.FastCos(either),
		},
		SumOfLoop: float32(sum % (1 << 24)),
	}
}
