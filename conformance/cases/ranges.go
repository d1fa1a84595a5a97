package cases

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/ranges"
)

func rangeCases() []conformance.Case {
	return slices.Concat(recordViews[uint32]("word"), recordViews[[3]uint32]("triple"), recordViews[[16]uint32]("photon"),
		seeded("rangeIota", "iota", 3, func(t *conformance.Trial) error {
			n := drawSize(t, 1<<18)
			misalign(t)
			return ranges.IotaInto(t.Context, conformance.Output[uint32](t, "values", n), oneOf(t, t.Rand.Uint32N(1<<31), -uint32(n)))
		}),
		seeded("range_product", "one", 1, runProduct[[1]uint32]), seeded("range_product", "two", 3, runProduct[[2]uint32]),
		seeded("range_product", "three", 3, runProduct[[3]uint32]), seeded("range_product", "four", 1, runProduct[[4]uint32]),
		seeded("range_product", "five", 1, runProduct[[5]uint32]), seeded("range_product", "six", 1, runProduct[[6]uint32]))
}

func runProduct[T any](t *conformance.Trial) error {
	factors, n := make([]ranges.Interval, memview.Size[T]()/4), 1
	for _, i := range t.Rand.Perm(len(factors)) {
		length := drawSize(t, 1<<18/n)
		lo := oneOf(t, t.Rand.Uint32N(9), math.MaxUint32-uint32(length))
		factors[i], n = ranges.Interval{Lo: lo, Hi: lo + uint32(length)}, n*length
	}
	return ranges.ProductInto(t.Context, conformance.Output[T](t, "tuples", n), factors...)
}

// recordViews gives the cases of the views that move records of type T.
func recordViews[T any](name string) (cases []conformance.Case) {
	words := memview.Size[T]() / 4
	records := func(t *conformance.Trial, n int) []T { return memview.As[T](fill(n*words, t.Rand.Uint32)) }
	length := func(t *conformance.Trial) int { return drawSize(t, 1<<18/words) }
	members := func(t *conformance.Trial, most int) (backend.Buffer[T], []backend.Buffer[T]) {
		total, count := 0, 1+t.Rand.IntN(most)
		list := fill(count, func() backend.Buffer[T] {
			n := oneOf(t, 0, length(t)/count+1, length(t)/count)
			total += n
			return conformance.Input(t, records(t, n))
		})
		return conformance.Output[T](t, "values", total+1), append(list, conformance.Input(t, records(t, 1)))
	}
	add := func(kernel, view string, run func(*conformance.Trial) error) {
		cases = append(cases, conformance.Case{Kernel: kernel, Name: view + "-" + name, Run: func(t *conformance.Trial) error {
			misalign(t)
			return run(t)
		}})
	}
	add("fill_into", "single", func(t *conformance.Trial) error {
		return ranges.SingleInto(t.Context, conformance.Output[T](t, "value", 1), records(t, 1)[0])
	})
	add("copy_into", "pointer", func(t *conformance.Trial) error {
		return ranges.PointerInto(t.Context, conformance.Output[T](t, "value", 1), conformance.Input(t, records(t, 1)))
	})
	add("copy_into", "subrange", func(t *conformance.Trial) error {
		a, n := t.Rand.IntN(99), length(t)
		return ranges.SubrangeInto(t.Context, conformance.Output[T](t, "values", n), conformance.Input(t, records(t, a+n+t.Rand.IntN(2))), a, a+n)
	})
	add("range_join", "join", func(t *conformance.Trial) error {
		out, list := members(t, 70)
		return ranges.JoinInto(t.Context, out, list)
	})
	add("range_static_join", "static-join", func(t *conformance.Trial) error {
		out, list := members(t, 6)
		return ranges.StaticJoinInto(t.Context, out, list...)
	})
	add("rangeEnumerate", "enumerate", func(t *conformance.Trial) error {
		n := length(t)
		return ranges.EnumerateInto(t.Context, conformance.Output[uint32](t, "indices", n), conformance.Output[T](t, "values", n), conformance.Input(t, records(t, n)), oneOf(t, 5, math.MaxUint32-uint32(n/2)))
	})
	add("range_pick", "pick", func(t *conformance.Trial) error {
		n, size := length(t), length(t)
		src, indices := conformance.Input(t, records(t, size)), fill(n, func() uint32 { return t.Rand.Uint32N(uint32(size)) })
		if err := ranges.PickInto(t.Context, conformance.Output[uint32](t, "indices", n), conformance.Output[T](t, "values", n), src, conformance.Input(t, indices)); err != nil {
			return err
		}
		indices[t.Rand.IntN(n)], indices[t.Rand.IntN(n)] = uint32(size), math.MaxUint32
		err := ranges.PickInto(t.Context, backend.Buffer[uint32]{}, conformance.InOut(t, "values around bad indices", records(t, n)), src, conformance.Input(t, indices))
		fault, ok := errors.AsType[*ranges.IndexError](err)
		if !ok {
			return errors.Join(fmt.Errorf("an index of %d or more gave no IndexError", size), err)
		}
		conformance.Record(t, "bad position and index", int64(fault.Position), int64(fault.Index))
		return nil
	})
	return cases
}
