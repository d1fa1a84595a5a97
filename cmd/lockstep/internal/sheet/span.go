package sheet

import (
	"math"
	"slices"
)

// span is the range of some finite values.
type span struct {
	low, high float64
	seen      bool
}

func (s *span) add(v float64) {
	switch {
	case !s.seen:
		*s = span{v, v, true}
	case v < s.low:
		s.low = v
	case v > s.high:
		s.high = v
	}
}

func (s *span) join(other span) {
	s.add(other.low)
	s.add(other.high)
}

func (s span) width() float64 { return s.high - s.low }

func (s span) size() float64 { return max(math.Abs(s.low), math.Abs(s.high)) }

func (s span) holds(v float64) bool { return v >= s.low && v <= s.high }

// isConstant allows for a few roundings of a float32.
func (s span) isConstant() bool { return s.width() <= 1e-6*s.size() }

// widened adds a share of the width at each end.
func (s span) widened(share float64) span {
	return span{s.low - share*s.width(), s.high + share*s.width(), true}
}

// opened gives room around a constant, and puts it in the middle of a bin.
func (s span) opened() span {
	if !s.isConstant() {
		return s
	}
	room := max(s.size()/100, 0.01)
	return span{s.low - room, s.high + room*(bins+1)/(bins-1), true}
}

// withoutOutliers is the span of those values of a sample that lie within fences, in the manner of Tukey's.
// The core is the middle 90%, or the middle 99% if that is a constant, and each fence is half its width beyond it.
func withoutOutliers(sample []float64) (kept span) {
	slices.Sort(sample)
	var core span
	for _, tail := range []float64{0.05, 0.005} {
		cut := int(tail * float64(len(sample)))
		if core = (span{sample[cut], sample[len(sample)-1-cut], true}); !core.isConstant() {
			break
		}
	}
	for _, v := range sample {
		if core.widened(0.5).holds(v) {
			kept.add(v)
		}
	}
	const unsampled = 0.02 // room for the ends that a sample misses
	return kept.widened(unsampled)
}

// shown is the whole span, unless outliers would take more than half of it.
func shown(whole, usual span) span {
	if usual.width() >= whole.width()/2 {
		return whole
	}
	return span{max(usual.low, whole.low), min(usual.high, whole.high), true}
}

// square gives two axes one scale, so that a circle looks round.
func square(x, y span) [2]span {
	if x.isConstant() && y.isConstant() {
		x, y = x.opened(), y.opened()
	}
	half := 0.52 * max(x.width(), y.width())
	around := func(s span) span { return span{(s.low+s.high)/2 - half, (s.low+s.high)/2 + half, true} }
	return [2]span{around(x), around(y)}
}
