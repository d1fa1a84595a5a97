package pytorch

import (
	"math"
	"testing"
)

func TestEveryFloat16(t *testing.T) {
	for bits := range uint16(halfInfinity) {
		exponent, fraction := int(bits>>10), float64(bits&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		if exponent == 0 {
			want = math.Ldexp(fraction, -24)
		}
		if got := Float16(bits).Float32(); float64(got) != want || Float16(bits|0x8000).Float32() != -got {
			t.Fatalf("%04x is %v, not %v", bits, got, want)
		}
	}
	if !math.IsInf(float64(Float16(0xFC00).Float32()), -1) || !math.IsNaN(float64(Float16(0x7E00).Float32())) {
		t.Error("the infinity or the NaN is lost")
	}
}

func TestRoundingAroundEveryTie(t *testing.T) {
	t.Run("float16", func(t *testing.T) { checkTies(t, halfInfinity, 0x1p16, toFloat16, Float16.Float32) })
	t.Run("bfloat16", func(t *testing.T) { checkTies(t, 0x7F80, 0x1p128, toBFloat16, BFloat16.Float32) })
}

func checkTies[H ~uint16](t *testing.T, infinity H, pastGreatest float64, narrow func(float32) H, widen func(H) float32) {
	for below := range infinity {
		tie := float32((float64(widen(below)) + min(float64(widen(below+1)), pastGreatest)) / 2)
		for x, want := range map[float32]H{
			widen(below): below, math.Nextafter32(tie, 0): below, tie: below + below%2, math.Nextafter32(tie, math.MaxFloat32): below + 1,
		} {
			if narrow(x) != want || narrow(-x) != want|0x8000 {
				t.Fatalf("%x becomes %04x, not %04x", x, narrow(x), want)
			}
		}
	}
	if narrow(math.MaxFloat32) != infinity || narrow(float32(math.Inf(1))) != infinity {
		t.Error("what is too large is not infinite")
	}
}

func TestHalvesAreEqualAsTheirNumbersAre(t *testing.T) {
	for _, y := range []Float16{0, 0x8000, 1, 0x8001, 0x3C00, 0xBC00} {
		for bits := range 1 << 16 {
			if x := Float16(bits); equalHalves(x, y) != (x.Float32() == y.Float32()) {
				t.Fatalf("%04x and %04x", x, y)
			}
		}
	}
}
