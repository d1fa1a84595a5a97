package linalg

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// MulInto sets c to the product of a and b. It can be queued.
//
// Each element starts as s = +0, and then s = FMA(a[i][k], b[k][j], s) for rising k, in T. A NaN has all
// its bits set but the sign. Only c's own elements are written, and none of them may be one of a's or b's.
func MulInto[T Float](ctx context.Context, c, a, b Matrix[T]) error {
	if err := checkProduct(c, a, b); err != nil {
		return fmt.Errorf("matrix product: %w", err)
	}
	if c.Transposed { // the transpose of a product is that of the transposes, in the other order, and has the same terms
		c, a, b = c.T(), b.T(), a.T()
	}
	if memview.Size[T]() == 4 {
		return multiply(ctx, productOf[float32](c, a, b), &ofFloat32)
	}
	return multiply(ctx, productOf[float64](c, a, b), &ofFloat64)
}

func checkProduct[T Float](c, a, b Matrix[T]) error {
	if err := cmp.Or(a.check("a"), b.check("b"), c.check("c"), a.checkDevice("a", c), b.checkDevice("b", c), c.checkDevice("c", c)); err != nil {
		return err
	}
	rows, depth := a.Dims()
	depthOfB, cols := b.Dims()
	switch rowsOfC, colsOfC := c.Dims(); {
	case depth != depthOfB:
		return inputerr.Errorf("a is %d by %d and b is %d by %d, but a must have as many columns as b has rows", rows, depth, depthOfB, cols)
	case rowsOfC != rows || colsOfC != cols:
		return inputerr.Errorf("c is %d by %d, but the product is %d by %d", rowsOfC, colsOfC, rows, cols)
	case c.sharesElementWith(a) || c.sharesElementWith(b):
		return inputerr.Errorf("c shares elements with a or b: multiply into another matrix")
	}
	return nil
}

// lines says how the rows of a lie, or the columns of b. Element k of line i is at i·LineStep + k·DepthStep, and one of those steps is 1.
type lines struct {
	Lines, Depth        int
	LineStep, DepthStep int
}

func (m Matrix[T]) rows() lines {
	if m.Transposed {
		return lines{m.Cols, m.Rows, 1, m.Stride}
	}
	return lines{m.Rows, m.Cols, m.Stride, 1}
}

// operand is a factor of a product.
type operand[T Float] struct {
	Data backend.Buffer[T]
	lines
}

// product is the arguments of every kernel. Element (i, j) of C comes from line i of A and line j of B.
type product[T Float] struct {
	A, B   operand[T]
	C      backend.Buffer[T]
	Stride int // of C
}

// productOf gives the matrices the plain type U of their elements.
func productOf[U, T Float](c, a, b Matrix[T]) product[U] {
	return product[U]{
		A: operand[U]{backstage.ViewAs[U](a.Data), a.rows()}, B: operand[U]{backstage.ViewAs[U](b.Data), b.T().rows()},
		C: backstage.ViewAs[U](c.Data), Stride: c.Stride,
	}
}

// kernels are those for one type.
type kernels[T Float] struct {
	tilings []tiling[T]
	panels  *backend.Twin[panelArgs[T]]
}

// tiling is a GPU's kernel, whose items are tiles of c.
type tiling[T Float] struct {
	kernel     *backend.Kernel2[product[T]]
	rows, cols int
	// cost is the time of a tile. A larger one loads less for each term.
	cost int
}

var (
	ofFloat32 = kernels[float32]{panels: panelColumn32Twin, tilings: []tiling[float32]{
		{largeTile32Kernel, largeSide, largeSide, 30}, {wideTile32Kernel, smallSide, largeSide, 17}, {smallTile32Kernel, smallSide, smallSide, 11},
	}}
	// The sums of a larger tile of float64 would not fit in registers.
	ofFloat64 = kernels[float64]{panels: panelColumn64Twin, tilings: []tiling[float64]{{smallTile64Kernel, smallSide, smallSide, 1}}}
)

// quickestTiling goes by the multiprocessor that gets the most tiles.
func (k *kernels[T]) quickestTiling(rows, cols, multiprocessors int) tiling[T] {
	timeOf := func(t tiling[T]) int {
		return t.cost * tilesIn(tilesIn(rows, t.rows)*tilesIn(cols, t.cols), max(multiprocessors, 1))
	}
	return slices.MinFunc(k.tilings, func(a, b tiling[T]) int { return cmp.Compare(timeOf(a), timeOf(b)) })
}

// The sides of the tiles of c that a GPU's blocks take.
const smallSide, largeSide = 64, 128

func tilesIn(lines, side int) int { return (lines + side - 1) / side }

func multiply[T Float](ctx context.Context, p product[T], with *kernels[T]) error {
	dev := cmp.Or(p.C.Device(), p.A.Data.Device(), p.B.Data.Device())
	if dev == nil {
		return ctx.Err()
	}
	info := dev.Info()
	if info.HostMemory {
		return multiplyOnHost(ctx, dev, p, with.panels)
	}
	rows, cols := p.A.Lines, p.B.Lines
	if memview.Size[T]() == 4 || info.Capability != hopper {
		t := with.quickestTiling(rows, cols, info.Units)
		return t.kernel.Run(ctx, dev, tilesIn(cols, t.cols), tilesIn(rows, t.rows), p)
	}
	// A large tile does half again as much in a given time, so it wins once most multiprocessors have one that is mostly full.
	if 3*tilesIn(rows, largeSide)*tilesIn(cols, largeSide) > 2*info.Units && min(rows, cols) > smallSide {
		return runOnTensorCores(ctx, dev, largeTensorKernel, largeSide, p)
	}
	return runOnTensorCores(ctx, dev, smallTensorKernel, smallSide, p)
}
