package backend_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

const members = specimens.Members

func failsAtT(t *testing.T, err error, item, member int, cause string) {
	t.Helper()
	failsAt(t, err, item, cause)
	if failure, ok := errors.AsType[*backend.ItemError](err); ok && (!failure.InTogether || failure.T != member) {
		t.Errorf("got %v, want t to be %d", err, member)
	}
}

// rotation gives the places for Rotate, and its result.
func rotation(items int) (to, from, want []int32) {
	for k := range int32(items * members) {
		to, from, want = append(to, (k+7)%members), append(from, (k+40)%members), append(want, (k+33)%members)
	}
	return to, from, want
}

func TestAFailureNamesTheLowestItemItsFirstCallAndTheLowestT(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const items = 300
		for _, c := range []struct{ item, t int }{{0, 1}, {1, 31}, {150, 32}, {items - 1, members - 1}} {
			to, from, want := rotation(items)
			args := specimens.RotateArgs{To: Buffer(t, dev, to...), From: Buffer(t, dev, from...), Out: Buffer(t, dev, from...)}
			Must(0, specimens.RotateKernel.Run(t.Context(), dev, items, args))
			SameBits(t, Values(args.Out), want)

			for k := c.item*members + c.t; k < len(to); k += 5 {
				from[k] = -1
			}
			Must(0, args.From.Upload(from))
			failsAtT(t, specimens.RotateKernel.Run(t.Context(), dev, items, args), c.item, c.t, "index out of range at together.go:22")
			SameBits(t, Values(args.Out)[:c.item*members], want[:c.item*members])

			from[c.item*members], to[c.item*members+c.t] = -1, members
			Must(0, errors.Join(args.From.Upload(from), args.To.Upload(to)))
			failsAtT(t, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
				return specimens.RotateKernel.Run(ctx, dev, items, args)
			}), c.item, c.t, "index out of range at together.go:21")
		}
	})
}

func TestTwoTAtOneVariableFailTheRun(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		terms := make([]int32, 3*members)
		terms[5], terms[members+99], terms[2*members+40], terms[2*members+70], terms[2*members+90] = 1, 2, 3, 4, 5
		args := specimens.RotateArgs{From: Buffer(t, dev, terms...), Out: Buffer(t, dev, terms...)}
		Must(0, specimens.AddUpKernel.Run(t.Context(), dev, 2, args))
		SameBits(t, Values(args.Out)[:2], []int32{1, 2})
		failsAt(t, specimens.AddUpKernel.Run(t.Context(), dev, 3, args), 2, "several t of one call of Together race, as they store to one element of sum")
		failsAt(t, specimens.DrawFromOneKernel.Run(t.Context(), dev, 3, args), 0, "several t of one call of Together race")
	})
}

func TestTheRunnerFindsARaceBetweenTheT(t *testing.T) {
	dev := Must(kerneltest.OpenRunner())
	defer dev.Close()
	to, from, _ := rotation(2)
	to[members+64] = to[members+3]
	args := specimens.RotateArgs{To: Buffer(t, dev, to...), From: Buffer(t, dev, from...), Out: Buffer(t, dev, from...)}
	if err := specimens.RotateKernel.Run(t.Context(), dev, 2, args); !errors.Is(err, backend.ErrKernel) || !strings.Contains(fmt.Sprint(err), "race for tile[10]: t 64 writes it") {
		t.Error(err)
	}
}

func TestAnEndlessCallOfTogetherStops(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		out := Buffer[uint64](t, dev, 0)
		spin := func(ctx context.Context, args specimens.SpinArgs) error {
			args.Out = out
			return stops(t, func() error { return specimens.SpinTogetherKernel.Run(ctx, dev, 5000, args) })
		}
		for name, from := range map[string]int{"every t": 0, "the last t": members - 1, "the item": -1} {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			if err := spin(ctx, specimens.SpinArgs{From: from, Fails: -1}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v", name, err)
			}
			cancel()
		}
		// As in Go, the t above a failure do not matter.
		failsAtT(t, spin(t.Context(), specimens.SpinArgs{From: 4, Fails: 3}), 0, 3, "panic: as asked")
	})
}

func TestTogetherInPlainGoIsALoop(t *testing.T) {
	var seen []int
	defer func() {
		if cause := recover(); fmt.Sprint(seen, cause) != "[0 1 2] no more (in Together, where t is 2)" {
			t.Error(seen, cause)
		}
	}()
	backend.Together(5, func(t int) {
		if seen = append(seen, t); t == 2 {
			panic("no more")
		}
	})
}
