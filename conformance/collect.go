package conformance

import (
	"bytes"
	"crypto/sha256"
	"errors"

	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/reduce"
)

// Tally returns a tally whose cells are compared when the case has run: their sums, and then the bits that those round away.
func Tally[T reduce.Float](t *Trial, label string, cells int, opts ...reduce.TallyOption) reduce.Tally[T] {
	tally, err := reduce.NewTally[T](t.Device, label, cells, opts...)
	t.own(tally, err)
	recordLater(t, label, func() ([]float64, error) { return tally.Sums(t.Context) })
	recordLater(t, "the SHA-256 of the unrounded "+label, func() ([]byte, error) {
		digest := sha256.New()
		err := tally.Save(t.Context, digest)
		return digest.Sum(nil), err
	})
	return tally
}

// List returns an empty list whose length and elements are compared when the case has run.
func List[T any](t *Trial, label string, capacity int) reduce.List[T] {
	list, err := reduce.NewList[T](t.Device, label, capacity)
	t.own(list, err)
	recordLater(t, "the length of "+label, func() ([]int, error) {
		view, err := list.Buffer(t.Context)
		return []int{view.Len()}, err
	})
	recordLater(t, label, func() ([]T, error) {
		view, err := list.Buffer(t.Context)
		elements := make([]T, view.Len())
		return elements, errors.Join(err, view.Download(elements))
	})
	return list
}

// recordLater is Record for values that are fetched when the case has run.
func recordLater[T any](t *Trial, label string, fetch func() ([]T, error)) {
	o := &output{label: label, element: layout.Of[T]()}
	o.download = func() error {
		values, err := fetch()
		o.bytes = bytes.Clone(memview.Bytes(values))
		return err
	}
	t.outputs = append(t.outputs, o)
}
