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

// multiplyDirectly does a block. It may use the routines in assembly if hasFMA is set.
func multiplyDirectly(p *hostProduct[float64], at block, hasFMA bool) {
	c := p.c[at.firstRow*p.stride+at.firstCol:]
	one, many, ones, manies := &p.a, &p.b, at.rows, at.cols
	ofOne, ofMany, oneApart, manyApart := p.a.data[at.firstRow*p.a.LineStep:], p.b.data[at.firstCol*p.b.LineStep:], p.stride, 1
	if at.cols < chains && at.rows > at.cols {
		one, many, ones, manies = many, one, manies, ones
		ofOne, ofMany, oneApart, manyApart = ofMany, ofOne, manyApart, oneApart
	}
	if p.alpha == 1 && p.beta == 0 && manyApart == 1 {
		for i := range ones {
			makeSums(c[i*oneApart:][:manies], ofOne[i*one.LineStep:], one.DepthStep, ofMany, &many.lines, hasFMA)
		}
		return
	}
	var room [64]float64
	for i := range ones {
		for first := 0; first < manies; first += len(room) {
			sums := room[:min(len(room), manies-first)]
			makeSums(sums, ofOne[i*one.LineStep:], one.DepthStep, ofMany[first*many.LineStep:], &many.lines, hasFMA)
			for j, sum := range sums {
				element := &c[i*oneApart+(first+j)*manyApart]
				*element = combine(p.alpha, sum, p.beta, *element)
			}
		}
	}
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

func combine(alpha, sum, beta, c float64) float64 {
	if beta == 0 {
		return withOneNaN(alpha * sum)
	}
	return withOneNaN(math.FMA(alpha, sum, beta*c))
}
