package sheet

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestLabelsAreShortAndSayWhereTheirTicksAre(t *testing.T) {
	Property(t, func(t *rapid.T) {
		var s span
		centre := rapid.Float64Range(-9, 9).Draw(t, "centre") * math.Pow10(rapid.IntRange(-12, 18).Draw(t, "exponent"))
		s.add(centre)
		s.add(centre * (1 + rapid.Float64Range(1, 9).Draw(t, "width")*math.Pow10(rapid.IntRange(-6, 1).Draw(t, "share"))))
		s = s.opened()
		axis := plot.Axis{Min: s.low, Max: s.high}
		labelAxis(&axis)
		after := func(words, otherwise string) float64 {
			_, rest, found := strings.Cut(axis.Label.Text, words)
			if !found {
				rest = otherwise
			}
			number, _, _ := strings.Cut(rest, ",")
			return Must(strconv.ParseFloat(number, 64))
		}
		ticks := axis.Tick.Marker.Ticks(s.low, s.high)
		for _, tick := range ticks {
			read := after("from ", "0") + after("units of ", "1")*Must(strconv.ParseFloat(tick.Label, 64))
			if len(ticks) < 2 || len(tick.Label) > longestLabel || math.Abs(read-tick.Value) > (s.high-s.low)/1000 {
				t.Fatalf("%v to %v has the title %q and the ticks %v", s.low, s.high, axis.Label.Text, ticks)
			}
		}
	})
}
