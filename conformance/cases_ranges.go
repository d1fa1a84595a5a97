package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/ranges"
)

func rangeCases() []Case {
	return slices.Concat(recordViews[uint32]("word"), recordViews[[3]uint32]("triple"), recordViews[[16]uint32]("photon"),
		seeded("range_iota", "random", 3, func(t *Trial) error {
			n := t.size(1 << 18)
			t.shift = t.Rand.IntN(4)
			return ranges.IotaInto(t.Context, Output[uint32](t, "values", n), oneOf(t, t.Rand.Uint32N(1<<31), -uint32(n)))
		}),
		seeded("range_product", "one", 1, runProduct[[1]uint32]), seeded("range_product", "two", 3, runProduct[[2]uint32]),
		seeded("range_product", "three", 3, runProduct[[3]uint32]), seeded("range_product", "four", 1, runProduct[[4]uint32]),
		seeded("range_product", "five", 1, runProduct[[5]uint32]), seeded("range_product", "six", 1, runProduct[[6]uint32]))
}

func runProduct[T any](t *Trial) error {
	factors, n := make([]ranges.Interval, memview.Size[T]()/4), 1
	for _, i := range t.Rand.Perm(len(factors)) {
		length := t.size(1 << 18 / n)
		lo := oneOf(t, t.Rand.Uint32N(9), math.MaxUint32-uint32(length))
		factors[i], n = ranges.Interval{Lo: lo, Hi: lo + uint32(length)}, n*length
	}
	return ranges.ProductInto(t.Context, Output[T](t, "tuples", n), factors...)
}

// recordViews gives the cases of the views that move records of type T.
func recordViews[T any](name string) (cases []Case) {
	words := memview.Size[T]() / 4
	records := func(t *Trial, n int) []T { return memview.As[T](fill(n*words, t.Rand.Uint32)) }
	length := func(t *Trial) int { return t.size(1 << 18 / words) }
	members := func(t *Trial, most int) (backend.Buffer[T], []backend.Buffer[T]) {
		total, count := 0, 1+t.Rand.IntN(most)
		list := fill(count, func() backend.Buffer[T] {
			n := oneOf(t, 0, length(t)/count+1, length(t)/count)
			total += n
			return Input(t, records(t, n))
		})
		return Output[T](t, "values", total+1), append(list, Input(t, records(t, 1)))
	}
	add := func(kernel string, run func(*Trial) error) {
		cases = append(cases, Case{Kernel: kernel, Name: name, Run: func(t *Trial) error {
			t.shift = t.Rand.IntN(4)
			return run(t)
		}})
	}
	add("range_single", func(t *Trial) error { return ranges.SingleInto(t.Context, Output[T](t, "value", 1), records(t, 1)[0]) })
	add("range_pointer", func(t *Trial) error {
		return ranges.PointerInto(t.Context, Output[T](t, "value", 1), Input(t, records(t, 1)))
	})
	add("range_subrange", func(t *Trial) error {
		a, n := t.Rand.IntN(99), length(t)
		return ranges.SubrangeInto(t.Context, Output[T](t, "values", n), Input(t, records(t, a+n+t.Rand.IntN(2))), a, a+n)
	})
	add("range_join", func(t *Trial) error {
		out, list := members(t, 70)
		return ranges.JoinInto(t.Context, out, list)
	})
	add("range_static_join", func(t *Trial) error {
		out, list := members(t, 6)
		return ranges.StaticJoinInto(t.Context, out, list...)
	})
	add("range_enumerate", func(t *Trial) error {
		n := length(t)
		return ranges.EnumerateInto(t.Context, Output[uint32](t, "indices", n), Output[T](t, "values", n), Input(t, records(t, n)), oneOf(t, 5, math.MaxUint32-uint32(n/2)))
	})
	add("range_pick", func(t *Trial) error {
		n, size := length(t), length(t)
		src, indices := Input(t, records(t, size)), fill(n, func() uint32 { return t.Rand.Uint32N(uint32(size)) })
		if err := ranges.PickInto(t.Context, Output[uint32](t, "indices", n), Output[T](t, "values", n), src, Input(t, indices)); err != nil {
			return err
		}
		indices[t.Rand.IntN(n)], indices[t.Rand.IntN(n)] = uint32(size), math.MaxUint32
		err := ranges.PickInto(t.Context, backend.Buffer[uint32]{}, InOut(t, "values around bad indices", records(t, n)), src, Input(t, indices))
		fault, ok := errors.AsType[*ranges.IndexError](err)
		if !ok {
			return errors.Join(fmt.Errorf("an index of %d or more gave no IndexError", size), err)
		}
		Record(t, "bad position and index", int64(fault.Position), int64(fault.Index))
		return nil
	})
	return cases
}
