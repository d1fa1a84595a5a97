package reduce

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// This file has a tally's cells on the host, as big integers, for Save and Merge.

// exactCell is a sum in a tally's units. Those are 0 if it has met an infinity.
type exactCell struct {
	units big.Int
	met   infinities
}

func (c *exactCell) isZero() bool { return c.met == 0 && c.units.Sign() == 0 }

// A saved cell starts with its infinities, or with one of these.
const (
	savedPositive = iota + bothInfinities + 1
	savedNegative
)

// No cell has more bits than 2^64 of the greatest float64, nor more bytes than this when it is saved.
const mostCellBits, mostCellBytes = 2200, 300

// appendTo writes a finite sum as an odd number, times a power of two. The saved unit is so many bits above the cell's.
func (c *exactCell) appendTo(out []byte, shift uint) []byte {
	if c.units.Sign() == 0 {
		return append(out, byte(c.met))
	}
	kind, zeros := savedPositive, c.units.TrailingZeroBits()
	if c.units.Sign() < 0 {
		kind = savedNegative
	}
	odd := c.units.Rsh(&c.units, zeros)
	length := (odd.BitLen() + 7) / 8
	out = binary.AppendUvarint(append(out, byte(kind)), uint64(zeros-shift))
	out = slices.Grow(binary.AppendUvarint(out, uint64(length)), length)
	odd.FillBytes(out[len(out) : len(out)+length])
	return out[:len(out)+length]
}

var errNotAsSaved = errors.New("is not as Save writes one")

// decode reads what appendTo wrote, and gives the rest.
func (c *exactCell) decode(saved []byte, shift uint) (rest []byte, err error) {
	if len(saved) == 0 {
		return nil, errCutShort
	}
	kind, saved := infinities(saved[0]), saved[1:]
	if c.met = 0; kind <= bothInfinities {
		c.met = kind
		c.units.SetInt64(0)
		return saved, nil
	}
	var sizes [2]uint64
	for k := range sizes {
		size, taken := binary.Uvarint(saved)
		if taken <= 0 || size > mostCellBits {
			return nil, errNotAsSaved
		}
		sizes[k], saved = size, saved[taken:]
	}
	zeros, length := uint(sizes[0]), int(sizes[1])
	if len(saved) < length {
		return nil, errCutShort
	}
	if kind > savedNegative || length == 0 || saved[0] == 0 || saved[length-1]%2 == 0 {
		return nil, errNotAsSaved
	}
	if c.units.Lsh(c.units.SetBytes(saved[:length]), zeros+shift); kind == savedNegative {
		c.units.Neg(&c.units)
	}
	return saved[length:], nil
}

// reach is the size of the greatest sum of 2^50 terms, in units.
func (s *tallyState) reach() *big.Int {
	greatest := math.MaxFloat64
	if s.termBytes == 4 {
		greatest = math.MaxFloat32
	}
	if s.HasQuantum() {
		units := big.NewInt(s.Quanta(min(greatest, s.quantum.limit)))
		return units.Lsh(units, mostTermBits)
	}
	exact := big.NewFloat(greatest)
	units, _ := exact.SetMantExp(exact, mostTermBits-s.form.UnitExponent).Int(nil)
	return units
}

// addCell adds other to own. Its error completes a sentence about the cell.
func (s *tallyState) addCell(own, other *exactCell, reach *big.Int) error {
	own.units.Add(&own.units, &other.units)
	switch own.met |= other.met; {
	case s.HasQuantum() && other.met != 0:
		return inputerr.Errorf("of the saved tally is not finite, which no tally with a Quantum can be")
	case own.met != 0:
		own.units.SetInt64(0)
	case own.units.CmpAbs(reach) > 0:
		return fmt.Errorf("would be more than 2^%d terms can add up to: %w", mostTermBits, backend.ErrOverflow)
	}
	return nil
}

// chunk is a copy of some neighbouring cells, whose words lie in planes as the tally's do.
type chunk struct {
	tally        *tallyState
	first, cells int
	words        []int64
	digit        big.Int // for passing use
}

func (s *tallyState) eachChunk(ctx context.Context, visit func(*chunk) error) error {
	const mostWords = 1 << 21
	mostCells := mostWords / s.planes()
	c := &chunk{tally: s}
	for ; c.first < s.Cells; c.first += c.cells {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.cells = min(mostCells, s.Cells-c.first)
		c.words = slices.Grow(c.words[:0], c.cells*s.planes())[:c.cells*s.planes()]
		if err := c.transfer(backend.Buffer[int64].Download); err != nil {
			return err
		}
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

func (c *chunk) upload() error { return c.transfer(backend.Buffer[int64].Upload) }

func (c *chunk) transfer(move func(backend.Buffer[int64], []int64) error) error {
	if c.cells == c.tally.Cells {
		return move(c.tally.words, c.words)
	}
	for plane := range c.tally.planes() {
		start := plane*c.tally.Cells + c.first
		part, err := c.tally.words.Slice(start, start+c.cells)
		if err != nil {
			return err
		}
		if err := move(part, c.words[plane*c.cells:][:c.cells]); err != nil {
			return err
		}
	}
	return nil
}

func (c *chunk) read(k int, cell *exactCell) {
	form := c.tally.form
	cell.units.SetInt64(0)
	if cell.met = 0; !c.tally.HasQuantum() {
		cell.met = infinities(c.words[form.Count*c.cells+k])
	}
	for plane := 0; plane < form.Count && cell.met == 0; plane++ {
		if digit := c.words[plane*c.cells+k]; digit != 0 {
			cell.units.Add(&cell.units, c.digit.Lsh(c.digit.SetInt64(digit), uint(plane*form.Spacing)))
		}
	}
}

// write uses the cell up. A digit takes the low bits of what is left, as a signed number. Where the spacing
// allows it takes only 32, so that no later carry can wrap one of the highest, which have none above to carry to.
func (c *chunk) write(k int, cell *exactCell) {
	form, rest := c.tally.form, &cell.units
	for plane := range c.tally.planes() {
		c.words[plane*c.cells+k] = 0
	}
	if cell.met != 0 {
		c.words[form.Count*c.cells+k] = int64(cell.met)
	}
	for rest.Sign() != 0 {
		plane := min(int(rest.TrailingZeroBits())/form.Spacing, form.Count-1)
		position := uint(plane * form.Spacing)
		digit := int64(c.digit.Rsh(rest, position).Bits()[0]) * int64(rest.Sign())
		if form.Spacing <= 32 && plane < form.Count-1 {
			digit = int64(int32(digit))
		}
		c.words[plane*c.cells+k] = digit
		rest.Sub(rest, c.digit.Lsh(c.digit.SetInt64(digit), position))
	}
}
