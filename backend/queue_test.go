package backend_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/variate"
)

func worldFor(t *testing.T, dev backend.Device) *world {
	w := newWorld(dev)
	t.Cleanup(w.close)
	return Must(w, w.err)
}

// addTerms adds ten to the first tally, unless an item fails.
func (w *world) addTerms(ctx context.Context, fails int) error {
	return specimens.StirAndTallyKernel.Run(ctx, w.dev, 10, specimens.StirArgs{In: w.words[0], Sums: w.tallies[0], Fails: fails})
}

func failsInCall(t *testing.T, err error, call int) {
	t.Helper()
	if failure, ok := errors.AsType[*backend.QueueError](err); !ok || failure.Call != call {
		t.Errorf("got %v, want call %d to fail", err, call)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAfterAFailureOnlyWhatTheQueueHasNotTouchedGoesOn(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		w, apart, floats := worldFor(t, dev), Buffer[uint32](t, dev, 1), Buffer(t, dev, make([]float32, 1000)...)
		err := backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			Must(0, backend.FillInto(ctx, w.words[1], 5))
			Refused(t, backend.CopyInto(ctx, w.words[1], apart), "the source has 1 elements")
			Must(0, w.addTerms(ctx, 3))
			Must(0, backend.FillInto(ctx, w.words[1], 6))
			Must(0, w.tallies[0].Clear(ctx))
			Must(0, w.tallies[0].DrainInto(ctx, w.drained))
			Must(0, w.addTerms(ctx, 0))
			Refused(t, specimens.StirAndTallyKernel.Run(ctx, dev, -1, specimens.StirArgs{}), "negative")
			for _, err := range []error{
				w.words[1].Upload(make([]uint32, worldWords)), w.addTerms(t.Context(), -1), errorOf(w.tallies[0].Sums(t.Context())),
				ranges.IotaInto(ctx, apart, 7), errorOf(reduce.Sum(ctx, floats)), errorOf(reduce.Sum(ctx, w.normals)), errorOf(w.lists[0].Buffer(ctx)),
				errorOf(philox.Generate(ctx, dev, variate.Uint32, variate.Options{Count: 1})),
			} {
				failsInCall(t, err, 2)
			}
			return backend.FillInto(t.Context(), apart, Values(apart)[0]+1)
		})
		failsInCall(t, err, 2)
		failsAt(t, err, 3, "panic: as asked")
		if !strings.HasPrefix(err.Error(), `call 2 of the queue: run "StirAndTally": kernel failed: item 3`) {
			t.Error(err)
		}
		SameBits(t, append(Values(apart), Values(w.words[1])[0]), []uint32{2, 5})
		Refused(t, errorOf(w.tallies[0].Sums(t.Context())), "call Clear")
	})
}

func TestAQueueRefusesASpoiledTallyUntilItClearsIt(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		w := worldFor(t, dev)
		Must(0, w.addTerms(t.Context(), -1))
		want := Must(w.tallies[0].Sums(t.Context()))
		failsAt(t, w.addTerms(t.Context(), 9), 9, "panic")
		Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			Refused(t, w.addTerms(ctx, -1), "call Clear")
			Refused(t, w.tallies[0].DrainInto(ctx, w.drained), "call Clear")
			return errors.Join(w.tallies[0].Clear(ctx), w.addTerms(ctx, -1), w.tallies[0].DrainInto(ctx, w.drained))
		}))
		SameBits(t, Values(w.drained), want)
	})
}

func TestAQueueWithinAQueueJoinsIt(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		w, other, own := worldFor(t, dev), worldFor(t, Open(t, "cpu")), errors.New("the function's own")
		var leaked context.Context
		err := backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			Must(0, w.addTerms(ctx, -1))
			if err := backend.Queue(ctx, dev, func(ctx context.Context) error {
				leaked = ctx
				return errors.Join(w.addTerms(ctx, -1), own)
			}); !errors.Is(err, own) {
				t.Error(err)
			}
			Refused(t, w.addTerms(leaked, -1), "Queue which has returned")
			failsAt(t, other.addTerms(ctx, 1), 1, "panic") // which waits, on another device
			leaked = ctx
			failsInCall(t, backend.Queue(ctx, dev, func(ctx context.Context) error { return w.addTerms(ctx, 0) }), 3)
			return own
		})
		if failsInCall(t, err, 3); !errors.Is(err, own) {
			t.Error(err)
		}
		for _, err := range []error{
			w.addTerms(leaked, -1), w.lists[0].Clear(leaked), errorOf(w.tallies[1].Sums(leaked)), errorOf(reduce.Sum(leaked, w.normals)),
			backend.Queue(leaked, dev, func(context.Context) error { return nil }),
		} {
			Refused(t, err, "Queue which has returned")
		}
		Must(w.tallies[1].Sums(t.Context()))
	})
}

