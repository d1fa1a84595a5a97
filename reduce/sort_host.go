package reduce

import (
	"context"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// A CPU sorts from the highest digit down, since a pass through memory waits for every line that it writes. After one
// or two such passes the parts fit in a cache, and after two more most have a few keys, which insertion puts in order.
//
// All workers split each large part together. Then each takes whole parts, and finishes them alone.
// Every step is stable, so the result is that of the kernels.
const (
	mostInserted = 32
	// A worker takes so many keys at once: enough to be worth it, and few enough that a cancel is soon seen.
	leastForWorker, mostForWorker = 1 << 15, 1 << 22
	mostCachedBytes               = 1 << 20
)

// hostSortFor is nil for values of an unusual size, which are left to the kernels' twins.
func hostSortFor[U keyBits](valueBytes uint32) func(context.Context, backend.Device, *sortArgs) error {
	switch valueBytes {
	case 0:
		return sortOnHost[U, struct{}]
	case 4:
		return sortOnHost[U, [4]byte]
	case 8:
		return sortOnHost[U, [8]byte]
	case 16:
		return sortOnHost[U, [16]byte]
	}
	return nil
}

// part is a stretch of keys that agree in their high bits, in one of the two copies.
type part struct{ lo, hi, side int }

func (p part) len() int { return p.hi - p.lo }

// share is number k of n equal stretches.
func (p part) share(k, n int) part {
	length := (p.len() + n - 1) / n
	return part{min(p.lo+k*length, p.hi), min(p.lo+(k+1)*length, p.hi), p.side}
}

// team runs work for each number below n, on the device's workers.
type team[U keyBits, V any] func(n int, work func(s *copies[U, V], k int)) error

func sortOnHost[U keyBits, V any](ctx context.Context, dev backend.Device, a *sortArgs) error {
	each := team[U, V](func(n int, work func(*copies[U, V], int)) error {
		return backstage.RunOnHost(ctx, dev, "sort", n, *a, func(r backend.Range, a *sortArgs) {
			s := copiesOf[U, V](a)
			for k := r.Lo; k < r.Hi; k++ {
				work(&s, k)
			}
		}, backend.Grain(1), backend.QuickItems())
	})
	const sharesOfWorker = 4
	forWorker := min(max(int(a.Count)/(sharesOfWorker*max(dev.Info().Units, 1)), leastForWorker), mostForWorker)
	var small []part
	for pending := []part{{hi: int(a.Count)}}; len(pending) > 0; pending = pending[1:] {
		p := pending[0]
		if p.len() <= 2*forWorker {
			small = append(small, p)
			continue
		}
		pieces, err := each.split(p, (p.len()+forWorker-1)/forWorker)
		if err != nil {
			return err
		}
		pending = append(pending, pieces...)
	}
	return each(len(small), func(s *copies[U, V], k int) { s.sort(small[k]) })
}

// split cuts p by its highest digit that varies, with the work in so many shares. If its keys are all equal, it gives the shares.
func (each team[U, V]) split(p part, shares int) (pieces []part, err error) {
	seen := make([]bitsSeen[U], shares)
	if err := each(shares, func(s *copies[U, V], k int) { seen[k] = s.scan(p.share(k, shares)) }); err != nil {
		return nil, err
	}
	var all bitsSeen[U]
	for k, ofShare := range seen {
		all, pieces = bitsSeen[U]{all.set | ofShare.set, all.unset | ofShare.unset}, append(pieces, p.share(k, shares))
	}
	shift, varies := all.highestDigit()
	if !varies {
		return pieces, nil
	}
	places := make([][digitValues]int, shares)
	if err := each(shares, func(s *copies[U, V], k int) { s.count(p.share(k, shares), shift, &places[k]) }); err != nil {
		return nil, err
	}
	pieces, next := nil, p.lo
	for value := range digitValues {
		start := next
		for k := range places {
			places[k][value], next = next, next+places[k][value]
		}
		if next > start {
			pieces = append(pieces, part{start, next, 1 - p.side})
		}
	}
	return pieces, each(shares, func(s *copies[U, V], k int) { s.move(p.share(k, shares), shift, &places[k]) })
}

// bitsSeen has the bits that are set in some key, and those that are clear in some.
type bitsSeen[U keyBits] struct{ set, unset U }

// highestDigit gives the place of the eight bits that start with the highest in which keys differ.
func (b bitsSeen[U]) highestDigit() (shift uint8, varies bool) {
	length := bits.Len64(uint64(b.set & b.unset))
	return uint8(max(length-digitValueBits, 0)), length > 0
}

// copies are the two of the data. The caller's is the first.
type copies[U keyBits, V any] struct {
	reader digitReader[U]
	keys   [2][]U
	values [2][]V
}

func copiesOf[U keyBits, V any](a *sortArgs) copies[U, V] {
	s := copies[U, V]{reader: readerOf[U](a)}
	for side := range s.keys {
		s.keys[side] = memview.As[U](a.Keys[side].Data())
		if a.ValueBytes == 0 {
			s.values[side] = make([]V, a.Count) // which takes no memory
		} else {
			s.values[side] = memview.As[V](a.Values[side].Data())
		}
	}
	return s
}

// sort leaves p in order, in the first copy.
func (s *copies[U, V]) sort(p part) {
	shift, varies := s.scan(p).highestDigit()
	if !varies || p.len() <= mostInserted {
		s.insert(p)
		return
	}
	var next [digitValues]int
	s.count(p, shift, &next)
	start := p.lo
	for value, count := range next {
		next[value], start = start, start+count
	}
	other := 1 - p.side
	if p.len()*(memview.Size[U]()+memview.Size[V]()) <= mostCachedBytes { // this brings the lines in far sooner than scattered stores would
		clear(s.keys[other][p.lo:p.hi])
		clear(s.values[other][p.lo:p.hi])
	}
	s.move(p, shift, &next)

	// Neighbouring pieces of a few keys are inserted in one go. No key then passes the start of its own piece.
	done, start := p.lo, p.lo
	for _, end := range next {
		if end-start > mostInserted {
			s.insert(part{done, start, other})
			s.sort(part{start, end, other})
			done = end
		}
		start = end
	}
	s.insert(part{done, p.hi, other})
}

func (s *copies[U, V]) scan(p part) (seen bitsSeen[U]) {
	reader := s.reader
	for _, bits := range s.keys[p.side][p.lo:p.hi] {
		key := reader.key(bits)
		seen.set, seen.unset = seen.set|key, seen.unset|^key
	}
	return seen
}

func (s *copies[U, V]) count(p part, shift uint8, counts *[digitValues]int) {
	reader := digitReader[U]{s.reader.flip, s.reader.mirror, shift}
	for _, bits := range s.keys[p.side][p.lo:p.hi] {
		counts[reader.digit(bits)]++
	}
}

// move takes each key of p to the next place for its digit, in the other copy.
func (s *copies[U, V]) move(p part, shift uint8, next *[digitValues]int) {
	reader := digitReader[U]{s.reader.flip, s.reader.mirror, shift}
	keys, toKeys := s.keys[p.side][p.lo:p.hi], s.keys[1-p.side]
	values, toValues := s.values[p.side][p.lo:p.hi][:len(keys)], s.values[1-p.side][:len(toKeys)]
	for i, bits := range keys {
		digit := reader.digit(bits)
		place := next[digit]
		toKeys[place], toValues[place], next[digit] = bits, values[i], place+1
	}
}

// insert is insertion sort, into the first copy.
func (s *copies[U, V]) insert(p part) {
	reader, keys := s.reader, s.keys[p.side][p.lo:p.hi]
	values, toKeys, toValues := s.values[p.side][p.lo:p.hi], s.keys[0][p.lo:p.hi], s.values[0][p.lo:p.hi]
	for i, bits := range keys {
		key, value, place := reader.key(bits), values[i], i
		for ; place > 0 && reader.key(toKeys[place-1]) > key; place-- {
			toKeys[place], toValues[place] = toKeys[place-1], toValues[place-1]
		}
		toKeys[place], toValues[place] = bits, value
	}
}
