package reduce_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

var theNaN = math.Float64frombits(0x7FFFFFFFFFFFFFFF)

// exactSum is for finite values.
func exactSum[T reduce.Float](values []T) *big.Rat {
	// The significands of each exponent are added first, which is quicker.
	byExponent, term := map[int]*big.Int{}, new(big.Int)
	for _, x := range values {
		fraction, exponent := math.Frexp(float64(x))
		if byExponent[exponent] == nil {
			byExponent[exponent] = new(big.Int)
		}
		byExponent[exponent].Add(byExponent[exponent], term.SetInt64(int64(fraction*(1<<53))))
	}
	const lowest = -1100
	total := new(big.Int)
	for exponent, part := range byExponent {
		total.Add(total, part.Lsh(part, uint(exponent-lowest)))
	}
	return new(big.Rat).SetFrac(total, term.Lsh(big.NewInt(1), 53-lowest))
}

func rounded(exact *big.Rat) float64 {
	nearest, _ := exact.Float64()
	return nearest
}

type fataler interface{ Fatalf(string, ...any) }

func sameFloat(t fataler, got, want float64, what string, n int) {
	if math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("the %s of %d values is %x (%016X), want %x", what, n, got, math.Float64bits(got), want)
	}
}

// summedOnHost is the most values that Sum adds without a kernel.
const summedOnHost = 128

func checkSum[T reduce.Float](t fataler, dev backend.Device, shift int, values []T) {
	if len(values) <= summedOnHost { // the kernel must have them too
		checkSum(t, dev, shift, slices.Concat(values, make([]T, summedOnHost+1)))
	}
	x := shifted(dev, shift, values)
	defer x.Close()
	exact := exactSum(values)
	sameFloat(t, Must(reduce.Sum(background, x)), rounded(exact), "sum", len(values))

	var total reduce.Accumulator
	Must(0, reduce.Accumulate(background, &total, x))
	checkAccumulator(t, total, exact, len(values))
}

// checkAccumulator compares every bit of the exact sum, and not only those that are left after rounding.
func checkAccumulator(t fataler, total reduce.Accumulator, exact *big.Rat, n int) {
	units := new(big.Int).Lsh(exact.Num(), 1074)
	units.Quo(units, exact.Denom())
	SameBits(t, Must(total.MarshalBinary()), byTheManual(0, byte(max(-units.Sign(), 0)), uint64(n), units))
}

// withExponent has a random sign and fraction, and an exponent field from lo to hi.
func withExponent[T reduce.Float](rng *rand.Rand, lo, hi int) T {
	exponent := uint64(lo + rng.IntN(hi-lo+1))
	if memview.Size[T]() == 4 {
		return T(math.Float32frombits(rng.Uint32()&^(0xFF<<23) | uint32(exponent)<<23))
	}
	return T(math.Float64frombits(rng.Uint64()&^(0x7FF<<52) | exponent<<52))
}

func topExponent[T reduce.Float]() int { return map[int]int{4: 0xFE, 8: 0x7FE}[memview.Size[T]()] }

// hardValues are stretches that each have their own range of exponents, so that
// the vector code meets every reason to change its anchor or to give up.
func hardValues[T reduce.Float](rng *rand.Rand, n int) (values []T) {
	top := topExponent[T]()
	for len(values) < n {
		width := []int{0, 1, 5, 20, 30, 50, top}[rng.IntN(7)]
		lo := []int{0, top - width, rng.IntN(top - width + 1), max(top/2-width, 0)}[rng.IntN(4)]
		oneSign, zeros := rng.IntN(2) == 0, rng.IntN(4) == 0
		values = append(values, drawn(1+rng.IntN(n), func() T {
			x := withExponent[T](rng, lo, lo+width)
			if oneSign && x < 0 {
				x = -x
			}
			if zeros && rng.IntN(2) == 0 {
				x *= 0
			}
			return x
		})...)
	}
	return values[:n]
}

