package backend_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/backend/kernelrt"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

// unmapped is a GPU whose kernels cannot reach pinned memory.
type unmapped struct{ backend.Driver }

func (unmapped) Pin([]byte) (backend.Memory, error) { return backend.Memory{}, nil }

func everywhere(t *testing.T, test func(t *testing.T, dev backend.Device)) {
	Each(t, test)
	for name, open := range map[string]func() (backend.Device, error){
		"ptx-runner": kerneltest.OpenRunner,
		"workers":    func() (backend.Device, error) { return cpu.Open(cpu.Options{Workers: 7}) },
		"unmapped": func() (backend.Device, error) {
			driver, err := cuda.NewDriver(cuda.Options{})
			if err != nil {
				return nil, err
			}
			return backend.NewDevice(unmapped{driver}), nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "unmapped" {
				Open(t, "cuda")
			}
			dev := Must(open())
			t.Cleanup(func() { dev.Close() })
			test(t, dev)
		})
	}
}

func failsAt(t *testing.T, err error, item int, cause string) {
	t.Helper()
	failure, ok := errors.AsType[*backend.ItemError](err)
	if !ok || !errors.Is(err, backend.ErrKernel) || failure.Item != item || !strings.HasPrefix(failure.Cause, cause) {
		t.Errorf("got %v, want item %d to fail with %q", err, item, cause)
	}
}

func TestTheLowestFailingItemIsNamedAndTheDeviceGoesOn(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const n = 30_000
		for _, first := range []int{0, 1, 255, 4097, n - 1} {
			steps, out := make([]int64, n), Buffer(t, dev, make([]int64, n)...)
			for i := range steps {
				steps[i] = int64(i)
				if i >= first && i%3 == first%3 {
					steps[i] = []int64{-1, math.MaxInt64, n}[i%3]
				}
			}
			err := specimens.GatherKernel.Run(t.Context(), dev, n, specimens.GatherArgs{From: Buffer(t, dev, steps...), Out: out})
			failsAt(t, err, first, "index out of range at specimens.go:")
			if !strings.Contains(fmt.Sprint(err), `run "Gather"`) {
				t.Error(err)
			}
			SameBits(t, Values(out)[:first], steps[:first])
		}
		Must(0, specimens.GatherKernel.Run(t.Context(), dev, 1, specimens.GatherArgs{From: Buffer[int64](t, dev, 0), Out: Buffer[int64](t, dev, 0)}))
	})
}

func TestAStreamingKernelTouchesNothingPastItsBuffer(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		for _, length := range []int{0, 1, 1023, 1024, 2500} {
			whole := Buffer(t, dev, make([]uint32, 4000)...)
			err := specimens.CountKernel.Run(t.Context(), dev, 1<<40, specimens.CountArgs{Out: Must(whole.Slice(0, length))})
			failsAt(t, err, length, "index out of range")
			for i, got := range Values(whole) {
				if (got == uint32(i+1)) != (i < length) {
					t.Fatalf("with %d elements, number %d is %d", length, i, got)
				}
			}
		}
	})
}

func TestTwoItemsAtOneStoreFailTheRun(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const n = 30_000
		count := func(first, step, many int) ([]uint32, error) {
			both := Buffer[uint32](t, dev, 0, 0)
			args := specimens.IncrementArgs{Count: Must(both.Slice(0, 1)), Flag: Must(both.Slice(1, 2)), First: first, Step: step, Many: many, Times: 3}
			err := specimens.IncrementKernel.Run(t.Context(), dev, n, args)
			return Values(both), err
		}
		for _, c := range []struct{ first, step, many int }{{0, 1, 1000}, {0, 1, 2}, {5, n - 6, 2}, {4095, 1, 2}, {77, 4096, 5}} {
			_, err := count(c.first, c.step, c.many)
			advice := "its items race for Count[0]" // the runner sees every race for itself
			if !dev.Info().Emulated {
				failsAt(t, err, c.first+c.step, "it races with a lower item, as both store to one element of Count at races.go:")
				advice = "sync/atomic"
			}
			if !strings.Contains(fmt.Sprint(err), advice) {
				t.Error(err)
			}
			// One item may come there often, and no run leaves a claim for the next.
			for range 2 {
				SameBits(t, Must(count(c.first, c.step, 1)), []uint32{3, 3})
			}
		}
	})
}

func TestItemsThatMeetInALoopFailTheRun(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		args := specimens.SumRowsArgs{Sums: Buffer(t, dev, make([]uint32, 7)...), Items: 3, Stride: 3}
		Must(0, specimens.SumRowsKernel.Run(t.Context(), dev, 100, args))
		SameBits(t, Values(args.Sums), []uint32{1, 2, 3, 1, 2, 3, 1})
		args.Items = 100
		failsAt(t, specimens.SumRowsKernel.Run(t.Context(), dev, 100, args), 3, "it races with a lower item")
	})
}

func TestTheSourceDeviceLetsItemsShareAStore(t *testing.T) {
	dev := Open(t, "cpu:source")
	args := specimens.IncrementArgs{Count: Buffer[uint32](t, dev, 0), Flag: Buffer[uint32](t, dev, 0), Step: 1, Many: 1000, Times: 1}
	Must(0, specimens.IncrementKernel.Run(t.Context(), dev, 1000, args))
	SameBits(t, Values(args.Count), []uint32{1000})
}

