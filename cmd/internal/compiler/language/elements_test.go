package language

import (
	"math"
	"testing"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

const items = 77

// compiled leaves out cpu:source, where Go has its own NaNs, and takes a bool for 0 or 1.
func compiled(t *testing.T, test func(*testing.T, backend.Device)) {
	Each(t, func(t *testing.T, dev backend.Device) {
		if dev.Info().Name == "cpu:source" {
			t.Skip("not run: it is ordinary Go")
		}
		test(t, dev)
	})
	runner := Must(kerneltest.OpenRunner())
	defer runner.Close()
	t.Run("ptx-runner", func(t *testing.T) { test(t, runner) })
}

func each[T any](value func(i int) T) (values []T) {
	for i := range items {
		values = append(values, value(i))
	}
	return values
}

func TestAnyByteButZeroIsTrue(t *testing.T) {
	in, records := make([]bool, items), make([]flagged, items)
	for i := range items {
		*(*byte)(unsafe.Pointer(&in[i])) = byte(i % 3 * 64)
		*(*byte)(unsafe.Pointer(&records[i].Flags[i&3])) = byte(i % 5 * 2)
		records[i].Count = 7
	}
	compiled(t, func(t *testing.T, dev backend.Device) {
		a := flagArgs{
			In: Buffer(t, dev, in...), Not: Buffer(t, dev, make([]bool, items)...), Records: Buffer(t, dev, records...),
			Sums: Buffer(t, dev, make([]int, items)...), Sizes: Buffer(t, dev, each(func(i int) uint { return uint(i) << 40 })...),
		}
		Must(0, flagsKernel.Run(t.Context(), dev, items, a))
		SameBits(t, Values(a.Not), each(func(i int) bool { return i%3 == 0 }))
		SameBits(t, Values(a.Sums), each(func(i int) int {
			if (i%3 == 0) != (i%5 == 0) {
				return 0
			}
			return -(i<<40 + 7)
		}))
	})
}

// Every result is exact and none is 0, so Go gives the same where it fuses.
func TestComplexNumbersInBuffersTablesAndArguments(t *testing.T) {
	in := each(func(i int) complex64 { return complex(float32(i+2), 0.5) })
	turned := each(func(i int) complex64 { return in[i] * quarterTurns[i&3] })
	compiled(t, func(t *testing.T, dev backend.Device) {
		a := complexArgs{Narrow: Buffer(t, dev, in...), Wide: Buffer(t, dev, make([]complex128, items)...), By: 2 - 2i}
		Must(0, turnKernel.Run(t.Context(), dev, items, a))
		SameBits(t, Values(a.Narrow), each(func(i int) complex64 { return complex(imag(turned[i])-1, real(turned[i])) }))
		SameBits(t, Values(a.Wide), each(func(i int) complex128 { return complex128(turned[i]) * (-0.25 - 0.25i) }))
	})
}

func TestALoopOverAnArrayOfBuffers(t *testing.T) {
	compiled(t, func(t *testing.T, dev backend.Device) {
		a, numbers := planeArgs{Total: Buffer(t, dev, make([]int32, items)...)}, each(func(i int) int32 { return int32(i) })
		for k := range a.Planes {
			a.Planes[k] = Buffer(t, dev, numbers...)
		}
		Must(0, planesKernel.Run(t.Context(), dev, items, a))
		SameBits(t, Values(a.Total), each(func(i int) int32 { return int32(36 * i) }))
		SameBits(t, Values(a.Planes[7]), make([]int32, items))
		SameBits(t, Values(a.Planes[8]), numbers)
	})
}

func TestTheExactFunctionsOfPackageMath(t *testing.T) {
	var numbers []float64
	for _, x := range []float64{0, 0x1p-1074, 0x3p-1030, 0x1p-1022, 0.1, 1, 2.5, 1 << 53, 1e300, math.MaxFloat64, math.Inf(1), math.NaN()} {
		numbers = append(numbers, x, -x)
	}
	var in [][2]float64
	var want [][8]float64
	for _, x := range numbers {
		for _, y := range numbers {
			results := ofMath(x, y)
			for k := range results {
				if math.IsNaN(results[k]) {
					results[k] = math.Float64frombits(math.MaxInt64)
				}
			}
			in, want = append(in, [2]float64{x, y}), append(want, results)
		}
	}
	compiled(t, func(t *testing.T, dev backend.Device) {
		a := mathArgs{In: Buffer(t, dev, in...), Out: Buffer(t, dev, make([][8]float64, len(in))...)}
		Must(0, exactMathKernel.Run(t.Context(), dev, len(in), a))
		SameBits(t, Values(a.Out), want)
	})
}
