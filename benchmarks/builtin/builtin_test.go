package builtin

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/benchmarks/internal/timing"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/reduce"
)

// A way is one way to do a job. Its output is fetched apart, so that a large one is not timed.
type way struct {
	run    func()
	output func() []byte
}

// Each job is set up on about so many bytes of data.
var jobs = []struct {
	name  string
	setUp func(t testing.TB, dev backend.Device, bytes int) (inGo, byHand way)
}{
	{"sum32", func(t testing.TB, dev backend.Device, bytes int) (way, way) {
		return setUpSum(t, dev, bytes, sum32Kernel)
	}},
	{"sum64", func(t testing.TB, dev backend.Device, bytes int) (way, way) {
		return setUpSum(t, dev, bytes, sum64Kernel)
	}},
	{"minMax", setUpMinMax},
	{"histogram", setUpHistogram},
	{"pick", setUpPick},
	{"product", setUpProduct},
	{"lookup", setUpLookup},
}

func TestGoGivesTheBitsOfTheBuiltInKernelsOnEveryDevice(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, job := range jobs {
			t.Run(job.name, func(t *testing.T) {
				inGo, byHand := job.setUp(t, dev, 1<<18)
				inGo.run()
				byHand.run()
				SameBits(t, inGo.output(), byHand.output())
			})
		}
	})
}

func BenchmarkGPU(b *testing.B) { printTable(b, "cuda", 1<<30) }
func BenchmarkCPU(b *testing.B) { printTable(b, "cpu", 1<<28) }

func printTable(b *testing.B, device string, bytes int) {
	dev := Open(b, device)
	table := timing.NewTable("Speed in Go over that by hand: "+dev.Info().Model, device)
	for _, job := range jobs {
		if !timing.IsChosen(job.name) {
			continue
		}
		inGo, byHand := job.setUp(b, dev, bytes)
		inGo.run() // the driver compiles each on first use
		byHand.run()
		times := timing.Race(inGo.run, byHand.run)
		table.Add(job.name, fmt.Sprintf("%v, and by hand %v", times[0], times[1]), timing.Speed(times[0], times[1]))
	}
	table.End()
}

// drawn is a buffer of n random values, which are the same in each call.
func drawn[T any](t testing.TB, dev backend.Device, n int, draw func(*rand.Rand) T) backend.Buffer[T] {
	rng := rand.New(rand.NewPCG(1, 2))
	values := make([]T, n)
	for i := range values {
		values[i] = draw(rng)
	}
	return Buffer(t, dev, values...)
}

func zeros[T any](t testing.TB, dev backend.Device, n int) backend.Buffer[T] {
	return Buffer(t, dev, make([]T, n)...)
}

func normal[T reduce.Float](rng *rand.Rand) T { return T(rng.NormFloat64()) }

// writing is a way whose output is a buffer.
func writing[T any](dst backend.Buffer[T], run func() error) way {
	return way{func() { Must(0, run()) }, func() []byte { return memview.Bytes(Values(dst)) }}
}

// returning is a way whose output comes to the host.
func returning[T any](run func() []T) way {
	var results []T
	return way{func() { results = run() }, func() []byte { return memview.Bytes(results) }}
}

func setUpSum[T reduce.Float](t testing.TB, dev backend.Device, bytes int, kernel *backend.Kernel[sumArgs[T]]) (inGo, byHand way) {
	ctx := t.Context()
	x := drawn(t, dev, bytes/memview.Size[T](), normal[T])
	total := Must(reduce.NewTally[T](dev, "total", 1))
	t.Cleanup(func() { Must(0, total.Close()) })
	inGo = returning(func() []float64 {
		Must(0, total.Clear(ctx))
		Must(0, kernel.Run(ctx, dev, x.Len(), sumArgs[T]{x, total}))
		return Must(total.Sums(ctx))
	})
	return inGo, returning(func() []float64 { return []float64{Must(reduce.Sum(ctx, x))} })
}

