package reduce

import (
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// sumTwin adds what it can with vectors, and the rest by exponent. Both are exact, so the choice changes no bit.
func sumTwin[T Float](columns *backend.Twin[sumColumnArgs[T]]) func(backend.Range, *sumArgs) {
	return func(r backend.Range, a *sumArgs) {
		var total digits
		byExponent := significands{total: &total}
		vectors := columnSummer[T]{twin: columns, path: r.Path, total: &total}
		strips, rest := stripsOf(valuesIn[T](&a.X, r), r.Path)
		for tile := range slices.Chunk(strips, max(columnRows*r.Path.Lanes()/stripLength, 1)) {
			if !vectors.tryAdd(tile) {
				addByExponent(&byExponent, memview.As[T](tile))
			}
		}
		addByExponent(&byExponent, rest)
		byExponent.finish()
		mergeAtomically(a.Digits.Data(), &total)
	}
}

func mergeAtomically(shared []int64, d *digits) {
	for k, digit := range d[:digitCount] {
		if digit != 0 {
			atomic.AddInt64(&shared[k], digit)
		}
	}
	atomic.OrInt64(&shared[infinitiesAt], d[infinitiesAt])
}
