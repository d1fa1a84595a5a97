//go:build !amd64 || purego

package linalg

func makeSums(sums, x []float64, xStep int, y []float64, of *lines, _ bool) {
	makeSumsInGo(sums, x, xStep, y, of)
}
