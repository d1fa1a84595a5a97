package backend_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/pprof"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/guarded"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// counted gives a buffer whose words count up from 0, and a check that those of the first elements, or the last, have gained 1.
func counted[T any](t *testing.T, dev backend.Device, n int, checks *[]func(done int), fromEnd bool) backend.Buffer[T] {
	elements := make([]T, n)
	words := memview.Bytes(elements)
	for i := 0; i < len(words); i += 4 {
		words[i] = byte(i / 4 % 200)
	}
	buffer := Buffer(t, dev, elements...)
	*checks = append(*checks, func(done int) {
		changed := elements[:done]
		if fromEnd {
			changed = elements[n-done:]
		}
		for i := range memview.As[uint32](changed) {
			memview.As[uint32](changed)[i]++
		}
		SameBits(t, Values(buffer), elements)
	})
	return buffer
}

func checkEdges(t *testing.T, dev backend.Device) {
	for _, n := range []int{0, 1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 255, 256, 257} {
		for _, c := range []struct{ shift, items, done int }{{0, n, n}, {0, n / 2, n / 2}, {-3, n + 40, n}, {-17, n + 17, n}} {
			var checks []func(int)
			args := specimens.EdgesArgs{
				Bytes: Buffer(t, dev, make([]uint8, n)...), Doubles: Buffer(t, dev, make([]float64, n)...), Shift: c.shift,
				Words: counted[uint32](t, dev, n, &checks, false), Triples: counted[[3]uint32](t, dev, n, &checks, false),
				Fives: counted[[5]uint32](t, dev, n, &checks, false), Lines: counted[[16]uint32](t, dev, n, &checks, false),
				Reversed: counted[[6]uint32](t, dev, n, &checks, true),
			}
			Must(0, specimens.EdgesKernel.Run(t.Context(), dev, c.items, args))
			for _, check := range checks {
				check(c.done)
			}
			SameBits(t, Values(args.Bytes), append(slices.Repeat([]uint8{1}, c.done), make([]uint8, n-c.done)...))
			SameBits(t, Values(args.Doubles), append(slices.Repeat([]float64{1}, c.done), make([]float64, n-c.done)...))

			args.Shift = 0
			failsAt(t, specimens.EdgesKernel.Run(t.Context(), dev, n+20, args), n, "index out of range at edges.go:")
		}
	}
}

func TestCountsAroundEachWidthOnEveryDevice(t *testing.T) { everywhere(t, checkEdges) }

func TestNoLaneReachesOutsideABuffer(t *testing.T) {
	if !guarded.Fenced {
		t.Skip("not run: this system has no guard pages")
	}
	for _, path := range cpu.Paths() {
		for _, side := range guarded.Sides {
			t.Run(fmt.Sprint(path, "/", side), func(t *testing.T) {
				dev := Must(guarded.Open(path, side))
				t.Cleanup(func() { dev.Close() })
				checkEdges(t, dev)
			})
		}
	}
}

func TestSegmentIsABinarySearchOnEveryDevice(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		Property(t, func(r *rapid.T) {
			number := rapid.OneOf(rapid.Int64Range(-50, 400), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, 1 << 32}))
			starts, ids := rapid.SliceOfN(number, 0, 40).Draw(r, "starts"), rapid.SliceOfN(number, 0, 20).Draw(r, "ids")
			slices.Sort(starts)
			for id := range rapid.Int64Range(0, 600).Draw(r, "rising ids") {
				ids = append(ids, id-60)
			}
			want := make([]int64, len(ids))
			for i, id := range ids {
				want[i] = int64(sort.Search(len(starts), func(k int) bool { return starts[k] > id }) - 1)
			}
			args := specimens.RunsArgs{Starts: Buffer(t, dev, starts...), IDs: Buffer(t, dev, ids...), Out: Buffer(t, dev, ids...)}
			Must(0, specimens.RunsKernel.Run(t.Context(), dev, len(ids), args))
			SameBits(r, Values(args.Out), want)
		})
	})
}

type squaresArgs struct{ Out backend.Buffer[uint32] }

// withTwin is a hand-written kernel, as far as the CPU can tell.
func withTwin(twin func(backend.Range, *squaresArgs), opts ...backend.Option) *backend.Kernel[squaresArgs] {
	return backend.NewKernel("squares", ".entry "+layout.Entry("squares", layout.Of[squaresArgs]())+"(", twin, opts...)
}

