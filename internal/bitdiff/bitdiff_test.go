package bitdiff

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	. "github.com/lockstep/lockstep/internal/testdev"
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
		{"int8", 0x80, 0x7f, "-128 (0x80): 255 apart"},
		{"int16", 0xffff, 1, "-1 (0xffff): 2 apart"},
		{"uint64", math.MaxUint64, 0, "18446744073709551615 (0xffffffffffffffff): 18446744073709551615 apart"},
	} {
		if got := c.kind.Format(c.a) + ": " + c.kind.Describe(c.a, c.b); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheQuickFormsAgreeWithThePlainOnes(t *testing.T) {
	Property(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 8, 8).Draw(t, "data")
		a, b := Word(data, 4), Word(data[4:], 4)
		_, _, distance, _ := Float32.Measure(a, b)
		SameBits(t, []uint64{a, Word(data, 8), distance}, []uint64{Float32.Load(data), Float64.Load(data), Float32.Distance(a, b)})
	})
}