func sumProperties[T reduce.Float](t *testing.T, dev backend.Device) {
	t.Run("lengths", func(t *testing.T) {
		for i, n := range edgeLengths {
			rng := seeded(n)
			checkSum(t, dev, i%4, drawn(n, func() T { return T(rng.NormFloat64()) }))
			if n < 1<<17 {
				checkSum(t, dev, i%5, drawn(n, func() T { return withExponent[T](rng, 0, topExponent[T]()-20) }))
			}
		}
	})
	t.Run("each exponent", func(t *testing.T) {
		rng := seeded(0)
		for exponent := range topExponent[T]() + 1 {
			x := withExponent[T](rng, exponent, exponent)
			checkSum(t, dev, 0, append(drawn(17, func() T { return withExponent[T](rng, exponent, exponent) }), x, -x))
		}
	})
	t.Run("hard values", func(t *testing.T) {
		Property(t, func(t *rapid.T) {
			rng := seeded(rapid.Int().Draw(t, "seed"))
			checkSum(t, dev, rng.IntN(4), hardValues[T](rng, 1+rng.IntN(30000)))
		})
	})
	t.Run("cancellation", func(t *testing.T) {
		Property(t, func(t *rapid.T) {
			rng := seeded(rapid.Int().Draw(t, "seed"))
			values := hardValues[T](rng, 1+rng.IntN(5000))
			for _, x := range values {
				values = append(values, -x)
			}
			values = append(values, hardValues[T](rng, rng.IntN(3))...)
			rng.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			checkSum(t, dev, 0, values)
		})
	})
	t.Run("ties", func(t *testing.T) {
		Property(t, func(t *rapid.T) {
			rng := seeded(rapid.Int().Draw(t, "seed"))
			large := withExponent[T](rng, topExponent[T]()/2, topExponent[T]())
			_, exponent := math.Frexp(float64(large))
			half := T(math.Ldexp(1, exponent-54))
			values := make([]T, 1+rng.IntN(9000), 9010)
			// It is a tie, beside an even or an odd neighbour, or the least amount off one.
			values = append(values, large, half, T(rng.IntN(2))*2*half, T(rng.IntN(3)-1)*withExponent[T](rng, 0, 0))
			rng.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			checkSum(t, dev, 0, values)
		})
	})
}

func TestSumAgainstMathBig(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		t.Run("float32", func(t *testing.T) { sumProperties[float32](t, dev) })
		t.Run("float64", func(t *testing.T) { sumProperties[float64](t, dev) })
	})
}

func TestSumsThatAreKnown(t *testing.T) {
	const most, least, ulp = math.MaxFloat64, math.SmallestNonzeroFloat64, 0x1p-52
	inf, minusZero := math.Inf(1), math.Copysign(0, -1)
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, c := range []struct {
			want   float64
			values []float64
		}{
			{0, nil}, {0, []float64{minusZero}}, {0, []float64{-1, 1}},
			{1, []float64{1e100, 1, -1e100}},
			{most, []float64{most, most, -most}},
			{least, []float64{most, most, least, -most, -most}},
			{1, []float64{1, ulp / 2}}, {1 + 2*ulp, []float64{1 + ulp, ulp / 2}},
			{1 + ulp, []float64{1, ulp / 2, least}}, {1 + ulp, []float64{1 + ulp, ulp / 2, -least}},
			{inf, []float64{most, 0x1p970}}, {most, []float64{most, 0x1p970, -least}}, {-inf, []float64{-most, -most}},
			{inf, []float64{inf, -most, -most}}, {-inf, []float64{1, -inf}},
			{theNaN, []float64{inf, -inf}}, {theNaN, []float64{1, -math.NaN()}}, {theNaN, []float64{inf, math.NaN()}},
		} {
			for _, zeros := range []int{0, 100, 20000} { // which choose the method on a CPU
				values := slices.Concat(make([]float64, zeros/2), c.values, make([]float64, zeros/2))
				sameFloat(t, Must(reduce.Sum(t.Context(), Buffer(t, dev, values...))), c.want, "sum", len(values))
			}
		}
	})
}

type weight float32

func TestFloat32ThatAreNotFinite(t *testing.T) {
	inf, signalling := weight(math.Inf(1)), weight(math.Float32frombits(0xFF800001))
	Each(t, func(t *testing.T, dev backend.Device) {
		for want, odd := range map[uint64][2]weight{
			0x7FF0 << 48: {inf, -math.MaxFloat32}, 0xFFF0 << 48: {-inf, -inf}, math.MaxInt64: {inf, -inf},
		} {
			for _, gap := range []int{1, 256, 70000} {
				values := make([]weight, gap+1)
				values[0], values[gap] = odd[0], odd[1]
				sameFloat(t, Must(reduce.Sum(t.Context(), Buffer(t, dev, values...))), math.Float64frombits(want), "sum", gap+1)
				values[gap/2] = signalling
				sameFloat(t, Must(reduce.Sum(t.Context(), Buffer(t, dev, values...))), theNaN, "sum", gap+1)
			}
		}
	})
}

// Equal values with all bits set, at the top of a digit, fill the cells soonest.
func TestSumOfManyEqualValues(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, x := range []float64{0x1.fffffffffffffp0, -0x1.fffffffffffffp0, 0x1.fffffffffffffp-1008, 0x0.fffffffffffffp-1022, math.MaxFloat64} {
			checkSum(t, dev, 1, slices.Repeat([]float64{x}, 100001))
		}
		checkSum(t, dev, 1, slices.Repeat([]float32{0x1.fffffep0, 0x1.fffffep0, 0x1.000002p-15}, 50001))
	})
}
