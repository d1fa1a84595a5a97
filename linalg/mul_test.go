package linalg_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/linalg"
)

// stored is a matrix with its elements on the host, and others around and between its rows.
type stored[T linalg.Float] struct {
	linalg.Matrix[T]
	all   []T
	first int
}

func drawMatrix[T linalg.Float](rng *rand.Rand, rows, cols int, transposed bool, draw func() T) stored[T] {
	if transposed {
		rows, cols = cols, rows
	}
	m := stored[T]{Matrix: linalg.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + rng.IntN(2)*rng.IntN(9), Transposed: transposed}, first: rng.IntN(4)}
	for range m.first + max((rows-1)*m.Stride+cols, 0) + rng.IntN(2) {
		m.all = append(m.all, draw())
	}
	return m
}

func (m stored[T]) at(i, j int) *T {
	if m.Transposed {
		i, j = j, i
	}
	return &m.all[m.first+i*m.Stride+j]
}

func (m stored[T]) on(dev backend.Device) (linalg.Matrix[T], backend.Buffer[T]) {
	whole := Must(backend.AllocFrom(dev, "matrix", m.all))
	m.Data = Must(whole.Slice(m.first, whole.Len()))
	return m.Matrix, whole
}

func chain[T linalg.Float](a, b stored[T], i, j int) (s T) {
	_, depth := a.Dims()
	for k := range depth {
		s = kmath.FMA(*a.at(i, k), *b.at(k, j), s)
	}
	return s
}

// drawers give ordinary numbers, those whose products vanish with either sign, and those with infinities and NaNs among them.
func drawers[T linalg.Float](rng *rand.Rand) []func() T {
	least := T(math.SmallestNonzeroFloat32)
	if T(float64(least)/2) != 0 {
		least = T(math.Ldexp(1, -1074))
	}
	ordinary := func() T { return T(math.Ldexp(rng.NormFloat64(), rng.IntN(8))) }
	return []func() T{ordinary, ordinary, func() T { return ordinary() * kmath.Sqrt(least) / 64 }, func() T {
		if rng.IntN(100) > 0 {
			return ordinary()
		}
		return T([]float64{math.Inf(1), math.Inf(-1), math.Float64frombits(0xFFF8_1234_0000_0000), 0}[rng.IntN(4)])
	}}
}

func checkProduct[T linalg.Float](t *testing.T, dev backend.Device, rng *rand.Rand, rows, cols, depth, transposes int) {
	t.Helper()
	draw := drawers[T](rng)[rng.IntN(4)]
	a, b, c := drawMatrix(rng, rows, depth, transposes&1 != 0, draw), drawMatrix(rng, depth, cols, transposes&2 != 0, draw), drawMatrix(rng, rows, cols, transposes&4 != 0, draw)
	onA, wholeA := a.on(dev)
	onB, wholeB := b.on(dev)
	onC, wholeC := c.on(dev)
	Must(0, linalg.MulInto(t.Context(), onC, onA, onB))
	for i := range rows {
		for j := range cols {
			*c.at(i, j) = chain(a, b, i, j)
		}
	}
	t.Logf("%T, %d by %d by %d, transposes %03b", T(0), rows, cols, depth, transposes)
	SameBits(t, Values(wholeC), c.all)
	Must(0, errors.Join(wholeA.Close(), wholeB.Close(), wholeC.Close()))
}

