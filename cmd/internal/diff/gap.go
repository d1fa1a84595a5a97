package diff

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
)

// gap is how a value of the first array differs from that of the second.
type gap struct {
	differs bool
	// steps are ULPs, or for integers the plain distance. Of a complex number they are those of its worse part.
	steps uint64
	// distance is the modulus of the difference, and size that of the second value.
	distance, size float64

	nans        uint8 // a bit for each side that has one
	hasInfinity bool
	// overflows means that a finite value is beyond the range of the coarser kind.
	overflows bool
}

const bothSides = 0b11

// measure fills in a gap of zeros. It takes each side's bytes from a value on.
func (g *gap) measure(c *column, a, b []byte) {
	kindA, kindB := c.sides[0].Kind, c.sides[1].Kind
	x, y := kindA.Load(a), kindB.Load(b)
	if !c.kind.IsFloat() {
		g.steps = bitdiff.IntegerDistance(kindA, x, kindB, y)
		g.differs, g.distance, g.size = g.steps > 0, float64(g.steps), math.Abs(kindB.Float(y))
		return
	}
	g.measureFloats(c, x, y)
	if !c.isComplex() {
		return
	}
	var imaginary gap
	imaginary.measureFloats(c, kindA.Load(a[kindA.Size():]), kindB.Load(b[kindB.Size():]))
	g.differs = g.differs || imaginary.differs
	g.steps = max(g.steps, imaginary.steps)
	g.distance = math.Hypot(g.distance, imaginary.distance)
	g.size = math.Hypot(g.size, imaginary.size)
	g.nans |= imaginary.nans
	g.hasInfinity = g.hasInfinity || imaginary.hasInfinity
	g.overflows = g.overflows || imaginary.overflows
}

func (g *gap) measureFloats(c *column, x, y uint64) {
	a, b := c.sides[0].Kind.Float(x), c.sides[1].Kind.Float(y)
	if math.IsNaN(a) {
		g.nans |= 1
	}
	if math.IsNaN(b) {
		g.nans |= 2
	}
	g.hasInfinity = math.IsInf(a, 0) || math.IsInf(b, 0)
	switch {
	case !c.isMixed():
		g.differs = x != y
	case g.nans != 0:
		g.differs = g.nans != bothSides // the bits of a NaN do not carry over to another kind
	default:
		x, y = c.kind.Round(a), c.kind.Round(b)
		roundedA, roundedB := c.kind.Float(x), c.kind.Float(y)
		g.overflows = isFinite(a) != isFinite(roundedA) || isFinite(b) != isFinite(roundedB)
		if c.rounds && !g.overflows && !g.hasInfinity {
			a, b = roundedA, roundedB
		}
		g.differs = x != y || a != b
	}
	g.steps, g.size = c.kind.Distance(x, y), math.Abs(b)
	if a != b { // or else they may be the same infinity
		g.distance = math.Abs(a - b)
	}
}

// hasSteps reports whether the steps between two floats mean anything.
func (g *gap) hasSteps() bool { return g.nans == 0 && !g.isInfinite() && !g.overflows }

func (g *gap) isInfinite() bool { return g.hasInfinity && g.distance != 0 }

// passes takes floats that differ.
func (g *gap) passes(opts *Options) bool {
	switch {
	case !opts.Tolerant:
		return false
	case g.nans != 0:
		return g.nans == bothSides
	case g.isInfinite():
		return false
	case g.distance == 0:
		return true
	}
	// Values of mixed kinds can differ by 0 steps, and then only a tolerance in ULP that was given lets them pass.
	return g.hasSteps() && max(g.steps, 1) <= opts.ULP || opts.isClose(g.distance, g.size)
}

// describe says it in words.
func (g *gap) describe(c *column) string {
	switch {
	case !c.kind.IsFloat():
		return fmt.Sprintf("%d apart", g.steps)
	case g.nans != 0:
		return "a NaN"
	case g.overflows:
		return fmt.Sprintf("beyond the range of %s", c.kind)
	case g.isInfinite():
		return "an infinity"
	case g.distance == 0:
		return "0 ULP: zeros of opposite sign"
	case g.steps == 0:
		return "under 1 ULP"
	}
	return fmt.Sprintf("%d ULP", g.steps)
}

// format gives a value of one side in decimal and in hex.
func (c *column) format(side int, value []byte) string {
	kind := c.sides[side].Kind
	text := kind.Format(kind.Load(value))
	if opaque := c.sides[side].Opaque; strings.HasPrefix(opaque, "U") || strings.HasPrefix(opaque, "S") {
		text = strconv.QuoteRune(rune(kind.Load(value)))
	}
	if c.isComplex() {
		text += " + i·" + kind.Format(kind.Load(value[kind.Size():]))
	}
	return text
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
