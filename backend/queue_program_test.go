package backend_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/variate"
)

var queuePrograms = flag.Int("queue-programs", 60, "how many random programs to run in a queue, on each device")

// world is the memory of a random program.
type world struct {
	dev     backend.Device
	words   [3]backend.Buffer[uint32]
	normals backend.Buffer[float32]
	drained backend.Buffer[float64]
	tallies [2]reduce.Tally[float64]
	lists   [3]reduce.List[uint32]
	owned   []io.Closer
	err     error    // of an allocation
	seen    []string // by the calls that wait
}

const worldWords, worldCells = 300, 5

func owned[T io.Closer](w *world) func(T, error) T {
	return func(resource T, err error) T {
		w.owned, w.err = append(w.owned, resource), errors.Join(w.err, err)
		return resource
	}
}

func newWorld(dev backend.Device) *world {
	w := &world{dev: dev}
	for k := range w.words {
		w.words[k] = owned[backend.Buffer[uint32]](w)(backend.Alloc[uint32](dev, "words", worldWords))
	}
	w.normals = owned[backend.Buffer[float32]](w)(backend.Alloc[float32](dev, "normals", 9))
	w.drained = owned[backend.Buffer[float64]](w)(backend.Alloc[float64](dev, "drained", worldCells))
	for k := range w.tallies {
		w.tallies[k] = owned[reduce.Tally[float64]](w)(reduce.NewTally[float64](dev, "tally", worldCells))
	}
	for k, capacity := range []int{400, 3000, 3000} {
		w.lists[k] = owned[reduce.List[uint32]](w)(reduce.NewList[uint32](dev, fmt.Sprint("list ", k), capacity))
	}
	return w
}

func (w *world) close() {
	for _, resource := range w.owned {
		Must(0, resource.Close())
	}
}

func see[T any](w *world, b backend.Buffer[T]) error {
	values := make([]T, b.Len())
	err := b.Download(values)
	if err == nil {
		w.seen = append(w.seen, fmt.Sprint(values))
	}
	return err
}

func (w *world) seeList(ctx context.Context, k int) error {
	elements, err := w.lists[k].Buffer(ctx)
	if err != nil {
		return err
	}
	return see(w, elements)
}

func (w *world) seeTally(ctx context.Context, k int) error {
	sums, err := w.tallies[k].Sums(ctx)
	if err == nil {
		w.seen = append(w.seen, fmt.Sprint(sums))
	}
	return err
}

// step is one call of a program.
type step struct {
	waits bool
	// writes is the words that are unspecified if it fails, or -1.
	writes int
	do     func(ctx context.Context, w *world) error
}

// A queue's failure reaches a transfer only by way of memory that it has used. So a program starts by using all that it downloads.
func drawProgram(seed int) (program []step) {
	rng := rand.New(rand.NewPCG(uint64(seed), 29))
	for k := range 3 {
		program = append(program, step{writes: -1, do: func(ctx context.Context, w *world) error { return backend.FillInto(ctx, w.words[k], uint32(seed+k)) }})
	}
	for range 1 + rng.IntN(4) {
		body := make([]step, 1+rng.IntN(6))
		for k := range body {
			body[k] = drawStep(rng, -1)
		}
		for range 1 + rng.IntN(12) { // a loop, for which a GPU builds graphs
			program = append(program, body...)
		}
	}
	for range rng.IntN(3) {
		program = slices.Insert(program, 3+rng.IntN(len(program)-2), drawStep(rng, rng.IntN(worldWords/2)))
	}
	return program
}

