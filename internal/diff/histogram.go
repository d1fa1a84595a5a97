package diff

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	fineBins   = 1024 // for Kolmogorov-Smirnov
	coarseBins = 50   // for chi-square
	// The chi-square test holds if every bin expects so many values.
	leastExpected = 10
)

// histogram counts one field of both files into the same bins.
type histogram struct {
	name  string
	field int
	edges []float64
	sides [2]*counts
}

// counts is one file's part of a histogram.
type counts struct {
	finite    []float64 // by bin
	low, high float64   // of those
	// The values that are in no bin.
	nans, positiveInfs, negativeInfs uint64
}

func newHistogram(name string, field int, edges []float64) *histogram {
	h := &histogram{name: name, field: field, edges: edges}
	for side := range h.sides {
		h.sides[side] = &counts{finite: make([]float64, len(edges)+1), low: math.Inf(1), high: math.Inf(-1)}
	}
	return h
}

func (c *counts) add(edges []float64, x float64) {
	switch {
	case isFinite(x):
		c.finite[sort.SearchFloat64s(edges, x)]++
		if x < c.low || x > c.high {
			c.low, c.high = min(c.low, x), max(c.high, x)
		}
	case math.IsNaN(x):
		c.nans++
	case x > 0:
		c.positiveInfs++
	default:
		c.negativeInfs++
	}
}

func (c *counts) notFinite() uint64 { return c.nans + c.positiveInfs + c.negativeInfs }

// equalWeightEdges puts an edge on each side of a quantile, so that a repeated
// value has a bin to itself. Quantiles that lie within their widths share one.
func equalWeightEdges(values []float64, width func(value float64) float64) (edges []float64) {
	const quantiles = fineBins / 2
	if len(values) == 0 {
		return []float64{0}
	}
	slices.Sort(values)
	for i := range quantiles {
		v := values[(len(values)-1)*i/(quantiles-1)]
		below, above := v-width(v), v+width(v)
		last := len(edges) - 1
		if last >= 0 && below <= edges[last] {
			edges[last] = above
		} else {
			edges = append(edges, math.Nextafter(below, math.Inf(-1)), above)
		}
	}
	return edges
}

// collapsed reports whether the values vary within a file, and yet nearly all
// lie in one bin. A constant that the two files round differently does not count.
func (h *histogram) collapsed() (low, high float64, collapsed bool) {
	a, b := h.sides[0], h.sides[1]
	varies := a.low < a.high || b.low < b.high
	total := floats.Sum(a.finite) + floats.Sum(b.finite)
	fullest := floats.MaxIdx(floats.AddTo(make([]float64, len(a.finite)), a.finite, b.finite))
	// The ends of a range that the sample missed can fall outside it.
	inOneBin := len(h.edges) <= 2 && a.finite[fullest]+b.finite[fullest] >= 0.99*total
	return min(a.low, b.low), max(a.high, b.high), varies && inOneBin
}

// test also returns how many of its tests could have failed.
func (h *histogram) test() (t FieldTest, possible int) {
	a, b := h.sides[0], h.sides[1]
	t = FieldTest{Name: h.name, KSP: 1, ChiP: 1, NotFinite: [2]uint64{a.notFinite(), b.notFinite()}, NotFiniteP: 1}
	n, m := floats.Sum(a.finite), floats.Sum(b.finite)
	if n > 0 && m > 0 {
		bins := floats.Span(make([]float64, len(a.finite)), 0, 1)
		t.KS = stat.KolmogorovSmirnov(bins, a.finite, bins, b.finite)
		t.KSP = kolmogorovSurvival(t.KS * math.Sqrt(n*m/(n+m)))
		t.ChiSquare, t.Freedom = chiSquare(a.finite, b.finite)
	}
	if t.Freedom > 0 {
		t.ChiP = distuv.ChiSquared{K: float64(t.Freedom)}.Survival(t.ChiSquare)
	}
	if t.Freedom > 0 || t.KS > 0 {
		possible += 2
	}

	n, m = n+float64(a.notFinite()), m+float64(b.notFinite())
	for _, kind := range [][2]uint64{{a.nans, b.nans}, {a.positiveInfs, b.positiveInfs}, {a.negativeInfs, b.negativeInfs}} {
		if kind != [2]uint64{} {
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
	fewInFirst := distuv.Binomial{N: total, P: first}.CDF(float64(split[0]))
	fewInSecond := distuv.Binomial{N: total, P: 1 - first}.CDF(float64(split[1]))
	return min(2*min(fewInFirst, fewInSecond), 1)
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
	return stat.ChiSquare(observed, expected), freedom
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
