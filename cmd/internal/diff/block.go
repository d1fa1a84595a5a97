package diff

import (
	"bytes"

	"github.com/lockstep/lockstep/internal/memory/memview"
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
	changes := c.changedBits(block.a, block.b)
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
	if failed > 0 {
		c.noteFirst(block)
	}
}

// noteFirst keeps the failure that comes first in C order. Unless the files are read in Fortran order, that is the first to be found.
func (c *comparison) noteFirst(block blockPair) {
	for row, isFailing := range c.failing {
		if c.First != nil && !c.isFortran {
			return
		}
		if isFailing && (c.First == nil || block.itemAt(row) < c.First.Item) {
			c.First = c.firstFailure(block.itemAt(row), c.item(0, block.a, row), c.item(1, block.b, row))
		}
	}
}

func countTrue(marks []bool) uint64 { return uint64(bytes.Count(memview.Bytes(marks), []byte{1})) }

// changedBits is a photon with a one wherever any row differs, which tells the constant fields apart. It is nil for other items.
func (c *comparison) changedBits(ofA, ofB []byte) []byte {
	if !c.photons || !c.isAlike {
		return nil
	}
	changes := make([]byte, c.types[0].Size)
	type half = [4]uint64 // of a photon of float32
	sums, a, b := memview.As[half](changes), memview.As[half](ofA), memview.As[half](ofB)
	b = b[:len(a)]
	for part := range sums {
		var s0, s1, s2, s3 uint64
		for i := uint(part); i < uint(len(a)); i += uint(len(sums)) {
			s0 |= a[i][0] ^ b[i][0]
			s1 |= a[i][1] ^ b[i][1]
			s2 |= a[i][2] ^ b[i][2]
			s3 |= a[i][3] ^ b[i][3]
		}
		sums[part] = half{s0, s1, s2, s3}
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
		var g gap
		g.measure(col, r.a[i*r.pitchA:], r.b[i*r.pitchB:])
		if row := r.row + i*r.rowStep; g.differs && !c.note(f, block.itemAt(row), &g) {
			c.failing[row] = true
		}
	}
}
