package suite

import "context"

func setUpHeat(t *trial) {
	n := t.size(37, 1024, 8192)
	u, power, next := values(n*n, t.Float32), values(n*n, t.Float32), make([]float32, n*n)
	use(t, heatKernel, n*n, heatArgs{in(t, u), out(t, next), in(t, power), n})
	t.parts, t.plain = n, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range n {
				c := u[y*n+x]
				around := u[y*n+max(x-1, 0)] + u[y*n+min(x+1, n-1)] + u[max(y-1, 0)*n+x] + u[min(y+1, n-1)*n+x]
				next[y*n+x] = c + 0.2*(around-4*c) + power[y*n+x]
			}
		}
	}
}

func setUpPlate(t *trial) {
	n := t.size(37, 1024, 8192)
	u, next := values(n*n, t.Float32), make([]float32, n*n)
	args := heatArgs{In: in(t, u), Out: out(t, next), N: n}
	t.run = func() error { return plateKernel.Run(context.Background(), t.dev, n-2, n-2, args) }
	t.parts, t.plain = n-2, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range n - 2 {
				at := (y+1)*n + x + 1
				next[at] = u[at] + 0.2*(u[at-1]+u[at+1]+u[at-n]+u[at+n]-4*u[at])
			}
		}
	}
}

func setUpJacobi(t *trial) {
	n := t.size(19, 100, 320)
	u, next := values(n*n*n, t.Float64), make([]float64, n*n*n)
	use(t, jacobiKernel, n*n*n, jacobiArgs{in(t, u), out(t, next), n})
	t.parts, t.plain = n-2, func(lo, hi int) {
		for z := lo + 1; z <= hi; z++ {
			for y := 1; y < n-1; y++ {
				for x := 1; x < n-1; x++ {
					i := (z*n+y)*n + x
					next[i] = (u[i-1] + u[i+1] + u[i-n] + u[i+n] + u[i-n*n] + u[i+n*n]) * 0.125
				}
			}
		}
	}
}

func setUpLBM(t *trial) {
	n := t.size(21, 300, 2500)
	from, to := values(9*n*n, func() float32 { return 0.1 + 0.01*t.Float32() }), make([]float32, 9*n*n)
	use(t, lbmKernel, n*n, lbmArgs{in(t, from), out(t, to), n})
	t.parts, t.plain = n, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range n {
				var f [9]float32
				var rho, ux, uy float32
				for q := range 9 {
					f[q] = from[(q*n+(y-ey[q]+n)%n)*n+(x-ex[q]+n)%n]
					rho, ux, uy = rho+f[q], ux+float32(ex[q])*f[q], uy+float32(ey[q])*f[q]
				}
				ux, uy = ux/rho, uy/rho
				for q := range 9 {
					eu := float32(ex[q])*ux + float32(ey[q])*uy
					to[(q*n+y)*n+x] = f[q] + 1.2*(weight[q]*rho*(1+3*eu+4.5*eu*eu-1.5*(ux*ux+uy*uy))-f[q])
				}
			}
		}
	}
}

func setUpFIR(t *trial) {
	n, taps := t.size(300, 1<<17, 1<<23), values(101, t.Float32)
	signal, filtered := values(n+len(taps)-1, t.Float32), make([]float32, n)
	use(t, firKernel, n, firArgs{in(t, signal), in(t, taps), out(t, filtered)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var sum float32
			for k, tap := range taps {
				sum += tap * signal[i+k]
			}
			filtered[i] = sum
		}
	}
}
