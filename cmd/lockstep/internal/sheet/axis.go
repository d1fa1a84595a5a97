package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

const (
	mostTicks = 5
	// longestLabel is as many characters as fit between two ticks.
	longestLabel = 5
)

// labelAxis gives an axis, whose range is set, ticks with short labels. Values
// that are far from 0 for their range are counted from a round one, and values
// that are very large or small in a power of ten. The axis' title then says so.
func labelAxis(axis *plot.Axis) {
	values, step := roundValues(axis.Min, axis.Max)
	var origin float64
	exponent := 0
	ticks := spellTicks(values, step, origin, exponent)
	if !fit(ticks) && math.Abs(values[0]) > 100*step {
		origin = roundest(values, step)
		ticks = spellTicks(values, step, origin, exponent)
	}
	if !fit(ticks) {
		exponent = int(math.Floor(math.Log10(step)))
		ticks = spellTicks(values, step, origin, exponent)
	}
	if origin != 0 {
		axis.Label.Text += ", from " + strconv.FormatFloat(origin, 'g', 10, 64)
	}
	if exponent != 0 {
		axis.Label.Text += fmt.Sprintf(", in units of 1e%d", exponent)
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
}

// roundValues gives two to five values, 1, 2 or 5 times a power of ten apart.
func roundValues(low, high float64) (values []float64, step float64) {
	power := math.Pow(10, math.Floor(math.Log10((high-low)/mostTicks)))
	step = 10 * power
	for _, multiple := range []float64{5, 2} {
		if (high-low)/(multiple*power) < mostTicks {
			step = multiple * power
		}
	}
	for i := math.Ceil(low / step); i*step <= high && len(values) <= mostTicks; i++ {
		values = append(values, i*step)
	}
	return values, step
}

// roundest is the value that has the fewest digits.
func roundest(values []float64, step float64) float64 {
	lastPlace := math.Pow(10, math.Floor(math.Log10(step)))
	digits := func(v float64) int {
		whole := strconv.FormatFloat(v/lastPlace, 'f', 0, 64)
		return len(strings.TrimRight(whole, "0"))
	}
	return slices.MinFunc(values, func(a, b float64) int { return digits(a) - digits(b) })
}

func spellTicks(values []float64, step, origin float64, exponent int) (ticks []plot.Tick) {
	unit := math.Pow10(exponent)
	for _, value := range values {
		steps := int64(math.Round((value - origin) / step)) // a whole number, and never -0
		label := strconv.FormatFloat(float64(steps)*step/unit, 'g', 9, 64)
		ticks = append(ticks, plot.Tick{Value: value, Label: label})
	}
	return ticks
}

func fit(ticks []plot.Tick) bool {
	return !slices.ContainsFunc(ticks, func(t plot.Tick) bool { return len(t.Label) > longestLabel })
}
