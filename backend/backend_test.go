package backend_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

type scaleArgs struct {
	X  backend.Buffer[float32]
	By float32
}

// stubPTX is enough for the CPU, which only checks the entry's name.
func stubPTX[A any](name string) string { return ".entry " + layout.Entry(name, layout.Of[A]()) + "(" }

func definitionError[A any](t *testing.T) error {
	var args A
	return backend.NewKernel("k", "", func(backend.Range, *A) {}).Run(t.Context(), Open(t, "cpu"), 1, args)
}

func TestUnsupportedArgumentsSayWhatToChange(t *testing.T) {
	type padded struct {
		A uint64
		B uint32
	}
	Refused(t, definitionError[struct{ N int }](t), ".N", "int32 or int64")
	Refused(t, definitionError[struct{ P *float32 }](t), ".P", "backend.Buffer")
	Refused(t, definitionError[struct{ S [2][]byte }](t), ".S[0]", "backend.Buffer")
	Refused(t, definitionError[struct{ On bool }](t), "uint32")
	Refused(t, definitionError[struct{ Big [2000]uint32 }](t), "4080")
	Refused(t, definitionError[struct{ B backend.Buffer[padded] }](t), ".B[i]", "`_ [4]byte`")
	Refused(t, definitionError[struct {
		A uint32
		B uint64
	}](t), ".B", "4 bytes of hidden padding")
	Refused(t, definitionError[float32](t), "struct")
	_, err := backend.Alloc[*int](Open(t, "cpu"), "pointers", 1)
	Refused(t, err, "pointers")
	_, err = backend.Alloc[uint32](nil, "nowhere", 1)
	Refused(t, err, "nil")
}

func TestStalePTXIsRefusedWithoutAGPU(t *testing.T) {
	type older struct{ X backend.Buffer[float32] }
	for ptx, want := range map[string]string{stubPTX[older]("scale"): "another version of scaleArgs", "": "LOCKSTEP_KERNEL(scale)"} {
		err := backend.NewKernel("scale", ptx, func(backend.Range, *scaleArgs) {}).Run(t.Context(), Open(t, "cpu"), 1, scaleArgs{})
		if !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "go generate") {
			t.Errorf("got %v, want it to say %q", err, want)
		}
	}
}

func TestAPanicInATwinIsAnError(t *testing.T) {
	dev := Open(t, "cpu")
	x := Buffer(t, dev, make([]float32, 50000)...)
	scale := backend.NewKernel("scale", stubPTX[scaleArgs]("scale"), func(r backend.Range, a *scaleArgs) {
		for i := r.Lo; i < r.Hi; i++ {
			a.X.Data()[i] = a.By
		}
	})
	if err := scale.Run(t.Context(), dev, x.Len()+1, scaleArgs{x, 1}); !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), "index out of range") {
		t.Errorf("got %v", err)
	}
	if err := scale.Run(t.Context(), dev, x.Len(), scaleArgs{x, 2}); err != nil || Values(x)[49999] != 2 {
		t.Errorf("the next run: %v", err)
	}
}

func TestARunStopsBetweenSlabs(t *testing.T) {
	for _, want := range []error{context.Canceled, backend.ErrClosed} {
		dev := Open(t, "cpu")
		ctx, cancel := context.WithCancel(t.Context())
		stop := sync.OnceFunc(func() {
			if errors.Is(want, backend.ErrClosed) {
				go dev.Close()
			} else {
				cancel()
			}
		})
		endless := backend.NewKernel("k", stubPTX[scaleArgs]("k"), func(backend.Range, *scaleArgs) { stop() })
		if err := endless.Run(ctx, dev, math.MaxInt, scaleArgs{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		cancel()
	}
}

func TestCollectIntoFillsTheCallersSliceAndNoMore(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, n := range []int{0, 1, 9 << 20} { // the last is two batches on a GPU
			room := make([]uint32, n+2)
			Must(0, backend.CollectInto(t.Context(), dev, room[1:n+1], countFrom))
			SameBits(t, room, slices.Concat([]uint32{0}, Must(backend.Collect(t.Context(), dev, uint64(n), countFrom)), []uint32{0}))
		}
	})
	Refused(t, backend.CollectInto[uint32](t.Context(), nil, nil, nil), "nil")
}

