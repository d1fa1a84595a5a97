package programs

import (
	"context"
	"math"
	"testing"
)

func setUpF8cast(t *trial) {
	n := t.size("n", 203, 1<<20, 30<<20)
	passes := t.size("passes", 1, 4, 20)

	// Sizes vary as a network's weights do from layer to layer. Some are subnormal in each format, and some too large for E4M3.
	inputs := values(n, func() float32 { return float32(math.Ldexp(t.NormFloat64(), t.IntN(20)-10)) })
	infinity := float32(math.Inf(1))
	hard := []float32{0, infinity, -infinity, float32(math.NaN()), 1e-40, 0x1p-17, 0x1p-10, 0x3p-10, 1.0625, 1.125, 1.1875, 1.375, 464, 61440}
	copy(inputs, hard)

	e4m3, e5m2 := make([]uint8, n), make([]uint8, n)
	args := f8castArgs{
		Values: in(t, "values", inputs),
		E4M3:   out(t, "e4m3", e4m3, 0),
		E5M2:   out(t, "e5m2", e5m2, 0),
	}
	t.run = func(ctx context.Context) error { return f8castRun(ctx, t.dev, args, passes) }
	t.plain = func() {
		for range passes {
			f8castPlain(e4m3, e5m2, inputs)
		}
	}
}

func f8castPlain(e4m3, e5m2 []uint8, inputs []float32) {
	e4m3, e5m2 = e4m3[:len(inputs)], e5m2[:len(inputs)]
	for i, x := range inputs {
		e4m3[i] = f8castToE4M3(x)
		e5m2[i] = f8castToE5M2(x)
	}
}

// Plain Go shares the kernel's rounding, so this checks that against what the codes mean.
func TestF8castRoundsToTheNearestCode(t *testing.T) {
	for _, format := range []struct {
		name                        string
		convert                     func(float32) uint8
		fractionBits, bias, largest int
	}{
		{"E4M3", f8castToE4M3, 3, 7, 0x7e},
		{"E5M2", f8castToE5M2, 2, 15, 0x7b},
	} {
		valueOf := func(code int) float32 {
			steps := 1 << format.fractionBits
			exponent, fraction := code/steps, float64(code%steps)/float64(steps)
			if exponent == 0 {
				return float32(math.Ldexp(fraction, 1-format.bias))
			}
			return float32(math.Ldexp(1+fraction, exponent-format.bias))
		}
		expect := func(x float32, code int) {
			if plus, minus := int(format.convert(x)), int(format.convert(-x)); plus != code || minus != code|0x80 {
				t.Errorf("%s: ±%g give %#x and %#x, but the code of that size is %#x", format.name, x, plus, minus, code)
			}
		}
		for code := range format.largest {
			low, high := valueOf(code), valueOf(code+1)
			tie := (low + high) / 2
			expect(low, code)
			expect(math.Nextafter32(tie, low), code)
			expect(tie, code+code%2)
			expect(math.Nextafter32(tie, high), code+1)
		}
		expect(float32(math.Inf(1)), format.largest)
	}
}
