package reduce_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

// gated is a driver whose launches of one kernel each wait for a value from the gate.
type gated struct {
	backend.Driver
	kernel string
	gate   chan struct{}
}

func (g gated) Launch(l backend.Launch) error {
	if l.Program.Name == g.kernel {
		<-g.gate
	}
	return g.Driver.Launch(l)
}

func withGate(t *testing.T, kernel string, test func(t *testing.T, dev backend.Device, gate chan struct{})) {
	synctest.Test(t, func(t *testing.T) {
		driver := gated{Must(cpu.NewDriver(cpu.Options{Workers: 1})), kernel, make(chan struct{})}
		dev := backend.NewDevice(driver)
		t.Cleanup(func() { Must(0, dev.Close()) })
		test(t, dev, driver.gate)
	})
}

// start returns once the call has ended or is blocked.
func start(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	synctest.Wait()
	return result
}

func TestAListThatARunReadsKeepsItsLength(t *testing.T) {
	withGate(t, "Relay", func(t *testing.T, dev backend.Device, gate chan struct{}) {
		emit := specimens.EmitArgs{Marks: newList[mark](t, dev, "from", 20), Bytes: newList[[3]uint8](t, dev, "bytes", 20), FailAt: -1}
		Must(0, emission{10, 1, []int32{1}}.run(dev, emit))
		args := specimens.RelayArgs{From: emit.Marks, To: newList[mark](t, dev, "to", 5), Rows: newList[specimens.Row](t, dev, "rows", 5), Weights: newTally[float32](t, dev, 1)}
		reading := start(func() error { return specimens.RelayKernel.Run(background, dev, 20, args) })

		Refused(t, args.From.Clear(background), `"from"`, "another call is using it")
		Refused(t, emission{10, 1, []int32{1}}.run(dev, emit), `"from"`, "another call is using it")
		_, err := args.To.Buffer(background)
		Refused(t, err, `"to"`, "another call is using it")
		if length := Must(args.From.Buffer(background)).Len(); length != 10 {
			t.Errorf("a second reader found %d elements", length)
		}
		close(gate)
		Must(0, errors.Join(<-reading, args.From.Clear(background)))
		SameBits(t, Must(args.Weights.Sums(background)), []float64{5})
	})
}

func TestACallThatWaitsForATallyGoesBeforeNewRuns(t *testing.T) {
	withGate(t, "Total32", func(t *testing.T, dev backend.Device, gate chan struct{}) {
		tally := newTally[float32](t, dev, 1)
		add := func() error { return total(dev, tally, 0, []float32{1}, 1) }
		var sums []float64
		first := start(add)
		summing := start(func() (err error) {
			sums, err = tally.Sums(background)
			return err
		})
		second := start(add)
		gate <- struct{}{}
		Must(0, errors.Join(<-first, <-summing))
		SameBits(t, sums, []float64{1})
		gate <- struct{}{}
		Must(0, <-second)
	})
}

func TestARunThatWaitsForATallyCanEndAndSpoilsNothing(t *testing.T) {
	withGate(t, "", func(t *testing.T, dev backend.Device, _ chan struct{}) {
		tally, other := newTally[float32](t, dev, 1), newTally[float32](t, dev, 1)
		Must(0, total(dev, tally, 0, []float32{2}, 1))
		reader, writer := io.Pipe()
		saving := start(func() error { return errors.Join(tally.Save(background, writer), writer.Close()) })

		ctx, cancel := context.WithTimeout(background, time.Second)
		defer cancel()
		args := specimens.TermArgs[float32]{Tally: tally, Terms: Buffer[float32](t, dev, 1)}
		if err := specimens.Total32Kernel.Run(ctx, dev, 1, args); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		Must(0, errors.Join(other.Merge(background, reader), <-saving))
		SameBits(t, saved(other), saved(tally))
		SameBits(t, Must(tally.Sums(background)), []float64{2})
	})
}

func TestARunWaitsForOneTallyWithoutHoldingAnother(t *testing.T) {
	withGate(t, "", func(t *testing.T, dev backend.Device, _ chan struct{}) {
		args := specimens.PairArgs{First: newTally[float32](t, dev, 1), Second: newTally[float32](t, dev, 1)}
		add := func() error { return specimens.AddToBothKernel.Run(background, dev, 1, args) }
		Must(0, add())
		var kept bytes.Buffer
		reader, writer := io.Pipe()
		saving := start(func() error { return errors.Join(args.Second.Save(background, writer), writer.Close()) })
		adding := start(add)
		SameBits(t, Must(args.First.Sums(background)), []float64{1})
		Must(0, errors.Join(args.First.Merge(background, io.TeeReader(reader, &kept)), <-saving, <-adding))
		Must(0, args.Second.Merge(background, &kept))
		SameBits(t, saved(args.First), saved(args.Second))
		SameBits(t, Must(args.First.Sums(background)), []float64{3})
	})
}

func TestClosingAListLetsItsRunEndOrKeepsItFromStarting(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const n = 200
		emit := specimens.EmitArgs{Marks: newList[mark](t, dev, "from", n), Bytes: newList[[3]uint8](t, dev, "bytes", n), FailAt: -1}
		Must(0, emission{n, 1, []int32{1}}.run(dev, emit))
		for delay := time.Microsecond; delay < 10*time.Millisecond; delay *= 4 {
			args := specimens.RelayArgs{From: emit.Marks, To: newList[mark](t, dev, "to", n), Rows: newList[specimens.Row](t, dev, "rows", n), Weights: newTally[float32](t, dev, 1)}
			var closing sync.WaitGroup
			closing.Go(func() {
				time.Sleep(delay)
				Must(0, args.To.Close())
			})
			want := float64(n / 2)
			if specimens.RelayKernel.Run(background, dev, n, args) != nil {
				want = 0
			}
			closing.Wait()
			SameBits(t, Must(args.Weights.Sums(background)), []float64{want})
		}
	})
}

func TestCPUSourceNamesTheLineThatAddsABadTerm(t *testing.T) {
	dev := Open(t, "cpu:source")
	tally := newTally[float32](t, dev, 1, reduce.Quantum(1, 8))
	failsAt(t, total(dev, tally, 0, []float32{9}, 1), 0, "collect.go")
	_, err := tally.Sums(background)
	Refused(t, err, "beyond the limit", "call Clear")
}
