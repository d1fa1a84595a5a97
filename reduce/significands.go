package reduce

import (
	"math"
	"sync"
)

// significands adds floats as integers, with a cell for each sign and exponent,
// as Neal's large superaccumulator does. Its speed does not depend on their range.
type significands struct {
	total *digits
	cells *cellTable // nil until there are enough values to pay for reading them all
}

// A float's top 12 bits choose its cell.
type cellTable [1 << (64 - fractionBits)]uint64

const (
	fullCell      = 1 << 63
	worthTheCells = 512 // values
)

// idleCells are all zero.
var idleCells = sync.Pool{New: func() any { return new(cellTable) }}

// toSignificand has, for each cell, the bits to flip in a float that leave its significand.
// A value that is not finite fills its cell at once, which takes it off the quick path.
var toSignificand = sync.OnceValue(func() *cellTable {
	var flips cellTable
	for cell := range flips {
		top := uint64(cell) << fractionBits
		switch exponentOf(top) {
		case 0:
			flips[cell] = top
		case exponentMask:
			flips[cell] = top ^ fullCell
		default:
			flips[cell] = top ^ 1<<fractionBits
		}
	}
	return &flips
})

func addByExponent[T Float](s *significands, x []T) {
	if len(x) < worthTheCells {
		for _, value := range x {
			s.total.addFloat(float64(value))
		}
		return
	}
	if s.cells == nil {
		s.cells = idleCells.Get().(*cellTable)
	}
	for {
		last := addUntilFull(s.cells, toSignificand(), x)
		if last == len(x) {
			return
		}
		s.flush(bitsOf(x[last]))
		x = x[last+1:]
	}
}

func bitsOf[T Float](x T) uint64 { return math.Float64bits(float64(x)) }

// addUntilFull gives the position of the value that filled its cell, or len(x).
func addUntilFull[T Float](cells, flips *cellTable, x []T) int {
	fills := func(bits uint64) bool {
		cell := bits >> fractionBits
		cells[cell] += bits ^ flips[cell]
		return cells[cell] >= fullCell
	}
	i := 0
	// Four loads come before any store, so that they need not wait to learn its address.
	for ; i+4 <= len(x); i += 4 {
		four := x[i : i+4]
		a, b, c, d := bitsOf(four[0]), bitsOf(four[1]), bitsOf(four[2]), bitsOf(four[3])
		switch {
		case fills(a):
			return i
		case fills(b):
			return i + 1
		case fills(c):
			return i + 2
		case fills(d):
			return i + 3
		}
	}
	for i < len(x) && !fills(bitsOf(x[i])) {
		i++
	}
	return i
}

// flush moves the cell of the float with these bits to the total.
func (s *significands) flush(bits uint64) {
	cell := &s.cells[bits>>fractionBits]
	if exponentOf(bits) == exponentMask {
		s.total.addFloat(math.Float64frombits(bits))
	} else {
		s.total.addSignificands(*cell, bits)
	}
	*cell = 0
}

// finish brings the total up to date.
func (s *significands) finish() {
	if s.cells == nil {
		return
	}
	for cell, total := range s.cells {
		if total != 0 {
			s.flush(uint64(cell) << fractionBits)
		}
	}
	idleCells.Put(s.cells)
	s.cells = nil
}
