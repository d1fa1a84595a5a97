package main

import (
	"context"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: multiplyKernel.Name(), Run: func(c *conformance.Trial) error {
		x, iterations, err := solve(c.Context, c.Device, cube(7), sources(7*7*7), 1e-12)
		conformance.Record(c, "x", x...)
		conformance.Record(c, "iterations", int64(iterations))
		return err
	}})
}

func TestItAgreesWithGonumsCholesky(t *testing.T) {
	const side, n = 9, 9 * 9 * 9
	a, b := cube(side), sources(n)
	dense := mat.NewSymDense(n, nil)
	for row := range n {
		for k := a.starts[row]; k < a.starts[row+1]; k++ {
			dense.SetSym(row, int(a.columns[k]), a.values[k])
		}
	}
	var factors mat.Cholesky
	var want mat.VecDense
	if !factors.Factorize(dense) {
		t.Fatal("the matrix is not positive definite")
	}
	Must(0, factors.SolveVecTo(&want, mat.NewVecDense(n, b)))
	Each(t, func(t *testing.T, dev backend.Device) {
		x, _, err := solve(t.Context(), dev, a, b, 1e-13)
		if err != nil || !floats.EqualApprox(x, want.RawVector().Data, 1e-13) {
			t.Errorf("%v: it is %v from gonum's", err, floats.Distance(x, want.RawVector().Data, 2))
		}
	})
}

func TestAnExactSolutionStaysAsItIs(t *testing.T) {
	x, _, err := solve(t.Context(), Open(t, "auto"), matrix{[]int32{0, 1, 2}, []int32{0, 1}, []float64{4, 4}}, []float64{1, 2}, 0)
	if err != nil || !slices.Equal(x, []float64{0.25, 0.5}) {
		t.Errorf("got %v, %v", x, err)
	}
}

func BenchmarkSteps48(b *testing.B)  { benchmarkSteps(b, "cg48", 48, true) }
func BenchmarkSteps128(b *testing.B) { benchmarkSteps(b, "cg128", 128, false) }

// Each round starts anew, since the terms would else dwindle to nothing.
func benchmarkSteps(b *testing.B, job string, side int, alsoOnCPU bool) {
	const rounds = 3
	a, sources := cube(side), sources(side*side*side)
	steps := Steps{Job: job, InRound: rounds * iterationsInRound}
	steps.Ours = func(b *testing.B, dev backend.Device) func(context.Context) {
		s := Must(newSolver(dev, a, sources))
		b.Cleanup(func() { Must(0, s.close()) })
		first, squares := Buffer(b, dev, sources...), Values(s.RR)[0]
		return func(ctx context.Context) {
			Must(0, backend.CopyInto(ctx, s.R, first))
			Must(0, backend.CopyInto(ctx, s.P, first))
			Must(0, backend.FillInto(ctx, s.RR, squares))
			for range rounds {
				Must(s.round(ctx))
			}
		}
	}
	if alsoOnCPU {
		steps.Plain = func() { plainIterations(a, sources, steps.InRound) }
	}
	steps.Benchmark(b)
}

func plainIterations(a matrix, b []float64, iterations int) {
	n := len(b)
	x, r, p, ap, rr := make([]float64, n), slices.Clone(b), slices.Clone(b), make([]float64, n), floats.Dot(b, b)
	for range iterations {
		alpha := rr / SumOfShares(n, func(lo, hi int) (dot float64) {
			for i := lo; i < hi; i++ {
				var sum float64
				values := a.values[a.starts[i]:a.starts[i+1]]
				for k, column := range a.columns[a.starts[i]:a.starts[i+1]] {
					sum += values[k] * p[column]
				}
				ap[i] = sum
				dot += sum * p[i]
			}
			return dot
		})
		next := SumOfShares(n, func(lo, hi int) (dot float64) {
			for i := lo; i < hi; i++ {
				x[i] += alpha * p[i]
				r[i] -= alpha * ap[i]
				dot += r[i] * r[i]
			}
			return dot
		})
		beta := next / rr
		SumOfShares(n, func(lo, hi int) float64 {
			for i := lo; i < hi; i++ {
				p[i] = r[i] + beta*p[i]
			}
			return 0
		})
		rr = next
	}
}
