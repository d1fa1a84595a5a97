// The inputs of gaussian, and the same job in plain Go.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpGaussian(t *trial) {
	n := t.size("n", 24, 448, 2048)
	draw := func() float32 { return 2*t.Float32() - 1 }
	matrix := values(n*n, draw)
	for k := range n {
		matrix[k*n+k] += float32(n) // which makes the diagonal dominant
	}
	right := values(n, draw)
	solution := make([]float32, n)

	scratch := func(label string, length int) backend.Buffer[float32] {
		b := Must(backend.Alloc[float32](t.dev, label, length))
		t.own(b)
		return b
	}
	a := gaussianArgs{
		Matrix:      scratch("eliminated matrix", n*n),
		Right:       scratch("eliminated right", n),
		Multipliers: scratch("multipliers", n),
		Solution:    out(t, "solution", solution, 1e-6),
		N:           n,
	}
	matrixOnDevice, rightOnDevice := in(t, "matrix", matrix), in(t, "right", right)
	t.run = func(ctx context.Context) error { return gaussianSolve(ctx, t.dev, matrixOnDevice, rightOnDevice, a) }

	eliminated := make([]float32, n*n)
	t.plain = func() {
		copy(eliminated, matrix)
		copy(solution, right)
		gaussianPlain(eliminated, solution)
	}
}

// gaussianPlain replaces the right-hand side x by the solution, and overwrites the matrix.
func gaussianPlain(matrix, x []float32) {
	n := len(x)
	for pivot := range n - 1 {
		pivotRow := matrix[pivot*n+pivot+1 : (pivot+1)*n]
		for row := pivot + 1; row < n; row++ {
			multiplier := matrix[row*n+pivot] / matrix[pivot*n+pivot]
			rest := matrix[row*n+pivot+1:][:len(pivotRow)]
			for k, element := range pivotRow {
				rest[k] -= multiplier * element
			}
			x[row] -= multiplier * x[pivot]
		}
	}
	for row := n - 1; row >= 0; row-- {
		sum := x[row]
		for column := row + 1; column < n; column++ {
			sum -= matrix[row*n+column] * x[column]
		}
		x[row] = sum / matrix[row*n+row]
	}
}
