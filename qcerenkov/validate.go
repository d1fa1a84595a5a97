package qcerenkov

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/sphoton"
)

// Within these bounds every loop ends, and no photon holds a NaN.
const (
	huge                             = 1e18
	minWavelength, maxWavelength     = 1e-6, 1e9
	minIndex, maxIndex               = 1e-6, 1e6
	leastAcceptance, quickAcceptance = 0.001, 0.05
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

// Checker makes Emitters, and refuses the gensteps that make Opticks hang or give garbage.
type Checker struct {
	media      *Media
	lookup     IndexLookup
	arithmetic arithmetic
	trees      map[int]extremaTree // by row
	surprises
}

// NewChecker is for gensteps in these media.
func NewChecker(build sphoton.Arithmetic, media *Media, lookup IndexLookup) (*Checker, error) {
	a := arithmetic(build)
	if err := cmp.Or(a.Check(), media.check(), lookup.check()); err != nil {
		return nil, err
	}
	return &Checker{media: media, lookup: lookup, arithmetic: a, trees: map[int]extremaTree{}}, nil
}

// Emitter checks a genstep, which Warnings will call by number. An error names the field.
func (c *Checker) Emitter(number int, g Genstep) (Emitter, error) {
	if err := c.media.check(); err != nil {
		return Emitter{}, err
	}
	if !g.IsCerenkov() {
		return Emitter{}, inputerr.Errorf("gentype: %d is not of Cerenkov light, which is %d or %d", g.Gentype, gentypeCerenkov, gentypeCerenkovModified)
	}
	e := Emitter{
		pos: g.Pos, time: g.Time, delta: g.Delta, length: g.Length, axis: c.arithmetic.Unit(g.Delta),
		wavelength: g.Wavelength, betaInverse: g.BetaInverse, maxSin2: g.MaxSin2,
		meanPhotons: g.MeanPhotons, speed: [2]float32{g.SpeedBefore, g.SpeedAfter},
	}
	if err := e.checkNumbers(); err != nil {
		return e, inputerr.Errorf("%w", err)
	}
	row, err := c.rowOf(&g)
	if err != nil {
		return e, inputerr.Errorf("%w", err)
	}
	e.row = uint32(row)
	c.noteSurprises(number, &e)
	return e, nil
}

func (e *Emitter) checkNumbers() error {
	err := cmp.Or(
		checkRange("pos", -huge, huge, e.pos[:]...),
		checkRange("time", -huge, huge, e.time),
		checkRange("delta", -huge, huge, e.delta[:]...),
		checkRange("step length", 0, huge, e.length),
		checkRange("speed", 0, huge, e.speed[:]...),
		checkRange("1/beta", minIndex, maxIndex, e.betaInverse),
		checkRange("wavelength", minWavelength, maxWavelength, e.wavelength[:]...),
		checkRange("maxSin2", -huge, huge, e.maxSin2),
		checkRange("mean photons", -huge, huge, e.meanPhotons[:]...),
	)
	switch {
	case err != nil:
		return err
	case min(e.meanSpeed(0), e.meanSpeed(1)) < rounding.LeastNormal:
		return fmt.Errorf("speed: %v before the step is not positive, or is too small to divide by", e.speed[0])
	case rounding.SquaredLength(e.delta) < rounding.LeastNormal:
		return fmt.Errorf("delta: the step %v has no direction", e.delta)
	case e.wavelength[0] > e.wavelength[1]:
		return fmt.Errorf("wavelength: the shortest, %v, is above the longest, %v", e.wavelength[0], e.wavelength[1])
	case e.acceptance() < leastAcceptance:
		return fmt.Errorf("mean photons: with %v and %v at its ends, under 0.1%% of the tries at a place along the step would be accepted", e.meanPhotons[0], e.meanPhotons[1])
	}
	return nil
}

// acceptance is the share of drawFraction's tries that pass, at least. A particle that stops has a yield a little below 0.
func (e *Emitter) acceptance() float64 {
	low, high := float64(min(e.meanPhotons[0], e.meanPhotons[1])), float64(max(e.meanPhotons[0], e.meanPhotons[1]))
	switch {
	case low >= 0:
		return 0.5
	case high > 0:
		return high / (2 * (high - low))
	}
	return 0
}

// IsQuick reports whether making a photon keeps the promise of backend.QuickItems. It
// does not if the photon may take hundreds of tries at its place along the step.
func (e *Emitter) IsQuick() bool { return e.acceptance() >= quickAcceptance }

// rowOf finds g's material, and checks it.
func (c *Checker) rowOf(g *Genstep) (row int, err error) {
	if !c.media.anyLine {
		row = 2 * int(g.MatLine)
	}
	switch lines := c.media.height() / 2; {
	case row >= 2*lines && g.MatLine >= 1_000_000:
		return 0, fmt.Errorf("matline: %d is a Geant4 material index that was never mapped to a line of the table", g.MatLine)
	case row >= 2*lines:
		return 0, fmt.Errorf("matline: %d is past the table's %d lines", g.MatLine, lines)
	}
	return row, c.checkIndex(g, row)
}

func (c *Checker) checkIndex(g *Genstep, row int) error {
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
// outside the range, and in a tall texture the row before, or for Opticks the row after.
func (c *Checker) checkFinite(row int) error {
	first, last := row, row
	if c.lookup == TextureLookup {
		first = max(row-1, 0)
	}
	if c.lookup == TextureLookup && c.arithmetic == rounding.Opticks {
		last = row + 1
	}
	for r := first; r <= last; r++ {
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
