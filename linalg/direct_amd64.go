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
