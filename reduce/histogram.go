package reduce

import (
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// MaxBins is the most that a histogram may have.
const MaxBins = 1 << 30

// Outside counts the values that fell in no bin.
type Outside struct {
	Under uint64 // below lo
	Over  uint64 // at hi or above
	NaN   uint64
}

// The values outside have slots after those of the bins.
const (
	overSlot = iota
	underSlot
	nanSlot
	outsideSlots
)

// HistogramInto counts x in the n bins of dst, which share [lo, hi) evenly, and
// adds the counts to those that dst holds. It returns the counts of this call's other values.
//
// A value falls in bin ⌊(x − lo)·n/(hi − lo)⌋, in exact arithmetic, whatever its type. So one
// on an edge is in the bin that starts there. lo, hi, hi − lo and n/(hi − lo) must be finite in float64.
func HistogramInto[T Number](ctx context.Context, dst backend.Buffer[uint64], x backend.Buffer[T], lo, hi float64) (Outside, error) {
	bins, err := newBinning(dst.Len(), lo, hi)
	if err != nil {
		return Outside{}, err
	}
	if dst.Bytes().Overlaps(x.Bytes()) {
		return Outside{}, inputerr.Errorf("the bins overlap the values")
	}
	values := numbersOf(x)
	var allUnder, allOver bool
	if values.isWideInteger() {
		allUnder, allOver = bins.takeWideIntegers(values.Class == classSigned)
	}
	// A block or a worker has counts of its own, which take longer to merge if there are more.
	const mostForThread, valuesPerBin = 1024, 8
	grain := backend.Grain(min(max(valuesPerBin*dst.Len(), cpuGrain), maxGrain))
	var outside [outsideSlots]uint64
	err = gather(ctx, dst.Device(), x.Len(), outside[:], func(ctx context.Context, zeros backend.Buffer[uint64]) error {
		args := histogramArgs{X: values, Bins: bins, Counts: dst, Outside: zeros}
		return histogramKernel.Run(ctx, dst.Device(), x.Len(), args, spread(dst.Device(), x.Len(), mostForThread), grain)
	})
	switch {
	case err != nil:
		return Outside{}, err
	case allUnder:
		return Outside{Under: uint64(x.Len())}, nil
	case allOver:
		return Outside{Over: uint64(x.Len())}, nil
	}
	return Outside{Under: outside[underSlot], Over: outside[overSlot], NaN: outside[nanSlot]}, nil
}

func (x *numbers) isWideInteger() bool { return x.Size == 8 && x.Class != classFloat }

// maxGrain is still quick if every value misses the cache.
const maxGrain = 1 << 21

type histogramArgs struct {
	X               numbers
	Bins            binning
	Counts, Outside backend.Buffer[uint64]
}

//go:embed histogram.ptx
var histogramPTX string

var histogramKernel = backend.NewKernel("reduce_histogram", histogramPTX, histogramTwin, folding...)
