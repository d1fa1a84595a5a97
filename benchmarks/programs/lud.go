// lud factors a square matrix into L and U, without pivoting. The factors share one matrix:
// U is on and above the diagonal, and L, whose own diagonal is all ones, is below it.
//
// It works by square blocks. Each step factors one block on the diagonal, solves for the
// perimeter (the blocks to its right and below it), and takes their products from the interior.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

const (
	ludSide     = 32 // of a block
	ludElements = ludSide * ludSide
)

// ludTile holds a block. Its rows have an odd length, so that a GPU reads columns as fast as rows.
type ludTile [ludSide][ludSide + 1]float32

type ludArgs struct {
	Factors backend.Buffer[float32] // N by N, row after row
	N       int                     // a multiple of ludSide
	Step    int                     // which block of the diagonal is in hand
}

// element points to a row and column of a block.
func (a *ludArgs) element(blockRow, blockCol, row, col int) *float32 {
	return &a.Factors.Data()[(blockRow*ludSide+row)*a.N+blockCol*ludSide+col]
}

func (a *ludArgs) load(tile *ludTile, blockRow, blockCol int) {
	backend.Together(ludElements, func(t int) {
		row, col := t/ludSide, t%ludSide
		tile[row][col] = *a.element(blockRow, blockCol, row, col)
	})
}

func (a *ludArgs) store(tile *ludTile, blockRow, blockCol int) {
	backend.Together(ludElements, func(t int) {
		row, col := t/ludSide, t%ludSide
		*a.element(blockRow, blockCol, row, col) = tile[row][col]
	})
}

// ludDiagonal factors the step's diagonal block, by Gaussian elimination. It has one item.
//
//lockstep:kernel
func ludDiagonal(_ int, a *ludArgs) {
	var tile ludTile
	a.load(&tile, a.Step, a.Step)
	for k := range ludSide - 1 {
		backend.Together(ludSide, func(row int) {
			if row > k {
				tile[row][k] /= tile[k][k]
			}
		})
		backend.Together(ludElements, func(t int) {
			if row, col := t/ludSide, t%ludSide; row > k && col > k {
				tile[row][col] -= tile[row][k] * tile[k][col]
			}
		})
	}
	a.store(&tile, a.Step, a.Step)
}

// ludPerimeter solves for one block by substitution: if y is 0, a block of U to the right
// of the diagonal, and if y is 1, a block of L below it.
//
//lockstep:kernel
func ludPerimeter(x, y int, a *ludArgs) {
	var diagonal, tile ludTile
	a.load(&diagonal, a.Step, a.Step)
	block := a.Step + 1 + x
	if y == 0 {
		a.load(&tile, a.Step, block)
		backend.Together(ludSide, func(col int) {
			for row := range ludSide {
				value := tile[row][col]
				for k := range row {
					value -= diagonal[row][k] * tile[k][col]
				}
				tile[row][col] = value
			}
		})
		a.store(&tile, a.Step, block)
	} else {
		a.load(&tile, block, a.Step)
		backend.Together(ludSide, func(row int) {
			for col := range ludSide {
				value := tile[row][col]
				for k := range col {
					value -= tile[row][k] * diagonal[k][col]
				}
				tile[row][col] = value / diagonal[col][col]
			}
		})
		a.store(&tile, block, a.Step)
	}
}

// ludInterior takes from one block the product of the perimeter's blocks in its row and its column.
//
//lockstep:kernel
func ludInterior(x, y int, a *ludArgs) {
	blockRow, blockCol := a.Step+1+y, a.Step+1+x
	var lower, upper ludTile
	a.load(&lower, blockRow, a.Step)
	a.load(&upper, a.Step, blockCol)
	backend.Together(ludElements, func(t int) {
		row, col := t/ludSide, t%ludSide
		var product float32
		for k := range ludSide {
			product += lower[row][k] * upper[k][col]
		}
		*a.element(blockRow, blockCol, row, col) -= product
	})
}

// ludFactor leaves the factors of an n by n matrix in factors. n is a multiple of ludSide.
func ludFactor(ctx context.Context, dev backend.Device, factors, matrix backend.Buffer[float32], n int) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.CopyInto(ctx, factors, matrix); err != nil {
			return err
		}
		a := ludArgs{Factors: factors, N: n}
		blocks := n / ludSide
		for a.Step = range blocks {
			if err := ludDiagonalKernel.Run(ctx, dev, 1, a); err != nil {
				return err
			}
			rest := blocks - 1 - a.Step
			if err := ludPerimeterKernel.Run(ctx, dev, rest, 2, a); err != nil {
				return err
			}
			if err := ludInteriorKernel.Run(ctx, dev, rest, rest, a); err != nil {
				return err
			}
		}
		return nil
	})
}
