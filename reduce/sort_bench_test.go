package reduce_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func timeSort[K reduce.WideNumber](b *testing.B, dev backend.Device, n int, draw func() K) (keys []K, restore, sort func()) {
	keys = drawn(n, draw)
	unsorted, sorted := Buffer(b, dev, keys...), Buffer(b, dev, keys...)
	return keys, func() { Must(0, sorted.CopyFrom(unsorted)) }, func() { Must(0, reduce.Sort(b.Context(), sorted)) }
}

func besideSlicesSort[K reduce.WideNumber](b *testing.B, name string, draw func() K) {
	b.Run(name, func(b *testing.B) {
		dev := Must(cpu.Open(cpu.Options{Workers: 1}))
		b.Cleanup(func() { Must(0, dev.Close()) })
		keys, restore, sort := timeSort(b, dev, 10_000_000, draw)
		sort()
		plain := slices.Clone(keys)
		TimesAsFast(b, func() { restore(); sort() }, func() { copy(plain, keys); slices.Sort(plain) }, "times-slices.Sort")
	})
}

func BenchmarkSortOnOneCore(b *testing.B) {
	besideSlicesSort(b, "uint32", rand.Uint32)
	besideSlicesSort(b, "float32", func() float32 { return float32(rand.NormFloat64()) })
	besideSlicesSort(b, "uint64", rand.Uint64)
	besideSlicesSort(b, "float64", rand.NormFloat64)
}

// besideCUB sorts pairs that are in no order. Both sides first copy the keys, since a sort is in place.
func besideCUB[K reduce.WideNumber](b *testing.B, n int, draw func() K) {
	b.Run(fmt.Sprintf("%T/%d", K(0), n), func(b *testing.B) {
		gpu := Open(b, "cuda")
		unsorted, keys, values := Buffer(b, gpu, drawn(n, draw)...), Buffer(b, gpu, make([]K, n)...), Buffer(b, gpu, make([]K, n)...)
		ours := MedianMicroseconds(b, func() {
			Must(0, backend.Queue(b.Context(), gpu, func(ctx context.Context) error {
				return errors.Join(backend.CopyInto(ctx, keys, unsorted), reduce.SortByKey(ctx, keys, values))
			}))
		})
		BesidePeer(b, ours, "sort", fmt.Sprintf("%T", K(0)), fmt.Sprint(n))
	})
}

// BenchmarkSortOnAGPU is beside CUB, if LOCKSTEP_PEER is the program of benchmarks/libraries_peer.cu.
func BenchmarkSortOnAGPU(b *testing.B) {
	besideCUB(b, 1<<20, rand.Uint32)
	besideCUB(b, 1<<26, rand.Uint32)
	besideCUB(b, 1<<26, rand.Uint64)
}