func setUpMinMax(t testing.TB, dev backend.Device, bytes int) (inGo, byHand way) {
	ctx := t.Context()
	x := drawn(t, dev, bytes/4, normal[float32])
	extremes := zeros[float32](t, dev, 2)
	args := minMaxArgs{x, Must(extremes.Slice(0, 1)), Must(extremes.Slice(1, 2))}
	inGo = returning(func() []float32 {
		Must(0, extremes.Upload([]float32{float32(math.Inf(1)), float32(math.Inf(-1))}))
		Must(0, minMaxKernel.Run(ctx, dev, x.Len(), args))
		return Values(extremes)
	})
	return inGo, returning(func() []float32 {
		least, greatest, err := reduce.MinMax(ctx, x)
		return Must([]float32{least, greatest}, err)
	})
}

// The range starts at 0 and the bins are a power of two wide, so the kernel in Go rounds nothing.
func setUpHistogram(t testing.TB, dev backend.Device, bytes int) (inGo, byHand way) {
	const bins, hi = 256, 8
	ctx := t.Context()
	x := drawn(t, dev, bytes/4, func(rng *rand.Rand) float32 { return hi/2 + normal[float32](rng) })
	args := histogramArgs{x, zeros[uint64](t, dev, bins), 0, bins / hi}
	inGo = writing(args.Counts, func() error { return histogramKernel.Run(ctx, dev, x.Len(), args) })
	counts := zeros[uint64](t, dev, bins)
	return inGo, writing(counts, func() error {
		_, err := reduce.HistogramInto(ctx, counts, x, 0, hi)
		return err
	})
}

// The records are as wide as photons.
func setUpPick(t testing.TB, dev backend.Device, bytes int) (inGo, byHand way) {
	const width = 16
	ctx := t.Context()
	n := bytes / 4 / width
	indices := drawn(t, dev, n, func(rng *rand.Rand) uint32 { return rng.Uint32N(uint32(n)) })
	args := pickArgs{zeros[uint32](t, dev, n*width), drawn(t, dev, n*width, (*rand.Rand).Uint32), indices, width}
	inGo = writing(args.Dst, func() error { return pickKernel.Run(ctx, dev, n*width, args) })
	dst := zeros[[width]uint32](t, dev, n)
	src := drawn(t, dev, n, func(rng *rand.Rand) (record [width]uint32) {
		for k := range record {
			record[k] = rng.Uint32()
		}
		return record
	})
	return inGo, writing(dst, func() error { return ranges.PickInto(ctx, backend.Buffer[uint32]{}, dst, src, indices) })
}

func setUpProduct(t testing.TB, dev backend.Device, bytes int) (inGo, byHand way) {
	const width, middle, last = 3, 1000, 7
	ctx := t.Context()
	first := bytes / 4 / width / (middle * last)
	n := first * middle * last
	factors := [6]ranges.Interval{{Lo: 0, Hi: uint32(first)}, {Lo: 5, Hi: 5 + middle}, {Lo: 1, Hi: 1 + last}}
	args := productArgs{zeros[uint32](t, dev, n*width), factors, width}
	inGo = writing(args.Dst, func() error { return productKernel.Run(ctx, dev, n, args) })
	dst := zeros[[width]uint32](t, dev, n)
	return inGo, writing(dst, func() error { return ranges.ProductInto(ctx, dst, factors[:width]...) })
}

func setUpLookup(t testing.TB, dev backend.Device, bytes int) (inGo, byHand way) {
	const width = 1 << 14
	ctx := t.Context()
	height := bytes / 4 / width
	texels := make([]float32, width*height)
	for i := range texels {
		texels[i] = float32(i%width) / width
	}
	table := Must(backend.NewTexture(dev, "table", width, height, texels, backend.TextureOptions{Filter: cumath.Linear, Normalized: true}))
	t.Cleanup(func() { Must(0, table.Close()) })
	args := lookupArgs{zeros[float32](t, dev, len(texels)), table}
	inGo = writing(args.Dst, func() error { return lookupKernel.Run(ctx, dev, width, height, args) })
	dst := zeros[float32](t, dev, len(texels))
	return inGo, writing(dst, func() error { return qcerenkov.LookupInto(ctx, dst, table) })
}
