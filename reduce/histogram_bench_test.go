package reduce_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func timeHistogram[T reduce.Number](b *testing.B, dev backend.Device, name string, n int, lo, hi float64, draw func() T) {
	b.Run(fmt.Sprintf("%T/%s", T(0), name), func(b *testing.B) {
		x, counts := Buffer(b, dev, slices.Repeat(drawn(1<<16, draw), n>>16)...), Buffer(b, dev, make([]uint64, 250)...)
		defer x.Close()
		for b.Loop() {
			Must(reduce.HistogramInto(b.Context(), counts, x, lo, hi))
		}
		b.ReportMetric(float64(b.N*n)/b.Elapsed().Seconds()/1e6, "Mitems/s")
	})
}

// BenchmarkHistogram has ends that are round and ends that are not, and values between edges and on them.
func BenchmarkHistogram(b *testing.B) {
	const noon, second = 1_798_545_600e9, 1e9
	rng := seeded(1)
	each := func(b *testing.B, dev backend.Device, n int) {
		timeHistogram(b, dev, "round", n, -4, 4, func() float32 { return float32(rng.NormFloat64()) })
		timeHistogram(b, dev, "other", n, -3.9, 4.1, func() float32 { return float32(rng.NormFloat64()) })
		timeHistogram(b, dev, "round", n, -4, 4, rng.NormFloat64)
		timeHistogram(b, dev, "other", n, -3.9, 4.1, rng.NormFloat64)
		timeHistogram(b, dev, "other-on-edges", n, 0, 0.7, func() float64 { return float64(rng.IntN(250)) * 0.7 / 250 })
		timeHistogram(b, dev, "on-edges", n, 0, 250, func() int32 { return rng.Int32N(250) })
		timeHistogram(b, dev, "nanoseconds", n, noon, noon+1000*second, func() int64 { return noon + rng.Int64N(1000*second) })
		timeHistogram(b, dev, "seconds", n, noon, noon+1000*second, func() int64 { return noon + rng.Int64N(1000)*second })
	}
	for _, path := range cpu.Paths() {
		b.Run("one-core/"+string(path), func(b *testing.B) {
			dev := Must(cpu.Open(cpu.Options{Path: path, Workers: 1}))
			defer dev.Close()
			each(b, dev, 1<<20)
		})
	}
	b.Run("cuda", func(b *testing.B) { each(b, Open(b, "cuda"), 1<<28) })
}
