package count

import (
	"math"
	"strconv"
	"testing"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]uint64{
		"1000000": 1e6, "1e6": 1e6, "1M": 1e6, "M1": 1e6, " 2.5k ": 2500, "010": 10, "0xff": 255, "100.0": 100, "18446744073709551615": math.MaxUint64, "9007199254740993e1": 90071992547409930,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{"": "not a whole", "junk": "not a whole", "1,000": "not a whole", "M1M": "not a whole", "1.5": "not a whole", "-1": "negative", "18446744073709551616": "64 bits"} {
		_, err := Parse(text)
		Refused(t, err, cause)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1.5e3M")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(text)
		if plain, plainErr := strconv.ParseUint(text, 10, 64); plainErr == nil && len(text) <= 40 && (got != plain || err != nil) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	})
}

func TestScaled(t *testing.T) {
	for x, want := range map[float64]string{0: "0 ", 999.4: "999 ", 999.5: "1 k", 51.2e9: "51.2 G", 64e12: "64 T", math.MaxUint64: "18.4 E"} {
		if got := Scaled(x); got != want {
			t.Errorf("%v: got %q, want %q", x, got, want)
		}
	}
}
