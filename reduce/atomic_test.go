package reduce_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func withTheNaN[T reduce.WideNumber](x T) T {
	if !math.IsNaN(float64(x)) {
		return x
	}
	bits := slices.Repeat([]byte{0xFF}, memview.Size[T]())
	bits[len(bits)-1] = 0x7F
	return memview.As[T](bits)[0]
}

// offers gives the arguments for one kind of number, and a check of what the run has left.
func offers[T reduce.WideNumber](t *testing.T, dev backend.Device, rng *rand.Rand, n, cells int, checks *[]func(), edges ...T) specimens.ExtremeArgs[T] {
	draw := func(n int) []T {
		values := anyBits[T](rng, n)
		for i := range values {
			if rng.IntN(4) == 0 || math.IsNaN(float64(values[i])) && cells < 1000 {
				values[i] = edges[rng.IntN(len(edges))]
			}
		}
		return values
	}
	values, least, greatest, places := draw(n), draw(cells), draw(cells), drawn(n, func() int { return rng.IntN(cells) })
	args := specimens.ExtremeArgs[T]{Values: Buffer(t, dev, values...), Least: Buffer(t, dev, least...), Greatest: Buffer(t, dev, greatest...), Cells: Buffer(t, dev, places...)}
	for i, x := range values {
		for _, cell := range []int{0, places[i]} {
			least[cell], greatest[cell] = withTheNaN(min(least[cell], x)), withTheNaN(max(greatest[cell], x))
		}
	}
	*checks = append(*checks, func() {
		SameBits(t, Values(args.Least), least)
		SameBits(t, Values(args.Greatest), greatest)
	})
	return args
}

func TestAtomicMinAndMaxAreGosMinAndMax(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		for _, cells := range []int{1, 50, 1500, 6000} {
			const n = 3000
			rng, checks, minusZero := seeded(cells), []func(){}, math.Copysign(0, -1)
			edges := []float64{0, minusZero, 0, minusZero, math.Inf(1), math.Inf(-1), -math.NaN()}[:min(4+cells/20, 6+cells/1000, 7)]
			var narrow []float32
			for _, x := range edges {
				narrow = append(narrow, float32(x))
			}
			Must(0, specimens.ExtremesKernel.Run(background, dev, n, specimens.AllExtremeArgs{
				Int32: offers[int32](t, dev, rng, n, cells, &checks, 0, -1, 1), Uint32: offers[uint32](t, dev, rng, n, cells, &checks, 1<<31, 1<<31-1),
				Int: offers(t, dev, rng, n, cells, &checks, 0, -1, 1<<32), Uint64: offers[uint64](t, dev, rng, n, cells, &checks, 1<<63, 1<<32),
				Float32: offers(t, dev, rng, n, cells, &checks, narrow...), Float64: offers(t, dev, rng, n, cells, &checks, edges...),
			}))
			for _, check := range checks {
				check()
			}
		}
	})
}

func TestAnItemReadsWhatItHasAddedAtomically(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const n = 1000
		zeros := func() backend.Buffer[uint64] { return Buffer(t, dev, make([]uint64, n)...) }
		sums := zeros()
		for alias, want := range map[backend.Buffer[uint64]]uint64{sums: 43, zeros(): 3} {
			Must(0, sums.Upload(make([]uint64, n)))
			args := specimens.ReadBackArgs{Sums: sums, Alias: alias, Own: zeros(), Out: zeros()}
			Must(0, specimens.ReadBackKernel.Run(background, dev, n, args))
			SameBits(t, Values(args.Out), slices.Repeat([]uint64{want}, n))
			SameBits(t, Values(sums), slices.Repeat([]uint64{40}, n))
		}
	})
}

func TestALoopOverATableThatMayFitInSharedMemory(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const n = 300
		for _, size := range []int{1, 7, 2048, 2049} {
			points, want := make([]uint32, size), make([]uint32, size)
			for k := range points {
				points[k] = uint32(3 * (size - 1 - k))
			}
			for i := range n {
				want[size-1-min((i+1)/3, size-1)]++
			}
			args := specimens.NearestArgs{Points: Buffer(t, dev, points...), Counts: Buffer(t, dev, make([]uint32, size)...)}
			Must(0, specimens.NearestKernel.Run(background, dev, n, args))
			SameBits(t, Values(args.Counts), want)
		}
	})
}
