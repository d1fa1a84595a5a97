package reduce_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

//go:noinline
func plainSum[T reduce.Float](x []T) (s T) {
	for _, value := range x {
		s += value
	}
	return s
}

// besideThePlainLoop times the two by turns, so that both meet the same machine.
func besideThePlainLoop[T reduce.Float](b *testing.B, name string, draw func() T) {
	for _, n := range []int{1 << 16, 1 << 26} { // in the cache, and far beyond it
		for _, path := range cpu.Paths() {
			b.Run(fmt.Sprintf("%T/%s/%d/%s", T(0), name, n, path), func(b *testing.B) {
				dev := Must(cpu.Open(cpu.Options{Path: path, Workers: 1}))
				defer dev.Close()
				values := slices.Repeat(drawn(1<<16, draw), n>>16)
				x := Buffer(b, dev, values...)
				var plain, ours time.Duration
				for b.Loop() {
					start := time.Now()
					plainSum(values)
					middle := time.Now()
					Must(reduce.Sum(b.Context(), x))
					plain, ours = plain+middle.Sub(start), ours+time.Since(middle)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(b.N*n)/ours.Seconds()/1e6, "Mitems/s")
				b.ReportMetric(plain.Seconds()/ours.Seconds(), "times-plain-Go")
			})
		}
	}
}

func BenchmarkSumOnOneCore(b *testing.B) {
	rng := seeded(1)
	besideThePlainLoop(b, "normal", func() float32 { return float32(rng.NormFloat64()) })
	besideThePlainLoop(b, "normal", rng.NormFloat64)
	besideThePlainLoop(b, "wide", func() float32 { return withExponent[float32](rng, 0, 0xFE) })
	besideThePlainLoop(b, "wide", func() float64 { return withExponent[float64](rng, 0, 0x7FE) })
}
