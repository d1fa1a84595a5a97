package reduce_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

// The large buffers repeat a pattern whose length is no multiple of any block's,
// and end in one other value. So math/big gives their results from the pattern.
const (
	period  = 100_003
	repeats = 1<<32/period + 100
	large   = period*repeats + 1
)

func repeated[T any](t *testing.T, dev backend.Device, pattern []T, last T) backend.Buffer[T] {
	x := Must(backend.Alloc[T](dev, "large", large))
	t.Cleanup(func() { x.Close() })
	Must(0, Must(x.Slice(0, len(pattern))).Upload(pattern))
	for done := period; done < large; done *= 2 {
		n := min(done, large-done)
		Must(0, Must(x.Slice(done, done+n)).CopyFrom(Must(x.Slice(0, n))))
	}
	Must(0, Must(x.Slice(large-1, large)).Upload([]T{last}))
	return x
}

func largeSum[T reduce.Float](t *testing.T, dev backend.Device, pattern []T) {
	const last = 0x1p-100
	x := repeated(t, dev, pattern, last)
	defer x.Close()
	var total reduce.Accumulator
	Must(0, reduce.Accumulate(t.Context(), &total, x))
	exact := exactSum(pattern)
	exact.Mul(exact, big.NewRat(repeats, 1))
	exact.Add(exact, new(big.Rat).SetFloat64(last))
	checkAccumulator(t, total, exact, large)
}

func TestMoreThanTwoToThe32Elements(t *testing.T) {
	gpu, rng := Open(t, "cuda"), seeded(32)
	if Must(gpu.Usage()).Free < 40<<30 {
		t.Skip("not run: it needs 40 GiB of GPU memory")
	}
	t.Run("Sum", func(t *testing.T) {
		largeSum(t, gpu, drawn(period, func() float32 { return withExponent[float32](rng, 0, 0xFE) }))
		largeSum(t, gpu, drawn(period, func() float64 { return withExponent[float64](rng, 0, 0x7FE-40) }))
		// These fill the cells of threads that have the most values.
		largeSum(t, gpu, slices.Repeat([]float64{0x1.fffffffffffffp0}, period))
		largeSum(t, gpu, slices.Repeat([]float64{-0x1.fffffffffffffp0}, period))
		largeSum(t, gpu, append(slices.Repeat([]float32{0x1.fffffep0}, period-1), 0x1.000002p-15))
	})
	t.Run("MinMax and HistogramInto", func(t *testing.T) {
		pattern := slices.Repeat([]float32{0.5}, period)
		pattern[7] = -1
		x := repeated(t, gpu, pattern, 2)
		if least, greatest, err := reduce.MinMax(t.Context(), x); least != -1 || greatest != 2 {
			t.Error(least, greatest, err)
		}
		for _, n := range []int{4, 1 << 20} {
			want := make([]uint64, n)
			bins := Buffer(t, gpu, want...)
			outside := Must(reduce.HistogramInto(t.Context(), bins, x, 0, 1))
			want[n/2] = (period - 1) * repeats
			if (outside != reduce.Outside{Under: repeats, Over: 1}) || !slices.Equal(Values(bins), want) {
				t.Errorf("%d bins differ, with %+v", n, outside)
			}
		}
	})
	t.Run("ScanInto of 32 bits", func(t *testing.T) { largeScan(t, gpu, anyBits[uint32](rng, period)) })
	t.Run("ScanInto of 64 bits", func(t *testing.T) { largeScan(t, gpu, anyBits[int64](rng, period)) })
	t.Run("SortByKey", func(t *testing.T) { largeSort(t, gpu) })
	t.Run("CompactInto", func(t *testing.T) {
		pattern, flags := anyBits[uint16](rng, period), slices.Repeat([]uint32{1}, period)
		flags[0] = 0
		dst := Must(backend.Alloc[uint16](gpu, "large", large))
		defer dst.Close()
		kept := Must(reduce.CompactInto(t.Context(), dst, repeated(t, gpu, pattern, 77), repeated(t, gpu, flags, 1)))
		if kept != large-repeats || kept <= math.MaxUint32 {
			t.Fatalf("%d were kept", kept)
		}
		SameBits(t, Values(Must(dst.Slice(kept-period, kept+1))), slices.Concat(pattern[1:], []uint16{77, 0}))
		for k := 0; k < repeats; k += 997 {
			SameBits(t, Values(Must(dst.Slice(k*(period-1), (k+1)*(period-1)))), pattern[1:])
		}
	})
}

func largeScan[T reduce.Integer](t *testing.T, dev backend.Device, pattern []T) {
	x := repeated(t, dev, pattern, 5)
	total := Must(reduce.ScanInto(t.Context(), x, x))
	var ofPattern T
	for _, value := range pattern {
		ofPattern += value
	}
	for k := repeats - 1; k >= 0; k -= 997 {
		want := []T{ofPattern * T(k)}
		for i, value := range pattern {
			want = append(want, want[i]+value)
		}
		SameBits(t, Values(Must(x.Slice(k*period, (k+1)*period+1))), want)
		if k == repeats-1 && total != want[period]+5 {
			t.Errorf("the total is %d, want %d", total, want[period]+5)
		}
	}
}

// Each place of the pattern has a key of its own, and so becomes a run of the output. The values count along the whole, so they show the order within a run.
func largeSort(t *testing.T, dev backend.Device) {
	if Must(dev.Usage()).Free < 60<<30 {
		t.Skip("not run: it needs 60 GiB of GPU memory")
	}
	const apart = 40_000
	places, pattern := seeded(34).Perm(period), make([]uint32, period)
	for rank, place := range places {
		pattern[place] = uint32(rank * apart)
	}
	keys, values := repeated(t, dev, pattern, math.MaxUint32), repeated(t, dev, slices.Repeat([]uint16{1}, period), 1)
	Must(reduce.ScanInto(t.Context(), values, values))
	Must(0, reduce.SortByKey(t.Context(), keys, values))
	for rank := period - 1; rank >= 0; rank -= 101 {
		want := make([]uint16, repeats)
		for k := range want {
			want[k] = uint16(k*period + places[rank])
		}
		SameBits(t, Values(Must(values.Slice(rank*repeats, (rank+1)*repeats))), want)
		SameBits(t, Values(Must(keys.Slice(rank*repeats, (rank+1)*repeats))), slices.Repeat([]uint32{uint32(rank * apart)}, repeats))
	}
	SameBits(t, Values(Must(keys.Slice(large-1, large))), []uint32{math.MaxUint32})
}
