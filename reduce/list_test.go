package reduce_test

import (
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

type mark = specimens.Mark

func newList[T any](t *testing.T, dev backend.Device, label string, capacity int) reduce.List[T] {
	list := Must(reduce.NewList[T](dev, label, capacity))
	t.Cleanup(func() { list.Close() })
	return list
}

func elementsOf[T any](list reduce.List[T]) []T { return Values(Must(list.Buffer(background))) }

// emission is a run of specimens.Emit.
type emission struct {
	items, every int
	counts       []int32
}

func (e emission) asGo(tag int32, marks []mark, bytes [][3]uint8) ([]mark, [][3]uint8) {
	for i := 0; i < e.items; i += e.every {
		for call := range e.counts[i/e.every%len(e.counts)] {
			if marks = append(marks, mark{Item: i, Call: call, Tag: tag}); call%2 == 0 {
				bytes = append(bytes, [3]uint8{uint8(i), uint8(i >> 8), uint8(call)})
			}
		}
	}
	return marks, bytes
}

func (e emission) run(dev backend.Device, args specimens.EmitArgs) error {
	args.Counts, args.Every = shifted(dev, 0, e.counts), e.every
	defer args.Counts.Close()
	return specimens.EmitKernel.Run(background, dev, e.items, args)
}

// checkEmissions gives the lists just the room that they need.
func checkEmissions(t fataler, dev backend.Device, runs ...emission) {
	var marks []mark
	var bytes [][3]uint8
	for tag, e := range runs {
		marks, bytes = e.asGo(int32(tag), marks, bytes)
	}
	args := specimens.EmitArgs{Marks: Must(reduce.NewList[mark](dev, "marks", len(marks))), Bytes: Must(reduce.NewList[[3]uint8](dev, "bytes", len(bytes))), FailAt: -1}
	defer args.Marks.Close()
	defer args.Bytes.Close()
	for _, e := range runs {
		Must(0, e.run(dev, args))
		args.Tag++
	}
	SameBits(t, elementsOf(args.Marks), marks)
	SameBits(t, elementsOf(args.Bytes), bytes)
}

func TestAListHasTheOrderOfRunsItemsAndCalls(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		checkEmissions(t, dev, emission{700, 1, []int32{1, 0, 3, 2, 0}}, emission{0, 1, []int32{1}}, emission{5, 1, []int32{0}}, emission{3, 1, []int32{2, 3000}})
		checkEmissions(t, dev, emission{20_000, 37, []int32{2, 0, 1}})
		checkEmissions(t, dev, emission{1<<19 + 1, 1 << 12, []int32{1, 4}}) // two levels of a GPU's tree
		if dev.Info().Emulated {
			return
		}
		Property(t, func(t *rapid.T) {
			rng := seeded(rapid.Int().Draw(t, "seed"))
			checkEmissions(t, dev, drawn(1+rng.IntN(3), func() emission {
				every := 1 + rng.IntN(1<<rng.IntN(10))
				return emission{rng.IntN(every << rng.IntN(11)), every, drawn(1+rng.IntN(40), func() int32 { return rng.Int32N(1 << rng.IntN(5)) })}
			})...)
		})
	})
}

func TestAListOverTwoToThe32Items(t *testing.T) {
	gpu := Open(t, "cuda")
	checkEmissions(t, gpu, emission{1<<32 + 1<<24, 4_000_037, []int32{1, 2, 0}}, emission{1 << 25, 1, []int32{1, 2, 0, 0, 0}})
	before := Must(gpu.Usage()).Allocated
	newList[mark](t, gpu, "hits", 1000)
	if bytes := Must(gpu.Usage()).Allocated - before; bytes > 1<<20 {
		t.Errorf("a thousand hits take %d bytes", bytes)
	}
}