func TestMemoryLimit(t *testing.T) {
	dev := Must(cpu.Open(cpu.Options{Memory: 1000}))
	defer dev.Close()
	first := Must(backend.Alloc[byte](dev, "first", 600))
	if _, err := backend.Alloc[byte](dev, "second", 600); !errors.Is(err, backend.ErrOutOfMemory) || !strings.Contains(err.Error(), `"second" (600 bytes)`) {
		t.Errorf("got %v", err)
	}
	first.Close()
	Must(backend.Alloc[byte](dev, "second", 600))
	if _, err := backend.Collect(t.Context(), dev, 1<<50, countFrom); !errors.Is(err, backend.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

func TestTheWrongItemsPerThreadIsRefusedWithoutAGPU(t *testing.T) {
	ptx := layout.ItemsNote("k") + "4\n" + stubPTX[scaleArgs]("k")
	run := func(n int) error {
		return backend.NewKernel("k", ptx, func(backend.Range, *scaleArgs) {}, backend.ItemsPerThread(n)).Run(t.Context(), Open(t, "cpu"), 1, scaleArgs{})
	}
	if err := run(2); run(4) != nil || !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), "ItemsPerThread(4), not 2") {
		t.Errorf("got %v", err)
	}
}

func TestAFillOrATwinThatNeverReturnsIsAnError(t *testing.T) {
	dev := Open(t, "cpu")
	for cause, leave := range map[string]func(){"oops": func() { panic("oops") }, "Goexit": runtime.Goexit} {
		twin := backend.NewKernel("k", stubPTX[scaleArgs]("k"), func(backend.Range, *scaleArgs) { leave() })
		_, fillErr := Gather(backend.Batches(t.Context(), dev, 1000, 10, func(_ context.Context, _ backend.Buffer[uint32], first uint64) error {
			if first == 500 {
				leave()
			}
			return nil
		}, backend.FillAhead()))
		for _, err := range []error{fillErr, twin.Run(t.Context(), dev, 1, scaleArgs{}), twin.Run(t.Context(), dev, 1<<20, scaleArgs{})} {
			if !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v", cause, err)
			}
		}
	}
}

func TestASlowTwinGetsSmallSlabsAndStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var done, largest atomic.Int64
	slow := backend.NewKernel("k", stubPTX[scaleArgs]("k"), func(r backend.Range, _ *scaleArgs) {
		largest.Store(max(largest.Load(), int64(r.Hi-r.Lo)))
		for range r.Hi - r.Lo {
			time.Sleep(5 * time.Millisecond)
			if done.Add(1) == 20 {
				cancel()
			}
		}
	})
	if err := slow.Run(ctx, Open(t, "cpu"), 4000, scaleArgs{}); !errors.Is(err, context.Canceled) || largest.Load() > 4 || done.Load() == 4000 {
		t.Errorf("got %v after %d items, in slabs of up to %d", err, done.Load(), largest.Load())
	}

	// A run that has nothing left to stop still reports that it was late.
	ctx, cancel = context.WithCancel(t.Context())
	late := backend.NewKernel("k", stubPTX[scaleArgs]("k"), func(backend.Range, *scaleArgs) { cancel() })
	if err := late.Run(ctx, Open(t, "cpu"), 1, scaleArgs{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAZeroKernelIsRefused(t *testing.T) {
	Refused(t, new(backend.Kernel[scaleArgs]).Run(t.Context(), Open(t, "cpu"), 1, scaleArgs{}), "NewKernel")
}