func drawStep(rng *rand.Rand, fails int) step {
	order, lists, tally, salt, n := rng.Perm(3), rng.Perm(3), rng.IntN(2), rng.Uint32(), rng.IntN(worldWords/2+1)*2
	from, to := order[0], order[1]
	args := func(w *world) specimens.StirArgs {
		return specimens.StirArgs{
			In: w.words[from], Out: w.words[to], Salt: salt, Fails: fails,
			Sums: w.tallies[tally], Drained: w.drained, First: w.lists[lists[0]], Second: w.lists[lists[1]],
		}
	}
	part := func(b backend.Buffer[uint32], first int) backend.Buffer[uint32] {
		s, _ := b.Slice(first, first+n/2) // on a closed device the call that takes it says so
		return s
	}
	type do = func(ctx context.Context, w *world) error
	queued := func(writes int, f do) step { return step{writes: writes, do: f} }
	waiting := func(f do) step { return step{waits: true, writes: -1, do: f} }
	kinds := []step{
		queued(to, func(ctx context.Context, w *world) error {
			return specimens.StirKernel.Run(ctx, w.dev, 2, n/2, args(w))
		}),
		queued(-1, func(ctx context.Context, w *world) error {
			return specimens.StirAndCollectKernel.Run(ctx, w.dev, n, args(w))
		}),
		queued(-1, func(ctx context.Context, w *world) error {
			return specimens.StirAndTallyKernel.Run(ctx, w.dev, 9*n, args(w))
		}),
		queued(to, func(ctx context.Context, w *world) error {
			return specimens.StirFromListKernel.Run(ctx, w.dev, n, args(w))
		}),

		queued(-1, func(ctx context.Context, w *world) error {
			return backend.FillInto(ctx, part(w.words[to], int(salt%7)), salt)
		}),
		queued(-1, func(ctx context.Context, w *world) error {
			return backend.CopyInto(ctx, part(w.words[to], int(salt%5)), part(w.words[from], int(salt%9)))
		}),
		queued(-1, func(ctx context.Context, w *world) error {
			return philox.GenerateInto(ctx, w.words[to], variate.Uint32, variate.Options{Seed: uint64(salt), Streams: 9, Length: 70, First: 3})
		}),
		queued(-1, func(ctx context.Context, w *world) error {
			return philox.GenerateInto(ctx, w.normals, variate.Normal, variate.Options{Seed: uint64(salt), First: uint64(salt % 2)})
		}),
		queued(-1, func(ctx context.Context, w *world) error { return w.tallies[tally].DrainInto(ctx, w.drained) }),
		queued(-1, func(ctx context.Context, w *world) error { return w.tallies[tally].Clear(ctx) }),
		queued(-1, func(ctx context.Context, w *world) error { return w.lists[lists[0]].Clear(ctx) }),

		waiting(func(_ context.Context, w *world) error { return see(w, w.words[from]) }),
		waiting(func(_ context.Context, w *world) error { return w.words[to].CopyFrom(w.words[from]) }),
		waiting(func(ctx context.Context, w *world) error { return w.seeTally(ctx, tally) }),
		waiting(func(ctx context.Context, w *world) error { return w.seeList(ctx, lists[0]) }),
		waiting(func(ctx context.Context, w *world) error {
			_, err := reduce.ScanInto(ctx, w.words[to], w.words[from])
			return err
		}),
	}
	const runs, queuedKinds = 4, 11
	return kinds[rng.IntN([]int{runs, queuedKinds, len(kinds)}[rng.IntN(3)*min(max(-fails, 0), 1)])]
}

// outcome is all that a program can tell of its run.
type outcome struct {
	Seen    []string
	Failure string
	Call    int
}

// finish looks at all memory, but for the words that a failed run has left unspecified.
func (w *world) finish(ctx context.Context, o outcome, unspecified int) (outcome, error) {
	errs := []error{see(w, w.normals), see(w, w.drained)}
	for k := range 3 {
		if errs = append(errs, w.seeList(ctx, k)); k != unspecified {
			errs = append(errs, see(w, w.words[k]))
		}
	}
	for k := range w.tallies {
		if err := w.seeTally(ctx, k); errors.Is(err, backend.ErrInvalid) {
			w.seen = append(w.seen, err.Error())
		} else {
			errs = append(errs, err)
		}
	}
	o.Seen = w.seen
	return o, errors.Join(errs...)
}

// blockingOutcome stops at the first failure.
func blockingOutcome(dev backend.Device, program []step) (o outcome, unspecified int) {
	w, calls := newWorld(dev), 0
	defer w.close()
	unspecified = -1
	for _, s := range program {
		if !s.waits {
			calls++
		}
		if err := s.do(context.Background(), w); err != nil {
			o.Failure, o.Call, unspecified = err.Error(), calls, s.writes
			break
		}
	}
	return Must(w.finish(context.Background(), o, unspecified)), unspecified
}

// queuedOutcome goes on to the end. Its error is any but the failure of a call, or a call's wrong answer to that.
func queuedOutcome(ctx context.Context, dev backend.Device, program []step, unspecified int) (o outcome, err error) {
	w := newWorld(dev)
	defer w.close()
	if w.err != nil {
		return o, w.err
	}
	var reported, stray error
	failure := backend.Queue(ctx, dev, func(ctx context.Context) error {
		for _, s := range program {
			err := s.do(ctx, w)
			_, isOfQueue := errors.AsType[*backend.QueueError](err)
			switch {
			case s.waits && isOfQueue:
				reported = err
			case err != nil:
				stray = err
				return err
			case s.waits && reported != nil:
				stray = errors.New("a call that waits has succeeded after a failure")
			}
		}
		return nil
	})
	ofCall, isOfCall := errors.AsType[*backend.QueueError](failure)
	switch {
	case stray != nil || failure != nil && (!isOfCall || errors.Is(failure, context.Canceled) || errors.Is(failure, backend.ErrClosed)):
		return o, errors.Join(stray, failure)
	case reported != nil && !errors.Is(reported, failure):
		return o, fmt.Errorf("a call gave %q, and the queue %q", fmt.Sprint(reported), fmt.Sprint(failure))
	case isOfCall:
		o.Failure, o.Call = ofCall.Err.Error(), ofCall.Call
	}
	return w.finish(context.Background(), o, unspecified)
}

