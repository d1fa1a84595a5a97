package linalg_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
	"gonum.org/v1/gonum/mat"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/linalg"
)

func TestGonumsOwnTestsOfDgemm(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) { testblas.TestDgemm(t, linalg.BLAS(dev)) })
}

func checkDgemm(t *testing.T, routines blas.Float64, rng *rand.Rand, m, n, k int) {
	t.Helper()
	draw := drawers[float64](rng)[rng.IntN(4)]
	a, b, c := drawMatrix(rng, m, k, rng.IntN(2) == 0, draw), drawMatrix(rng, k, n, rng.IntN(2) == 0, draw), drawMatrix(rng, m, n, false, draw)
	alpha, beta := []float64{1, 1, 0, -0.7}[rng.IntN(4)], []float64{0, 0, 1, 1.3}[rng.IntN(4)]
	got, form := append([]float64{}, c.all...), map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	a.all, b.all = append(a.all, make([]float64, 9*max(m, n))...), append(b.all, make([]float64, 9*max(m, n))...) // gonum wants them even where k is 0
	routines.Dgemm(form[a.Transposed], form[b.Transposed], m, n, k, alpha, a.all[a.first:], max(a.Stride, 1), b.all[b.first:], max(b.Stride, 1), beta, got[c.first:], max(c.Stride, 1))

	product := func(x, y float64) float64 { return kmath.FMA(x, y, math.Copysign(0, -1)) } // which has the one NaN
	for i := range m {
		for j := range n {
			switch want := c.at(i, j); {
			case (alpha == 0 || k == 0) && beta == 0:
				*want = 0
			case alpha == 0 || k == 0:
				*want = product(beta, *want)
			case beta == 0:
				*want = product(alpha, chain(a, b, i, j))
			default:
				*want = kmath.FMA(alpha, chain(a, b, i, j), product(beta, *want))
			}
		}
	}
	t.Logf("%d by %d by %d, α %v, β %v", m, n, k, alpha, beta)
	SameBits(t, got, append([]float64{}, c.all...))
}

func TestDgemmHasTheStatedBits(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		rng, sides := rand.New(rand.NewPCG(1, 2)), []int{0, 1, 1, 2, 3, 4, 5, 7, 12, 17, 40}
		side := func() int { return sides[rng.IntN(len(sides))] }
		for range 300 {
			checkDgemm(t, linalg.BLAS(dev), rng, side(), side(), side()+200*rng.IntN(2)*rng.IntN(2))
		}
		for range 4 {
			checkDgemm(t, linalg.BLAS(dev), rng, 130, 1+rng.IntN(3), 210)
			checkDgemm(t, linalg.BLAS(dev), rng, 1+rng.IntN(3), 130, 210)
		}
		for range 20 {
			checkDgemm(t, linalg.BLAS(dev), rng, 2+rng.IntN(2), 2+rng.IntN(2), 30+rng.IntN(9))
		}
		checkDgemm(t, linalg.BLAS(dev), rng, 130, 140, 150)
	})
}

// A product goes to the GPU only if it is large, and so the CPU's result stands in for the plain chain.
func TestAGPUGivesTheCPUsBitsAndSoDoesOneThatFails(t *testing.T) {
	const n = 1500
	Open(t, "cuda")
	gpu, closed := Must(lockstep.Open("cuda")), Must(lockstep.Open("cuda"))
	defer gpu.Close()
	Must(0, closed.Close())
	rng := rand.New(rand.NewPCG(3, 4))
	for turn := range 4 {
		form, alpha, beta, stride := []blas.Transpose{blas.NoTrans, blas.Trans}, []float64{1, 1, 0.3, 2}[turn], []float64{0, 0, 0, -1.5}[turn], n+turn%2
		a, b, c := randomDense(rng, n, stride).RawMatrix().Data, randomDense(rng, n, stride).RawMatrix().Data, randomDense(rng, n, stride).RawMatrix().Data
		on := func(dev backend.Device) []float64 {
			result := append([]float64{}, c...)
			linalg.BLAS(dev).Dgemm(form[turn%2], form[turn/2], n, n, n, alpha, a, stride, b, stride, beta, result, stride)
			return result
		}
		SameBits(t, on(gpu), on(nil))
		SameBits(t, on(closed), on(nil))
	}
	if Must(gpu.Usage()).Cached < 3*8*n*n {
		t.Skip("not run: this CPU is so fast that the GPU got none of the products")
	}
}

func TestASmallDgemmAllocatesNothing(t *testing.T) {
	routines, a, c := linalg.BLAS(nil), make([]float64, 4), make([]float64, 4)
	if n := testing.AllocsPerRun(10, func() { routines.Dgemm(blas.NoTrans, blas.NoTrans, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestBadArgumentsPanicAsInGonum(t *testing.T) {
	cause := func(routines blas.Float64, change int) (cause any) {
		defer func() { cause = recover() }()
		sizes := []int{int(blas.NoTrans), int(blas.Trans), 2, 3, 4, 4, 4, 3, 8, 12, 6}
		if sizes[change]--; change < 5 {
			sizes[change] = -1
		}
		slice := func(k int) []float64 { return make([]float64, sizes[k]) }
		routines.Dgemm(blas.Transpose(sizes[0]), blas.Transpose(sizes[1]), sizes[2], sizes[3], sizes[4], 1, slice(8), sizes[5], slice(9), sizes[6], 0, slice(10), sizes[7])
		return nil
	}
	for change := range 11 {
		if got, want := cause(linalg.BLAS(nil), change), cause(gonum.Implementation{}, change); got != want || want == nil {
			t.Errorf("with argument %d wrong it gives %v, and gonum %v", change, got, want)
		}
	}
}

func randomDense(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	return m
}

// LAPACK calls Dgemm on parts of one matrix.
func TestGonumSolvesWithIt(t *testing.T) {
	defer blas64.Use(blas64.Implementation())
	blas64.Use(linalg.BLAS(Must(cpu.Open(cpu.Options{Workers: 3}))))
	rng := rand.New(rand.NewPCG(5, 6))
	a, want := randomDense(rng, 200, 200), randomDense(rng, 200, 3)
	var b, got mat.Dense
	b.Mul(a, want)
	if err := got.Solve(a, &b); err != nil || !mat.EqualApprox(&got, want, 1e-9) {
		t.Errorf("the solution is wrong: %v", err)
	}
}

func ExampleBLAS() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		panic(err)
	}
	defer dev.Close()
	defer blas64.Use(blas64.Implementation())
	blas64.Use(linalg.BLAS(dev))

	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	var c mat.Dense
	c.Mul(a, a.T())
	fmt.Println(mat.Formatted(&c))
	// Output:
	// ⎡14  32⎤
	// ⎣32  77⎦
}