func TestAFillsContextNeverQueues(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		w := worldFor(t, dev)
		Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			_, err := backend.Collect(ctx, dev, 1, func(ctx context.Context, _ backend.Buffer[uint32], _ uint64) error { return w.addTerms(ctx, 4) })
			failsAt(t, err, 4, "panic")
			return nil
		}))
	})
}

func TestOtherCallsComeAfterWhatHasBeenQueued(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		a, b := Buffer[uint32](t, dev, 0), Buffer[uint32](t, dev, 0)
		Must(0, backend.Queue(t.Context(), dev, func(first context.Context) error {
			return backend.Queue(t.Context(), dev, func(second context.Context) error {
				for k := range uint32(20) {
					passing := Must(backend.Alloc[uint32](dev, "passing", 1))
					derived, cancel := context.WithCancel(first)
					Must(0, backend.FillInto(derived, passing, k))
					cancel()
					Must(0, backend.CopyInto(first, a, passing))
					if k%2 == 0 {
						Must(0, passing.Close())
					}
					Must(0, backend.CopyInto(second, b, a))
					seen := make(chan []uint32)
					go func() { seen <- Values(b) }()
					SameBits(t, <-seen, []uint32{k})
					Must(0, passing.Close())
				}
				return nil
			})
		}))
	})
}

func TestAFunctionThatPanicsLeavesItsCallsDone(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		b := Buffer[uint32](t, dev, 0)
		var leaked context.Context
		defer func() {
			if recover() != "as planned" {
				t.Error("the panic was lost")
			}
			Refused(t, backend.FillInto(leaked, b, 0), "has returned")
			SameBits(t, Values(b), []uint32{99})
		}()
		_ = backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			for k := range uint32(100) {
				Must(0, backend.FillInto(ctx, b, k))
			}
			leaked = ctx
			panic("as planned")
		})
	})
}

// Each queues without end, behind an item that never ends.
func TestACancelEndsAQueue(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		w, out := worldFor(t, dev), Buffer[uint64](t, dev, 0)
		for _, isInner := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			endless := func(ctx context.Context) (err error) {
				time.AfterFunc(50*time.Millisecond, cancel)
				ctx = context.WithoutCancel(ctx)
				if err := specimens.SpinKernel.Run(ctx, dev, 1, specimens.SpinArgs{Out: out, From: 1, Fails: -1}); err != nil {
					return err // on a busy machine the cancel may come first
				}
				for err = specimens.SpinKernel.Run(ctx, dev, 100, specimens.SpinArgs{Out: out, Fails: -1}); err == nil; {
					err = errors.Join(backend.FillInto(ctx, w.words[1], 1), w.addTerms(ctx, -1))
				}
				return err
			}
			var err error
			if isInner {
				err = backend.Queue(t.Context(), dev, func(outer context.Context) error {
					inner, cancelInner := context.WithCancel(outer)
					defer context.AfterFunc(ctx, cancelInner)()
					_ = backend.Queue(inner, dev, endless)
					return nil
				})
			} else {
				err = backend.Queue(ctx, dev, endless)
			}
			if !errors.Is(err, context.Canceled) || slices.Contains(Values(w.words[1]), 1) {
				t.Errorf("got %v, and the fill has written %d", err, Values(w.words[1])[0])
			}
			Must(0, w.tallies[0].Clear(t.Context()))
			Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error { return w.addTerms(ctx, -1) }))
		}
	})
}

// Neither a call that waits behind a queue, nor Close, is held up by its endless item.
func TestAWaitBehindAQueueEndsWithItsOwnContext(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		out, apart := Buffer[uint64](t, dev, 0), Buffer[uint32](t, dev, 0)
		Must(0, backend.FillInto(t.Context(), apart, 0)) // a GPU loads a kernel only when it is idle
		ended := make(chan error)
		go func() {
			ended <- backend.Queue(context.Background(), dev, func(ctx context.Context) error {
				return specimens.SpinKernel.Run(ctx, dev, 1, specimens.SpinArgs{Out: out, Fails: -1})
			})
		}()
		time.Sleep(100 * time.Millisecond)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if err := backend.FillInto(ctx, apart, 1); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
		if err := errors.Join(dev.Close(), <-ended); !errors.Is(err, backend.ErrClosed) {
			t.Error(err)
		}
	})
}

