package bench

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/sphoton"
)

// At the default size on a GPU, the reductions take 2^28 numbers. benchmarks/cub_peer.cu has the same jobs.
func reductions() []Benchmark {
	return slices.Concat(ofFloats[float32](), ofFloats[float64](), []Benchmark{
		scan[uint32](), scan[uint64](), compact[uint32]("uint32"), compact[uint64]("uint64"), compact[sphoton.Photon]("photons"),
	})
}

func shareOf[T any]() float64 { return min(float64(memview.Size[T]())/16, 1) }

// drawn repeats a stretch of values, since drawing them all on the host would take too long.
func drawn[T any](r *Rig, n int, draw func(*philox.State) T) backend.Buffer[T] {
	const stretch = 1 << 20
	values, rng := make([]T, min(n, stretch)), philox.New(1, 0, 0)
	for i := range values {
		values[i] = draw(rng)
	}
	b := buffer[T](r, n)
	for first := 0; first < n && r.err == nil; first += stretch {
		part, err := b.Slice(first, min(first+stretch, n))
		r.err = errors.Join(err, part.Upload(values[:part.Len()]))
	}
	return b
}

func word64(rng *philox.State) uint64 { return uint64(rng.Uint32())<<32 | uint64(rng.Uint32()) }

// normal fills a float64's low bits too.
func normal[T reduce.Float](rng *philox.State) T {
	return T(float64(rng.Normal()) * (1 + 0x1p-20*float64(rng.Uniform())))
}

// anyExponent is any finite float.
func anyExponent[T reduce.Float](rng *philox.State) T {
	bits := word64(rng)
	x := *memview.View[T](&bits)
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return 0
	}
	return x
}

func ofFloats[T reduce.Float]() []Benchmark {
	reading := func(call, data string, draw func(*philox.State) T, prepare func(*Rig, backend.Buffer[T]) func() error) Benchmark {
		return Benchmark{fmt.Sprintf("reduce/%s/%T%s", call, T(0), data), Traffic, shareOf[T](), func(r *Rig) Job {
			x := drawn(r, r.bytes/memview.Size[T](), draw)
			return Job{Items: x.Len(), Bytes: x.Bytes().Len(), Run: prepare(r, x)}
		}}
	}
	sum := func(r *Rig, x backend.Buffer[T]) func() error {
		return func() error {
			_, err := reduce.Sum(r.ctx, x)
			return err
		}
	}
	minMax := func(r *Rig, x backend.Buffer[T]) func() error {
		return func() error {
			_, _, err := reduce.MinMax(r.ctx, x)
			return err
		}
	}
	histogram := func(bins int) func(*Rig, backend.Buffer[T]) func() error {
		return func(r *Rig, x backend.Buffer[T]) func() error {
			counts := buffer[uint64](r, bins)
			return func() error {
				_, err := reduce.HistogramInto(r.ctx, counts, x, -4, 4)
				return err
			}
		}
	}
	one := func(*philox.State) T { return 1 }
	return []Benchmark{
		reading("sum", "", normal[T], sum), reading("sum", "/wide", anyExponent[T], sum), reading("minmax", "", normal[T], minMax),
		reading("hist256", "", normal[T], histogram(256)), reading("hist256", "/one-bin", one, histogram(256)),
		reading("hist4096", "", normal[T], histogram(4096)), reading("hist4096", "/one-bin", one, histogram(4096)),
		reading("hist65536", "", normal[T], histogram(65536)), reading("hist65536", "/one-bin", one, histogram(65536)),
	}
}

func scan[T reduce.Integer]() Benchmark {
	return Benchmark{fmt.Sprintf("reduce/scan/%T", T(0)), Traffic, shareOf[T](), func(r *Rig) Job {
		src := drawn(r, r.bytes/memview.Size[T](), func(rng *philox.State) T { return T(word64(rng)) })
		job := into(r, func(dst backend.Buffer[T]) error {
			_, err := reduce.ScanInto(r.ctx, dst, src)
			return err
		})
		job.Bytes *= 2
		return job
	}}
}

// compact keeps half of the elements, at random.
func compact[T any](name string) Benchmark {
	return Benchmark{"reduce/compact/" + name, Traffic, shareOf[T](), func(r *Rig) Job {
		n := r.bytes / memview.Size[T]()
		src, keep := buffer[T](r, n), drawn(r, n, func(rng *philox.State) uint32 { return rng.Uint32() % 2 })
		words, err := src.Words()
		r.err = errors.Join(r.err, err, fillWithNoise(r, words))
		job := into(r, func(dst backend.Buffer[T]) error {
			_, err := reduce.CompactInto(r.ctx, dst, src, keep)
			return err
		})
		job.Bytes += job.Bytes/2 + keep.Bytes().Len()
		return job
	}}
}
