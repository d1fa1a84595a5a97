package qcerenkov

import "math"

type extrema struct{ low, high float32 }

func (a extrema) with(b extrema) extrema { return extrema{min(a.low, b.low), max(a.high, b.high)} }

// extremaTree is a segment tree over a row, so that a million gensteps with a
// million ranges are still quick to check. Its second half is the samples.
type extremaTree []extrema

func newExtremaTree(samples []float32) extremaTree {
	t := make(extremaTree, 2*len(samples))
	for i, v := range samples {
		t[len(samples)+i] = extrema{v, v}
	}
	for i := len(samples) - 1; i > 0; i-- {
		t[i] = t[2*i].with(t[2*i+1])
	}
	return t
}

// between gives the extrema of the interpolated row from one position to
// another. Outside the row it wraps or keeps the end value.
func (t extremaTree) between(from, to float32, wraps bool) extrema {
	width, a, b := len(t)/2, float64(from), float64(to)
	if !wraps {
		a, b = min(max(a, 0), float64(width-1)), min(max(b, 0), float64(width-1))
	}
	place := func(i float64) int { return (int(i)%width + width) % width }
	at := func(x float64) extrema {
		i := math.Floor(x)
		left, right := float64(t[width+place(i)].low), float64(t[width+place(i+1)].low)
		v := float32(left + float64((x-i)*(right-left)))
		return extrema{v, v}
	}
	first := place(math.Ceil(a))
	end := first + int(min(math.Floor(b)-math.Ceil(a)+1, float64(width)))
	return t.fold(t.fold(at(a).with(at(b)), first, min(end, width)), 0, end-width)
}

// fold adds samples lo to hi-1.
func (t extremaTree) fold(e extrema, lo, hi int) extrema {
	for lo, hi = lo+len(t)/2, hi+len(t)/2; lo < hi; lo, hi = (lo+1)/2, hi/2 {
		if lo%2 == 1 {
			e = e.with(t[lo])
		}
		if hi%2 == 1 {
			e = e.with(t[hi-1])
		}
	}
	return e
}
