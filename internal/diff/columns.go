package diff

import (
	"math"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/memview"
)

// A block of items is compared a field at a time, which keeps the inner loop short.

// blockPair is the same items of both files.
type blockPair struct {
	a, b []byte
	// itemAt is what the report calls a row of the block.
	itemAt func(row int) uint64
}

// compareBlock adds the block to the report.
func (c *comparison) compareBlock(block blockPair) {
	rows := len(block.a) / c.itemBytes()
	c.failedAt = append(c.failedAt[:0], make([]uint8, rows)...)
	changes := c.changedBits(block)
	for field := len(c.Fields) - 1; field >= 0; field-- { // so that the first one to fail is noted last
		switch {
		case c.ignored[field], bitdiff.Word(changes[field*c.valueSize():], c.valueSize()) == 0:
		case c.Fields[field].Kind == bitdiff.Float32:
			c.compareFloat32s(block, field)
		default:
			c.compareColumn(block, field)
		}
	}
	for row, mark := range c.failedAt {
		if mark == 0 {
			continue
		}
		c.Failed++
		if c.First == nil {
			c.First = c.difference(block, row, int(mark-1))
		}
	}
}

// changedBits is an item with a one wherever any row differs. It tells the constant fields of photons apart, and takes any plain number to differ.
func (c *comparison) changedBits(block blockPair) []byte {
	changes := make([]byte, c.itemBytes())
	if !c.photons {
		changes[0] = 1
		return changes
	}
	type quarter = [2]uint64 // of an f4 photon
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

func (c *comparison) difference(block blockPair, row, field int) *Difference {
	f, item, size := c.Fields[field], block.itemAt(row), c.valueSize()
	at := row*c.itemBytes() + field*size
	x, y := bitdiff.Word(block.a[at:], size), bitdiff.Word(block.b[at:], size)
	return &Difference{item, f.Name, c.place(item, f.Name), f.Kind.Format(x), f.Kind.Format(y), f.Kind.Describe(x, y)}
}

func (c *comparison) compareColumn(block blockPair, field int) {
	size, pitch := c.valueSize(), c.itemBytes()
	for row, at := 0, field*size; at < len(block.a); row, at = row+1, at+pitch {
		if x, y := bitdiff.Word(block.a[at:], size), bitdiff.Word(block.b[at:], size); x != y {
			c.noteValues(block, row, field, x, y)
		}
	}
}

func (c *comparison) noteValues(block blockPair, row, field int, x, y uint64) {
	if !c.Fields[field].note(&c.opts, block.itemAt(row), x, y) {
		c.failedAt[row] = uint8(field + 1)
	}
}

// compareFloat32s is compareColumn with a shortcut, which takes all but a few values.
func (c *comparison) compareFloat32s(block blockPair, field int) {
	a, b := memview.As[uint32](block.a), memview.As[uint32](block.b)
	f, pitch := &c.Fields[field], len(c.Fields)
	for row := 0; row < len(c.failedAt); row++ {
		at := row*pitch + field
		row += f.countOrdinary(&c.opts, a[at:], b[at:], pitch, c.failedAt[row:], uint8(field+1))
		if at = row*pitch + field; row < len(c.failedAt) {
			c.noteValues(block, row, field, uint64(a[at]), uint64(b[at]))
		}
	}
}

// countOrdinary is note for as many rows as are equal, or hold finite numbers that are no further
// apart than some before. It marks those that fail, and gives the number of rows that it has taken.
func (f *FieldReport) countOrdinary(opts *Options, a, b []uint32, pitch int, failedAt []uint8, mark uint8) (rows int) {
	// A gap that rounds to less than the worst is less. Their bits are compared, each less 1, so that 0 is the largest.
	const signBit = 1 << 31
	worstULP, worstGap := f.WorstULP, max(math.Float32bits(float32(f.WorstAbs)), 1)
	b = b[:len(a)]
	for at := 0; uint(at) < uint(len(a)); rows, at = rows+1, at+pitch {
		if a[at] == b[at] {
			continue
		}
		x, y := math.Float32frombits(a[at]), math.Float32frombits(b[at])
		steps, gap := bitdiff.Float32Distance(a[at], b[at]), math.Float32bits(x-y)&^signBit
		if steps > worstULP {
			break
		}
		if gap-1 >= worstGap-1 {
			if exact := gapOf(x, y); exact == 0 || exact > f.WorstAbs || !isFinite(exact) {
				break
			}
		}
		f.Differ++
		if !opts.Tolerant || !opts.tolerates(steps, gapOf(x, y)) {
			f.Failed++
			failedAt[rows] = mark
		}
	}
	return rows
}

func gapOf(x, y float32) float64 { return math.Abs(float64(x) - float64(y)) }
