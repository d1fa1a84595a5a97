package reduce

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// columnSummer adds tiles of floats whose exponents are not far apart, with vectors.
//
// A column has two sums. The high one starts at an anchor that outweighs all its
// terms, so two subtractions find each rounding error exactly (Dekker's Fast2Sum),
// and one more takes the anchor off. The low one adds up those errors. They are
// small, and multiples of the last place of the least term, so it need never round.
type columnSummer[T Float] struct {
	twin  *backend.Twin[sumColumnArgs[T]]
	path  backend.Path
	total *digits

	anchor int // the exponent field of the anchor that suited the last tile
	sums   [maxLanes]columnSum
}

const (
	columnRowBits = 9
	columnRows    = 1 << columnRowBits

	// These are differences of exponents. Terms are below twice the power of 2 of the
	// greatest, so this keeps a high sum within half of its anchor.
	leastAnchorLead = columnRowBits + 2
	// A new anchor leaves room for the next tiles to be larger.
	newAnchorLead = leastAnchorLead + 1
	// An error is at most half of the anchor's last place. So a column of them fits in
	// 53 bits, if the least term is a float64 whose exponent is at most this much below.
	mostAnchorLead = fractionBits + 2 - columnRowBits
)

// tryAdd adds nothing, and gives false, if the values are too large or too far apart.
func (c *columnSummer[T]) tryAdd(tile [][stripLength]T) bool {
	sums := c.sums[:c.path.Lanes()]
	c.run(tile, sums)
	least, greatest := exponentRange[T](sums)
	suits := func(anchor int) bool {
		return greatest+leastAnchorLead <= anchor && anchor <= least+mostAnchorLead && anchor < exponentMask
	}
	if !suits(c.anchor) {
		if !suits(greatest + newAnchorLead) {
			return false
		}
		c.anchor = greatest + newAnchorLead
		c.run(tile, sums)
	}
	for _, s := range sums {
		c.total.addFloat(s.High)
		c.total.addFloat(s.Low)
	}
	return true
}

func (c *columnSummer[T]) run(tile [][stripLength]T, sums []columnSum) {
	anchor := math.Float64frombits(uint64(c.anchor) << fractionBits)
	c.twin.Do(backend.Range{Hi: len(sums), Path: c.path}, &sumColumnArgs[T]{X: tile, Sums: sums, Anchor: anchor})
}

// exponentRange gives exponent fields of float64. No term has a higher one than greatest,
// and none has a bit below the last place of a float64 with least.
func exponentRange[T Float](sums []columnSum) (least, greatest int) {
	low, high := uint32(math.MaxUint32), uint32(0)
	for _, s := range sums {
		low, high = min(low, s.BelowLeast), max(high, s.Greatest)
	}
	if memview.Size[T]() == 8 {
		const shift = fractionBits - 32
		return int(low >> shift), int(high >> shift)
	}
	const fractionBits32, exponentMask32, moreBias = 23, 0xFF, 1023 - 127
	least = int(low>>fractionBits32) + moreBias + fractionBits - fractionBits32
	if high>>fractionBits32 == exponentMask32 {
		return least, exponentMask
	}
	return least, int(high>>fractionBits32) + moreBias
}

// columnSum is High + Low exactly, if the anchor suited the terms.
type columnSum struct {
	High, Low float64
	// A term's size is the top 32 bits of its magnitude, but 0 only for a zero. BelowLeast is 1 less than the least other size.
	BelowLeast, Greatest uint32
}

type sumColumnArgs[T Float] struct {
	X      [][stripLength]T
	Sums   []columnSum // one for each lane
	Anchor float64
}

func sumColumn[T Float](i int, a *sumColumnArgs[T], sizeOf func(T) uint32) {
	s := columnSum{High: a.Anchor, BelowLeast: math.MaxUint32}
	eachInColumn(a.X, i, len(a.Sums), func(x T) {
		high := s.High + float64(x)
		s.Low += float64(x) - (high - s.High)
		s.High = high
		size := sizeOf(x)
		s.Greatest = max(s.Greatest, size)
		s.BelowLeast = min(s.BelowLeast, size-1) // a zero wraps around, and is passed over
	})
	s.High -= a.Anchor
	a.Sums[i] = s
}

//lockstep:kernel cpu
func sumColumn32(i int, a *sumColumnArgs[float32]) {
	sumColumn(i, a, func(x float32) uint32 { return math.Float32bits(x) & math.MaxInt32 })
}

//lockstep:kernel cpu
func sumColumn64(i int, a *sumColumnArgs[float64]) {
	sumColumn(i, a, func(x float64) uint32 {
		bits := math.Float64bits(x)
		return uint32(bits>>32)&math.MaxInt32 | min(uint32(bits), 1)
	})
}
