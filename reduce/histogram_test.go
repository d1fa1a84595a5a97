package reduce_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func checkHistogram[T reduce.Number](t *testing.T, dev backend.Device, shift int, values []T, bins int, lo, hi float64) {
	// The counts start just short of a carry out of 32 bits.
	want := slices.Repeat([]uint64{math.MaxUint32}, bins)
	x, dst := shifted(dev, shift, values), shifted(dev, shift, want)
	defer x.Close()
	defer dst.Close()
	var outside reduce.Outside
	for _, value := range values {
		switch x := float64(value); {
		case x < lo:
			outside.Under++
		case x >= hi:
			outside.Over++
		case math.IsNaN(x):
			outside.NaN++
		default:
			want[min(int(math.Floor((x-lo)*(float64(bins)/(hi-lo)))), bins-1)]++
		}
	}
	got := Must(reduce.HistogramInto(t.Context(), dst, x, lo, hi))
	if got != outside || !slices.Equal(Values(dst), want) {
		t.Fatalf("%d of %T in %d bins of [%v, %v): the counts differ; outside are %+v, want %+v", len(values), T(0), bins, lo, hi, got, outside)
	}
}

// A GPU's table has 11264 cells, for the bins and three more, in up to 32 copies.
var binCounts = []int{1, 2, 100, 349, 350, 4096, 5629, 5630, 11261, 11262, 100_000}

func TestHistogramOfEachLengthAndBinCount(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for i, n := range edgeLengths {
			rng := seeded(n)
			checkHistogram(t, dev, i%4, drawn(n, rng.Float32), binCounts[i%len(binCounts)], 0.1, 0.7)
		}
		for _, bins := range binCounts {
			checkHistogram(t, dev, 1, drawn(150_000, seeded(bins).NormFloat64), bins, -2, 3)
			checkHistogram(t, dev, 1, slices.Repeat([]float32{0.5}, 150_000), bins, -2, 3)
		}
	})
}

func histogramOfType[T reduce.Number](lo, hi float64) func(*testing.T, backend.Device) {
	return func(t *testing.T, dev backend.Device) {
		for _, bins := range []int{37, 20000} {
			checkHistogram(t, dev, 3, anyBits[T](seeded(bins), 30001), bins, lo, hi)
		}
	}
}

func TestHistogramOfEveryType(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, test := range []func(*testing.T, backend.Device){
			histogramOfType[int8](-100, 100), histogramOfType[int16](-3e4, 3e4), histogramOfType[int32](-2e9, 2e9), histogramOfType[int64](-9e18, 9e18),
			histogramOfType[uint8](9, 200), histogramOfType[uint16](9, 6e4), histogramOfType[uint32](1e8, 4e9), histogramOfType[uint64](1e18, 18e18),
			histogramOfType[weight](-1e-38, 1e-38), histogramOfType[float64](-8e307, 8e307),
		} {
			test(t, dev)
		}
	})
}

func TestHistogramAtTheEdgesOfItsBins(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, span := range [][2]float64{{0, 1}, {0.1, 0.7}, {-1e6, 1e-9}, {1, 1 + 0x1p-50}, {0, 0x1p-1000}} {
			const bins = 49
			lo, hi := span[0], span[1]
			values := []float64{lo, hi, math.Nextafter(hi, lo), math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)}
			for k := range bins + 1 {
				edge := lo + (hi-lo)*float64(k)/bins
				values = append(values, edge, math.Nextafter(edge, math.Inf(-1)), math.Nextafter(edge, math.Inf(1)))
			}
			checkHistogram(t, dev, 0, values, bins, lo, hi)
		}
	})
}

func TestHistogramRefusals(t *testing.T) {
	dev := Open(t, "cpu")
	bins, x := Buffer[uint64](t, dev, 0, 0), Buffer(t, dev, 0.5)
	for _, c := range []struct {
		lo, hi float64
		says   string
	}{
		{1, 1, "less than hi"}, {2, 1, "less than hi"}, {math.NaN(), 1, "lo (NaN)"}, {0, math.NaN(), "hi (NaN)"},
		{0, math.Inf(1), "not finite"}, {-1e308, 1e308, "not finite"}, {0, 1e-320, "too small for 2 bins"},
	} {
		_, err := reduce.HistogramInto(t.Context(), bins, x, c.lo, c.hi)
		Refused(t, err, c.says)
	}
	_, err := reduce.HistogramInto(t.Context(), Buffer[uint64](t, dev), x, 0, 1)
	Refused(t, err, "bins", "has 0")
	_, err = reduce.HistogramInto(t.Context(), bins, bins, 0, 1)
	Refused(t, err, "overlap")
	SameBits(t, Values(bins), []uint64{0, 0})
}
