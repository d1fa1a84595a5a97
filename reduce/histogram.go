package reduce

import (
	"context"
	_ "embed"
	"math"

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

// The values outside have slots after those of the bins, in the order of Outside's fields.
const (
	underSlot = iota
	overSlot
	nanSlot
	outsideSlots
)

// HistogramInto counts x in the n bins of dst, which share [lo, hi) evenly, and
// adds the counts to those that dst holds. It returns the counts of this call's other values.
//
// With s = n/(hi − lo), a value falls in bin min(⌊(x − lo)·s⌋, n − 1). All of that is
// in float64, to which an integer is first rounded. lo, hi, hi − lo and s must be finite.
func HistogramInto[T Number](ctx context.Context, dst backend.Buffer[uint64], x backend.Buffer[T], lo, hi float64) (Outside, error) {
	bins, err := newBinning(dst.Len(), lo, hi)
	if err != nil {
		return Outside{}, err
	}
	if dst.Bytes().Overlaps(x.Bytes()) {
		return Outside{}, inputerr.Errorf("the bins overlap the values")
	}
	// A block or a worker has counts of its own, which take longer to merge if there are more.
	const mostForThread, valuesPerBin = 1024, 8
	grain := backend.Grain(min(max(valuesPerBin*dst.Len(), cpuGrain), maxGrain))
	var outside [outsideSlots]uint64
	err = gather(ctx, dst.Device(), outside[:], func(zeros backend.Buffer[uint64]) error {
		args := histogramArgs{X: numbersOf(x), Bins: bins, Counts: dst, Outside: zeros}
		return histogramKernel.Run(ctx, dst.Device(), x.Len(), args, spread(dst.Device(), x.Len(), mostForThread), grain)
	})
	if err != nil {
		return Outside{}, err
	}
	return Outside{Under: outside[underSlot], Over: outside[overSlot], NaN: outside[nanSlot]}, nil
}

// maxGrain is still quick if every value misses the cache.
const maxGrain = 1 << 21

type binning struct {
	Lo, Hi, Scale float64
	Count         int64
}

func newBinning(n int, lo, hi float64) (binning, error) {
	bins := binning{Lo: lo, Hi: hi, Scale: float64(n) / (hi - lo), Count: int64(n)}
	switch {
	case n < 1 || n > MaxBins:
		return bins, inputerr.Errorf("bins: the buffer has %d, and there may be 1 to %d", n, MaxBins)
	case !(lo < hi):
		return bins, inputerr.Errorf("lo (%v) must be less than hi (%v)", lo, hi)
	case math.IsInf(hi-lo, 0):
		return bins, inputerr.Errorf("the width from lo (%v) to hi (%v) is not finite", lo, hi)
	case math.IsInf(bins.Scale, 0):
		return bins, inputerr.Errorf("the width from lo (%v) to hi (%v) is too small for %d bins", lo, hi, n)
	}
	return bins, nil
}

// slotOf gives a value's bin, or a slot after the bins.
func (b *binning) slotOf(x float64) int32 {
	n := int32(b.Count)
	slot := min(int32((x-b.Lo)*b.Scale), n-1)
	if x < b.Lo {
		slot = n + underSlot
	}
	if x >= b.Hi {
		slot = n + overSlot
	}
	if math.IsNaN(x) {
		slot = n + nanSlot
	}
	return slot
}

type histogramArgs struct {
	X               numbers
	Bins            binning
	Counts, Outside backend.Buffer[uint64]
}

//go:embed histogram.ptx
var histogramPTX string

var histogramKernel = backend.NewKernel("reduce_histogram", histogramPTX, histogramTwin, folding...)
