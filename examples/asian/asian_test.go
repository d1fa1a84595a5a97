package main

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.Check(t, asianKernel, 1000, func(c *conformance.Trial) asianArgs {
		return example.args(conformance.Output[payoff](c, "payoffs", 1000), c.Rand.Uint64())
	})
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
	got := testdev.Must(monthly.price(t.Context(), testdev.Open(t, "auto"), paths))
	want := monthly.geometricPrice()
	t.Logf("%+v; the closed form is %.4f", got, want)
	if math.Abs(got.Geometric-want) > 3*deviationOfOnePath/math.Sqrt(paths) || got.Arithmetic <= got.Geometric {
		t.Fail()
	}
}

func BenchmarkAsian(b *testing.B) {
	testdev.BesidePeers(b, "asian", 1<<26, func(b *testing.B, dev backend.Device, n int) (func() error, backend.Buffer[payoff]) {
		payoffs := testdev.Buffer(b, dev, make([]payoff, n)...)
		args := asianArgs{payoffs, 1, 0, 64, 100, 100, 0x1p-11, 0.025}
		return func() error { return asianKernel.Run(b.Context(), dev, n, args) }, payoffs
	})
}
