package ranges

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Single views a copy of x.
func Single[T any](x T) View[T] { return Pointer(&x) }

// Pointer views *x, read-only, so later changes to it show. It is empty if x is nil.
func Pointer[T any](x *T) View[T] {
	if x == nil {
		return View[T]{}
	}
	return View[T]{n: 1, data: unsafe.Slice(x, 1), readOnly: true}
}

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

type counting[T Integer] struct {
	computed[T]
	first T
}

func (c *counting[T]) at(i int) (T, error) { return c.first + T(i), nil }

var errTooLong = fmt.Errorf("%w: the view has more than 2^63 - 1 elements", backend.ErrOverflow)

func intervalLength[T Integer](a, b T) (int, error) {
	if a > b {
		return 0, inputerr.Errorf("the interval [%d, %d) is reversed", a, b)
	}
	if n := uint64(b) - uint64(a); n <= math.MaxInt {
		return int(n), nil
	}
	return 0, errTooLong
}

// Iota views a, a+1, ..., b-1.
func Iota[T Integer](a, b T) (View[T], error) {
	n, err := intervalLength(a, b)
	return View[T]{n: n, source: &counting[T]{first: a}}, err
}

// IotaAt views just a, as detray's iota of one argument does.
func IotaAt[T Integer](a T) View[T] { return Single(a) }

// Pair is an element of Product.
type Pair[A, B any] struct {
	First  A
	Second B
}

// Triple is an element of Product3.
type Triple[A, B, C any] struct {
	First  A
	Second B
	Third  C
}

type product[A, B any] struct {
	computed[Pair[A, B]]
	slow View[A]
	fast View[B]
}

func (p *product[A, B]) at(i int) (pair Pair[A, B], err error) {
	pair.First, err = p.slow.at(i / p.fast.n)
	if err == nil {
		pair.Second, err = p.fast.at(i % p.fast.n)
	}
	return pair, err
}

func productLength(lengths ...int) (int, error) {
	if slices.Contains(lengths, 0) {
		return 0, nil
	}
	n := 1
	for _, length := range lengths {
		if n > math.MaxInt/length {
			return 0, errTooLong
		}
		n *= length
	}
	return n, nil
}

// Product views the cartesian product, with the last factor moving fastest.
// For more than three factors, nest products.
func Product[A, B any](a Range[A], b Range[B]) (View[Pair[A, B]], error) {
	p := &product[A, B]{slow: a.view(), fast: b.view()}
	n, err := productLength(p.slow.n, p.fast.n)
	return View[Pair[A, B]]{n: n, source: p}, err
}

type product3[A, B, C any] struct {
	computed[Triple[A, B, C]]
	nested product[A, Pair[B, C]]
}

func (p *product3[A, B, C]) at(i int) (Triple[A, B, C], error) {
	pair, err := p.nested.at(i)
	return Triple[A, B, C]{pair.First, pair.Second.First, pair.Second.Second}, err
}

// Product3 is Product with three factors.
func Product3[A, B, C any](a Range[A], b Range[B], c Range[C]) (View[Triple[A, B, C]], error) {
	fast, _ := Product(b, c) // if it is too long, the whole is too, or empty
	n, err := productLength(a.view().n, b.view().n, c.view().n)
	return View[Triple[A, B, C]]{n: n, source: &product3[A, B, C]{nested: product[A, Pair[B, C]]{slow: a.view(), fast: fast}}}, err
}

type joined[T any] struct {
	members []View[T]
	ends    []int
}

func (j *joined[T]) locate(i int) (*View[T], int) {
	m, _ := slices.BinarySearch(j.ends, i+1)
	return &j.members[m], i - j.ends[m] + j.members[m].n
}

func (j *joined[T]) at(i int) (T, error) {
	member, i := j.locate(i)
	return member.at(i)
}

func (j *joined[T]) set(i int, value T) error {
	member, i := j.locate(i)
	return member.Set(i, value)
}

func (j *joined[T]) stored(i int) []T {
	member, i := j.locate(i)
	return member.stored(i)
}

// Join views the members of a range of views, one after another.
func Join[T any](members Range[View[T]]) (View[T], error) {
	j, n := new(joined[T]), 0
	for member := range members.view().All() {
		n += member.n
		if n < 0 {
			return View[T]{}, errTooLong
		}
		if member.n > 0 {
			j.members = append(j.members, member)
			j.ends = append(j.ends, n)
		}
	}
	return View[T]{n: n, source: j}, nil
}

// StaticJoin views its arguments, one after another.
func StaticJoin[T any](members ...Range[T]) (View[T], error) {
	views := make([]View[T], len(members))
	for i, member := range members {
		views[i] = member.view()
	}
	return Join(Of(views))
}

func checkPositions(a, b, n int) error {
	if _, err := intervalLength(a, b); err != nil {
		return err
	}
	if a < 0 || b > n {
		return inputerr.Errorf("the positions [%d, %d) are outside a range of %d elements", a, b, n)
	}
	return nil
}

// Subrange views the elements at positions a to b-1.
func Subrange[T any](r Range[T], a, b int) (View[T], error) {
	v := r.view()
	if err := checkPositions(a, b, v.n); err != nil {
		return View[T]{}, err
	}
	v.n = b - a
	v.first += a
	if v.source == nil {
		v.data = v.data[a:b]
	}
	return v, nil
}

// SubrangeAt views just the element at position p.
func SubrangeAt[T any](r Range[T], p int) (View[T], error) { return Subrange(r, p, p+1) }
