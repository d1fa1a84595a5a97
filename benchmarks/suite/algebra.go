package suite

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

type gemmArgs struct {
	A, B, C backend.Buffer[float32]
	N       int
}

// gemm is one element of the product of two square matrices.
//
//lockstep:kernel
func gemm(i int, a *gemmArgs) {
	row, col := i/a.N, i%a.N
	var sum float32
	for k, x := range a.A.Data()[row*a.N:][:a.N] {
		sum = kmath.FMA(x, a.B.Data()[k*a.N+col], sum)
	}
	a.C.Data()[i] = sum
}

// transpose moves one element of A to C.
//
//lockstep:kernel
func transpose(i int, a *gemmArgs) {
	a.C.Data()[i] = a.A.Data()[i%a.N*a.N+i/a.N]
}

type matvecArgs struct {
	A, X, Y    backend.Buffer[float64]
	Rows, Cols int
}

// matvec is one element of A·x.
//
//lockstep:kernel
func matvec(i int, a *matvecArgs) {
	sum := 0.0
	for j := 0; j < a.Cols; j++ {
		sum += a.A.Data()[i*a.Cols+j] * a.X.Data()[j]
	}
	a.Y.Data()[i] = sum
}

// vecmat is one element of x·A.
//
//lockstep:kernel
func vecmat(j int, a *matvecArgs) {
	sum := 0.0
	for i := 0; i < a.Rows; i++ {
		sum += a.X.Data()[i] * a.A.Data()[i*a.Cols+j]
	}
	a.Y.Data()[j] = sum
}

type cgArgs struct {
	Rows, Cols  backend.Buffer[int32]
	Vals, P, AP backend.Buffer[float64]
}

// cg is one row of the sparse product of the conjugate gradient method.
//
//lockstep:kernel
func cg(i int, a *cgArgs) {
	var sum float64
	for k := a.Rows.Data()[i]; k < a.Rows.Data()[i+1]; k++ {
		sum += a.Vals.Data()[k] * a.P.Data()[a.Cols.Data()[k]]
	}
	a.AP.Data()[i] = sum
}
