package reduce_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func TestDotIsTheSumOfTheProducts(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		rng := seeded(33)
		for _, n := range []int{0, 1, 33, 1025, 20_000} {
			checkDot(t, dev, n, func() float32 { return withExponent[float32](rng, 0, 0xFE) })
			checkDot(t, dev, n, func() float64 { return withExponent[float64](rng, 400, 1500) })
			checkDot(t, dev, n, rng.NormFloat64)
			checkDot(t, dev, n, func() float64 { return []float64{0, -2, 1e300, math.Inf(1)}[rng.IntN(4)] })
		}
		_, err := reduce.Dot(t.Context(), Buffer(t, dev, 1.0), Buffer(t, dev, 1.0, 2))
		Refused(t, err, "1 and 2")
	})
}

func checkDot[T reduce.Float](t *testing.T, dev backend.Device, n int, draw func() T) {
	t.Helper()
	x, y := drawn(n, draw), drawn(n, draw)
	var want reduce.Accumulator
	products := make([]float64, n)
	for i := range products {
		products[i] = float64(x[i]) * float64(y[i])
	}
	Must(0, want.Add(products...))
	SameBits(t, []float64{Must(reduce.Dot(t.Context(), Buffer(t, dev, x...), Buffer(t, dev, y...)))}, []float64{want.Sum()})
}
