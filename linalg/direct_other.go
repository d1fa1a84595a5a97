//go:build !amd64 || purego

package linalg

func makeSums(sums, x []float64, xStep int, y []float64, of *lines, _ bool) {
	makeSumsInGo(sums, x, xStep, y, of)
}

func makeFewSums(*[fewLines][fewLines]float64, blockLines, blockLines, bool) bool { return false }

func combineRow(c, sums []float64, alpha, beta float64, _ bool) { combineRowInGo(c, sums, alpha, beta) }
