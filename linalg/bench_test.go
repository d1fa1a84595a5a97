package linalg_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/linalg"
)

func timeSquare[T linalg.Float](b *testing.B, dev backend.Device, n int) (microseconds float64) {
	square := func() linalg.Matrix[T] {
		elements := make([]T, n*n)
		for k := range elements {
			elements[k] = T(rand.Float64())
		}
		return linalg.Matrix[T]{Rows: n, Cols: n, Stride: n, Data: Buffer(b, dev, elements...)}
	}
	x, y, z := square(), square(), square()
	microseconds = MedianMicroseconds(b, func() { Must(0, linalg.MulInto(b.Context(), z, x, y)) })
	b.ReportMetric(2e-3*float64(n*n*n)/microseconds, "GFLOP/s")
	return microseconds
}

var byType = map[string]func(*testing.B, backend.Device, int) float64{"float32": timeSquare[float32], "float64": timeSquare[float64]}

// BenchmarkGPU is beside cuBLAS, if LOCKSTEP_PEER is the program of benchmarks/libraries_peer.cu.
func BenchmarkGPU(b *testing.B) {
	for _, name := range []string{"float32", "float64"} {
		for _, n := range []int{512, 1000, 2048, 4096} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				BesidePeer(b, byType[name](b, Open(b, "cuda"), n), "product", name, fmt.Sprint(n))
			})
		}
	}
}

// BenchmarkCPU is beside OpenBLAS, if LOCKSTEP_OPENBLAS is the path of benchmarks/openblas_peer.py.
func BenchmarkCPU(b *testing.B) {
	const n = 1024
	for _, path := range cpu.Paths()[1:] {
		for _, cores := range []int{1, runtime.GOMAXPROCS(0)} {
			for _, name := range []string{"float32", "float64"} {
				b.Run(fmt.Sprint(path, "/", cores, "/", name), func(b *testing.B) {
					dev := Must(cpu.Open(cpu.Options{Path: path, Workers: cores}))
					b.Cleanup(func() { Must(0, dev.Close()) })
					ours := byType[name](b, dev, n)
					if script := os.Getenv("LOCKSTEP_OPENBLAS"); script != "" {
						ReportPeer(b, ours, exec.Command("python3", script, name, fmt.Sprint(n), string(path), fmt.Sprint(cores)))
					}
				})
			}
		}
	}
}

// BenchmarkMul times mat.Mul with our Dgemm and with gonum's, for products of so many rows, columns and terms.
func BenchmarkMul(b *testing.B) {
	defer blas64.Use(blas64.Implementation())
	rng := rand.New(rand.NewPCG(1, 2))
	shapes := [][3]int{{1, 1000, 1000}, {1000, 1, 1000}, {1000, 1000, 1}, {1, 1, 10000}, {2, 300, 300}, {300, 2, 300}, {3, 3, 1000}, {1, 40, 40}, {40, 40, 2}, {1000, 3, 3}, {3, 1000, 3}, {1000, 1000, 4}}
	for _, n := range []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024} {
		shapes = append(shapes, [3]int{n, n, n})
	}
	for _, shape := range shapes {
		for _, form := range []string{"ab", "aTb", "abT"} {
			x, y := mat.Matrix(randomDense(rng, shape[0], shape[2])), mat.Matrix(randomDense(rng, shape[2], shape[1]))
			switch form {
			case "aTb":
				x = mat.DenseCopyOf(x.T()).T()
			case "abT":
				y = mat.DenseCopyOf(y.T()).T()
			}
			b.Run(fmt.Sprintf("%dx%dx%d/%s", shape[0], shape[1], shape[2], form), func(b *testing.B) {
				var z mat.Dense
				repeats := 1 + 100_000/(100+shape[0]*shape[1]*shape[2])
				with := func(routines blas.Float64) func() {
					return func() {
						blas64.Use(routines)
						for range repeats {
							z.Mul(x, y)
						}
					}
				}
				TimesAsFast(b, with(linalg.BLAS(nil)), with(gonum.Implementation{}), "times-gonum")
			})
		}
	}
}
