package ranges

import (
	"fmt"
	"iter"

	"github.com/lockstep/lockstep/backend"
)

// Indexed is an element of Enumerate or Pick. The index is detray's 32-bit dindex.
type Indexed[T any] struct {
	Index uint32
	Value T
}

// Enumeration is the view that Enumerate returns.
type Enumeration[T any] struct {
	View[Indexed[T]]
	counted *counted[T]
}

type counted[T any] struct {
	computed[Indexed[T]]
	values View[T]
	start  uint32
}

func (c *counted[T]) at(i int) (Indexed[T], error) {
	value, err := c.values.at(i)
	return Indexed[T]{c.start + uint32(i), value}, err
}

// Enumerate views (start + i, r[i]), read-only. The counter wraps.
func Enumerate[T any](r Range[T], start uint32) Enumeration[T] {
	c := &counted[T]{values: r.view(), start: start}
	return Enumeration[T]{View[Indexed[T]]{n: c.values.n, source: c}, c}
}

// All is View's All, at the speed of a plain loop where the input is slices.
func (e Enumeration[T]) All() iter.Seq[Indexed[T]] {
	return func(yield func(Indexed[T]) bool) {
		var one [1]T
		for i := 0; i < e.n; {
			run, start := e.counted.values.run(i, &one), e.counted.start+uint32(i)
			if len(run) == 0 {
				return
			}
			for k, value := range run {
				if !yield(Indexed[T]{start + uint32(k), value}) {
					return
				}
			}
			i += len(run)
		}
	}
}

// IndexError is the first index of a pick that is out of range. It matches backend.ErrInvalid.
type IndexError struct {
	Position int // in the list of indices
	Index    uint32
	Len      int // of the range picked from
}

func (e *IndexError) Error() string {
	return fmt.Sprintf("pick: the index %d at position %d is outside a range of %d elements", e.Index, e.Position, e.Len)
}

// Unwrap returns backend.ErrInvalid.
func (e *IndexError) Unwrap() error { return backend.ErrInvalid }

// Selection is the view that Pick returns. Its Set writes the Value and ignores the Index.
type Selection[T any] struct {
	View[Indexed[T]]
	picked *picked[T]
}

type picked[T any] struct {
	computed[Indexed[T]]
	values  View[T]
	indices View[uint32]
}

func (p *picked[T]) index(i int) (uint32, error) {
	index, err := p.indices.at(i)
	if err == nil && int(index) >= p.values.n {
		err = &IndexError{i, index, p.values.n}
	}
	return index, err
}

func (p *picked[T]) at(i int) (element Indexed[T], err error) {
	element.Index, err = p.index(i)
	if err == nil {
		element.Value, err = p.values.at(int(element.Index))
	}
	return element, err
}

func (p *picked[T]) set(i int, element Indexed[T]) error {
	index, err := p.index(i)
	if err != nil {
		return err
	}
	return p.values.Set(int(index), element.Value)
}

// Pick views (indices[i], r[indices[i]]). It checks every index now. If one is
// later changed to lie out of range, At fails there and iteration stops there.
func Pick[T any](r Range[T], indices Range[uint32]) (Selection[T], error) {
	p := &picked[T]{values: r.view(), indices: indices.view()}
	for i := range p.indices.n {
		if _, err := p.index(i); err != nil {
			return Selection[T]{}, err
		}
	}
	return Selection[T]{View[Indexed[T]]{n: p.indices.n, source: p}, p}, nil
}

// run gives indices from position i on, and a slice in which the value of each lies at index - base.
func (p *picked[T]) run(i int, oneIndex *[1]uint32, one *[1]T) (indices []uint32, values []T, base uint32) {
	indices = p.indices.run(i, oneIndex)
	if p.values.source == nil || len(indices) == 0 {
		return indices, p.values.data, 0
	}
	return indices[:1], p.values.run(int(indices[0]), one), indices[0]
}

// All is View's All, at the speed of a plain loop where the inputs are slices.
func (s Selection[T]) All() iter.Seq[Indexed[T]] {
	return func(yield func(Indexed[T]) bool) {
		var oneIndex [1]uint32
		var one [1]T
		for i := 0; i < s.n; {
			indices, values, base := s.picked.run(i, &oneIndex, &one)
			if len(indices) == 0 {
				return
			}
			for _, index := range indices {
				at := int(index - base)
				if at >= len(values) || !yield(Indexed[T]{index, values[at]}) {
					return
				}
			}
			i += len(indices)
		}
	}
}
