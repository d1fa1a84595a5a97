package dataset

import (
	"math"
	"math/rand/v2"
)

// Reservoir keeps an even sample of a stream. The same stream gives the same sample.
//
// It is Li's Algorithm L: as if each value had a uniform key and the smallest keys were kept,
// it draws how many values pass before the next has a key below the largest of those.
type Reservoir[T any] struct {
	Sample []T
	Seen   uint64

	next       uint64  // the number of values that will have been seen when another is taken
	largestKey float64 // in the sample
	rng        *rand.Rand
}

// NewReservoir keeps at most size values.
func NewReservoir[T any](size int) *Reservoir[T] {
	return &Reservoir[T]{Sample: make([]T, 0, size), largestKey: 1, rng: rand.New(rand.NewPCG(1, 2))}
}

// Offer gives the place for the stream's next value, or nil if that is not taken.
func (r *Reservoir[T]) Offer() *T {
	if r.Seen++; r.Seen < r.next {
		return nil
	}
	return r.take()
}

func (r *Reservoir[T]) take() *T {
	place, size := len(r.Sample), cap(r.Sample)
	if place < size {
		r.Sample = r.Sample[:place+1]
	} else {
		place = r.rng.IntN(size)
	}
	if len(r.Sample) == size {
		r.largestKey *= math.Exp(-r.rng.ExpFloat64() / float64(size))
		r.next = r.Seen + 1 + uint64(r.rng.ExpFloat64()/-math.Log1p(-r.largestKey))
	}
	return &r.Sample[place]
}
