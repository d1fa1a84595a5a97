package reduce

import (
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

type keyBits interface{ uint32 | uint64 }

// segmentsIn yields those whose first item is in r.
func (a *sortArgs) segmentsIn(r backend.Range) iter.Seq[tile] {
	return func(yield func(tile) bool) {
		for number := (r.Lo + kernelabi.BlockThreads - 1) / kernelabi.BlockThreads; number*kernelabi.BlockThreads < r.Hi; number++ {
			lo := int64(number) * a.SegmentKeys
			if !yield(tile{number, int(lo), int(min(lo+a.SegmentKeys, a.Count))}) {
				return
			}
		}
	}
}

// differs reports whether the keys do in a digit. It may be asked once the first count is done.
func (a *sortArgs) differs(digit uint32) bool {
	return uint8(a.Seen.Data()[0]&a.Seen.Data()[1]>>(digit*digitValueBits)) != 0
}

// side is the copy that has the data, after the digits below a.Digit.
func (a *sortArgs) side() (side int) {
	for digit := range a.Digit {
		if a.differs(digit) {
			side ^= 1
		}
	}
	return side
}

// digitReader gives a digit of a number's key, without a branch.
type digitReader[U keyBits] struct {
	flip, mirror U
	shift        uint8
}

func readerOf[U keyBits](a *sortArgs) digitReader[U] {
	return digitReader[U]{U(a.Order.Flip), U(a.Order.Mirror), uint8(a.Digit * digitValueBits)}
}

func (d digitReader[U]) key(bits U) U {
	ifNegative := -(bits >> (8*unsafe.Sizeof(bits) - 1))
	return bits ^ d.flip ^ ifNegative&d.mirror
}

func (d digitReader[U]) digit(bits U) uint8 { return uint8(uint64(d.key(bits)) >> (d.shift % 64)) }

func countDigitTwin(r backend.Range, a *sortArgs) {
	if a.Digit > 0 && !a.differs(a.Digit) {
		return
	}
	for segment := range a.segmentsIn(r) {
		counts := (*[digitValues]uint32)(a.Counts.Data()[segment.number*digitValues:])
		if a.KeyBytes == 4 {
			countSegment[uint32](a, segment, counts)
		} else {
			countSegment[uint64](a, segment, counts)
		}
		for value, count := range counts {
			if count > 0 {
				atomic.AddUint64(&a.Totals.Data()[segment.number/groupSegments*digitValues+value], uint64(count))
			}
		}
	}
}

// countSegment has two tables, so that a run of one value does not wait for its own count at every key.
func countSegment[U keyBits](a *sortArgs, segment tile, counts *[digitValues]uint32) {
	keys, reader := memview.As[U](a.Keys[a.side()].Data())[segment.lo:segment.hi], readerOf[U](a)
	if a.Digit == 0 {
		var set, unset U
		for _, bits := range keys {
			set, unset = set|reader.key(bits), unset|^reader.key(bits)
		}
		atomic.OrUint64(&a.Seen.Data()[0], uint64(set))
		atomic.OrUint64(&a.Seen.Data()[1], uint64(unset))
	}
	var tables [2][digitValues]uint32
	for ; len(keys) >= 2; keys = keys[2:] {
		tables[0][reader.digit(keys[0])]++
		tables[1][reader.digit(keys[1])]++
	}
	for _, bits := range keys {
		tables[0][reader.digit(bits)]++
	}
	for value := range counts {
		counts[value] = tables[0][value] + tables[1][value]
	}
}

// startsOf gives the place of a segment's first key with each value of the digit.
func (a *sortArgs) startsOf(segment int) (starts [digitValues]int) {
	var ofAll [digitValues]int
	for at, total := range a.Totals.Data() {
		if ofAll[uint8(at)] += int(total); at/digitValues < segment/groupSegments {
			starts[uint8(at)] += int(total)
		}
	}
	for at, count := range a.Counts.Data()[segment/groupSegments*groupSegments*digitValues : segment*digitValues] {
		starts[uint8(at)] += int(count)
	}
	below := 0
	for value := range starts {
		starts[value] += below
		below += ofAll[value]
	}
	return starts
}

// startsTwin does the groups whose first item is in r.
func startsTwin(r backend.Range, a *sortArgs) {
	if !a.differs(a.Digit) {
		return
	}
	for group := (r.Lo + kernelabi.BlockThreads - 1) / kernelabi.BlockThreads; group*kernelabi.BlockThreads < r.Hi; group++ {
		next := a.startsOf(group * groupSegments)
		for at := group * groupSegments * digitValues; at < min((group+1)*groupSegments*digitValues, a.Starts.Len()); at++ {
			a.Starts.Data()[at] = int64(next[uint8(at)])
			next[uint8(at)] += int(a.Counts.Data()[at])
		}
	}
}

func moveTwin[U keyBits](r backend.Range, a *sortArgs) {
	if !a.differs(a.Digit) {
		return
	}
	from, size := a.side(), int(a.ValueBytes)
	for segment := range a.segmentsIn(r) {
		m := mover[U]{readerOf[U](a), memview.As[U](a.Keys[from].Data())[segment.lo:segment.hi], memview.As[U](a.Keys[1-from].Data()), [digitValues]int{}}
		if a.Starts.Len() == 0 {
			m.next = a.startsOf(segment.number)
		} else {
			copy(m.next[:], memview.As[int](a.Starts.Data()[segment.number*digitValues:]))
		}
		src, dst := a.Values[from].Data()[segment.lo*size:segment.hi*size], a.Values[1-from].Data()
		m.moveRecords(dst, src, size)
	}
}

// mover takes the keys of a segment to their places in the other copy.
type mover[U keyBits] struct {
	reader   digitReader[U]
	src, dst []U
	next     [digitValues]int
}

func (m *mover[U]) moveRecords(dstValues, srcValues []byte, size int) {
	for i, bits := range m.src {
		next := &m.next[m.reader.digit(bits)]
		m.dst[*next] = bits
		copy(dstValues[*next*size:], srcValues[i*size:][:size])
		*next++
	}
}

func copyBackTwin(r backend.Range, a *sortArgs) {
	if a.side() == 0 {
		return
	}
	for segment := range a.segmentsIn(r) {
		copyBack := func(sides [2]backend.Buffer[byte], size int) {
			copy(sides[0].Data()[segment.lo*size:], sides[1].Data()[segment.lo*size:segment.hi*size])
		}
		copyBack(a.Keys, int(a.KeyBytes))
		copyBack(a.Values, int(a.ValueBytes))
	}
}
