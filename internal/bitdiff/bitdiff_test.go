package bitdiff

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		kind Kind
		a, b uint64
		want string
	}{
		{Float32, 0x3f800000, 0x3f7fffff, "1 (0x3f800000): 1 ULP"},
		{Float32, 0x80000000, 0, "-0 (0x80000000): 0 ULP: zeros of opposite sign"},
		{Float32, 0x80000001, 2, "-1e-45 (0x80000001): 3 ULP"},
		{Float32, 0x7fc00000, 0, "NaN (0x7fc00000): a NaN"},
		{Float64, math.Float64bits(math.Inf(1)), math.Float64bits(math.MaxFloat64), "+Inf (0x7ff0000000000000): 1 ULP"},
		{Float64, math.Float64bits(math.Inf(1)), math.Float64bits(math.Inf(-1)), "+Inf (0x7ff0000000000000): 18437736874454810624 ULP"},
		{Float16, 0xC000, 0x8001, "-2 (0xc000): 16383 ULP"},
		{BFloat16, 0x3F80, 0x3F82, "1 (0x3f80): 2 ULP"},
		{Float8E4M3, 0x7E, 0x7F, "448 (0x7e): a NaN"},
		{Bool, 1, 0, "true (0x01): 1 apart"},
		{Int8, 0x80, 0x7f, "-128 (0x80): 255 apart"},
		{Int16, 0xffff, 1, "-1 (0xffff): 2 apart"},
		{Uint64, math.MaxUint64, 0, "18446744073709551615 (0xffffffffffffffff): 18446744073709551615 apart"},
	} {
		if got := c.kind.Format(c.a) + ": " + c.kind.Describe(c.a, c.b); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestEveryMinifloatRoundsToItself(t *testing.T) {
	for _, kind := range []Kind{Float8E5M2, Float8E4M3, BFloat16, Float16} {
		for bits, value := range kind.Values() {
			if x := float64(value); !math.IsNaN(x) && kind.Round(x) != uint64(bits) {
				t.Fatalf("%s: %s rounds to %#x", kind, kind.Format(uint64(bits)), kind.Round(x))
			}
		}
	}
	SameBits(t, []uint64{Float16.Round(65519), Float16.Round(65520), Float16.Round(-1e300), Float16.Round(0x1p-25)}, []uint64{0x7BFF, 0x7C00, 0xFC00, 0})
}

func TestIntegersOfTwoKinds(t *testing.T) {
	Property(t, func(t *rapid.T) {
		a, b := rapid.Int64().Draw(t, "a"), rapid.Uint64().Draw(t, "b")
		want := new(big.Int).Sub(big.NewInt(a), new(big.Int).SetUint64(b))
		if !want.Abs(want).IsUint64() {
			want.SetUint64(math.MaxUint64)
		}
		SameBits(t, []uint64{IntegerDistance(Int64, uint64(a), Uint64, b)}, []uint64{want.Uint64()})
	})
}
