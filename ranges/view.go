// Package ranges is detray's range views: single, pointer, iota, cartesian
// product, enumerate, pick, join, static join and subrange.
//
// In Go they are lazy, generic views that borrow their input, compose, and do
// not allocate while iterating. The functions named ...Into write a view into a
// buffer on any device, and lockstep/ranges.cuh has the views for CUDA kernels.
// Intervals are half-open. Unlike detray, everything here checks its bounds.
//
// On a GPU each thread takes eight 4-byte items, so that enough loads are in flight to fill the memory bus, and
// tuples pass through shared memory, so that they are stored as whole cache lines.
package ranges

import (
	"iter"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Range is any view of elements T.
type Range[T any] interface{ view() View[T] }

// View is a sequence with a length and access by index. The zero View is empty.
type View[T any] struct {
	n        int
	data     []T // the elements, if they lie in one slice
	readOnly bool
	source   source[T] // or else where they come from,
	first    int       // starting at this index
}

// source computes elements. Indices are in range.
type source[T any] interface {
	at(i int) (T, error)
	set(i int, value T) error
	// stored gives elements from i on that lie in one slice, if any do.
	stored(i int) []T
}

// computed is the rest of a source that can only compute.
type computed[T any] struct{}

func (computed[T]) set(int, T) error { return ErrReadOnly }
func (computed[T]) stored(int) []T   { return nil }

// ErrReadOnly is the error of Set on a view that does not refer to writable elements.
var ErrReadOnly = inputerr.Errorf("the view is read-only")

func (v View[T]) view() View[T] { return v }

// Len is the number of elements.
func (v View[T]) Len() int { return v.n }

// Empty reports whether there are none.
func (v View[T]) Empty() bool { return v.n == 0 }

func (v *View[T]) check(i int) error {
	if uint(i) >= uint(v.n) {
		return inputerr.Errorf("index %d is outside a view of %d elements", i, v.n)
	}
	return nil
}

// At returns element i.
func (v View[T]) At(i int) (T, error) { return v.at(i) }

func (v *View[T]) at(i int) (value T, err error) {
	if uint(i) < uint(len(v.data)) {
		return v.data[i], nil
	}
	if err := v.check(i); err != nil {
		return value, err
	}
	return v.source.at(v.first + i)
}

// First returns the first element.
func (v View[T]) First() (T, error) { return v.at(0) }

// Last returns the last element.
func (v View[T]) Last() (T, error) { return v.at(v.n - 1) }

// Set writes through a pick, join or subrange to the slice beneath it.
func (v View[T]) Set(i int, value T) error {
	switch err := v.check(i); {
	case err != nil:
		return err
	case v.source != nil:
		return v.source.set(v.first+i, value)
	case v.readOnly:
		return ErrReadOnly
	}
	v.data[i] = value
	return nil
}

func (v *View[T]) stored(i int) []T {
	if v.source == nil {
		return v.data[i:]
	}
	run := v.source.stored(v.first + i)
	return run[:min(len(run), v.n-i)]
}

// run gives elements from i on as a slice, so that loops over them are plain
// loops. A computed element is put in one. It is empty at the end or on an error.
func (v *View[T]) run(i int, one *[1]T) []T {
	if i >= v.n {
		return nil
	}
	if run := v.stored(i); len(run) > 0 {
		return run
	}
	var err error
	one[0], err = v.source.at(v.first + i)
	if err != nil {
		return nil
	}
	return one[:]
}

// All yields the elements in order.
func (v View[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		v := v
		var one [1]T
		for i := 0; ; {
			run := v.run(i, &one)
			if len(run) == 0 {
				return
			}
			for _, value := range run {
				if !yield(value) {
					return
				}
			}
			i += len(run)
		}
	}
}

// Of views a slice.
func Of[T any](elements []T) View[T] { return View[T]{n: len(elements), data: elements} }