func TestAQueueRefusesWhatItCannotRun(t *testing.T) {
	dev, nothing := Open(t, "cpu"), func(context.Context) error { panic("it was called") }
	Refused(t, backend.Queue(t.Context(), nil, nothing), "device is nil")
	Refused(t, backend.Queue(t.Context(), dev, nil), "function")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cancelled, closed := backend.Queue(ctx, dev, nothing), backend.Queue(t.Context(), dev, func(context.Context) error { return dev.Close() })
	if !errors.Is(cancelled, context.Canceled) || !errors.Is(closed, backend.ErrClosed) || !errors.Is(backend.Queue(t.Context(), dev, nothing), backend.ErrClosed) {
		t.Error(cancelled, closed)
	}
}

func TestMillionsOfQueuedLaunchesLeaveMemoryFlat(t *testing.T) {
	for name, launches := range map[string]int{"cuda": 10_000_000, "cpu": 50_000} {
		t.Run(name, func(t *testing.T) {
			dev := Open(t, name)
			w := worldFor(t, dev)
			a := specimens.StirArgs{In: w.words[0], Out: w.words[1], Drained: w.drained, Fails: -1}
			StaysFlat(t, dev, launches, func(ctx context.Context) error {
				a.Salt++
				return specimens.StirKernel.Run(ctx, dev, 2, 1, a)
			})
		})
	}
}

func TestAFillThatQueuesIsWaitedFor(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			slip := func(_ context.Context, dst backend.Buffer[uint32], _ uint64) error {
				return backend.FillInto(ctx, dst, 7)
			}
			SameBits(t, Must(backend.Collect(ctx, dev, 2, slip, backend.StoresOnly())), []uint32{7, 7})
			return nil
		}))
	})
}

func TestAQueueThatTakesAFailedOnesMemoryFailsToo(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		w, own := worldFor(t, dev), Buffer[uint32](t, dev, 0)
		failsInCall(t, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			Must(0, w.addTerms(ctx, 0))
			err := backend.Queue(t.Context(), dev, func(ctx context.Context) error {
				Must(0, errors.Join(backend.FillInto(ctx, own, 1), backend.CopyInto(ctx, w.words[1], w.words[0]), backend.FillInto(ctx, own, 2)))
				return nil
			})
			if failsInCall(t, err, 2); !strings.Contains(err.Error(), "another queue") {
				t.Error(err)
			}
			return nil
		}), 1)
		SameBits(t, Values(own), []uint32{1})
	})
}

func TestARaceThatTheRunnerFindsInAQueueNamesItsCall(t *testing.T) {
	dev := Must(kerneltest.OpenRunner())
	defer dev.Close()
	w := newWorld(dev)
	err := backend.Queue(t.Context(), dev, func(ctx context.Context) error {
		inPlace := specimens.StirArgs{In: w.words[0], Out: w.words[0], Drained: w.drained, Fails: -1}
		return errors.Join(w.addTerms(ctx, -1), specimens.StirKernel.Run(ctx, dev, 2, 100, inPlace))
	})
	if failsInCall(t, err, 2); !strings.Contains(err.Error(), `run "Stir"`) {
		t.Error(err)
	}
	Must(w.tallies[0].Sums(t.Context()))
}

// endsWhenAsked is a context that ends once it has been asked so many times whether it has.
type endsWhenAsked struct {
	context.Context
	left   atomic.Int64
	cancel func()
}

func (c *endsWhenAsked) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// Wherever a derived context ends, a call is done whole, or not at all, or fails its queue.
func TestNoQueuedCallIsLeftHalfDoneInSilence(t *testing.T) {
	type wide = [100]uint64
	everywhere(t, func(t *testing.T, dev backend.Device) {
		for asked := range 12 {
			w, dst := worldFor(t, dev), Buffer(t, dev, wide{})
			var fillErr, drainErr error
			if backend.Queue(t.Context(), dev, func(ctx context.Context) error {
				ending := func() context.Context {
					derived, cancel := context.WithCancel(ctx)
					t.Cleanup(cancel)
					ends := &endsWhenAsked{Context: derived, cancel: cancel}
					ends.left.Store(int64(asked))
					return ends
				}
				Must(0, w.addTerms(ctx, -1))
				drainErr = w.tallies[0].DrainInto(ending(), w.drained)
				fillErr = backend.FillInto(ending(), dst, wide{0: 1, 99: 1})
				return nil
			}) != nil {
				continue
			}
			got, left := Values(dst)[0], Must(w.tallies[0].Sums(t.Context()))[0]
			if got[0] != got[99] || (got[0] == 1) != (fillErr == nil) || (left == 0) != (drainErr == nil) {
				t.Errorf("after %d: the fill gave %v, %d and %d; the drain gave %v, and left %v", asked, fillErr, got[0], got[99], drainErr, left)
			}
		}
	})
}
