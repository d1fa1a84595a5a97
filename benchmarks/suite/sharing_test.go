package suite

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

var sharingJobs = []job{
	{"scatter60", setUpScatter(60)}, {"scatter128", setUpScatter(128)}, {"scatter256", setUpScatter(256)},
	{"residual", setUpResidual}, {"dot", setUpDot},
	{"emit0.01", setUpEmit(4, 0.01)}, {"emit0.2", setUpEmit(4, 0.2)}, {"emit1", setUpEmit(4, 1)}, {"emitOnce", setUpEmit(1, 1)},
}

// tallyOf makes a tally, and the function with which plain Go adds to its own sums: through an array for each goroutine.
func tallyOf[T reduce.Float](t *trial, cells int) (reduce.Tally[T], func(add func(own []T))) {
	tally := Must(reduce.NewTally[T](t.dev, "suite", cells))
	t.owned = append(t.owned, tally)
	var mu sync.Mutex
	sums := sync.OnceValue(func() []float64 { return make([]float64, cells) })
	t.collections = append(t.collections, collection{
		clear: tally.Clear,
		write: func(w io.Writer) { Must(0, tally.Save(context.Background(), w)) },
		sizes: func() (ours, plain float64) { return sumOf(Must(tally.Sums(context.Background()))), sumOf(sums()) },
	})
	return tally, func(add func(own []T)) {
		own := make([]T, cells)
		add(own)
		mu.Lock()
		defer mu.Unlock()
		for k, all := 0, sums(); k < cells; k++ {
			all[k] += float64(own[k])
		}
	}
}

func sumOf(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum
}

// listOf makes a list, and the function that takes what a goroutine of plain Go has found.
func listOf(t *trial, capacity int) (reduce.List[hit], func(found []hit)) {
	list := Must(reduce.NewList[hit](t.dev, "suite", capacity))
	t.owned = append(t.owned, list)
	var mu sync.Mutex
	var pieces [][]hit
	elements := func() []hit { return Values(Must(list.Buffer(context.Background()))) }
	t.collections = append(t.collections, collection{
		clear: list.Clear,
		write: func(w io.Writer) { Must(w.Write(memview.Bytes(elements()))) },
		sizes: func() (ours, plain float64) { return float64(len(elements())), float64(len(slices.Concat(pieces...))) },
	})
	t.beforeRun = func() { Must(0, list.Clear(context.Background())) }
	t.beforePlain = func() { pieces = nil }
	return list, func(found []hit) {
		mu.Lock()
		defer mu.Unlock()
		pieces = append(pieces, found)
	}
}

func setUpScatter(side int) func(*trial) {
	return func(t *trial) {
		cells := t.size(side, side*side*side, side*side*side)
		mesh, inPrivate := tallyOf[float32](t, cells)
		use(t, scatterKernel, t.size(40, 1<<17, 1<<22), scatterArgs{mesh})
		t.usual = usual{"scatter", t.parts}
		t.plain = func(lo, hi int) {
			inPrivate(func(own []float32) {
				for i := lo; i < hi; i++ {
					state, weight := mix(uint32(i)+1), float32(0.1)
					for step := range uint32(deposits) {
						state = mix(state + step)
						own[uint64(state)*uint64(cells)>>32] += weight * float32(state>>8) * 0x1p-24
						weight *= 0.97
					}
				}
			})
		}
	}
}

func setUpResidual(t *trial) {
	n := t.size(37, 1024, 4096)
	u, power, next := values(n*n, t.Float32), values(n*n, t.Float32), make([]float32, n*n)
	change, inPrivate := tallyOf[float32](t, 100)
	args := residualArgs{heatArgs{in(t, u), out(t, next), in(t, power), n}, change, 7}
	t.run = func() error { return residualKernel.Run(context.Background(), t.dev, n, n, args) }
	t.usual = usual{"residual", n * n / 8}
	t.parts, t.plain = n, func(lo, hi int) {
		var sum float32
		for y := lo; y < hi; y++ {
			for x := range n {
				c := u[y*n+x]
				around := u[y*n+max(x-1, 0)] + u[y*n+min(x+1, n-1)] + u[max(y-1, 0)*n+x] + u[min(y+1, n-1)*n+x]
				d := 0.2*(around-4*c) + power[y*n+x]
				next[y*n+x] = c + d
				sum += d * d
			}
		}
		inPrivate(func(own []float32) { own[args.Slot] = sum })
	}
}

func setUpDot(t *trial) {
	n := t.size(1100, 1<<20, 1<<25)
	x, y := values(n, t.NormFloat64), values(n, t.NormFloat64)
	total, inPrivate := tallyOf[float64](t, 1)
	use(t, dotKernel, n, dotArgs{in(t, x), in(t, y), total})
	t.usual = usual{"dot", n / 16}
	t.plain = func(lo, hi int) {
		var sum float64
		for i := lo; i < hi; i++ {
			sum += x[i] * y[i]
		}
		inPrivate(func(own []float64) { own[0] = sum })
	}
}

// setUpEmit has an item append so many hits on average.
func setUpEmit(tries uint32, hits float64) func(*trial) {
	return func(t *trial) {
		n, chance := t.size(600, 1<<20, 1<<26), uint32(hits/float64(tries)*math.MaxUint32)
		list, keep := listOf(t, int(1.1*hits*float64(n))+100)
		use(t, emitKernel, n, emitArgs{list, tries, chance})
		t.usual = usual{"emit", n}
		t.plain = func(lo, hi int) {
			var found []hit
			for i := lo; i < hi; i++ {
				state := uint32(i)
				for try := range tries {
					if state = mix(state + try + 1); state <= chance {
						found = append(found, hitFrom(state))
					}
				}
			}
			keep(found)
		}
	}
}
