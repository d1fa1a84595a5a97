package reduce_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/guarded"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/reduce"
)

// edgeLengths lie around every power of two that is the size of a vector, a warp, a
// block, a tile or a grain, and around the 32 tiles that a GPU's look-back takes at a time.
var edgeLengths = func() []int {
	lengths := []int{3*8192 + 17, 33*8192 + 1}
	for _, scanTile := range []int{17 * 256, 33 * 256} {
		lengths = append(lengths, scanTile/8-1, scanTile/8+1, scanTile-1, scanTile, scanTile+1, 33*scanTile+1)
	}
	for shift := range 19 {
		lengths = append(lengths, 1<<shift-1, 1<<shift, 1<<shift+1)
	}
	slices.Sort(lengths)
	return slices.Compact(lengths)
}()

var background = context.Background()

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 15)) }

func drawn[T any](n int, draw func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}

func anyBits[T any](rng *rand.Rand, n int) []T {
	return memview.As[T](drawn(n*memview.Size[T]()/8+memview.Size[T](), rng.Uint64))[:n:n]
}

// shifted puts values on dev off their alignment, after so many elements. The caller closes it.
func shifted[T any](dev backend.Device, shift int, values []T) backend.Buffer[T] {
	whole := Must(backend.AllocFrom(dev, "test", append(anyBits[T](seeded(shift), shift), values...)))
	return Must(whole.Slice(shift, whole.Len()))
}

// calls makes each call of the package on buffers of one length.
func calls(ctx context.Context, floats backend.Buffer[float32], words, out backend.Buffer[uint32], bins backend.Buffer[uint64]) map[string]error {
	_, sumErr := reduce.Sum(ctx, floats)
	_, _, minMaxErr := reduce.MinMax(ctx, floats)
	_, histogramErr := reduce.HistogramInto(ctx, bins, floats, 0, 1)
	_, scanErr := reduce.ScanInto(ctx, out, words)
	_, compactErr := reduce.CompactInto(ctx, out, words, words)
	return map[string]error{"Sum": sumErr, "MinMax": minMaxErr, "HistogramInto": histogramErr, "ScanInto": scanErr, "CompactInto": compactErr}
}

func TestEveryCallReportsMisuse(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		floats, words, out, bins := Buffer[float32](t, dev, 1, 2), Buffer[uint32](t, dev, 1, 2), Buffer[uint32](t, dev, 0, 0), Buffer[uint64](t, dev, 0)
		expect := func(want error, got map[string]error, names ...string) {
			t.Helper()
			for name, err := range got {
				if (names == nil || slices.Contains(names, name)) && !errors.Is(err, want) {
					t.Errorf("%s: got %v, want %v", name, err, want)
				}
			}
		}
		expect(nil, calls(t.Context(), floats, words, out, bins))

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		expect(context.Canceled, calls(ended, floats, words, out, bins))

		other := Open(t, "cpu")
		expect(backend.ErrWrongDevice, calls(t.Context(), floats, words, Buffer[uint32](t, other, 0, 0), Buffer[uint64](t, other, 0)), "HistogramInto", "ScanInto", "CompactInto")

		Must(0, errors.Join(floats.Close(), words.Close()))
		expect(backend.ErrClosed, calls(t.Context(), floats, words, out, bins))
	})
}

func TestTheZeroBufferIsEmpty(t *testing.T) {
	var words backend.Buffer[uint32]
	for name, err := range calls(t.Context(), backend.Buffer[float32]{}, words, words, Buffer[uint64](t, Open(t, "cpu"), 0)) {
		if name == "MinMax" {
			Refused(t, err, "empty")
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func checkAll(t *testing.T, dev backend.Device, seed, n int) {
	rng := seeded(seed)
	checkSum(t, dev, 0, drawn(n, rng.NormFloat64))
	checkSum(t, dev, 0, drawn(n, rng.Float32))
	checkMinMax(t, dev, 0, anyBits[int32](rng, n))
	checkMinMax(t, dev, 0, anyBits[uint64](rng, n))
	checkHistogram(t, dev, 0, drawn(n, rng.Float32), 7, 0.1, 0.9)
	checkScan(t, dev, 0, anyBits[uint64](rng, n))
	checkCompact(t, dev, 0, anyBits[uint32](rng, n), keepFlags(rng, n, 0.5))
}

func TestNothingIsTouchedOutsideABuffer(t *testing.T) {
	for _, path := range cpu.Paths() {
		for _, side := range guarded.Sides {
			t.Run(fmt.Sprint(path, "/", side), func(t *testing.T) {
				dev := Must(guarded.Open(path, side))
				defer dev.Close()
				for _, n := range []int{1, 15, 17, 33, 8193} {
					checkAll(t, dev, n, n)
				}
			})
		}
	}
}

// A user's test of a kernel may end in any of these calls.
func TestOnThePTXRunnerAndTheSourceDevice(t *testing.T) {
	runner := Must(kerneltest.OpenRunner())
	defer runner.Close()
	checkAll(t, runner, 1, 20000)
	checkAll(t, Open(t, "cpu:source"), 1, 20000)
}

func TestManyGoroutinesAtOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		var all sync.WaitGroup
		for seed := range 24 {
			all.Go(func() { t.Run("", func(t *testing.T) { checkAll(t, dev, seed, 1+seed*3001) }) })
		}
		all.Wait()
	})
}
