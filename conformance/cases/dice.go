package cases

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/cumath"
)

// Draws for the seeded cases, which favour the values where kernels go wrong.

// edgeSizes lie around the widths of vectors, warps and blocks.
var edgeSizes = []int{0, 1, 15, 16, 17, 255, 257}

// seeded makes n cases that differ only in what they draw.
func seeded(kernel, name string, n int, run func(*conformance.Trial) error) (cases []conformance.Case) {
	for i := range n {
		cases = append(cases, conformance.Case{Kernel: kernel, Name: fmt.Sprintf("%s-%d", name, i), Run: run})
	}
	return cases
}

func oneOf[T any](t *conformance.Trial, choices ...T) T { return choices[t.Rand.IntN(len(choices))] }

// misalign moves the outputs up to three elements off their alignment.
func misalign(t *conformance.Trial) { t.Misalign(uint8(t.Rand.IntN(4))) }

// drawSize is from 1 to most, with small ones as likely as large ones.
func drawSize(t *conformance.Trial, most int) int {
	return 1 + t.Rand.IntN(max(most>>t.Rand.IntN(12), 1))
}

// drawPosition is 0, anything below 2^63, or a little below a power of two where a counter carries.
func drawPosition(t *conformance.Trial) uint64 {
	return oneOf(t, 0, t.Rand.Uint64N(8), t.Rand.Uint64()>>1, 1<<32-t.Rand.Uint64N(300), 1<<34-t.Rand.Uint64N(300))
}

func drawBetween(t *conformance.Trial, low, high float32) float32 {
	return cumath.FMA(t.Rand.Float32(), high-low, low)
}

func drawVector(t *conformance.Trial, most float32) [3]float32 {
	return [3]float32{drawBetween(t, -most, most), drawBetween(t, -most, most), drawBetween(t, -most, most)}
}

var negativeZero = math.Float32frombits(1 << 31)

// drawDirection is oblique, along an axis, or a hair off one.
func drawDirection(t *conformance.Trial) [3]float32 {
	v := drawVector(t, 1)
	v[2] += 2
	return oneOf(t, v, v, [3]float32{v[0], v[2], -1}, [3]float32{0, 0, 1}, [3]float32{negativeZero, 0, -1}, [3]float32{1, 0, 0}, [3]float32{1e-20, 0, -1})
}

// drawOddFloat is a zero, a subnormal, an extreme, an infinity, a NaN or any bits at all.
func drawOddFloat(t *conformance.Trial) float32 {
	magnitude := oneOf(t, 0, 1, 0x007FFFFF, 0x00800000, 0x00800001, 0x00FFFFFF, 0x3F800000, 0x7F7FFFFF, 0x7F800000, 0x7FC00001, t.Rand.Uint32()>>1)
	return math.Float32frombits(magnitude | t.Rand.Uint32()<<31)
}

func fill[T any](n int, draw func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}
