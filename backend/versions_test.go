package backend_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// The first case fits the guard, and each of the others is just beyond one of its conditions.
func TestTheCheckedVersionTakesWhatTheFastOneCannot(t *testing.T) {
	const n = 1000
	in := make([]uint8, 200)
	for k := range in {
		in[k] = uint8(k + 1)
	}
	everywhere(t, func(t *testing.T, dev backend.Device) {
		for _, c := range []struct {
			by, row, failsAt int
			cause            string
		}{
			{0, 5, n, ""},
			{-4, 5, n, ""},
			{1<<31 - 500, 1 << 24, n, ""},
			{1<<40 - 500, 1 << 33, n, ""},
			{-n, -7, n, ""},
			{1, 5, n - 1, "index out of range"},
			{-5, 5, 0, "index out of range"},
			{math.MaxInt - 9, 1 << 60, 10, "index out of range"},
			{0, 0, 0, "integer divide by zero"},
		} {
			args := specimens.ShiftedArgs{In: Buffer(t, dev, in...), Out: Buffer(t, dev, make([]uint8, n)...), By: c.by, Row: c.row}
			if err := specimens.ShiftedKernel.Run(t.Context(), dev, n, args); err != nil || c.failsAt < n {
				failsAt(t, err, c.failsAt, c.cause)
			}
			for i, got := range Values(args.Out)[:c.failsAt] {
				if want := in[(i+c.by)/c.row]; got != want {
					t.Fatalf("%+v: item %d gives %d, want %d", c, i, got, want)
				}
			}
		}
	})
}

func TestASumIsAWordOnlyWhileItFits(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		args := specimens.TotalArgs{In: Buffer[uint8](t, dev, 255, 255, 255), Out: Buffer(t, dev, 0, 0, 0, 0), Times: 1 << 10, Length: 3}
		for _, args.Start = range []int{0, -5, 1<<31 - 1000, 1 << 40} {
			Must(0, specimens.TotalKernel.Run(t.Context(), dev, 4, args))
			SameBits(t, Values(args.Out)[3:], []int{args.Start + 3*255<<10})
		}
		// The guard must not take what follows for unreached, because the inner loop is.
		args.Start, args.Times, args.By = 0, 0, 1
		failsAt(t, specimens.TotalKernel.Run(t.Context(), dev, 4, args), 3, "index out of range")
	})
}

func TestLanesThatRefillDoEveryItemAndNameTheLowestFailure(t *testing.T) {
	const n = 3001
	wander := func(t *testing.T, dev backend.Device, from, fails int) ([]uint32, error) {
		args := specimens.WanderArgs{Steps: Buffer(t, dev, make([]uint32, n)...), From: from, Fails: fails}
		err := specimens.WanderKernel.Run(t.Context(), dev, n, args)
		return Values(args.Steps), err
	}
	want := Must(wander(t, Open(t, "cpu:source"), n, -1))
	everywhere(t, func(t *testing.T, dev backend.Device) {
		SameBits(t, Must(wander(t, dev, n, -1)), want)
		for _, fails := range []int{0, 33, 1500, n - 1} {
			got, err := wander(t, dev, fails+200, fails) // the items far above it never end
			failsAt(t, err, fails, "panic: as asked")
			SameBits(t, got[:fails], want[:fails])
		}
	})
}

func TestLanesThatRefillStop(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		if dev.Info().Name == "cpu:source" {
			t.Skip("not run: nothing stops an item of ordinary Go")
		}
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		args := specimens.WanderArgs{Steps: Buffer(t, dev, make([]uint32, 100)...), From: 100, Fails: -1}
		if err := specimens.WanderKernel.Run(ctx, dev, 1<<30, args); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}
