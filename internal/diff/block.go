package diff

import (
	"bytes"
	"math"
	"math/bits"
	"unsafe"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/memview"
)

// A block of items is compared a column at a time, which keeps the inner loop short.

// blockPair is the same items of both files.
type blockPair struct {
	a, b []byte
	// itemAt is what the report calls a row of the block.
	itemAt func(row int) uint64
}

// run is evenly spaced values of one column: one of each row, or else all those of one row.
type run struct {
	a, b           []byte // from the first value on
	pitchA, pitchB int    // the bytes from one value to the next
	length         int
	row, rowStep   int // of the first value, and from one to the next
}

// compareBlock adds the block to the report.
func (c *comparison) compareBlock(block blockPair) {
	rows := len(block.a) / c.types[0].Size
	if rows == 0 {
		return
	}
	c.failing = append(c.failing[:0], make([]bool, rows)...)
	changes := c.changedBits(block)
	for i := range c.columns {
		switch col := &c.columns[i]; {
		case changes != nil && col.kind.Load(col.value(0, changes, 0)) == 0:
		case col.count == 1:
			c.compareRun(i, block, run{col.value(0, block.a, 0), col.value(1, block.b, 0), c.types[0].Size, c.types[1].Size, rows, 0, 1})
		default:
			for row := range rows {
				a, b := col.value(0, c.item(0, block.a, row), 0), col.value(1, c.item(1, block.b, row), 0)
				c.compareRun(i, block, run{a, b, col.sides[0].Stride(), col.sides[1].Stride(), col.count, row, 0})
			}
		}
	}
	failed := countTrue(c.failing)
	c.Failed += failed
	for row := 0; failed > 0 && c.First == nil && row < rows; row++ {
		if c.failing[row] {
			c.First = c.firstFailure(block.itemAt(row), c.item(0, block.a, row), c.item(1, block.b, row))
		}
	}
}

func countTrue(marks []bool) uint64 { return uint64(bytes.Count(memview.Bytes(marks), []byte{1})) }

// changedBits is a photon with a one wherever any row differs, which tells the constant fields apart. It is nil for other items.
func (c *comparison) changedBits(block blockPair) []byte {
	if !c.photons || !c.isAlike {
		return nil
	}
	changes := make([]byte, c.types[0].Size)
	type quarter = [2]uint64 // of a photon of float32
	sums, a, b := memview.As[quarter](changes), memview.As[quarter](block.a), memview.As[quarter](block.b)
	for part := range sums {
		var low, high uint64
		for i := part; i < len(a); i += len(sums) {
			low, high = low|(a[i][0]^b[i][0]), high|(a[i][1]^b[i][1])
		}
		sums[part] = quarter{low, high}
	}
	return changes
}

// compareRun takes the shortcut for as long as it can, and measures in full each value at which that stops.
func (c *comparison) compareRun(field int, block blockPair, r run) {
	col, f := &c.columns[field], &c.Fields[field]
	shortcut := shortcutFor(col, &r)
	for i := 0; i < r.length; i++ {
		if i = shortcut(c, col, f, &r, i); i == r.length {
			break
		}
		g, row := col.measure(r.a[i*r.pitchA:], r.b[i*r.pitchB:], c.opts.HasRel), r.row+i*r.rowStep
		if g.differs && !c.note(f, block.itemAt(row), &g) {
			c.failing[row] = true
		}
	}
}

// A shortcut goes through a run from one value on, with the same effect on the report as measuring
// each in full. It gives the first value that it has not taken.
type shortcut func(c *comparison, col *column, f *FieldReport, r *run, from int) int

func shortcutFor(col *column, r *run) shortcut {
	size := col.kind.Size()
	switch {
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
func countOrdinary[W word](c *comparison, col *column, f *FieldReport, r *run, from int) int {
	size := int(unsafe.Sizeof(W(0))) // a constant in each instance
	pitch := r.pitchA / size
	a := memview.As[W](r.a)[:(r.length-1)*pitch+1]
	b := memview.As[W](r.b)[:len(a)]
	values, worstAbs := col.kind.Values(), min(f.WorstAbs, math.MaxFloat64)
	row := r.row + from*r.rowStep
	at := from * pitch
	for ; uint(at) < uint(len(a)); at, row = at+pitch, row+r.rowStep {
		if a[at] == b[at] {
			continue
		}
		var x, y float64
		switch size {
		case 8:
			x, y = math.Float64frombits(uint64(a[at])), math.Float64frombits(uint64(b[at]))
		case 4:
			x, y = float64(math.Float32frombits(uint32(a[at]))), float64(math.Float32frombits(uint32(b[at])))
		default:
			x, y = float64(values[a[at]]), float64(values[b[at]])
		}
		steps, distance := bitdiff.FloatDistance(uint64(a[at]), uint64(b[at]), 8*size), math.Abs(x-y)
		if steps-1 >= f.WorstULP || !(distance <= worstAbs) || distance > f.WorstRel*math.Abs(y) && y != 0 {
			break
		}
		f.Differ++
		c.Spread.Counts[1+bits.Len64(steps-1)]++
		if !c.opts.Tolerant || steps > c.opts.ULP && !c.opts.isClose(distance, math.Abs(y)) {
			f.Failed++
			c.failing[row] = true
		}
	}
	return at / pitch
}
