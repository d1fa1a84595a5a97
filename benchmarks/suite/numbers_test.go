package suite

import "math"

func setUpMandelbrot(t *trial) {
	w, most := t.size(20, 250, 2500), t.size(300, 500, 500)
	steps := make([]int32, w*w)
	use(t, mandelbrotKernel, w*w, stepsArgs{out(t, steps), w, most})
	t.parts, t.plain = w, func(lo, hi int) {
		scale := 3 / float64(w)
		for row := lo; row < hi; row++ {
			for col := range w {
				cx, cy := float64(col)*scale-2, float64(row)*scale-1.5
				x, y, n := 0.0, 0.0, 0
				for ; n < most && x*x+y*y <= 4; n++ {
					x, y = x*x-y*y+cx, 2*x*y+cy
				}
				steps[row*w+col] = int32(n)
			}
		}
	}
}

func setUpCollatz(t *trial) {
	counts := make([]int32, t.size(100, 1<<16, 1<<22))
	use(t, collatzKernel, len(counts), stepsArgs{Steps: out(t, counts)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			steps := 0
			for n := i + 1; n != 1; steps++ {
				if n%2 == 0 {
					n /= 2
				} else {
					n = 3*n + 1
				}
			}
			counts[i] = int32(steps)
		}
	}
}

func plainNormalCDF(d float32) float32 {
	k := 1 / (1 + 0.2316419*float32(math.Abs(float64(d))))
	tail := 0.39894228 * float32(math.Exp(float64(-0.5*d*d))) * k * (0.31938153 + k*(-0.35656378+k*(1.7814779+k*(-1.8212559+k*1.3302744))))
	if d > 0 {
		return 1 - tail
	}
	return tail
}

func setUpOption(t *trial) {
	const rate, volatility = 0.02, 0.3
	n := t.size(100, 1<<17, 1<<24)
	price := func() float32 { return 50 + 50*t.Float32() }
	spot, strike, years := values(n, price), values(n, price), values(n, func() float32 { return 0.25 + 4*t.Float32() })
	call := make([]float32, n)
	use(t, optionKernel, n, optionArgs{in(t, spot), in(t, strike), in(t, years), out(t, call), rate, volatility})
	t.hasOwnBits = true
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			spread := volatility * float32(math.Sqrt(float64(years[i])))
			d := (float32(math.Log(float64(spot[i]/strike[i]))) + (rate+0.5*volatility*volatility)*years[i]) / spread
			call[i] = spot[i]*plainNormalCDF(d) - strike[i]*float32(math.Exp(float64(-rate*years[i])))*plainNormalCDF(d-spread)
		}
	}
}
