package reduce

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// Dot gives the Sum of the products x[i]·y[i], each first rounded to float64. Those of float32 are exact.
func Dot[T Float](ctx context.Context, x, y backend.Buffer[T]) (float64, error) {
	if x.Len() != y.Len() {
		return 0, inputerr.Errorf("count: the vectors of a dot product have %d and %d elements", x.Len(), y.Len())
	}
	s := &tallyState{label: "dot product", termBytes: 8, Shape: tallydigits.Shape{Cells: 1}, form: tallydigits.OfFloat64}
	words := make([]int64, s.planes())
	err := gather(ctx, x.Device(), x.Len(), words, func(ctx context.Context, zeros backend.Buffer[int64]) error {
		s.words = zeros
		backstage.SetCollector(zeros, s)
		sum := Tally[float64]{words: zeros, shape: s.Shape}
		if numbersOf(x).Size == 4 {
			return dot32Kernel.Run(ctx, x.Device(), x.Len(), dotArgs[float32]{backstage.ViewAs[float32](x), backstage.ViewAs[float32](y), sum})
		}
		return dot64Kernel.Run(ctx, x.Device(), x.Len(), dotArgs[float64]{backstage.ViewAs[float64](x), backstage.ViewAs[float64](y), sum})
	})
	if err != nil {
		return 0, err
	}
	var exact exactCell
	(&chunk{tally: s, cells: 1, words: words}).read(0, &exact)
	return newAccumulator(&exact.units, exact.met, 0).Sum(), nil // whose unit is that of the tally
}

type dotArgs[T Float] struct {
	X, Y backend.Buffer[T]
	Sum  Tally[float64]
}

//lockstep:kernel
func dot32(i int, a *dotArgs[float32]) { a.Sum.Add(0, float64(a.X.Data()[i])*float64(a.Y.Data()[i])) }

//lockstep:kernel
func dot64(i int, a *dotArgs[float64]) { a.Sum.Add(0, a.X.Data()[i]*a.Y.Data()[i]) }
