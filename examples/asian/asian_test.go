package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.Check(t, asianKernel, 1000, func(c *conformance.Trial) asianArgs {
		return example.args(conformance.Output[float64](c, "arithmetic", 1000), conformance.Output[float64](c, "geometric", 1000), c.Rand.Uint64())
	})
}

func TestTheBatchSizeChangesNoBit(t *testing.T) {
	dev := testdev.Open(t, "auto")
	whole := testdev.Must(example.price(t.Context(), dev, 10_000, 10_000))
	if batched := testdev.Must(example.price(t.Context(), dev, 10_000, 777)); batched != whole {
		t.Errorf("%v in batches, and %v at once", batched, whole)
	}
}

// The geometric average is log-normal, so its price has the form of Black and Scholes'.
func (o option) geometricPrice() float64 {
	n := float64(o.steps)
	mean := math.Log(o.spot) + (o.rate-o.volatility*o.volatility/2)*(n+1)/(2*n)
	deviation := o.volatility * math.Sqrt((n+1)*(2*n+1)/(6*n*n))
	below := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	d := (mean - math.Log(o.strike)) / deviation
	return math.Exp(-o.rate) * (math.Exp(mean+deviation*deviation/2)*below(d+deviation) - o.strike*below(d))
}

func TestTheGeometricPriceIsTheClosedForm(t *testing.T) {
	const paths, deviationOfOnePath = 400_000, 8
	monthly := example
	monthly.steps = 12
	got := testdev.Must(monthly.price(t.Context(), testdev.Open(t, "auto"), paths, 1<<17))
	want := monthly.geometricPrice()
	t.Logf("%+v; the closed form is %.4f", got, want)
	if math.Abs(got.Geometric-want) > 3*deviationOfOnePath/math.Sqrt(paths) || got.Arithmetic <= got.Geometric {
		t.Fail()
	}
}

// plainAsian is the kernel as one would write it without lockstep.
func plainAsian(payoffs [][2]float64, steps int, spot, strike, drift, vol float64) {
	rng := rand.New(rand.NewPCG(1, 0))
	for i := range payoffs {
		price, sum, growth, growthSum := spot, 0.0, 0.0, 0.0
		for range steps {
			step := drift + vol*rng.NormFloat64()
			price *= math.Exp(step)
			sum += price
			growth += step
			growthSum += growth
		}
		payoffs[i] = [2]float64{max(sum/float64(steps)-strike, 0), max(spot*math.Exp(growthSum/float64(steps))-strike, 0)}
	}
}

func BenchmarkAsian(b *testing.B) {
	plain := func(n int) { plainAsian(make([][2]float64, n), 64, 100, 100, 0x1p-11, 0.025) }
	testdev.BesidePeers(b, "asian", 1<<26, plain, func(b *testing.B, dev backend.Device, n int) (func() error, backend.Buffer[float64]) {
		payoffs := testdev.Buffer(b, dev, make([]float64, 2*n)...)
		args := asianArgs{testdev.Must(payoffs.Slice(0, n)), testdev.Must(payoffs.Slice(n, 2*n)), 1, 0, 64, 100, 100, 0x1p-11, 0.025}
		return func() error { return asianKernel.Run(b.Context(), dev, n, args) }, payoffs
	})
}
