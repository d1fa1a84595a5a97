package reduce

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
)

func (s *tallyState) sums(ctx context.Context) ([]float64, error) {
	return backend.Collect(ctx, s.words.Device(), uint64(s.Cells), func(ctx context.Context, dst backend.Buffer[float64], first uint64) error {
		return s.round(ctx, dst, int(first), false)
	})
}

func (s *tallyState) drainInto(ctx context.Context, dst backend.Buffer[float64]) error {
	switch {
	case dst.Len() != s.Cells:
		return inputerr.Errorf("it has %d cells, and the destination %d elements", s.Cells, dst.Len())
	case dst.Device() != nil && dst.Device() != s.words.Device():
		return fmt.Errorf("the destination %w (%s)", backend.ErrWrongDevice, dst.Device().Info().Name)
	}
	if err := checkOpen(dst); err != nil {
		return err
	}
	if err := backend.Admit(ctx, dst, nil); err != nil { // the failure of another queue that has used it must not spoil the tally
		return err
	}
	return s.changing(ctx, func(ctx context.Context) error { return s.round(ctx, dst, 0, true) })
}

func (s *tallyState) round(ctx context.Context, dst backend.Buffer[float64], first int, clears bool) error {
	args := roundArgs{Sums: dst, Words: s.words, First: first, Cells: s.Cells, Planes: s.planes(), Form: s.form, Clears: clears}
	return roundCellKernel.Run(ctx, s.words.Device(), dst.Len(), args, backend.QuickItems())
}

type roundArgs struct {
	Sums                 backend.Buffer[float64] // of the cells from First on
	Words                backend.Buffer[int64]
	First, Cells, Planes int
	Form                 tallydigits.Form
	Clears               bool
}

//lockstep:kernel
func roundCell(i int, a *roundArgs) {
	c := storedCell{a, a.First + i}
	lowest, highest := c.planesInUse()
	if highest == a.Form.Count {
		a.Sums.Data()[i] = infinities(*c.word(highest)).sum()
	} else {
		a.Sums.Data()[i] = c.rounded(lowest, highest)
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
	lowest, highest = c.Planes, -1
	for plane := range c.Planes {
		if *c.word(plane) != 0 {
			lowest, highest = min(lowest, plane), plane
		}
	}
	return lowest, highest
}

// rounded finds the sign by carrying through the digits. It then does so again, and keeps the top 64 bits of the
// magnitude. The last of those also stands for any below, so that to convert them rounds as the whole would.
func (c storedCell) rounded(lowest, highest int) float64 {
	sign := c.eachLimb(lowest, highest, func(uint64, int) {})
	width := c.limbBits()
	var top uint64
	exponent, increment := math.MinInt32, uint64(-sign) // a negative number is inverted, and raised by 1
	c.eachLimb(lowest, highest, func(limb uint64, position int) {
		limb = (limb^uint64(sign))&(1<<width-1) + increment
		limb, increment = limb&(1<<width-1), limb>>width
		if limb == 0 {
			return
		}
		spare := bits.LeadingZeros64(limb)
		drop := uint(position - spare - exponent)
		sticky := min(top&(1<<drop-1), 1)
		top, exponent = limb<<uint(spare)|top>>drop|sticky, position-spare
	})
	// A sum that is subnormal has fewer than 53 bits, so it is not rounded twice.
	return math.Ldexp(float64(top), exponent+c.Form.UnitExponent) * float64(sign|1)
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
