package sphoton

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestTheShortcutForDecimalsIsParseFloat(t *testing.T) {
	texts := []string{"", "-", ".", "-.", "1.", ".5", "-0", "1e", "1e5", "1e+5", "1e+055", "1e-22", "999999999999999e+22", "1.5.", "16777217", "33554434.000001"}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := float32(math.Ldexp(rng.Float64()-0.5, rng.IntN(120)-60))
		between := (float64(x) + float64(math.Nextafter32(x, 0))) / 2
		texts = append(texts, strconv.FormatFloat(float64(x), 'g', -1, 32), strconv.FormatFloat(between, "efE"[rng.IntN(3)], 6+rng.IntN(10), 64))
	}
	taken := 0
	for _, text := range texts {
		got, length := readDecimal([]byte(text))
		if length == 0 {
			continue
		}
		taken++
		if want, err := strconv.ParseFloat(text[:length], 32); err != nil || math.Float32bits(got) != math.Float32bits(float32(want)) {
			t.Errorf("%q gives %v, not %v (%v)", text, got, want, err)
		}
	}
	if taken < len(texts)/2 {
		t.Errorf("it took only %d of %d", taken, len(texts))
	}
}
