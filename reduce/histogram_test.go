package reduce_test

import (
	"math"
	"math/big"
	"reflect"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

// exactBin is -1 or bins for a value outside.
func exactBin[T reduce.Number](value T, bins int, lo, hi float64) int {
	rough := (float64(value) - lo) / (hi - lo) * float64(bins)
	if _, fraction := math.Modf(math.Abs(rough)); T(float64(value)) == value && math.Abs(float64(value)) < 1<<53 && fraction > 0.01 && fraction < 0.99 {
		return int(min(max(math.Floor(rough), -1), float64(bins))) // which spares most values the slow arithmetic
	}
	x := new(big.Rat)
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		x.SetInt64(v.Int())
	case v.CanUint():
		x.SetUint64(v.Uint())
	default:
		x.SetFloat64(min(max(v.Float(), -math.MaxFloat64), math.MaxFloat64))
	}
	from, to := new(big.Rat).SetFloat64(lo), new(big.Rat).SetFloat64(hi)
	switch {
	case x.Cmp(from) < 0:
		return -1
	case x.Cmp(to) >= 0:
		return bins
	}
	x.Quo(x.Mul(x.Sub(x, from), big.NewRat(int64(bins), 1)), to.Sub(to, from))
	return int(new(big.Int).Quo(x.Num(), x.Denom()).Int64())
}

func checkHistogram[T reduce.Number](t *testing.T, dev backend.Device, shift int, values []T, bins int, lo, hi float64) {
	// The counts start just short of a carry out of 32 bits.
	want := slices.Repeat([]uint64{math.MaxUint32}, bins)
	x, dst := shifted(dev, shift, values), shifted(dev, shift, want)
	defer x.Close()
	defer dst.Close()
	var outside reduce.Outside
	for _, value := range values {
		switch bin := exactBin(value, bins, lo, hi); {
		case value != value:
			outside.NaN++
		case bin < 0:
			outside.Under++
		case bin >= bins:
			outside.Over++
		default:
			want[bin]++
		}
	}
	got := Must(reduce.HistogramInto(t.Context(), dst, x, lo, hi))
	if got != outside || !slices.Equal(Values(dst), want) {
		t.Fatalf("%d of %T in %d bins of [%v, %v): the counts differ; outside are %+v, want %+v", len(values), T(0), bins, lo, hi, got, outside)
	}
}

// A GPU's table has 11264 cells, for the bins and four more, in up to 32 copies.
var binCounts = []int{1, 2, 100, 348, 349, 4096, 5628, 5629, 11260, 11261, 100_000}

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

// eachEdge gives some edges, exactly.
func eachEdge(bins int, lo, hi float64, visit func(edge *big.Rat)) {
	for step := range min(bins, 60) + 1 {
		share := big.NewRat(int64(step*bins/min(bins, 60)), int64(bins))
		from, to := new(big.Rat).SetFloat64(lo), new(big.Rat).SetFloat64(hi)
		visit(from.Add(from, share.Mul(share, to.Sub(to, from))))
	}
}

func TestHistogramOfFloatsAtTheEdgesOfItsBins(t *testing.T) {
	const tiny = math.SmallestNonzeroFloat64
	spans := [][2]float64{
		{0, 1}, {0, 490}, {-3, 1<<34 + 1}, {-0x3p-900, 0x7p-900}, {0x1p30, 0x1p30 + 49}, {-4, 4}, {0.1, 0.7}, {-0.1, 0.2}, {-0.3, 0.1}, {0, 0.7}, {-0.7, 0}, {1e-30, 0.7}, {-0.7, -1e-30}, {-0.7, 1e-30}, {-math.Pi, math.Pi}, {-1e6, 1e-9}, {1, 1 + 0x1p-50}, {0, 0x1p-1000},
		{-8e307, 8e307}, {tiny, 0x1p1023}, {-tiny, 0x1p1023}, {-0x1p1023, tiny}, {-0x1p1022, 0x1p1022}, {tiny, 1}, {-1e-300, 3}, {1e15, 1e15 + 7},
	}
	for rng := seeded(24); len(spans) < 60; {
		lo := math.Ldexp(rng.NormFloat64(), rng.IntN(80)-40)
		spans = append(spans, [2]float64{lo, lo + math.Abs(lo)*math.Ldexp(1+rng.Float64(), rng.IntN(80)-45)})
	}
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, span := range spans {
			for _, bins := range []int{1, 10, 49, 64, 30000} {
				lo, hi := span[0], span[1]
				doubles := []float64{math.Copysign(0, -1), tiny, -tiny, math.NaN(), math.Inf(1), math.Inf(-1), 1e300}
				var singles []float32
				eachEdge(bins, lo, hi, func(edge *big.Rat) {
					double, _ := edge.Float64()
					single, infinity := float32(double), math.Inf(1)
					doubles = append(doubles, double, math.Nextafter(double, -infinity), math.Nextafter(double, infinity))
					singles = append(singles, single, math.Nextafter32(single, float32(-infinity)), math.Nextafter32(single, float32(infinity)))
				})
				checkHistogram(t, dev, 0, doubles, bins, lo, hi)
				checkHistogram(t, dev, 0, singles, bins, lo, hi)
			}
		}
	})
}

func integersAtEdges[T reduce.Integer](t *testing.T, dev backend.Device, bins int, lo, hi float64) {
	var values []T
	for _, x := range []int64{0, 1, -1, math.MinInt64, math.MaxInt64} {
		values = append(values, T(x))
	}
	eachEdge(bins, lo, hi, func(edge *big.Rat) {
		whole := new(big.Int).Div(edge.Num(), edge.Denom())
		x := T(whole.And(whole, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
		values = append(values, x-1, x, x+1)
	})
	checkHistogram(t, dev, 0, values, bins, lo, hi)
}

func TestHistogramOfIntegersAtTheEdgesOfItsBins(t *testing.T) {
	const noon, second, year = 1_798_545_600e9, 1e9, 365 * 86400e9 // in nanoseconds
	spans := [][2]float64{
		{0, 490}, {-0.5, 489.5}, {1, 1 << 18}, {0, 1<<18 + 1}, {-3, 1 << 24}, {0.1, 1000.3}, {0.2, 0.7}, {1e-30, 100}, {noon, noon + second}, {noon, noon + year}, {-noon - 1024, -noon},
		{0.1, 1e18}, {-0x1p63, 0x1p63}, {0, 0x1p64}, {-1e30, 1e30}, {-8e307, 8e307}, {0x1p63, 0x1p64}, {0x1p64, 0x1p65}, {-0x1p64, -0x1p63}, {-5, 0},
	}
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, span := range spans {
			for _, bins := range []int{1, 10, 49, 64, 30000} {
				integersAtEdges[int64](t, dev, bins, span[0], span[1])
				integersAtEdges[uint64](t, dev, bins, span[0], span[1])
				integersAtEdges[int32](t, dev, bins, span[0], span[1])
			}
		}
	})
}

func TestEqualStepsFillTheBinsEqually(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for first, length := range map[int64]int64{0: 490, 1_798_545_600e9: 2560} {
			values, counts := make([]int64, length), Buffer(t, dev, make([]uint64, 10)...)
			for i := range values {
				values[i] = first + int64(i)
			}
			Must(reduce.HistogramInto(t.Context(), counts, Buffer(t, dev, values...), float64(first), float64(first+length)))
			SameBits(t, Values(counts), slices.Repeat([]uint64{uint64(length / 10)}, 10))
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
