package linalg

import (
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// hopper is the compute capability whose tensor cores have been measured to round float64 as a chain of FMAs does.
// NVIDIA does not document their order, so any other card takes the kernels of tiles.go.
const hopper = 90

//go:embed tensor.ptx
var tensorPTX string

// A tile has as many items as its block has threads.
var (
	smallTensorKernel = backend.NewKernel("linalg_small_tensor_tile", tensorPTX, tensorTwin(smallSide))
	largeTensorKernel = backend.NewKernel("linalg_large_tensor_tile", tensorPTX, tensorTwin(largeSide))
)

// tensorArgs is a product as CUDA C++ can take it.
type tensorArgs struct {
	A, B          tensorOperand
	C             backend.Buffer[float64]
	Stride, Depth int64
}

type tensorOperand struct {
	Data                       backend.Buffer[float64]
	Lines, LineStep, DepthStep int64
}

func (o operand[T]) forTensorCores() tensorOperand {
	return tensorOperand{backstage.ViewAs[float64](o.Data), int64(o.Lines), int64(o.LineStep), int64(o.DepthStep)}
}

// runOnTensorCores is for float64.
func runOnTensorCores[T Float](ctx context.Context, dev backend.Device, kernel *backend.Kernel[tensorArgs], side int, p product[T]) error {
	const quickTerms = 1 << 42 // which take some tenths of a second
	tiles := tilesIn(p.A.Lines, side) * tilesIn(p.B.Lines, side)
	var opts []backend.Option
	if float64(tiles*side*side)*float64(p.A.Depth) <= quickTerms {
		opts = append(opts, backend.QuickItems())
	}
	args := tensorArgs{p.A.forTensorCores(), p.B.forTensorCores(), backstage.ViewAs[float64](p.C), int64(p.Stride), int64(p.A.Depth)}
	return kernel.Run(ctx, dev, tiles*kernelabi.BlockThreads, args, opts...)
}

// tensorTwin does the tiles whose first item is in its range.
func tensorTwin(side int) func(backend.Range, *tensorArgs) {
	return func(r backend.Range, a *tensorArgs) {
		operandOf := func(o tensorOperand) operand[float64] {
			return operand[float64]{o.Data, lines{int(o.Lines), int(a.Depth), int(o.LineStep), int(o.DepthStep)}}
		}
		p := product[float64]{operandOf(a.A), operandOf(a.B), a.C, int(a.Stride)}
		onHost, across := p.onHost(panelColumn64Twin), tilesIn(p.B.Lines, side)
		for tile := tilesIn(r.Lo, kernelabi.BlockThreads); tile < tilesIn(r.Hi, kernelabi.BlockThreads); tile++ {
			onHost.doBlock(context.Background(), r.Path, onHost.blockAt(tile/across*side, tile%across*side, side, side))
		}
	}
}
