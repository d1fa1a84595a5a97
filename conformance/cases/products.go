package cases

import (
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/linalg"
)

// productCases are named for the kernels of a GPU. A product takes the tiles that
// best fill the card, and one of float64 takes the tensor cores on an H100 or H200.
func productCases() []conformance.Case {
	return slices.Concat(
		seeded("smallTile32", "any-sides", 4, runMatrixProduct[float32](1, 200)), seeded("largeTile32", "wide", 1, runMatrixProduct[float32](1300, 20)),
		seeded("wideTile32", "wide", 1, runMatrixProduct[float32](780, 20)), seeded("smallTile64", "deep", 1, runMatrixProduct[float64](1, 1000)),
		seeded("linalg_small_tensor_tile", "any-sides", 4, runMatrixProduct[float64](1, 200)), seeded("linalg_large_tensor_tile", "wide", 1, runMatrixProduct[float64](1300, 20)))
}

func runMatrixProduct[T linalg.Float](leastSide, mostDepth int) func(*conformance.Trial) error {
	return func(t *conformance.Trial) error {
		misalign(t)
		rows, cols, depth := leastSide+t.Rand.IntN(140), leastSide+t.Rand.IntN(140), 1+t.Rand.IntN(mostDepth)
		a, ofA := drawMatrix[T](t, rows, depth)
		b, ofB := drawMatrix[T](t, depth, cols)
		c, ofC := drawMatrix[T](t, rows, cols)
		a.Data, b.Data, c.Data = conformance.Input(t, ofA), conformance.Input(t, ofB), conformance.InOut(t, "product, and the gaps between its rows", ofC)
		return linalg.MulInto(t.Context, c, a, b)
	}
}

// drawMatrix gives a view with any stride, perhaps transposed, and the elements for it. A few of those are odd.
func drawMatrix[T linalg.Float](t *conformance.Trial, rows, cols int) (linalg.Matrix[T], []T) {
	m := linalg.Matrix[T]{Rows: rows, Cols: cols}
	if t.Rand.IntN(2) == 0 {
		m = linalg.Matrix[T]{Rows: cols, Cols: rows, Transposed: true}
	}
	m.Stride = m.Cols + oneOf(t, 0, 0, 1, 7)
	elements := fill(m.Rows*m.Stride, func() T { return T(t.Rand.Int64()-1<<62) * 0x1p-60 })
	for range 3 {
		elements[t.Rand.IntN(len(elements))] = T(drawOddFloat(t))
	}
	return m, elements
}
