// gaussian solves a dense linear system by Gaussian elimination and back substitution.
// It exchanges no rows, so the matrix should be diagonally dominant.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

// gaussianThreads is how many share the back substitution.
const gaussianThreads = 1024

type gaussianArgs struct {
	Matrix      backend.Buffer[float32] // N by N, in rows. Its upper triangle becomes the eliminated system
	Right       backend.Buffer[float32] // the right-hand side
	Multipliers backend.Buffer[float32] // of the pivot's row, for each row below it
	Solution    backend.Buffer[float32]
	N, Pivot    int
}

// gaussianMultiplier finds the multiple of the pivot's row that clears the pivot's column in one row below it.
//
//lockstep:kernel
func gaussianMultiplier(i int, a *gaussianArgs) {
	matrix := a.Matrix.Data()
	row := a.Pivot + 1 + i
	a.Multipliers.Data()[row] = matrix[row*a.N+a.Pivot] / matrix[a.Pivot*a.N+a.Pivot]
}

// gaussianEliminate updates one element below and to the right of the pivot. The first item of a row also updates the right-hand side.
//
//lockstep:kernel
func gaussianEliminate(x, y int, a *gaussianArgs) {
	matrix, right := a.Matrix.Data(), a.Right.Data()
	row, column := a.Pivot+1+y, a.Pivot+1+x
	multiplier := a.Multipliers.Data()[row]
	matrix[row*a.N+column] -= multiplier * matrix[a.Pivot*a.N+column]
	if x == 0 {
		right[row] -= multiplier * right[a.Pivot]
	}
}

// gaussianSubstitute finds the unknowns from the last to the first, and takes each out of the rows above it.
// Each needs the one before, so there is only one item.
//
//lockstep:kernel
func gaussianSubstitute(_ int, a *gaussianArgs) {
	matrix, right := a.Matrix.Data(), a.Right.Data()
	for column := a.N - 1; column >= 0; column-- {
		unknown := right[column] / matrix[column*a.N+column]
		a.Solution.Data()[column] = unknown
		backend.Together(gaussianThreads, func(t int) {
			for row := t; row < column; row += gaussianThreads {
				right[row] -= matrix[row*a.N+column] * unknown
			}
		})
	}
}

// gaussianSolve copies a system into a, and solves it there.
func gaussianSolve(ctx context.Context, dev backend.Device, matrix, right backend.Buffer[float32], a gaussianArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.CopyInto(ctx, a.Matrix, matrix); err != nil {
			return err
		}
		if err := backend.CopyInto(ctx, a.Right, right); err != nil {
			return err
		}
		for a.Pivot = range a.N - 1 {
			below := a.N - 1 - a.Pivot
			if err := gaussianMultiplierKernel.Run(ctx, dev, below, a); err != nil {
				return err
			}
			if err := gaussianEliminateKernel.Run(ctx, dev, below, below, a); err != nil {
				return err
			}
		}
		return gaussianSubstituteKernel.Run(ctx, dev, 1, a)
	})
}
