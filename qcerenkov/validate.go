package qcerenkov

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/cumath"
)

// Within these bounds no step of the generator overflows or divides by zero,
// so every loop ends and no photon holds a NaN.
const (
	tiny, huge                   = 1e-18, 1e18
	minWavelength, maxWavelength = 1e-6, 1e9
	minIndex, maxIndex           = 1e-6, 1e6
)

func within(x, low, high float32) bool { return low <= x && x <= high }

func checkRange(field string, low, high float32, values ...float32) error {
	for _, v := range values {
		if !within(v, low, high) {
			return fmt.Errorf("%s: %v is outside %g to %g", field, v, low, high)
		}
	}
	return nil
}

// checker refuses the gensteps that make Opticks hang or give garbage.
type checker struct {
	media  *Media
	lookup IndexLookup
	trees  map[int]extremaTree // by row
}

// check returns the row of g's material.
func (c *checker) check(g *Genstep) (row int, err error) {
	err = cmp.Or(
		checkRange("pos", -huge, huge, g.Pos[:]...),
		checkRange("time", -huge, huge, g.Time),
		checkRange("delta", -huge, huge, g.Delta[:]...),
		checkRange("step length", 0, huge, g.Length),
		checkRange("speed", tiny, huge, g.SpeedBefore, g.SpeedAfter),
		checkRange("1/beta", minIndex, maxIndex, g.BetaInverse),
		checkRange("wavelength", minWavelength, maxWavelength, g.Wavelength[:]...),
		checkRange("maxSin2", -huge, huge, g.MaxSin2),
		checkRange("mean photons", 0, huge, g.MeanPhotons[:]...),
	)
	if err != nil {
		return 0, err
	}
	if !c.media.anyLine {
		row = 2 * int(g.MatLine)
	}
	switch lines := c.media.height() / 2; {
	case max(cumath.Abs(g.Delta[0]), cumath.Abs(g.Delta[1]), cumath.Abs(g.Delta[2])) < tiny:
		return 0, fmt.Errorf("delta: the step %v has no direction", g.Delta)
	case g.Wavelength[0] > g.Wavelength[1]:
		return 0, fmt.Errorf("wavelength: the shortest, %v, is above the longest, %v", g.Wavelength[0], g.Wavelength[1])
	case row >= 2*lines && g.MatLine >= 1_000_000:
		return 0, fmt.Errorf("matline: %d is a Geant4 material index that was never mapped to a line of the table", g.MatLine)
	case row >= 2*lines:
		return 0, fmt.Errorf("matline: %d is past the table's %d lines", g.MatLine, lines)
	}
	return row, c.checkIndex(g, row)
}

func (c *checker) checkIndex(g *Genstep, row int) error {
	tree, ok := c.trees[row]
	if !ok {
		if err := c.checkFinite(row); err != nil {
			return err
		}
		tree = newExtremaTree(c.media.row(row))
		c.trees[row] = tree
	}
	switch n := tree.between(c.media.position(g.Wavelength[0]), c.media.position(g.Wavelength[1]), c.lookup == TextureLookup); {
	case n.low < minIndex:
		return fmt.Errorf("matline: the refractive index of line %d falls to %.6g between %v and %v nm, and must be positive", g.MatLine, n.low, g.Wavelength[0], g.Wavelength[1])
	case g.BetaInverse >= n.high:
		return fmt.Errorf("1/beta: %v is at or above the refractive index, at most %v from %v to %v nm, so there is no light", g.BetaInverse, n.high, g.Wavelength[0], g.Wavelength[1])
	}
	return nil
}

// checkFinite covers all that a look-up may touch: rounding can reach a sample
// outside the range, and in a tall texture the row before.
func (c *checker) checkFinite(row int) error {
	first := row
	if c.lookup == TextureLookup {
		first = max(row-1, 0)
	}
	for r := first; r <= row; r++ {
		for i, v := range c.media.row(r) {
			if !within(v, -huge, huge) {
				return fmt.Errorf("matline: sample %d of row %d of the table is %v", i, r, v)
			}
		}
	}
	return nil
}

// position is a wavelength in units of samples.
func (m *Media) position(wavelength float32) float32 {
	return (wavelength - m.domain.Low) / m.domain.Step
}

type extrema struct{ low, high float32 }

func (a extrema) with(b extrema) extrema { return extrema{min(a.low, b.low), max(a.high, b.high)} }

// extremaTree is a segment tree over a row, so that a million gensteps with a
// million ranges are still quick to check. Its second half is the samples.
type extremaTree []extrema

func newExtremaTree(samples []float32) extremaTree {
	t := make(extremaTree, 2*len(samples))
	for i, v := range samples {
		t[len(samples)+i] = extrema{v, v}
	}
	for i := len(samples) - 1; i > 0; i-- {
		t[i] = t[2*i].with(t[2*i+1])
	}
	return t
}

// between gives the extrema of the interpolated row from one position to
// another. Outside the row it wraps or keeps the end value.
func (t extremaTree) between(from, to float32, wraps bool) extrema {
	width, a, b := len(t)/2, float64(from), float64(to)
	if !wraps {
		a, b = min(max(a, 0), float64(width-1)), min(max(b, 0), float64(width-1))
	}
	place := func(i float64) int { return (int(i)%width + width) % width }
	at := func(x float64) extrema {
		i := math.Floor(x)
		left, right := float64(t[width+place(i)].low), float64(t[width+place(i+1)].low)
		v := float32(left + float64((x-i)*(right-left)))
		return extrema{v, v}
	}
	first := place(math.Ceil(a))
	end := first + int(min(math.Floor(b)-math.Ceil(a)+1, float64(width)))
	return t.fold(t.fold(at(a).with(at(b)), first, min(end, width)), 0, end-width)
}

// fold adds samples lo to hi-1.
func (t extremaTree) fold(e extrema, lo, hi int) extrema {
	for lo, hi = lo+len(t)/2, hi+len(t)/2; lo < hi; lo, hi = (lo+1)/2, hi/2 {
		if lo%2 == 1 {
			e = e.with(t[lo])
		}
		if hi%2 == 1 {
			e = e.with(t[hi-1])
		}
	}
	return e
}
