package cumath_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/cumath"
)

func exactFMA(a, b, c float32) float32 {
	wide := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	sum := wide(a)
	result, _ := sum.Add(sum.Mul(sum, wide(b)), wide(c)).Float32()
	return result
}

func TestFMARoundsOnce(t *testing.T) {
	if got := math.Float32bits(cumath.FMA(1+0x1p-12, 1+0x1p-12, 0x1p-70)); got != 0x3F801001 {
		t.Errorf("the halfway case gives %08X", got)
	}
	rng, twiceRounded := rand.New(rand.NewPCG(1, 2)), 0
	// Products of 13-bit numbers often lie halfway between floats, normal or subnormal.
	short := func(exponent int) float32 {
		return float32(math.Ldexp(float64((1<<12|rng.IntN(1<<12))*(1-2*rng.IntN(2))), exponent-12))
	}
	for range 100000 {
		scale := []int{0, 63, -63, -70}[rng.IntN(4)]
		a, b, c := short(scale), short(scale), short(max(2*scale-rng.IntN(90), -149))
		got, want := cumath.FMA(a, b, c), exactFMA(a, b, c)
		if math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
		if float32(math.FMA(float64(a), float64(b), float64(c))) != want {
			twiceRounded++
		}
	}
	if twiceRounded < 100 {
		t.Errorf("only %d cases tell one rounding from two", twiceRounded)
	}
}

// The bits are checked in package conformance; this guards the reduction where there is no GPU.
func TestLargeAnglesAreWithinCUDAsStatedError(t *testing.T) {
	for bits := math.Float32bits(105615); bits < 0x7F800000; bits += 99991 {
		x := -math.Float32frombits(bits)
		sin, cos := cumath.Sincos(x)
		for got, want := range map[float32]float64{sin: math.Sin(float64(x)), cos: math.Cos(float64(x))} {
			if off := int32(math.Float32bits(got) - math.Float32bits(float32(want))); off < -2 || off > 2 {
				t.Fatalf("at %g: got %g, want %g", x, got, want)
			}
		}
	}
}

// Measured on an H100. With the nearest float64 to π/2, both come out a step too small.
func TestLargeAnglesWhereTheLastBitOfPiMatters(t *testing.T) {
	sin, cos := cumath.Sin(math.Float32frombits(0x6d6a124e)), cumath.Cos(math.Float32frombits(0x6cea124e))
	if math.Float32bits(sin) != 0x3e403269 || math.Float32bits(cos) != 0xbdc10e7d {
		t.Errorf("got %08x and %08x", math.Float32bits(sin), math.Float32bits(cos))
	}
}

func TestSpecialValues(t *testing.T) {
	inf := float32(math.Inf(1))
	for i, got := range []float32{cumath.Sin(inf), cumath.Cos(-inf), cumath.Log(-1), cumath.Sqrt(-1), cumath.FastSin(inf), cumath.FMA(inf, 0, 1)} {
		if math.Float32bits(got) != 0x7FFFFFFF {
			t.Errorf("case %d gives %08X", i, math.Float32bits(got))
		}
	}
	if cumath.Log(0) != -inf || cumath.Log(inf) != inf || cumath.Log(0x1p-140) != float32(-140*math.Ln2) {
		t.Error(cumath.Log(0), cumath.Log(inf), cumath.Log(0x1p-140))
	}
}

// An H100 gives 2^-126 for half of the float just below 2^-125.
func TestTextureRoundsUpToTheSmallestNormal(t *testing.T) {
	for texel, want := range map[uint32]float32{0x00FFFFFF: 0x1p-126, 0x00FFFFFE: 0} {
		if got := cumath.Tex2D([]float32{0, math.Float32frombits(texel)}, 2, 1, cumath.Sampler{Filter: cumath.Linear}, 1, 0.5); got != want {
			t.Errorf("half of %08X is %g, want %g", texel, got, want)
		}
	}
}

func Example() {
	a := float32(1 + 0x1p-12)
	fmt.Printf("fused %X, unfused %X\n", math.Float32bits(cumath.FMA(a, a, 0x1p-70)), math.Float32bits(float32(a*a)+0x1p-70))
	// Output: fused 3F801001, unfused 3F801000
}
