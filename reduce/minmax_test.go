package reduce_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func checkMinMax[T reduce.Number](t *testing.T, dev backend.Device, shift int, values []T) {
	x := shifted(dev, shift, values)
	defer x.Close()
	least, greatest, err := reduce.MinMax(t.Context(), x)
	Must(0, err)
	want := []T{slices.Min(values), slices.Max(values)}
	if math.IsNaN(float64(want[0])) {
		bits := uint64(math.MaxInt64) >> (64 - 8*memview.Size[T]())
		want = slices.Repeat([]T{*memview.View[T](&bits)}, 2)
	}
	SameBits(t, []T{least, greatest}, want)
}

func minMaxOfType[T reduce.Number](t *testing.T, dev backend.Device) {
	for i, n := range edgeLengths[1:] {
		rng := seeded(n)
		values := anyBits[T](rng, n)
		checkMinMax(t, dev, i%7, values)
		// Without NaNs, and with the extremes at each end, where a thread or a lane could miss them.
		for k := range values {
			values[k] = T(10 + rng.IntN(90))
		}
		values[0], values[n-1] = 3, 120
		checkMinMax(t, dev, i%7, values)
		for k := range values {
			values[k] = -values[k]
		}
		checkMinMax(t, dev, i%7, values)
	}
}

func TestMinMaxOfEveryType(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, test := range []func(*testing.T, backend.Device){
			minMaxOfType[int8], minMaxOfType[int16], minMaxOfType[int32], minMaxOfType[int64],
			minMaxOfType[uint8], minMaxOfType[uint16], minMaxOfType[uint32], minMaxOfType[uint64],
			minMaxOfType[weight], minMaxOfType[float64],
		} {
			test(t, dev)
		}
	})
}

func TestMinMaxOfSpecialFloats(t *testing.T) {
	special := []float64{0, math.Copysign(0, -1), 0x1p-149, -0x1p-149, 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN()}
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, x := range special {
			for _, y := range special {
				checkMinMax(t, dev, 0, append(slices.Repeat([]float64{x}, 31), y))
				checkMinMax(t, dev, 0, append(slices.Repeat([]float32{float32(x)}, 31), float32(y)))
			}
		}
		_, _, err := reduce.MinMax(t.Context(), Buffer[int32](t, dev))
		Refused(t, err, "empty")
	})
}
