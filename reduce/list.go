package reduce

import (
	"context"
	"errors"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// List collects what a kernel's items make in numbers that they do not know beforehand, such as hits, secondaries or
// neighbours. Its order is that of the runs, then of the items, and then of an item's calls, on every device.
//
// Like a backend.Buffer it is a small value that refers to a device's memory, and goes among a kernel's arguments.
// A kernel may append to a list or read it, but not both, so a simulation swaps two. Runs may read a list at the same time.
// A call that would overlap one that appends or clears is refused.
//
// A run that would pass the capacity fails with a *ShortError. After any run that fails, its lists have their old lengths.
type List[T any] struct {
	// Generated code knows these by their places: see package kernelabi. A CPU's workers stage records in memory of their own.
	elements, staged backend.Buffer[T]
	keys             backend.Buffer[kernelabi.Key]
	counts           backend.Buffer[int64]
}

// MaxListCapacity is the greatest capacity of a List.
const MaxListCapacity = math.MaxUint32

// NewList returns an empty list on dev, with room for so many elements. T is any element of a buffer. The label names the list in errors.
//
// On a GPU it takes twice the memory of its elements, and 24 bytes more for each, however many items a run has.
func NewList[T any](dev backend.Device, label string, capacity int) (List[T], error) {
	s := &listState{label: label}
	if capacity < 0 || capacity > MaxListCapacity {
		return List[T]{}, s.wrap(inputerr.Errorf("its capacity, %d, is not from 0 to %d", capacity, MaxListCapacity))
	}
	var l List[T]
	var err error
	l.elements = allocFor[T](s, dev, capacity, &err)
	l.counts = allocFor[int64](s, dev, kernelabi.ListCountWords, &err)
	s.Capacity, s.Counts = capacity, l.counts
	if err == nil && !dev.Info().HostMemory {
		s.Slots = (capacity + kernelabi.Stripes - 1) / kernelabi.Stripes
		l.staged = allocFor[T](s, dev, s.Slots*kernelabi.Stripes, &err)
		l.keys = allocFor[kernelabi.Key](s, dev, s.Slots*kernelabi.Stripes, &err)
		s.sorter = newSorter(s, l, &err)
	}
	if err != nil {
		return List[T]{}, errors.Join(err, s.close())
	}
	backstage.SetCollector(l.elements, s)
	return l, nil
}

// allocFor allocates a part of a list, unless an earlier part has failed.
func allocFor[T any](s *listState, dev backend.Device, n int, err *error) (b backend.Buffer[T]) {
	if *err == nil {
		b, *err = backend.Alloc[T](dev, s.label, n)
		s.owned = append(s.owned, b)
	}
	return b
}

// Append adds x to the list. It is for a kernel that has l among its arguments, and an item may call it any number of times.
func (l List[T]) Append(x T) {
	counts := l.counts.Data() // this is for cpu:source: the compiler has its own
	if counts == nil {
		panic("Append is for a kernel that has the list among its arguments")
	}
	if at := counts[kernelabi.ListLength] + counts[kernelabi.ListAppended]; at < int64(l.Cap()) {
		l.elements.Data()[at] = x
	}
	counts[kernelabi.ListAppended]++
}

// Data gives a kernel the elements that earlier runs have appended, which it may change. Anywhere else it is nil.
//
// The length is on the device. So run Cap items, and have those return for which i >= len(l.Data()).
func (l List[T]) Data() []T {
	var length int64
	if counts := l.counts.Data(); len(counts) > 0 {
		length = counts[kernelabi.ListLength]
	}
	return l.elements.Data()[:length:length]
}

// Cap is the most elements that the list can hold. A kernel may call it.
func (l List[T]) Cap() int { return l.elements.Len() }

// Buffer gives a view of the elements so far. It shares the list's memory, and is freed with that: do not close it.
// In a queue it waits, to learn the length.
func (l List[T]) Buffer(ctx context.Context) (view backend.Buffer[T], err error) {
	s, err := listOf(ctx, backstage.CollectorOf(l.elements))
	if err != nil {
		return view, err
	}
	length, err := s.length(ctx)
	if err == nil {
		view, err = l.elements.Slice(0, length)
	}
	return view, s.wrap(err)
}

// Clear makes the list empty. It can be queued.
func (l List[T]) Clear(ctx context.Context) error {
	s, err := listOf(ctx, backstage.CollectorOf(l.elements))
	if err != nil {
		return err
	}
	return s.wrap(s.clear(ctx))
}

// Close frees the memory once running calls are done with it. Closing twice is harmless.
func (l List[T]) Close() error {
	if s, isSet := backstage.CollectorOf(l.elements).(*listState); isSet {
		return s.close()
	}
	return nil
}
