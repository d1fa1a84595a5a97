package ranges_test

import (
	"errors"
	"fmt"
	"iter"
	"log"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/ranges"
)

type view[T any] interface {
	Len() int
	Empty() bool
	At(int) (T, error)
	First() (T, error)
	Last() (T, error)
	All() iter.Seq[T]
}

// holds checks every way of reading a view.
func holds[T comparable](t interface{ Fatalf(string, ...any) }, v view[T], want ...T) {
	if got := slices.Collect(v.All()); !slices.Equal(got, want) || v.Len() != len(want) || v.Empty() != (len(want) == 0) {
		t.Fatalf("got %v of length %d, want %v", got, v.Len(), want)
	}
	for i := -1; i <= len(want); i++ {
		if got, err := v.At(i); i >= 0 && i < len(want) && (err != nil || got != want[i]) || (i < 0 || i == len(want)) && !errors.Is(err, backend.ErrInvalid) {
			t.Fatalf("element %d of %v is %v, %v", i, want, got, err)
		}
	}
	first, firstErr := v.First()
	last, lastErr := v.Last()
	if len(want) == 0 && (firstErr == nil || lastErr == nil) || len(want) > 0 && (first != want[0] || last != want[len(want)-1]) {
		t.Fatalf("the ends of %v are %v and %v", want, first, last)
	}
}

func span(a, b uint32) ranges.View[uint32]    { return Must(ranges.Iota(a, b)) }
func of(values ...uint32) ranges.View[uint32] { return ranges.Of(values) }
func stored(a, b uint32) []uint32             { return slices.Collect(span(a, b).All()) }

// pairs takes index, value, index, value and so on.
func pairs(flat ...uint32) (list []ranges.Indexed[uint32]) {
	for pair := range slices.Chunk(flat, 2) {
		list = append(list, ranges.Indexed[uint32]{Index: pair[0], Value: pair[1]})
	}
	return list
}

type (
	pair   = ranges.Pair[uint32, uint32]
	triple = ranges.Triple[uint32, uint32, uint32]
)

func TestValuesFromDetraysTests(t *testing.T) {
	x := 250
	single, pointer := ranges.Single(x+1), ranges.Pointer(&x)
	x++
	holds(t, single, 251)
	holds(t, pointer, 251)
	holds(t, ranges.IotaAt(7), 7)
	holds(t, span(2, 7), 2, 3, 4, 5, 6)
	holds(t, Must(ranges.Product3(span(1, 2), span(2, 3), span(3, 4))), triple{1, 2, 3})
	var tuples []triple
	for m := range uint32(45) {
		tuples = append(tuples, triple{2 + m/9, 1 + m%9, 3})
	}
	holds(t, Must(ranges.Product3(span(2, 7), span(1, 10), span(3, 4))), tuples...)

	six, nine, teens := of(stored(0, 6)...), of(stored(0, 9)...), of(stored(10, 16)...)
	holds(t, ranges.Enumerate(six, 0), pairs(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5)...)
	holds(t, ranges.Enumerate(teens, 5), pairs(5, 10, 6, 11, 7, 12, 8, 13, 9, 14, 10, 15)...)
	holds(t, Must(ranges.Pick(nine, of(2, 3, 7, 8))), pairs(2, 2, 3, 3, 7, 7, 8, 8)...)
	holds(t, Must(ranges.Pick(six, of(0, 2, 4, 5))), pairs(0, 0, 2, 2, 4, 4, 5, 5)...)
	holds(t, Must(ranges.Pick(teens, of(5, 0, 5, 2))), pairs(5, 15, 0, 10, 5, 15, 2, 12)...)
	members := []ranges.View[uint32]{{}, {}, of(2, 3, 4), of(7, 8, 9), {}, of(10, 11, 12, 13), {}}
	holds(t, Must(ranges.Join(ranges.Of(members))), 2, 3, 4, 7, 8, 9, 10, 11, 12, 13)
	holds(t, Must(ranges.StaticJoin(of(2, 3, 4), of(7, 8, 9))), 2, 3, 4, 7, 8, 9)
	holds(t, Must(ranges.StaticJoin(six, of(2, 0, 9, 4, 15))), 0, 1, 2, 3, 4, 5, 2, 0, 9, 4, 15)
	holds(t, Must(ranges.Subrange(six, 1, 4)), 1, 2, 3)
	holds(t, Must(ranges.Subrange(six, 0, 0)))
	holds(t, Must(ranges.SubrangeAt(teens, 2)), 12)
	holds(t, Must(ranges.Subrange(span(1, 10), 3, 7)), 4, 5, 6, 7)
	holds(t, ranges.Enumerate(Must(ranges.Subrange(six, 1, 4)), 0), pairs(0, 1, 1, 2, 2, 3)...)
	holds(t, ranges.Enumerate(Must(ranges.Subrange(six, 1, 4)), 2), pairs(2, 1, 3, 2, 4, 3)...)
	holds(t, Must(ranges.Pick(nine, Must(ranges.StaticJoin(span(2, 4), span(7, 9))))), pairs(2, 2, 3, 3, 7, 7, 8, 8)...)
}

func second[T any](_ T, err error) error { return err }

