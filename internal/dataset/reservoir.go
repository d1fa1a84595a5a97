package dataset

import "math/rand/v2"

// Reservoir keeps an even sample of a stream. The same stream gives the same sample.
type Reservoir[T any] struct {
	Sample []T
	Seen   uint64
	rng    *rand.Rand
}

// NewReservoir keeps at most size values.
func NewReservoir[T any](size int) *Reservoir[T] {
	return &Reservoir[T]{Sample: make([]T, 0, size), rng: rand.New(rand.NewPCG(1, 2))}
}

// Add offers a value.
func (r *Reservoir[T]) Add(value T) {
	if place := r.Offer(); place != nil {
		*place = value
	}
}

// Offer gives the place for the stream's next value, or nil if that is not taken.
// Once the sample is full, the n-th value takes a place in it with a chance of size/n.
func (r *Reservoir[T]) Offer() *T {
	r.Seen++
	place := uint64(len(r.Sample))
	if len(r.Sample) < cap(r.Sample) {
		r.Sample = r.Sample[:place+1]
	} else {
		place = r.rng.Uint64N(r.Seen)
	}
	if place >= uint64(len(r.Sample)) {
		return nil
	}
	return &r.Sample[place]
}
