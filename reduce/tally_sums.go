package reduce

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
)

func (s *tallyState) sums(ctx context.Context) ([]float64, error) {
	return backend.Collect(ctx, s.words.Device(), uint64(s.Cells), func(ctx context.Context, dst backend.Buffer[float64], first uint64) error {
		return s.round(ctx, roundArgs{Sums: dst, First: int(first)})
	}, backend.StoresOnly())
}

// drainInto takes arguments that have only dst.
func drainInto[F Float](ctx context.Context, s *tallyState, dst backend.Buffer[F], args roundArgs) error {
	switch {
	case dst.Len() != s.Cells:
		return inputerr.Errorf("it has %d cells, and the destination %d elements", s.Cells, dst.Len())
	case dst.Device() != nil && dst.Device() != s.words.Device():
		return fmt.Errorf("the destination %w (%s)", backend.ErrWrongDevice, dst.Device().Info().Name)
	}
	if err := checkOpen(dst); err != nil {
		return err
	}
	if err := backstage.Admit(ctx, dst, nil); err != nil { // the failure of another queue that has used it must not spoil the tally
		return err
	}
	args.Clears = true
	return s.changing(ctx, func(ctx context.Context) error { return s.round(ctx, args) })
}

// round fills in the arguments that describe the tally.
func (s *tallyState) round(ctx context.Context, args roundArgs) error {
	args.Words, args.Cells, args.Planes, args.Form = s.words, s.Cells, s.planes(), s.form
	return roundCellKernel.Run(ctx, s.words.Device(), args.Sums.Len()+args.Narrow.Len(), args, backend.QuickItems())
}

type roundArgs struct {
	Sums                 backend.Buffer[float64] // of the cells from First on
	Narrow               backend.Buffer[float32] // in place of Sums
	Words                backend.Buffer[int64]
	First, Cells, Planes int
	Form                 tallydigits.Form
	Clears               bool
}

//lockstep:kernel
func roundCell(i int, a *roundArgs) {
	c := storedCell{a, a.First + i}
	lowest, highest := c.planesInUse()
	var sum float64
	if highest == a.Form.Count {
		sum = infinities(*c.word(highest)).sum()
	} else {
		sum = c.rounded(lowest, highest)
	}
	if a.Narrow.Len() > 0 {
		a.Narrow.Data()[i] = float32(sum)
	} else {
		a.Sums.Data()[i] = sum
	}
	for plane := lowest; a.Clears && plane <= highest; plane++ {
		*c.word(plane) = 0
	}
}

// storedCell is one cell among a tally's words.
type storedCell struct {
	*roundArgs
	number int
}

func (c storedCell) word(plane int) *int64 { return &c.Words.Data()[plane*c.Cells+c.number] }

// planesInUse gives the first and the last whose word is not 0. If there is none, the first is past the last.
func (c storedCell) planesInUse() (lowest, highest int) {
	from, to := 0, c.Planes
	if c.Planes > (groups-1)*groupPlanes {
		from, to = c.groupsInUse()
	}
	lowest, highest = c.Planes, -1
	for plane := max(from, 0); plane < min(to, c.Planes); plane++ {
		if *c.word(plane) != 0 {
			lowest, highest = min(lowest, plane), plane
		}
	}
	return lowest, highest
}

// A float64's many planes are first looked at in groups. In a queue the whole GPU may be waiting for this one thread,
// so the loops have constant lengths: they are unrolled, and no load waits for another.
const groups, groupPlanes = 9, 8

func (c storedCell) groupsInUse() (from, to int) {
	from = c.Planes
	for group := range groups {
		var bitsSet int64
		for k := range groupPlanes {
			bitsSet |= *c.word(min(group*groupPlanes+k, c.Planes-1))
		}
		if bitsSet != 0 {
			from, to = min(from, group*groupPlanes), (group+1)*groupPlanes
		}
	}
	return from, to
}