func TestEdgeCases(t *testing.T) {
	holds(t, span(3, 3))
	holds(t, ranges.Enumerate(of(), 0))
	holds(t, ranges.IotaAt[uint32](math.MaxUint32), math.MaxUint32)
	holds(t, Must(ranges.Iota[int8](-128, -126)), -128, -127)
	holds(t, ranges.Enumerate(of(5, 6), math.MaxUint32), pairs(math.MaxUint32, 5, 0, 6)...)
	holds(t, Must(ranges.Product(span(0, 0), span(0, 3))))
	holds(t, Must(ranges.Product3(span(0, 3), span(0, 3), span(0, 0))))
	product := Must(ranges.Product(span(0, 2), span(5, 8)))
	holds(t, Must(ranges.Subrange(product, 2, 6)), pair{0, 7}, pair{1, 5}, pair{1, 6}, pair{1, 7})
	holds(t, Must(ranges.Pick(of(), of())))
	holds(t, Must(ranges.StaticJoin[uint32]()))
	holds(t, Must(ranges.StaticJoin(span(3, 3), span(7, 9), span(1, 1))), 7, 8)
	holds(t, Must(ranges.StaticJoin(span(0, 5), span(1, 3))), 0, 1, 2, 3, 4, 1, 2)
	holds(t, Must(ranges.Subrange(Must(ranges.StaticJoin(of(2, 3, 4), of(7, 8, 9))), 1, 5)), 3, 4, 7, 8)

	Refused(t, second(ranges.Iota(7, 2)), "reversed")
	Refused(t, second(ranges.Subrange(span(0, 9), 4, 1)), "reversed")
	Refused(t, second(ranges.Subrange(span(0, 9), 4, 10)), "outside")
	Refused(t, second(ranges.Pick(span(0, 3), of(0, 3, 9))), "index 3 at position 1")
	huge := Must(ranges.Iota[uint64](0, 1<<62))
	for _, err := range []error{second(ranges.Iota[uint64](0, 1<<63)), second(ranges.Product(huge, huge)), second(ranges.StaticJoin(huge, huge))} {
		if !errors.Is(err, backend.ErrOverflow) {
			t.Errorf("got %v, want an overflow", err)
		}
	}
}

func TestWritesPassThrough(t *testing.T) {
	a, b := []uint32{1, 2}, []uint32{3, 4}
	joined := Must(ranges.Subrange(Must(ranges.StaticJoin(ranges.Of(a), ranges.Of(b), span(0, 1))), 1, 5))
	Must(0, joined.Set(0, 20))
	Must(0, Must(ranges.Pick(joined, of(2))).Set(0, ranges.Indexed[uint32]{Value: 40}))
	holds(t, ranges.Of(slices.Concat(a, b)), 1, 20, 3, 40)
	for _, err := range []error{joined.Set(3, 0), ranges.Pointer(&a[0]).Set(0, 0), ranges.Enumerate(joined, 0).Set(0, pairs(0, 0)[0])} {
		Refused(t, err, "read-only")
	}
}

// compose draws a tree of views, and the slice that it stands for.
func compose(t *rapid.T, depth int) (ranges.View[uint32], []uint32) {
	switch kind := rapid.IntRange(0, min(depth*3+1, 3)).Draw(t, "kind"); kind {
	case 0:
		values := rapid.SliceOfN(rapid.Uint32(), 0, 5).Draw(t, "values")
		return ranges.Of(values), values
	case 1:
		return span(7, 10), []uint32{7, 8, 9}
	case 2:
		v, want := compose(t, depth-1)
		a := rapid.IntRange(0, len(want)).Draw(t, "a")
		b := rapid.IntRange(a, len(want)).Draw(t, "b")
		return Must(ranges.Subrange(v, a, b)), want[a:b]
	}
	v, head := compose(t, depth-1)
	w, tail := compose(t, depth-1)
	return Must(ranges.StaticJoin(v, w)), slices.Concat(head, tail)
}

func TestComposedViewsEqualPlainSlices(t *testing.T) {
	Property(t, func(t *rapid.T) {
		v, values := compose(t, 4)
		holds(t, v, values...)
		var indices []uint32
		var counted, picked []ranges.Indexed[uint32]
		var tuples []ranges.Pair[ranges.Indexed[uint32], uint32]
		for i, value := range values {
			index := rapid.Uint32Max(uint32(len(values)-1)).Draw(t, "index")
			indices, counted, picked = append(indices, index), append(counted, pairs(uint32(i)+3, value)...), append(picked, pairs(index, values[index])...)
			for _, other := range values {
				tuples = append(tuples, ranges.Pair[ranges.Indexed[uint32], uint32]{First: picked[i], Second: other})
			}
		}
		selection := Must(ranges.Pick(v, ranges.Of(indices)))
		holds(t, ranges.Enumerate(v, 3), counted...)
		holds(t, selection, picked...)
		holds(t, Must(ranges.Product(selection, v)), tuples...)
	})
}

func TestIteratingDoesNotAllocate(t *testing.T) {
	joined := Must(ranges.StaticJoin(span(0, 9), of(1, 2, 3)))
	counted, picked := ranges.Enumerate(joined, 0), Must(ranges.Pick(joined, joined))
	tuples, sum := Must(ranges.Product(counted, picked)), uint32(0)
	if n := testing.AllocsPerRun(5, func() {
		for v := range joined.All() {
			sum += v
		}
		for v := range counted.All() {
			sum += v.Index
		}
		for v := range picked.All() {
			sum += v.Value
		}
		for v := range tuples.All() {
			sum += v.First.Value
		}
	}); n > 0 || sum == 0 {
		t.Errorf("%v allocations", n)
	}
}

func Example() {
	letters := ranges.Of([]string{"a", "b", "c", "d"})
	middle, err := ranges.Subrange(letters, 1, 3)
	if err != nil {
		log.Fatal(err)
	}
	for e := range ranges.Enumerate(middle, 10).All() {
		fmt.Println(e.Index, e.Value)
	}
	// Output:
	// 10 b
	// 11 c
}
