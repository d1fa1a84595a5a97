package kmath

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestARoughAngleIsWithinItsBound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200_000 {
		rise, run := math.Ldexp(rng.Float64(), rng.IntN(8)), math.Ldexp(rng.Float64(), rng.IntN(8))
		if rough, precise := roughAngle(rise, run), Atan2(rise, run); math.Abs(rough-precise) > 0x1p-39*precise {
			t.Fatalf("the angle of (%x, %x) is %x, and roughly %x", run, rise, precise, rough)
		}
	}
}

func TestAFloat32AngleIsTheFloat64OneRounded(t *testing.T) {
	rng, undecided := rand.New(rand.NewPCG(2, 0)), 0
	check := func(name string, y, x, got float32, want float64) {
		if math.Float32bits(got) != math.Float32bits(result[float32](want)) {
			t.Fatalf("%s of %x (and %x) is %x, and as a float64 %x", name, y, x, got, want)
		}
	}
	for k := range 400_000 {
		y, x := float32(2*rng.Float64()-1), float32(2*rng.Float64()-1)
		if k%4 == 0 {
			y, x = math.Float32frombits(rng.Uint32()), math.Float32frombits(rng.Uint32())
		} else if !decidesFloat32(roughAngle(math.Abs(float64(y)), 1)) {
			undecided++
		}
		check("Atan2", y, x, Atan2(y, x), Atan2(float64(y), float64(x)))
		check("Atan", y, 1, Atan(y), Atan(float64(y)))
		check("Asin", y, 0, Asin(y), Asin(float64(y)))
		check("Acos", y, 0, Acos(y), Acos(float64(y)))
	}
	if undecided == 0 || undecided > 100 {
		t.Errorf("%d rough angles were near a tie, where about 37 are due", undecided)
	}
}