func TestAFailedRunLeavesItsListsAsTheyWere(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		first, long := emission{10, 1, []int32{1}}, emission{3000, 1, []int32{1}}
		marks, bytes := first.asGo(0, nil, nil)
		for _, c := range []struct {
			marks, bytes, failAt int
			short                string
		}{{3009, 20, -1, "marks"}, {3010, 3009, -1, "bytes"}, {20, 20, 2999, ""}, {5000, 5000, 7, ""}} {
			args := specimens.EmitArgs{Marks: newList[mark](t, dev, "marks", c.marks), Bytes: newList[[3]uint8](t, dev, "bytes", c.bytes), FailAt: -1}
			Must(0, first.run(dev, args))
			args.FailAt = c.failAt
			err := long.run(dev, args)
			if short, isShort := errors.AsType[*reduce.ShortError](err); c.short == "" {
				failsAt(t, err, c.failAt, "it was to fail")
			} else if Refused(t, err, c.short); !isShort || *short != (reduce.ShortError{Needed: 3010, Len: 3009}) {
				t.Errorf("got %v", err)
			}
			SameBits(t, elementsOf(args.Marks), marks)
			SameBits(t, elementsOf(args.Bytes), bytes)

			args.FailAt = -1
			Must(0, errors.Join(args.Marks.Clear(background), first.run(dev, args)))
			SameBits(t, elementsOf(args.Marks), marks)
			SameBits(t, elementsOf(args.Bytes), append(bytes, bytes...))
		}
	})
}

func TestALaterKernelReadsAndChangesAList(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const n = 300
		args := specimens.RelayArgs{
			From: newList[mark](t, dev, "from", 2*n), To: newList[mark](t, dev, "to", n), Rows: newList[specimens.Row](t, dev, "rows", n/2),
			Weights: newTally[float32](t, dev, 1),
		}
		Must(0, emission{n, 1, []int32{1}}.run(dev, specimens.EmitArgs{Marks: args.From, Bytes: newList[[3]uint8](t, dev, "bytes", n), FailAt: -1}))
		Must(0, specimens.RelayKernel.Run(background, dev, args.From.Cap(), args))
		var from, to []mark
		var rows []specimens.Row
		for i := range n {
			if from = append(from, mark{Item: i, Tag: 1}); i%2 == 1 {
				to, rows = append(to, from[i]), append(rows, specimens.Row{})
				rows[i/2][i%100] = float64(i)
			}
		}
		SameBits(t, elementsOf(args.From), from)
		SameBits(t, elementsOf(args.To), to)
		SameBits(t, elementsOf(args.Rows), rows)
		SameBits(t, Must(args.Weights.Sums(background)), []float64{n / 2})

		Refused(t, specimens.RelayKernel.Run(background, dev, n, args), `"rows"`, "300 are needed")
		Refused(t, args.Weights.DrainInto(background, Buffer(t, dev, 0.0)), "call Clear")
	})
}

func TestListRefusals(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		list, rows, weights := newList[mark](t, dev, "list", 4), newList[specimens.Row](t, dev, "rows", 4), newTally[float32](t, dev, 1)
		relay := func(args specimens.RelayArgs) error {
			args.Rows, args.Weights = rows, weights
			return specimens.RelayKernel.Run(background, dev, 4, args)
		}
		Refused(t, relay(specimens.RelayArgs{From: list, To: list}), "the list To", "From also reaches")
		Refused(t, relay(specimens.RelayArgs{To: list, View: Must(list.Buffer(background))}), "View also reaches")
		Refused(t, relay(specimens.RelayArgs{From: list}), "the list To is not set")
		Refused(t, specimens.RereadKernel.Run(background, dev, 4, specimens.RelayArgs{To: list}), "also calls its Data")
		Must(0, relay(specimens.RelayArgs{To: list}))
		if got := Must(weights.Sums(background)); got[0] != 0 || list.Data() != nil {
			t.Errorf("the weight is %v, and Data outside a kernel %v", got, list.Data())
		}

		Must(0, list.Close())
		_, err := list.Buffer(background)
		for _, err := range []error{err, list.Clear(background), relay(specimens.RelayArgs{To: list})} {
			if !errors.Is(err, backend.ErrClosed) {
				t.Errorf("got %v", err)
			}
		}
	})
	dev := Open(t, "cpu")
	for _, capacity := range []int{-1, math.MaxInt} {
		_, err := reduce.NewList[mark](dev, "hits", capacity)
		Refused(t, err, `"hits"`, "capacity")
	}
	_, err := reduce.NewList[*mark](dev, "hits", 1)
	Refused(t, err, `"hits"`, "pointer")
	_, err = reduce.NewList[mark](nil, "hits", 1)
	Refused(t, err, "the device is nil")
	Refused(t, reduce.List[mark]{}.Clear(background), "not made by NewList")
}
