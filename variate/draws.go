package variate

import (
	"math"

	"github.com/lockstep/lockstep/kmath"
)

// These draws are for kernels and ordinary Go alike. Each product that meets a sum is converted, which keeps Go from
// fusing the two, so they give the same bits on every platform. Those are lockstep's own bits, and not cuRAND's.

// Generator is a source of random words, such as a *philox.State or a *xorwow.State.
type Generator interface{ Uint32() uint32 }

// uniform is in (0, 1), and takes two words. It is the middle of one of 2^52 equal steps.
func uniform[G Generator](g G) float64 {
	low := g.Uint32()
	high := g.Uint32()
	return math.Float64frombits(math.Float64bits(1)|uint64(high)<<20|uint64(low>>12)) - (1 - 0x1p-53)
}

func nan() float64 { return math.Float64frombits(math.MaxInt64) }

// NormalFloat64 has mean 0 and variance 1. It takes four words, for one value of Box and Muller's pair.
func NormalFloat64[G Generator](g G) float64 {
	radius := math.Sqrt(2 * Exponential(g))
	return float64(radius * kmath.Cos(float64(2*math.Pi*uniform(g))))
}

// Exponential has mean 1, and is never 0. It takes two words.
func Exponential[G Generator](g G) float64 { return -kmath.Log(uniform(g)) }

// Gamma has the given shape and scale 1, so its mean is the shape. It is NaN unless that is positive and finite.
// Below a shape of about 0.05, some values are too small for a float64, and come out as 0.
//
// The method is Marsaglia and Tsang's (2000), which transforms a normal, and rejects at most one in twenty.
func Gamma[G Generator](g G, shape float64) float64 {
	if !(shape > 0 && shape <= math.MaxFloat64) {
		return nan()
	}
	factor := 1.0
	if shape < 1 { // Gamma(a) is Gamma(a + 1)·U^(1/a)
		factor = kmath.Exp(-Exponential(g) / shape)
		shape++
	}
	d := shape - 1.0/3
	c := 1 / (3 * math.Sqrt(d))
	for {
		x := NormalFloat64(g)
		w := float64(c * x)
		if w <= -1 {
			continue
		}
		// The cube of 1 + w is 1 + excess. In those terms the test keeps its digits for a large shape.
		excess := float64(w * (3 + float64(w*(3+w))))
		if -Exponential(g) < float64(x*x/2)-float64(d*deficit(excess)) {
			return float64(d * ((1 + w) * (1 + w) * (1 + w)) * factor)
		}
	}
}

// deficit is x − ln(1 + x). Near 0, where those two cancel, it is summed as a series.
func deficit(x float64) float64 {
	if math.Abs(x) > 0x1p-8 {
		return x - kmath.Log(1+x)
	}
	sum := 0.0
	for k := 8; k >= 2; k-- {
		sum = 1/float64(k) - float64(x*sum)
	}
	return float64(x * x * sum)
}
