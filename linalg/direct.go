package linalg

import "math"

// A product that is small or thin is done sooner than its panels could be packed. It takes
// one line of a factor at a time, and makes its sums with many lines of the other, where they lie.

func isDirect(p *hostProduct[float64]) bool {
	const mostThinSide, mostShallowDepth, mostSide = 3, 4, 1 << 12
	rows, cols, depth := p.a.Lines, p.b.Lines, p.a.Depth
	mostTerms := 16 * 16 * 16
	if p.b.LineStep == 1 {
		if mostTerms = 24 * 24 * 24; depth <= mostShallowDepth {
			return true
		}
	}
	return min(rows, cols) <= mostThinSide || max(rows, cols, depth) <= mostSide && rows*cols*depth <= mostTerms
}

// blockLines are a block's lines of one factor, and how far apart their results are in c.
type blockLines struct {
	data         []float64 // from the first on
	of           *lines
	count, apart int
}

// multiplyDirectly does a block. It may use the routines in assembly if hasFMA is set.
func multiplyDirectly(p *hostProduct[float64], at block, hasFMA bool) {
	c := p.c[at.firstRow*p.stride+at.firstCol:]
	outer := blockLines{p.a.data[at.firstRow*p.a.LineStep:], &p.a.lines, at.rows, p.stride}
	inner := blockLines{p.b.data[at.firstCol*p.b.LineStep:], &p.b.lines, at.cols, 1}
	if hasFewLongSums(at, p.a.Depth) && multiplyFew(p, c, outer, inner, hasFMA) {
		return
	}
	if at.cols < chains && at.rows > at.cols { // a row of c has too few sums to keep the core busy, so go by its columns
		outer, inner = inner, outer
	}
	if p.alpha == 1 && p.beta == 0 && inner.apart == 1 { // the sums are the results, and are made in their place
		for i := range outer.count {
			makeSums(c[i*outer.apart:][:inner.count], outer.data[i*outer.of.LineStep:], outer.of.DepthStep, inner.data, inner.of, hasFMA)
		}
		return
	}
	var room [128]float64
	for i := range outer.count {
		for first := 0; first < inner.count; first += len(room) {
			sums, results := room[:min(len(room), inner.count-first)], c[i*outer.apart+first*inner.apart:]
			makeSums(sums, outer.data[i*outer.of.LineStep:], outer.of.DepthStep, inner.data[first*inner.of.LineStep:], inner.of, hasFMA)
			if inner.apart == 1 {
				combineRow(results[:len(sums)], sums, p.alpha, p.beta, hasFMA)
				continue
			}
			for j, sum := range sums {
				results[j*inner.apart] = combine(p.alpha, sum, p.beta, results[j*inner.apart])
			}
		}
	}
}

// fewLines is the most of each factor, in a product whose sums all fit in registers.
const fewLines = 3

// hasFewLongSums means that one line at a time would leave the core waiting for each FMA, and again for the next line.
func hasFewLongSums(at block, depth int) bool {
	const leastDepth = 32
	return depth >= leastDepth && min(at.rows, at.cols) > 1 && max(at.rows, at.cols) <= fewLines
}

// multiplyFew reports whether the processor has a way for such a block.
func multiplyFew(p *hostProduct[float64], c []float64, rows, cols blockLines, hasFMA bool) bool {
	var sums [fewLines][fewLines]float64
	if !makeFewSums(&sums, rows, cols, hasFMA) {
		return false
	}
	for i := range rows.count {
		combineRowInGo(c[i*p.stride:][:cols.count], sums[i][:], p.alpha, p.beta)
	}
	return true
}

// chains is the sums that a core must have in hand, to start two FMAs in each cycle.
const chains = 8

// makeSumsInGo gives the sums of the line x, whose elements are a step apart, with the first lines of y. It takes two at a time.
func makeSumsInGo(sums, x []float64, xStep int, y []float64, of *lines) {
	for j := 0; j < len(sums); j += 2 {
		next := min(j+1, len(sums)-1)
		first, second := y[j*of.LineStep:], y[next*of.LineStep:]
		var ofFirst, ofSecond float64
		for k := range of.Depth {
			ofFirst = math.FMA(x[k*xStep], first[k*of.DepthStep], ofFirst)
			ofSecond = math.FMA(x[k*xStep], second[k*of.DepthStep], ofSecond)
		}
		sums[j], sums[next] = withOneNaN(ofFirst), withOneNaN(ofSecond)
	}
}

func combineRowInGo(c, sums []float64, alpha, beta float64) {
	for j := range c {
		c[j] = combine(alpha, sums[j], beta, c[j])
	}
}

// combine gives the new element of c.
func combine(alpha, sum, beta, c float64) float64 {
	if beta == 0 {
		return withOneNaN(alpha * sum)
	}
	return withOneNaN(math.FMA(alpha, sum, beta*c))
}