func TestProductsAreThePlainChain(t *testing.T) {
	// These are around the side of each tile, panel, slab and block.
	small := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 31, 32, 33}
	large := []int{63, 64, 65, 127, 128, 129, 191, 192, 193, 257, 258, 259, 385, 1023, 1024, 1025}
	Each(t, func(t *testing.T, dev backend.Device) {
		rng := rand.New(rand.NewPCG(1, 2))
		for turn, side := range slices.Concat(small, large) {
			for which := range 3 {
				sides := [3]int{small[rng.IntN(len(small))], small[rng.IntN(len(small))], small[1+rng.IntN(len(small)-1)]}
				sides[which] = side
				checkProduct[float32](t, dev, rng, sides[0], sides[1], sides[2], (turn+which)%8)
				checkProduct[float64](t, dev, rng, sides[0], sides[1], sides[2], (turn+3*which)%8)
			}
		}
		for transposes := range 8 {
			checkProduct[float32](t, dev, rng, 70, 67, 21, transposes)
			checkProduct[float64](t, dev, rng, 70, 67, 21, transposes)
		}
	})
}

func TestLargeTilesOnAGPU(t *testing.T) {
	gpu, rng := Open(t, "cuda"), rand.New(rand.NewPCG(3, 4))
	for transposes := range 8 {
		checkProduct[float32](t, gpu, rng, 1406+transposes%3, 1534+transposes/3, []int{0, 1, 15, 16, 17, 32, 41, 9}[transposes], transposes)
		checkProduct[float32](t, gpu, rng, 831+transposes%3, 895+transposes/3, []int{41, 0, 1, 15, 16, 17, 32, 9}[transposes], transposes) // in wide tiles
		checkProduct[float64](t, gpu, rng, 1407+transposes%3, 1535+transposes/3, []int{0, 1, 7, 8, 9, 16, 41, 24}[transposes], transposes)
	}
}

// The runner has no tensor cores, and so few multiprocessors that it soon takes the wide tiles, and the large.
func TestTheKernelsForAnyGPUHaveNoRaces(t *testing.T) {
	runner, rng := Must(kerneltest.OpenRunner()), rand.New(rand.NewPCG(5, 6))
	defer runner.Close()
	for transposes := range 4 {
		checkProduct[float32](t, runner, rng, 66, 5, 17, transposes)
		checkProduct[float64](t, runner, rng, 5, 66, 17, transposes)
	}
	checkProduct[float32](t, runner, rng, 64*runner.Info().Units-3, 66, 17, 2)
	checkProduct[float32](t, runner, rng, 128*runner.Info().Units-3, 66, 17, 1)
}

func TestNamedTypesAndManyBlocks(t *testing.T) {
	type metres float64
	checkProduct[metres](t, Open(t, "cpu"), rand.New(rand.NewPCG(7, 8)), 270, 130, 200, 0)
}

func TestOnlySharedElementsAreRefused(t *testing.T) {
	dev := Open(t, "cpu")
	room, apart := Buffer(t, dev, make([]float32, 100)...), Buffer(t, dev, make([]float32, 100)...)
	Property(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 4)
		rows, cols, depth := side.Draw(t, "rows"), side.Draw(t, "cols"), side.Draw(t, "depth")
		users := map[int]int{}
		view := func(rows, cols int) linalg.Matrix[float32] {
			first, stride := rapid.IntRange(0, 20).Draw(t, "first"), cols+rapid.IntRange(0, 8).Draw(t, "gap")
			for k := range rows * cols {
				users[first+k/cols*stride+k%cols]++
			}
			return linalg.Matrix[float32]{Rows: rows, Cols: cols, Stride: stride, Data: Must(room.Slice(first, room.Len()))}
		}
		c, a := view(rows, cols), view(rows, depth)
		err := linalg.MulInto(context.Background(), c, a, linalg.Matrix[float32]{Rows: depth, Cols: cols, Stride: cols, Data: apart})
		if shares := len(users) < rows*(cols+depth); shares != errors.Is(err, backend.ErrInvalid) || !shares && err != nil {
			t.Fatalf("they share an element: %v, and the error is %v", shares, err)
		}
	})
}

// kept closes a matrix when the test ends.
func kept[T linalg.Float](t *testing.T, m linalg.Matrix[T]) linalg.Matrix[T] {
	t.Cleanup(func() { Must(0, m.Data.Close()) })
	return m
}