// rounded gives the nearest float64, or for Narrow one that becomes the nearest float32.
func (c storedCell) rounded(lowest, highest int) float64 {
	var top uint64
	var exponent int
	var sign int64
	if (highest-lowest)*c.Form.Spacing <= mostCloseBits {
		top, exponent, sign = c.leadingBitsOfClose(lowest, highest)
	} else {
		for guess := int64(0); ; guess = -1 { // it takes the sum to be positive, and starts again if it is not
			if top, exponent, sign = c.leadingBits(lowest, highest, guess); sign == guess {
				break
			}
		}
	}
	if c.Narrow.Len() > 0 { // round to odd: the last of 53 bits stands for any below
		const dropped = 1<<(64-53) - 1
		top = top&^dropped | (top&dropped+dropped)&(dropped+1)
	}
	// A sum that is subnormal has fewer than 53 bits, so it is not rounded twice.
	return math.Ldexp(float64(top), exponent+c.Form.UnitExponent) * float64(sign|1)
}

// Planes that are no more bits apart than this have a sum that fits in three words, with its sign.
const mostCloseBits = 3*64 - 64 - 1

// leadingBitsOfClose is leadingBits for such planes, as those of terms of like size are. It adds them up from the highest, by Horner's rule.
func (c storedCell) leadingBitsOfClose(lowest, highest int) (top uint64, exponent int, sign int64) {
	var high, middle, low, carry uint64
	spacing := uint(c.Form.Spacing)
	for plane := highest; plane >= lowest; plane-- {
		digit := *c.word(plane)
		high, middle, low = high<<spacing|middle>>(64-spacing), middle<<spacing|low>>(64-spacing), low<<spacing
		low, carry = bits.Add64(low, uint64(digit), 0)
		middle, carry = bits.Add64(middle, uint64(digit>>63), carry)
		high += uint64(digit>>63) + carry
	}
	// A negative number is inverted, and raised by 1.
	sign = int64(high) >> 63
	low, carry = bits.Add64(low^uint64(sign), uint64(-sign), 0)
	middle, carry = bits.Add64(middle^uint64(sign), 0, carry)
	high = (high ^ uint64(sign)) + carry

	exponent = lowest*c.Form.Spacing + 2*64
	for range 2 {
		if high == 0 {
			high, middle, low, exponent = middle, low, 0, exponent-64
		}
	}
	spare := uint(bits.LeadingZeros64(high))
	return high<<spare | middle>>(64-spare) | min(middle<<spare|low, 1), exponent - int(spare), sign
}

// leadingBits gives the sum's sign, as 0 or −1, and if that is as guessed the top 64 bits of its magnitude.
// The last of those also stands for any below, so that to convert them rounds as the whole would.
func (c storedCell) leadingBits(lowest, highest int, guess int64) (top uint64, exponent int, sign int64) {
	width := c.limbBits()
	mask, increment := uint64(1)<<width-1, uint64(-guess) // a negative number is inverted, and raised by 1
	var passed, below uint64                              // the 64 bits under the limb in hand, and under the top one
	sign = c.eachLimb(lowest, highest, func(limb uint64, position int) {
		limb = (limb^uint64(guess))&mask + increment
		limb, increment = limb&mask, limb>>width
		if limb != 0 {
			top, below, exponent = limb, passed, position
		}
		passed = limb<<(64-width) | passed>>width | min(passed&mask, 1)
	})
	spare := uint(bits.LeadingZeros64(top))
	return top<<spare | below>>(64-spare) | min(below<<spare, 1), exponent - int(spare), sign
}

func (c storedCell) limbBits() uint { return min(uint(c.Form.Spacing), 32) }

// eachLimb visits the sum in two's complement, a limb at a time from the lowest, with the position of its first bit.
// It gives the sign, as 0 or −1.
func (c storedCell) eachLimb(lowest, highest int, visit func(limb uint64, position int)) (sign int64) {
	width, spacing := c.limbBits(), c.Form.Spacing
	carry, plane := int64(0), lowest
	for position := lowest * spacing; position <= highest*spacing+64; position += int(width) {
		var digit int64
		if plane <= highest && position == plane*spacing {
			digit = *c.word(plane)
			plane++
		}
		low := digit&(1<<width-1) + carry
		carry = digit>>width + low>>width
		visit(uint64(low)&(1<<width-1), position)
	}
	return carry
}
