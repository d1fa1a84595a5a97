package suite

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

type stepsArgs struct {
	Steps   backend.Buffer[int32]
	W, Most int
}

// mandelbrot counts the steps in which a point escapes.
//
//lockstep:kernel
func mandelbrot(i int, a *stepsArgs) {
	scale := 3 / float64(a.W)
	cx, cy := float64(i%a.W)*scale-2, float64(i/a.W)*scale-1.5
	x, y, n := 0.0, 0.0, 0
	for ; n < a.Most && x*x+y*y <= 4; n++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	a.Steps.Data()[i] = int32(n)
}

// collatz counts the steps from i+1 down to 1.
//
//lockstep:kernel
func collatz(i int, a *stepsArgs) {
	steps := 0
	for n := i + 1; n != 1; steps++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	a.Steps.Data()[i] = int32(steps)
}

type optionArgs struct {
	Spot, Strike, Years, Call backend.Buffer[float32]
	Rate, Volatility          float32
}

// normalCDF is Abramowitz and Stegun's formula 26.2.17.
func normalCDF(d float32) float32 {
	k := 1 / (1 + 0.2316419*kmath.Abs(d))
	tail := 0.39894228 * kmath.Exp(-0.5*d*d) * k * (0.31938153 + k*(-0.35656378+k*(1.7814779+k*(-1.8212559+k*1.3302744))))
	if d > 0 {
		return 1 - tail
	}
	return tail
}

// option prices a call by Black and Scholes's formula.
//
//lockstep:kernel
func option(i int, a *optionArgs) {
	spot, strike, years := a.Spot.Data()[i], a.Strike.Data()[i], a.Years.Data()[i]
	spread := a.Volatility * kmath.Sqrt(years)
	d := (kmath.Log(spot/strike) + (a.Rate+0.5*a.Volatility*a.Volatility)*years) / spread
	a.Call.Data()[i] = spot*normalCDF(d) - strike*kmath.Exp(-a.Rate*years)*normalCDF(d-spread)
}
