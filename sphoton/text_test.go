package sphoton_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

func read(text string) (photons []sphoton.Photon, err error) {
	for p, err := range sphoton.ReadText(strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		photons = append(photons, p)
	}
	return photons, nil
}

func TestTextKeepsEveryFloat32(t *testing.T) {
	Property(t, func(t *rapid.T) {
		v := rapid.SliceOfN(rapid.Float32(), 11, 11).Draw(t, "values")
		want := []sphoton.Photon{{Pos: [3]float32(v), Time: v[3], Mom: [3]float32(v[4:]), Pol: [3]float32(v[7:]), Wavelength: v[10]}, {Time: float32(math.Copysign(0, -1))}}
		SameBits(t, Must(read(string(sphoton.AppendText(nil, want)))), want)
	})
}

const line = "1 2 3 4 5 6 7 8 9 10 11"

func TestTextAsPeopleSaveIt(t *testing.T) {
	want := Must(read(line + "\n" + line))
	for _, text := range []string{
		"\uFEFF# photons\r\n" + line + "\r\n\r\n" + line + " # last\r\n",
		"Run 7\rx y z t\r" + line + "\r" + line + "\r",
		strings.ReplaceAll(line+"\n,,,\n"+line, " ", ", "),
	} {
		SameBits(t, Must(read(text)), want)
	}
	for text, cause := range map[string]string{
		line + "\n1 2 3": "line 2: 3 values", strings.Replace(line, "4", "x", 1): "line 1: time", "just words": "no line",
		line + "\nmore words": "line 2", strings.Repeat("1", 1<<17): "longer than",
	} {
		_, err := read(text)
		Refused(t, err, cause)
	}
}

func FuzzReadText(f *testing.F) {
	f.Add("# a\n" + line)
	f.Fuzz(func(t *testing.T, text string) {
		photons, err := read(text)
		if err != nil {
			Refused(t, err)
		} else if again := Must(read(string(sphoton.AppendText(nil, photons)))); len(again) != len(photons) {
			t.Errorf("%d photons became %d", len(photons), len(again))
		}
	})
}

func Example() {
	p := sphoton.Photon{Pos: [3]float32{0, 0, -90}, Mom: [3]float32{0, 0, 1}, Pol: [3]float32{1, 0, 0}, Wavelength: 420}
	fmt.Printf("%s", sphoton.AppendText(nil, []sphoton.Photon{p}))
	// Output: 0 0 -90 0 0 0 1 1 0 0 420
}

func BenchmarkReadText(b *testing.B) {
	text := strings.Repeat("-12.345678 -31.415926 -89.57123 0 0 0.28734788 0.95782626 0.6427876 -0.7337375 0.22012125 420\n", 10000)
	for b.SetBytes(int64(len(text))); b.Loop(); {
		for _, err := range sphoton.ReadText(strings.NewReader(text)) {
			Must(0, err)
		}
	}
}
