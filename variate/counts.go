package variate

import (
	"math"

	"github.com/lockstep/lockstep/kmath"
)

// maxCount is the greatest mean of Poisson, and the most trials of Binomial. Every count then has a float64 of its own.
const maxCount = 1 << 52

// Below this mean a count is found by inversion: by adding up its chances from 0.
const leastRejectedMean = 10

// Poisson is the number of events whose mean is given. It is −1 unless that is from 0 to 2^52.
//
// From a mean of 10 the method is Hörmann's transformed rejection with squeeze, PTRS (1993).
func Poisson[G Generator](g G, mean float64) int {
	switch {
	case !(mean >= 0 && mean <= maxCount):
		return -1
	case mean < leastRejectedMean:
		return invert(g, kmath.Exp(-mean), mean, 0)
	}
	b := 0.931 + float64(2.53*math.Sqrt(mean))
	h := hat{
		a: -0.059 + float64(0.02483*b), b: b, mean: mean, shift: 0.43,
		height: 1.1239 + 1.1328/(b-3.4), squeeze: 0.9277 - 3.6224/(b-2),
	}
	for {
		u := uniform(g)
		k, isSure, bar := h.try(u, uniform(g))
		if isSure || k >= 0 && kmath.Log(bar) <= logPoisson(k, mean) {
			return int(k)
		}
	}
}

// Binomial is the number of successes in n trials, each of which has the chance p.
// It is −1 unless n is from 0 to 2^52, and p from 0 to 1.
//
// From a mean of 10 the method is Hörmann's BTRS (1993).
func Binomial[G Generator](g G, n int, p float64) int {
	if n < 0 || n > maxCount || !(p >= 0 && p <= 1) {
		return -1
	}
	rarer := fewSuccesses(g, float64(n), min(p, 1-p))
	if p > 0.5 {
		return n - rarer
	}
	return rarer
}

// fewSuccesses is Binomial for a chance of at most a half.
func fewSuccesses[G Generator](g G, n, p float64) int {
	mean, q := float64(n*p), 1-p
	if mean < leastRejectedMean {
		ofZero := kmath.Exp(float64(n * kmath.Log1p(-p)))
		return min(invert(g, ofZero, (n+1)*(p/q), p/q), int(n)) // rounding may leave some chance past n
	}
	deviation, mode := math.Sqrt(mean*q), math.Floor((n+1)*p)
	b := 1.15 + float64(2.53*deviation)
	h := hat{
		a: -0.0873 + float64(0.0248*b) + float64(0.01*p), b: b, mean: mean, shift: 0.5,
		height: (2.83 + 5.1/b) * deviation, squeeze: 0.92 - 4.2/b,
	}
	for {
		u := uniform(g)
		k, isSure, bar := h.try(u, uniform(g))
		if k < 0 || k > n {
			continue
		}
		if isSure {
			return int(k)
		}
		// A binomial's chances are in proportion to those of two Poisson counts that add up to n.
		var logChances [2]float64
		for i, count := range [2]float64{mode, k} {
			logChances[i] = logPoisson(count, mean) + logPoisson(n-count, n-mean)
		}
		if kmath.Log(bar) <= logChances[1]-logChances[0] {
			return int(k)
		}
	}
}

// invert takes the chance of 0. That of k is the one before times a/k − b. It draws again if rounding has left the chances short of the draw.
func invert[G Generator](g G, ofZero, a, b float64) int {
	for {
		u, chance := uniform(g), ofZero
		for k := 0; chance > 0x1p-60; k++ {
			if u <= chance {
				return k
			}
			u -= chance
			chance = float64(chance * (a/float64(k+1) - b))
		}
	}
}

// hat is the curve above the chances of a count, from which transformed rejection draws.
type hat struct{ a, b, mean, shift, height, squeeze float64 }

// try turns two uniforms into a count. That is taken if it is sure, or if its chance reaches the bar.
func (h *hat) try(u, v float64) (k float64, isSure bool, bar float64) {
	u -= 0.5
	fromEdge, whole := 0.5-math.Abs(u), math.Floor(h.mean)
	k = whole + math.Floor(float64((2*h.a/fromEdge+h.b)*u)+(h.mean-whole+h.shift))
	return k, fromEdge >= 0.07 && v <= h.squeeze, v * h.height / (h.a/(fromEdge*fromEdge) + h.b)
}

// logPoisson is the logarithm of the chance of k events. It is Loader's saddle-point form (2000), whose terms stay small however great the mean.
func logPoisson(k, mean float64) float64 {
	if k == 0 {
		return -mean
	}
	return -float64(k*deficit((mean-k)/k)) - float64(kmath.Log(float64(2*math.Pi*k))/2) - stirlingError(k)
}

// stirlingError is ln k! less Stirling's formula for it.
func stirlingError(k float64) float64 {
	if k < float64(len(stirlingErrors)) {
		return stirlingErrors[int(k)]
	}
	r := 1 / (k * k)
	return (1.0/12 - float64(r*(1.0/360-float64(r*(1.0/1260-float64(r*(1.0/1680-r/1188))))))) / k
}

var stirlingErrors = [...]float64{
	0, 0.08106146679532726, 0.0413406959554093, 0.02767792568499834,
	0.020790672103765093, 0.016644691189821193, 0.013876128823070748, 0.01189670994589177,
	0.010411265261972096, 0.009255462182712733, 0.00833056343336287, 0.007573675487951841,
	0.00694284010720953, 0.006408994188004207, 0.0059513701127588475, 0.005554733551962801,
}