func TestBadMatricesAreRefused(t *testing.T) {
	dev := Open(t, "cpu")
	a, b, c := kept(t, Must(linalg.Alloc[float64](dev, "matrix", 2, 3))), kept(t, Must(linalg.Alloc[float64](dev, "matrix", 3, 4))), kept(t, Must(linalg.Alloc[float64](dev, "matrix", 2, 4)))
	with := func(change func(*linalg.Matrix[float64])) error {
		changed := b
		change(&changed)
		return linalg.MulInto(t.Context(), c, a, changed)
	}
	Refused(t, linalg.MulInto(t.Context(), c, a.T(), b), "a is 3 by 2", "b is 3 by 4")
	Refused(t, linalg.MulInto(t.Context(), c.T(), a, b), "c is 4 by 2", "2 by 4")
	Refused(t, with(func(b *linalg.Matrix[float64]) { b.Stride = 3 }), "Stride of b")
	Refused(t, with(func(b *linalg.Matrix[float64]) { b.Stride = math.MaxInt }), "Data of b")
	Refused(t, with(func(b *linalg.Matrix[float64]) { b.Rows = -1 }), "negative")
	if err := with(func(b *linalg.Matrix[float64]) { b.Data = Buffer(t, Open(t, "cpu"), make([]float64, 12)...) }); !errors.Is(err, backend.ErrWrongDevice) {
		t.Errorf("a matrix of another device gives %v", err)
	}
	Must(0, b.Data.Close())
	if err := linalg.MulInto(t.Context(), c, a, b); !errors.Is(err, backend.ErrClosed) {
		t.Errorf("a closed matrix gives %v", err)
	}
	_, err := linalg.Upload(dev, (*mat.VecDense)(nil))
	Refused(t, err, "nil")
	if _, err := linalg.Alloc[float32](dev, "matrix", math.MaxInt, 2); !errors.Is(err, backend.ErrOverflow) {
		t.Errorf("a huge matrix gives %v", err)
	}
}

func TestToGonumAndBack(t *testing.T) {
	whole := mat.NewDense(3, 4, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, m := range []mat.Matrix{whole, whole.T(), whole.Slice(1, 3, 1, 3), mat.NewDiagDense(2, []float64{3, 4}), mat.NewVecDense(2, []float64{5, 6})} {
			uploaded := kept(t, Must(linalg.Upload(dev, m)))
			if !mat.Equal(Must(linalg.Download(uploaded)), m) || !mat.Equal(Must(linalg.Download(uploaded.T())), m.T()) {
				t.Errorf("it has changed:\n%v", mat.Formatted(m))
			}
		}
		if !Must(linalg.Download(kept(t, Must(linalg.Upload(dev, &mat.Dense{}))))).IsEmpty() {
			t.Error("an empty matrix has elements")
		}
	})
}

func TestProductsInAQueue(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		step, power := kept(t, Must(linalg.Upload(dev, mat.NewDense(2, 2, []float64{1, 1, 1, 0})))), kept(t, Must(linalg.Upload(dev, mat.NewDiagDense(2, []float64{1, 1}))))
		next := kept(t, Must(linalg.Alloc[float64](dev, "matrix", 2, 2)))
		Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			for range 70 {
				Must(0, linalg.MulInto(ctx, next, power, step))
				power, next = next, power
			}
			return nil
		}))
		if fibonacci := Must(linalg.Download(power)).At(0, 1); fibonacci != 190392490709135 {
			t.Errorf("the 70th Fibonacci number is not %v", fibonacci)
		}
	})
}

func TestALongProductCanBeCancelled(t *testing.T) {
	dev := Open(t, "cpu:portable")
	a, c := kept(t, Must(linalg.Alloc[float32](dev, "matrix", 2000, 2000))), kept(t, Must(linalg.Alloc[float32](dev, "matrix", 2000, 2000)))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := linalg.MulInto(ctx, c, a, a); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}
