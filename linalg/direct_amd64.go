//go:build !purego

package linalg

// These are written by hand, since they may have less work than it takes to call a generated
// kernel, and since math.FMA asks at each use whether the processor has the instruction.

// makeSums is makeSumsInGo. The caller has checked that x and y hold all their lines, and that those are not empty.
func makeSums(sums, x []float64, xStep int, y []float64, of *lines, hasFMA bool) {
	switch {
	case !hasFMA:
		makeSumsInGo(sums, x, xStep, y, of)
	case of.LineStep == 1 && (len(sums) >= chains || of.Depth <= chains):
		// The processor's prefetching can follow only so many rows of y at once.
		const slabDepth = 16
		for from := 0; from < of.Depth; from += slabDepth {
			sumAdjacentLines(&sums[0], len(sums), &x[from*xStep], xStep, &y[from*of.DepthStep], of.DepthStep, min(slabDepth, of.Depth-from), from > 0)
		}
	default:
		for first := 0; first < len(sums); first += chains {
			sumEightLines(&sums[first], min(chains, len(sums)-first), &x[0], xStep, &y[first*of.LineStep], of.DepthStep, of.Depth, of.LineStep)
		}
	}
}

// sumAdjacentLines takes lines of y that lie side by side, as the lanes of vectors. It starts from the sums as they are, or from zeros.
//
//go:noescape
func sumAdjacentLines(sums *float64, count int, x *float64, xStep int, y *float64, yStep, depth int, goesOn bool)

// sumEightLines takes up to eight lines of y, which are so far apart.
//
//go:noescape
func sumEightLines(sums *float64, count int, x *float64, xStep int, y *float64, yStep, depth, apart int)

// makeFewSums makes all the sums of up to three lines with up to three, in one pass. It reports whether it could.
func makeFewSums(sums *[fewLines][fewLines]float64, x, y blockLines, hasFMA bool) bool {
	if hasFMA {
		sumThreeByThree(sums, &x.data[0], x.of.DepthStep, x.startOf(1), x.startOf(2), &y.data[0], y.of.DepthStep, y.startOf(1), y.startOf(2), x.of.Depth)
	}
	return hasFMA
}

// startOf takes the last line in place of any beyond it.
func (b blockLines) startOf(line int) int { return min(line, b.count-1) * b.of.LineStep }

// sumThreeByThree takes, for x and for y, the step along a line and the starts of the other two. It leaves a NaN as it comes.
//
//go:noescape
func sumThreeByThree(sums *[fewLines][fewLines]float64, x *float64, xStep, xSecond, xThird int, y *float64, yStep, ySecond, yThird, depth int)

// combineRow is combineRowInGo.
func combineRow(c, sums []float64, alpha, beta float64, hasFMA bool) {
	done := 0
	if hasFMA && len(c) >= 4 {
		done = len(c) / 4 * 4
		combineFours(&c[0], &sums[:done][0], done, alpha, beta, beta != 0)
	}
	combineRowInGo(c[done:], sums[done:], alpha, beta)
}

// combineFours takes a count that is a multiple of four, and not 0.
//
//go:noescape
func combineFours(c, sums *float64, count int, alpha, beta float64, readsC bool)
