package backend_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/fillkernel"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/ranges"
)

var turnsAndAhead = [][]backend.FillOption{nil, {backend.FillAhead()}}

func countFrom(ctx context.Context, dst backend.Buffer[uint32], first uint64) error {
	return ranges.IotaInto(ctx, dst, uint32(first))
}

func TestBatchesGiveEveryItemOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		want := make([]uint32, 1000)
		for i := range want {
			want[i] = uint32(i)
		}
		for _, opts := range turnsAndAhead {
			for _, size := range []int{0, 1, 333, 1000, 5000} {
				SameBits(t, Must(Gather(backend.Batches(t.Context(), dev, 1000, size, countFrom, opts...))), want)
			}
			for range backend.Batches(t.Context(), dev, 0, 10, countFrom, opts...) {
				t.Error("no items gave a batch")
			}
		}
	})
}

// A loop that stops once it has converged must find its totals the same each time, within the loop and after it.
func TestWhatAFillChangesHasJustTheBatchesYielded(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		filled := Buffer[uint64](t, dev, 0)
		fill := func(ctx context.Context, dst backend.Buffer[uint32], first uint64) error {
			return errors.Join(backend.FillInto(ctx, filled, first+uint64(dst.Len())), countFrom(ctx, dst, first))
		}
		var yielded uint64
		check := func() {
			got := make([]uint64, 1)
			if Must(0, filled.Download(got)); got[0] != yielded {
				t.Errorf("%d items were filled, and %d yielded", got[0], yielded)
			}
		}
		for batch, err := range backend.Batches(t.Context(), dev, 1000, 10, fill) {
			yielded += uint64(len(Must(batch, err)))
			time.Sleep(5 * time.Millisecond) // for a fill that ran ahead to show
			if check(); yielded == 30 {
				break
			}
		}
		check()
	})
}

func TestFillAheadMakesTheNextBatchDuringTheBodyAndCancelsIt(t *testing.T) {
	begun := make(chan struct{})
	fill := func(ctx context.Context, _ backend.Buffer[uint32], first uint64) error {
		if first > 0 {
			close(begun)
			<-ctx.Done()
		}
		return ctx.Err()
	}
	for _, err := range backend.Batches(t.Context(), Open(t, "cpu"), 1000, 10, fill, backend.FillAhead()) {
		Must(0, err)
		select {
		case <-begun:
		case <-time.After(time.Minute):
			t.Error("the second batch was not begun")
		}
		break
	}
}

func TestACancelEndsBatches(t *testing.T) {
	for _, opts := range turnsAndAhead {
		ctx, cancel := context.WithCancel(t.Context())
		var errs []error
		for _, err := range backend.Batches(ctx, Open(t, "cpu"), 1000, 10, countFrom, opts...) {
			errs = append(errs, err)
			cancel()
		}
		if cancel(); len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
			t.Errorf("got %v", errs)
		}
	}
}

func TestBatchesSurviveCloseAndPanicInTheLoop(t *testing.T) {
	fill := func(ctx context.Context, dst backend.Buffer[uint32], _ uint64) error {
		return fillkernel.Fill(ctx, dst, 7)
	}
	for _, opts := range turnsAndAhead {
		dev := Open(t, "cpu")
		func() {
			defer func() { _ = recover() }()
			for range backend.Batches(t.Context(), dev, 1000, 10, fill, opts...) {
				panic("in the body")
			}
		}()
		if usage := Must(dev.Usage()); usage.Allocated != 0 {
			t.Errorf("after a panic: %+v", usage)
		}
		var kept []uint32
		var last error
		for batch, err := range backend.Batches(t.Context(), dev, 1000, 10, fill, opts...) {
			if last = err; err == nil {
				kept = batch
				dev.Close()
			}
		}
		if runtime.GC(); !errors.Is(last, backend.ErrClosed) || kept[9] != 7 {
			t.Errorf("got %v and %v", last, kept)
		}
	}
}

func TestAFillThatPanicsInItsTurnIsAnError(t *testing.T) {
	fill := func(_ context.Context, _ backend.Buffer[uint32], first uint64) error {
		if first == 500 {
			panic("oops")
		}
		return nil
	}
	_, err := Gather(backend.Batches(t.Context(), Open(t, "cpu"), 1000, 10, fill))
	if !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), "from item 500 panicked: oops") {
		t.Errorf("got %v", err)
	}
}

func TestANilFunctionIsRefused(t *testing.T) {
	dev := Open(t, "cpu")
	_, batchesErr := Gather(backend.Batches[uint32](t.Context(), dev, 100, 10, nil))
	_, collectErr := backend.Collect[uint32](t.Context(), dev, 100, nil)
	_, constantErr := backend.NewConstant[uint32]("table", nil).On(dev)
	for _, err := range []error{batchesErr, collectErr, constantErr} {
		Refused(t, err, "is nil")
	}
}