func TestRandomProgramsDoInAQueueWhatTheyDoWithout(t *testing.T) {
	reference := Open(t, "cpu:portable")
	everywhere(t, func(t *testing.T, dev backend.Device) {
		programs, endings := *queuePrograms, map[string]int{}
		if dev.Info().Emulated {
			programs /= 3
		}
		for seed := range programs {
			program := drawProgram(seed)
			want, unspecified := blockingOutcome(reference, program)
			got, err := queuedOutcome(t.Context(), dev, program, unspecified)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatalf("program %d: %v\n%.2000s", seed, err, diff)
			}
			if seed%10 == 0 {
				if got, _ := blockingOutcome(dev, program); !cmp.Equal(got, want) {
					t.Fatalf("program %d differs without a queue", seed)
				}
			}
			for _, ending := range []string{"as asked", "the list"} {
				if strings.Contains(want.Failure, ending) {
					endings[ending]++
				}
			}
		}
		if planted, short := endings["as asked"], endings["the list"]; planted == 0 || short == 0 || planted+short == programs {
			t.Errorf("of %d programs, these failed: %v", programs, endings)
		}
	})
}

// On a GPU the loop soon runs as graphs, whose launches overlap. The failure comes at each place in one.
func TestAFailureInAQueuesLongLoopStopsItThere(t *testing.T) {
	reference := Open(t, "cpu:portable")
	stir := func(k, fails int) step {
		return step{writes: k % 3, do: func(ctx context.Context, w *world) error {
			a := specimens.StirArgs{In: w.words[(k+2)%3], Out: w.words[k%3], Drained: w.drained, Salt: uint32(k), Fails: fails}
			return specimens.StirKernel.Run(ctx, w.dev, 2, worldWords/2, a)
		}}
	}
	Each(t, func(t *testing.T, dev backend.Device) {
		for failing := 90; failing < 135; failing++ {
			var program []step
			for k := range 200 {
				program = append(program, stir(k, -1))
			}
			program[failing] = stir(failing, failing*2)
			want, unspecified := blockingOutcome(reference, program)
			if got, err := queuedOutcome(t.Context(), dev, program, unspecified); err != nil || !cmp.Equal(got, want) {
				t.Fatalf("step %d: %v\n%.2000s", failing, err, cmp.Diff(want, got))
			}
		}
	})
}

// Each goroutine's program must give its own outcome, or end by its cancel or by Close.
func TestGoroutinesQueueAtOnceAmidCancelsAndClose(t *testing.T) {
	const goroutines = 8
	reference := Open(t, "cpu:portable")
	for _, name := range []string{"cuda", "cpu", "ptx-runner"} {
		t.Run(name, func(t *testing.T) {
			open, rounds := func() (backend.Device, error) { return lockstep.Open(name) }, 12
			if name == "ptx-runner" {
				open, rounds = kerneltest.OpenRunner, 3
			} else {
				Open(t, name)
			}
			var took time.Duration // by a round that nothing has cut short
			for round := range rounds {
				rng, dev := rand.New(rand.NewPCG(uint64(round), 1)), Must(open())
				moment := func() time.Duration { return time.Duration(rng.Float64() * float64(took)) }
				var all sync.WaitGroup
				begin := make(chan struct{})
				for k := range goroutines {
					program := drawProgram(goroutines*round + k)
					want, unspecified := blockingOutcome(reference, program)
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					isCancelled, after := round > 0 && k%2 == 0, moment()/2
					all.Go(func() {
						if <-begin; isCancelled {
							time.AfterFunc(after, cancel)
						}
						got, err := queuedOutcome(ctx, dev, program, unspecified)
						isExcused := isCancelled && errors.Is(err, context.Canceled) || round%3 == 2 && errors.Is(err, backend.ErrClosed)
						if !isExcused && (err != nil || !cmp.Equal(got, want)) {
							t.Errorf("round %d, goroutine %d: %v\n%.2000s", round, k, err, cmp.Diff(want, got))
						}
					})
				}
				start := time.Now()
				if close(begin); round%3 == 2 {
					time.Sleep(moment())
					Must(0, dev.Close())
				}
				if all.Wait(); round == 0 {
					took = time.Since(start)
				}
				if usage, err := dev.Usage(); err == nil && usage.Allocated != 0 {
					t.Errorf("round %d left %d bytes", round, usage.Allocated)
				}
				Must(0, dev.Close())
			}
		})
	}
}
