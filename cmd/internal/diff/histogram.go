package diff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext" // and not stat, which would add all of gonum's linear algebra to the command's build
)

const (
	fineBins   = 1024 // for Kolmogorov-Smirnov
	coarseBins = 50   // for chi-square
	// The chi-square test holds if every bin expects so many values.
	leastExpected = 10
	// A bin of equal weight holds a thousandth. One with this share hides what it holds.
	collapsedShare = 0.25
)

// histogram counts one field of both files into the same bins.
type histogram struct {
	name  string
	bins  *binFinder
	sides [2]*counts
}

// counts is one file's part of a histogram.
type counts struct {
	finite    []float64 // by bin
	low, high []float64 // the least and the greatest in each
	// The values that are in no bin.
	nans, positiveInfs, negativeInfs uint64
}

func newHistogram(name string, edges []float64) *histogram {
	h := &histogram{name: name, bins: newBinFinder(edges)}
	for side := range h.sides {
		bins := len(edges) + 1
		h.sides[side] = &counts{
			finite: make([]float64, bins),
			low:    slices.Repeat([]float64{math.Inf(1)}, bins),
			high:   slices.Repeat([]float64{math.Inf(-1)}, bins),
		}
	}
	return h
}

func (c *counts) add(bins *binFinder, values []float64) {
	for len(values) > 0 {
		x, n := values[0], 1
		for n < len(values) && values[n] == x { // many fields are constant
			n++
		}
		c.addCopies(bins, x, n)
		values = values[n:]
	}
}

func (c *counts) addCopies(bins *binFinder, x float64, n int) {
	switch {
	case isFinite(x):
		bin := bins.bin(x)
		c.finite[bin] += float64(n)
		if x < c.low[bin] || x > c.high[bin] {
			c.low[bin], c.high[bin] = min(c.low[bin], x), max(c.high[bin], x)
		}
	case math.IsNaN(x):
		c.nans += uint64(n)
	case x > 0:
		c.positiveInfs += uint64(n)
	default:
		c.negativeInfs += uint64(n)
	}
}

func (c *counts) notFinite() uint64 { return c.nans + c.positiveInfs + c.negativeInfs }

// equalWeightEdges puts an edge on each side of a quantile, so that a repeated
// value has a bin to itself. Quantiles within the width of the first in a bin
// join it, so no bin is wider than three widths.
func equalWeightEdges(values []float64, width func(value float64) float64) (edges []float64) {
	const quantiles = fineBins / 2
	if len(values) == 0 {
		return []float64{0}
	}
	slices.Sort(values)
	var reach float64 // of the first quantile in the last bin
	for i := range quantiles {
		v := values[(len(values)-1)*i/(quantiles-1)]
		below, above := math.Nextafter(v-width(v), math.Inf(-1)), v+width(v)
		switch last := len(edges) - 1; {
		case last < 0 || below > edges[last]:
			edges = append(edges, below, above)
			reach = above
		case v <= reach:
			edges[last] = above
		case v > edges[last]:
			edges = append(edges, above)
			reach = above
		}
	}
	return edges
}

// collapsed finds a bin that holds much of a field, although the values in it
// vary within a file. A constant that the two files round differently does not count.
func (h *histogram) collapsed() (low, high float64, collapsed bool) {
	a, b := h.sides[0], h.sides[1]
	total := floats.Sum(a.finite) + floats.Sum(b.finite)
	for bin := range a.finite {
		varies := a.low[bin] < a.high[bin] || b.low[bin] < b.high[bin]
		if varies && a.finite[bin]+b.finite[bin] >= collapsedShare*total {
			return min(a.low[bin], b.low[bin]), max(a.high[bin], b.high[bin]), true
		}
	}
	return 0, 0, false
}

