package diff

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// A shortcut goes through a run from one value on, with the same effect on the report as measuring
// each in full. It gives the first value that it has not taken.
// For speed each repeats the last line of gap.passes, and a test holds them to that.
type shortcut func(c *comparison, col *column, f *FieldReport, r *run, from int) int

func shortcutFor(col *column, r *run) shortcut {
	size := col.kind.Size()
	switch {
	case col.isMixed() && col.kind.IsFloat() && !col.isComplex():
		return countOrdinaryMixed
	case col.isMixed() || col.isComplex() || r.pitchA != r.pitchB || r.pitchA%size != 0:
		return takeNone
	case col.kind.IsFloat():
		return [...]shortcut{1: countOrdinary[uint8], 2: countOrdinary[uint16], 4: countOrdinary[uint32], 8: countOrdinary[uint64]}[size]
	}
	return [...]shortcut{1: skipEqual[uint8], 2: skipEqual[uint16], 4: skipEqual[uint32], 8: skipEqual[uint64]}[size]
}

func takeNone(_ *comparison, _ *column, _ *FieldReport, _ *run, from int) int { return from }

// word holds the bits of a number.
type word interface {
	uint8 | uint16 | uint32 | uint64
}

func skipEqual[W word](_ *comparison, _ *column, _ *FieldReport, r *run, i int) int {
	a, b, pitch := memview.As[W](r.a), memview.As[W](r.b), r.pitchA/memview.Size[W]()
	for i < r.length && a[i*pitch] == b[i*pitch] {
		i++
	}
	return i
}

// countOrdinary takes floats that are equal, or are finite and no further apart than some before. That is all but a few.
// Its nested ifs would compile to slower code as && and ||.
func countOrdinary[W word](c *comparison, col *column, f *FieldReport, r *run, from int) int {
	size := int(unsafe.Sizeof(W(0))) // a constant in each instance
	pitch := r.pitchA / size
	a := memview.As[W](r.a)[:(r.length-1)*pitch+1]
	b := memview.As[W](r.b)[:len(a)]
	values, worstAbs := col.kind.Values(), min(f.WorstAbs, math.MaxFloat64)
	counts, opts, failing := &c.Spread.Counts, &c.opts, c.failing
	row := r.row + from*r.rowStep
	at := from * pitch
	for ; uint(at) < uint(len(a)); at, row = at+pitch, row+r.rowStep {
		bitsA, bitsB := uint64(a[at]), uint64(b[at])
		if bitsA == bitsB {
			continue
		}
		var x, y float64
		switch size {
		case 8:
			x, y = math.Float64frombits(bitsA), math.Float64frombits(bitsB)
		case 4:
			x, y = float64(math.Float32frombits(uint32(bitsA))), float64(math.Float32frombits(uint32(bitsB)))
		default:
			x, y = float64(values[bitsA]), float64(values[bitsB])
		}
		steps := bitdiff.Apart(bitdiff.Rank(bitsA, 8*size), bitdiff.Rank(bitsB, 8*size))
		distance, sizeOfB := math.Abs(x-y), math.Abs(y)
		if steps-1 >= f.WorstULP || !(distance <= worstAbs) { // which takes in 0 steps, and NaNs
			break
		}
		if distance > f.WorstRel*sizeOfB {
			if sizeOfB > 0 {
				break
			}
		}
		f.Differ++
		counts[1+bits.Len64(steps-1)]++
		if opts.Tolerant {
			if steps <= opts.ULP || opts.isClose(distance, sizeOfB) {
				continue
			}
		}
		f.Failed++
		failing[row] = true
	}
	return at / pitch
}

// floatSide is one side of a run.
type floatSide struct {
	data        []byte
	pitch, size int
	values      []float32 // of a kind of 8 or 16 bits
}

func (f *floatSide) at(i int) float64 {
	switch data := f.data[i*f.pitch:]; f.size {
	case 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(data))
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
	case 2:
		return float64(f.values[binary.LittleEndian.Uint16(data)])
	default:
		return float64(f.values[data[0]])
	}
}

// countOrdinaryMixed is countOrdinary for floats of two kinds.
func countOrdinaryMixed(c *comparison, col *column, f *FieldReport, r *run, i int) int {
	kindA, kindB := col.sides[0].Kind, col.sides[1].Kind
	a, b := floatSide{r.a, r.pitchA, kindA.Size(), kindA.Values()}, floatSide{r.b, r.pitchB, kindB.Size(), kindB.Values()}
	width, greatest := 8*col.kind.Size(), col.kind.Greatest()
	for ; i < r.length; i++ {
		x, y := a.at(i), b.at(i)
		if !(math.Abs(x) <= greatest && math.Abs(y) <= greatest) {
			break
		}
		if math.Float64bits(x) == math.Float64bits(y) {
			continue
		}
		roundedX, roundedY := col.kind.Round(x), col.kind.Round(y)
		if col.rounds {
			if roundedX == roundedY {
				continue
			}
			x, y = col.kind.Float(roundedX), col.kind.Float(roundedY)
		}
		steps, distance := bitdiff.Apart(bitdiff.Rank(roundedX, width), bitdiff.Rank(roundedY, width)), math.Abs(x-y)
		if distance == 0 || steps > f.WorstULP || distance > f.WorstAbs || distance > f.WorstRel*math.Abs(y) && y != 0 {
			break
		}
		f.Differ++
		c.Spread.Counts[binOf(steps)]++
		if !c.opts.Tolerant || max(steps, 1) > c.opts.ULP && !c.opts.isClose(distance, math.Abs(y)) {
			f.Failed++
			c.failing[r.row+i*r.rowStep] = true
		}
	}
	return i
}
