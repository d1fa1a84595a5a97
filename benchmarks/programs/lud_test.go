package programs

import (
	"context"
	"math"
)

func setUpLUD(t *trial) {
	n := t.size("n", 3*ludSide, 14*ludSide, 128*ludSide)

	// The random part has a norm of about 1.15 at any n. With 2 added to the diagonal,
	// every pivot is far from zero.
	spread := float32(1 / math.Sqrt(float64(n)))
	matrix := values(n*n, func() float32 { return spread * (2*t.Float32() - 1) })
	for k := range n {
		matrix[k*n+k] += 2
	}
	factors := make([]float32, n*n)

	matrixOnDevice := in(t, "matrix", matrix)
	factorsOnDevice := out(t, "factors", factors, 1e-6)
	t.run = func(ctx context.Context) error { return ludFactor(ctx, t.dev, factorsOnDevice, matrixOnDevice, n) }
	t.plain = func() { ludPlain(factors, matrix, n) }
}

// ludPlain finishes one row at a time, which stays in the cache while the rows above it stream past.
func ludPlain(factors, matrix []float32, n int) {
	copy(factors, matrix)
	for i := range n {
		row := factors[i*n:][:n]
		for k := range i {
			above := factors[k*n:][:n]
			row[k] /= above[k]
			ludSubtract(row[k+1:], row[k], above[k+1:])
		}
	}
}

// ludSubtract takes a multiple of other from row.
func ludSubtract(row []float32, multiple float32, other []float32) {
	other = other[:len(row)]
	for j := range row {
		row[j] -= multiple * other[j]
	}
}