func TestAGeneratedTwin(t *testing.T) {
	roots := make([]uint32, 1000)
	for i := range roots {
		roots[i] = uint32(3 * i)
	}
	kernel := withTwin(func(r backend.Range, a *squaresArgs) {
		specimens.SquaresTwin.Do(r, &specimens.SquaresArgs{Out: a.Out, Roots: roots})
	})
	for _, path := range cpu.Paths() {
		dev := Open(t, "cpu:"+string(path))
		out := Buffer(t, dev, make([]uint32, 1001)...)
		Must(0, kernel.Run(t.Context(), dev, 1000, squaresArgs{out}))
		for i, got := range Values(out)[:1000] {
			if got != uint32(9*i*i) {
				t.Fatalf("%s: item %d gave %d", path, i, got)
			}
		}
		err := kernel.Run(t.Context(), dev, 1001, squaresArgs{out})
		failsAt(t, err, 1000, "index out of range at edges.go:")
		Must(0, kernel.Run(t.Context(), dev, 1000, squaresArgs{out})) // the failure is not kept
	}
}

func TestATwinTakesAnyPathButNoItemBelowZero(t *testing.T) {
	dev := Open(t, "cpu")
	square := func(r backend.Range) ([]uint32, error) {
		out := Buffer[uint32](t, dev, 0, 0)
		err := withTwin(func(_ backend.Range, a *squaresArgs) {
			specimens.SquaresTwin.Do(r, &specimens.SquaresArgs{Out: a.Out, Roots: []uint32{2, 3}})
		}).Run(t.Context(), dev, 1, squaresArgs{out})
		return Values(out), err
	}
	for _, path := range []backend.Path{"", backend.AVX2, backend.AVX512, backend.NEON} {
		SameBits(t, Must(square(backend.Range{Hi: 2, Path: path})), []uint32{4, 9})
		if _, err := square(backend.Range{Lo: -5, Hi: 2, Path: path}); !strings.HasSuffix(fmt.Sprint(err), "its range starts at -5") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// The items are far from 0, where a conversion to 32 bits changes their numbers.
func TestAnIndexOf32BitsWrapsAround(t *testing.T) {
	for _, path := range cpu.Paths() {
		for _, first := range []int{1<<32 - 50, 5<<32 - 1, 1<<31 - 20} {
			args := specimens.WrapsArgs{Unsigned: make([]uint32, 70), Signed: make([]uint32, 70), From: first}
			specimens.WrapsTwin.Do(backend.Range{Lo: first, Hi: first + 100, Path: path}, &args)
			want := make([]uint32, 70)
			for i := first; i < first+100; i++ {
				if uint32(i) < 70 {
					want[uint32(i)] = uint32(i - first + 1)
				}
			}
			SameBits(t, args.Unsigned, want)
			SameBits(t, args.Signed, want)
		}
	}
}

func TestATwinIsToldItsDevicesPath(t *testing.T) {
	for _, want := range cpu.Paths() {
		var got backend.Path
		Must(0, withTwin(func(r backend.Range, _ *squaresArgs) { got = r.Path }).Run(t.Context(), Open(t, "cpu:"+string(want)), 1, squaresArgs{}))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// spinning starts an item that never ends, on each core, and gives a function that stops them.
func spinning(t *testing.T, dev backend.Device) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	args, ended := specimens.SpinArgs{Out: Buffer[uint64](t, dev, 0), Fails: -1}, make(chan error)
	go func() { ended <- specimens.SpinKernel.Run(ctx, dev, 1<<30, args) }()
	time.Sleep(200 * time.Millisecond)
	return func() {
		cancel()
		if err := stops(t, func() error { return <-ended }); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}

// The kernel is stopped only after the collections, so code that kept the collector waiting would hang.
func TestGarbageIsCollectedDuringAnEndlessKernel(t *testing.T) {
	for _, path := range cpu.Paths() {
		stop := spinning(t, Open(t, "cpu:"+string(path)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := time.Now()
		runtime.GC()
		collected := time.Now()
		runtime.ReadMemStats(&after)
		stop()
		t.Logf("%s: a collection took %v, and the cancel %v", path, collected.Sub(start), time.Since(collected))
		if after.NumGC == before.NumGC {
			t.Error("nothing was collected")
		}
	}
}

func TestAProfileNamesTheKernel(t *testing.T) {
	names := map[backend.Path]string{backend.Portable: "Portable", backend.AVX2: "AVX2", backend.AVX512: "AVX512", backend.NEON: "NEON"}
	for _, path := range cpu.Paths() {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			t.Skipf("not run: %v", err)
		}
		stop := spinning(t, Open(t, "cpu:"+string(path)))
		time.Sleep(300 * time.Millisecond)
		stop()
		pprof.StopCPUProfile()
		if name := "specimens.lockstep" + names[path] + "_Spin"; !bytes.Contains(Must(io.ReadAll(Must(gzip.NewReader(&profile)))), []byte(name)) {
			t.Errorf("the profile lacks %s", name)
		}
	}
}
