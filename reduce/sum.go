package reduce

import (
	"cmp"
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// Sum gives the exact sum of x, rounded once to the nearest float64, with ties
// to even, and an infinity if that overflows. So it is right when terms cancel,
// and when partial sums would overflow.
//
// A NaN, or both infinities, gives the NaN 7FFFFFFFFFFFFFFF. An empty or zero sum is +0.
func Sum[T Float](ctx context.Context, x backend.Buffer[T]) (float64, error) {
	var total Accumulator
	err := Accumulate(ctx, &total, x)
	return total.Sum(), err
}

// Accumulate adds x to total. After an error, total is as it was.
func Accumulate[T Float](ctx context.Context, total *Accumulator, x backend.Buffer[T]) error {
	if total == nil {
		return inputerr.Errorf("the accumulator is nil")
	}
	if dev := x.Device(); dev != nil && x.Len() <= mostSummedOnHost {
		return addOnHost(ctx, total, x)
	}
	args, kernel := sumArgs{X: numbersOf(x)}, sum64Kernel
	if args.X.Size == 4 {
		kernel = sum32Kernel
	}
	var d digits
	err := gather(ctx, x.Device(), x.Len(), d[:], func(ctx context.Context, zeros backend.Buffer[int64]) error {
		args.Digits = zeros
		return kernel.Run(ctx, x.Device(), x.Len(), args, spread(x.Device(), x.Len(), mostSummedByThread))
	})
	if err != nil {
		return err
	}
	return total.Merge(accumulatorOf(&d, x.Len()))
}

// mostSummedOnHost are fetched and added sooner than a kernel could start.
const mostSummedOnHost = 128

func addOnHost[T Float](ctx context.Context, total *Accumulator, x backend.Buffer[T]) error {
	var room [mostSummedOnHost]T
	values := room[:x.Len()]
	if err := cmp.Or(ctx.Err(), backstage.Admit(queued.Waiting(ctx), x, nil)); err != nil {
		return err
	}
	if err := x.Download(values); err != nil {
		return err
	}
	wide := make([]float64, 0, mostSummedOnHost)
	for _, value := range values {
		wide = append(wide, float64(value))
	}
	return total.Add(wide...)
}

// mostSummedByThread keeps the cells of sum.cu from overflowing or rounding. Change it only with most_for_thread there.
const mostSummedByThread = 240

type sumArgs struct {
	X      numbers
	Digits backend.Buffer[int64]
}

//go:embed sum.ptx
var sumPTX string

var (
	sum32Kernel = backend.NewKernel("reduce_sum32", sumPTX, sumTwin(sumColumn32Twin), folding...)
	sum64Kernel = backend.NewKernel("reduce_sum64", sumPTX, sumTwin(sumColumn64Twin), folding...)
)