func TestAFailurePastItem2To31OnAGPU(t *testing.T) {
	dev := Open(t, "cuda")
	args := specimens.FarArgs{Starts: Buffer[uint64](t, dev, 0, 10), Out: Buffer[uint32](t, dev, 0)}
	for _, args.Fails = range []int{1<<31 - 1, 1 << 31, 1<<31 + 1, 1 << 32, 5<<31 + 12345} {
		failsAt(t, specimens.FarKernel.Run(t.Context(), dev, 1<<34, args, backend.QuickItems()), args.Fails, "index out of range")
		out := Buffer[uint32](t, dev, 0, 0)
		Must(0, specimens.CountKernel.Run(t.Context(), dev, 2, specimens.CountArgs{Out: out}))
		SameBits(t, Values(out), []uint32{1, 2})
	}
}

// stops fails the test if run is still going long after it should have stopped.
func stops(t *testing.T, run func() error) error {
	result := make(chan error, 1)
	go func() { result <- run() }()
	select {
	case err := <-result:
		return err
	case <-time.After(time.Minute):
		panic(t.Name() + ": the kernel did not stop")
	}
}

func TestAnEndlessKernelStops(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const soon = 100 * time.Millisecond
		out := Buffer[uint64](t, dev, 0)
		spin := func(ctx context.Context, n int, args specimens.SpinArgs) error {
			args.Out = out
			return stops(t, func() error { return specimens.SpinKernel.Run(ctx, dev, n, args) })
		}
		Must(0, spin(t.Context(), 1, specimens.SpinArgs{From: 1, Fails: -1}))

		for name, c := range map[string]struct{ n, from int }{"one item": {1, 0}, "every item": {1 << 40, 0}, "items that turn slow": {1 << 40, 600_000}} {
			ctx, cancel := context.WithTimeout(t.Context(), soon)
			spare := Must(backend.Alloc[byte](dev, "spare", 1<<22))
			time.AfterFunc(soon/2, func() { // neither may hold the stop up
				runtime.GC()
				spare.Close()
			})
			deadline, _ := ctx.Deadline()
			if err := spin(ctx, c.n, specimens.SpinArgs{From: c.from, Fails: -1}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v", name, err)
			}
			t.Logf("%s: it stopped %v after its deadline", name, time.Since(deadline))
			cancel()
			spare.Close()
		}

		// As in Go, the items above a failure do not matter.
		failsAt(t, spin(t.Context(), 1000, specimens.SpinArgs{From: 4, Fails: 3}), 3, "panic: as asked at specimens.go:")

		time.AfterFunc(soon, func() { dev.Close() })
		if err := spin(t.Context(), 1000, specimens.SpinArgs{Fails: -1}); !errors.Is(err, backend.ErrClosed) {
			t.Errorf("closing the device: %v", err)
		}
	})
}

func TestRunsAtOnceHaveFailuresOfTheirOwn(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		out, done := Buffer[uint64](t, dev, 0), make(chan struct{})
		const runs = 24
		for fails := range runs {
			go func() {
				defer func() { done <- struct{}{} }()
				err := specimens.SpinKernel.Run(t.Context(), dev, runs/2, specimens.SpinArgs{Out: out, From: runs, Fails: fails})
				if fails < runs/2 {
					failsAt(t, err, fails, "panic")
				} else if err != nil {
					t.Error(err)
				}
			}()
		}
		for range runs {
			<-done
		}
	})
}

func TestTheSourceDeviceCallsTheFunctionItself(t *testing.T) {
	var order []int
	type args struct{ Out backend.Buffer[uint32] }
	definition := definitionFor[args]()
	kernel := kernelrt.New(func(i int, a *args) { order, a.Out.Data()[i] = append(order, i), 7 }, definition)
	dev := Open(t, "cpu:source")
	out := Buffer[uint32](t, dev, 0, 0, 0)
	err := kernel.Run(t.Context(), dev, 9, args{out})
	failsAt(t, err, 3, "panic: runtime error: index out of range [3] with length 3 at ")
	if !strings.Contains(err.Error(), "generated_test.go:") || fmt.Sprint(order[:3], Values(out)) != "[0 1 2] [7 7 7]" {
		t.Error(err, order, Values(out))
	}
}

func TestStaleCodeIsNotRun(t *testing.T) {
	type args struct{ N int }
	for advice, spoil := range map[string]func(*kernelrt.Definition){
		"k.go has changed since the kernel was generated: run go generate": func(d *kernelrt.Definition) {
			d.Sources = []kernelrt.Source{{Name: "k.go", Text: "new", Digest: "old"}}
		},
		"another version of args: run go generate":        func(d *kernelrt.Definition) { d.Entry = definitionFor[struct{ N uint }]().Entry },
		"an older lockstep-gen wrote it: run go generate": func(d *kernelrt.Definition) { d.Version = 1 },
		"update lockstep": func(d *kernelrt.Definition) { d.Version = kernelrt.Version + 1 },
	} {
		definition := definitionFor[args]()
		spoil(&definition)
		err := kernelrt.New(func(int, *args) {}, definition).Run(t.Context(), Open(t, "cpu"), 0, args{})
		if !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want %q", err, advice)
		}
	}
}

func definitionFor[A any]() kernelrt.Definition {
	return kernelrt.Definition{Version: kernelrt.Version, Name: "k", Entry: layout.Entry("k", layout.Of[A]()), ItemsPerThread: 1}
}