// test also returns how many of its tests could have failed.
func (h *histogram) test() (t FieldTest, possible int) {
	a, b := h.sides[0], h.sides[1]
	t = FieldTest{Name: h.name, KSP: 1, ChiP: 1, NotFinite: [2]uint64{a.notFinite(), b.notFinite()}, NotFiniteP: 1}
	n, m := floats.Sum(a.finite), floats.Sum(b.finite)
	if n > 0 && m > 0 {
		t.KS = kolmogorovDistance(a.finite, b.finite)
		t.KSP = kolmogorovSurvival(t.KS * math.Sqrt(n*m/(n+m)))
		t.ChiSquare, t.Freedom = chiSquare(a.finite, b.finite)
	}
	if t.Freedom > 0 {
		t.ChiP = mathext.GammaIncRegComp(float64(t.Freedom)/2, t.ChiSquare/2)
	}
	if t.Freedom > 0 || t.KS > 0 {
		possible += 2
	}

	n, m = n+float64(a.notFinite()), m+float64(b.notFinite())
	for _, kind := range [][2]uint64{{a.nans, b.nans}, {a.positiveInfs, b.positiveInfs}, {a.negativeInfs, b.negativeInfs}} {
		if kind != [2]uint64{} && n > 0 && m > 0 {
			t.NotFiniteP = min(t.NotFiniteP, sharesP(kind, n/(n+m)))
			possible++
		}
	}
	return t, possible
}

// sharesP is the chance of so uneven a split of some values, if each falls in the
// first file with the chance given. It is twice the smaller tail of the binomial.
func sharesP(split [2]uint64, first float64) float64 {
	total := float64(split[0] + split[1])
	if total == 0 {
		return 1
	}
	fewInFirst := binomialCDF(float64(split[0]), total, first)
	fewInSecond := binomialCDF(float64(split[1]), total, 1-first)
	return min(2*min(fewInFirst, fewInSecond), 1)
}

// binomialCDF is the chance of at most k successes in n trials.
func binomialCDF(k, n, chance float64) float64 {
	if k >= n {
		return 1
	}
	return mathext.RegIncBeta(n-k, k+1, 1-chance)
}

// kolmogorovDistance is the greatest gap between the cumulative shares of two histograms.
func kolmogorovDistance(countsA, countsB []float64) (distance float64) {
	n, m := floats.Sum(countsA), floats.Sum(countsB)
	var a, b float64
	for i := range countsA {
		a += countsA[i]
		b += countsB[i]
		distance = max(distance, math.Abs(a/n-b/m))
	}
	return distance
}

// chiSquare joins neighbouring bins until even the smaller file expects enough in each.
func chiSquare(countsA, countsB []float64) (value float64, freedom int) {
	n, m := floats.Sum(countsA), floats.Sum(countsB)
	total := n + m
	least := max(total/coarseBins, leastExpected*total/min(n, m))
	var observed, expected []float64
	var a, b float64 // in the bin that is being joined
	left := total    // in those after it
	for i := range countsA {
		a += countsA[i]
		b += countsB[i]
		left -= countsA[i] + countsB[i]
		if a+b >= least && left >= least || i == len(countsA)-1 {
			observed = append(observed, a, b)
			expected = append(expected, (a+b)*n/total, (a+b)*m/total)
			a, b = 0, 0
		}
	}
	freedom = len(observed)/2 - 1
	if freedom == 0 {
		return 0, 0
	}
	for i, count := range observed {
		value += (count - expected[i]) * (count - expected[i]) / expected[i]
	}
	return value, freedom
}

// kolmogorovSurvival sums the series 2 Σ (−1)^(k−1) exp(−2k²x²).
func kolmogorovSurvival(x float64) (p float64) {
	const (
		terms   = 40
		certain = 0.2 // below it the sum is 1, but converges slowly
	)
	if x < certain {
		return 1
	}
	sign := 2.0
	for k := 1.0; k <= terms; k++ {
		p += sign * math.Exp(-2*k*k*x*x)
		sign = -sign
	}
	return min(max(p, 0), 1)
}
