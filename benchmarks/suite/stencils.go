package suite

import "github.com/lockstep/lockstep/backend"

type heatArgs struct {
	In, Out, Power backend.Buffer[float32]
	N              int
}

// heat steps one cell of a square plate with insulated edges.
//
//lockstep:kernel
func heat(i int, a *heatArgs) {
	u, n := a.In.Data(), a.N
	x, y := i%n, i/n
	c := u[y*n+x]
	around := u[y*n+max(x-1, 0)] + u[y*n+min(x+1, n-1)] + u[max(y-1, 0)*n+x] + u[min(y+1, n-1)*n+x]
	a.Out.Data()[i] = c + 0.2*(around-4*c) + a.Power.Data()[i]
}

// plate steps one inner cell of a plate whose edges are held.
//
//lockstep:kernel
func plate(x, y int, a *heatArgs) {
	u, at := a.In.Data(), (y+1)*a.N+x+1
	a.Out.Data()[at] = u[at] + 0.2*(u[at-1]+u[at+1]+u[at-a.N]+u[at+a.N]-4*u[at])
}

type jacobiArgs struct {
	In, Out backend.Buffer[float64]
	N       int
}

// jacobi relaxes one cell of a cube.
//
//lockstep:kernel
func jacobi(i int, a *jacobiArgs) {
	u, n := a.In.Data(), a.N
	x, y, z := i%n, i/n%n, i/(n*n)
	if x == 0 || y == 0 || z == 0 || x == n-1 || y == n-1 || z == n-1 {
		return
	}
	a.Out.Data()[i] = (u[i-1] + u[i+1] + u[i-n] + u[i+n] + u[i-n*n] + u[i+n*n]) * 0.125
}

var (
	ex     = [9]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	ey     = [9]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	weight = [9]float32{4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36}
)

type lbmArgs struct {
	In, Out backend.Buffer[float32] // nine planes each
	N       int
}

// lbm streams and collides one site of a periodic lattice, by the lattice Boltzmann method.
//
//lockstep:kernel
func lbm(i int, a *lbmArgs) {
	in, out, n := a.In.Data(), a.Out.Data(), a.N
	x, y := i%n, i/n
	var f [9]float32
	var rho, ux, uy float32
	for q := range 9 {
		f[q] = in[(q*n+(y-ey[q]+n)%n)*n+(x-ex[q]+n)%n]
		rho, ux, uy = rho+f[q], ux+float32(ex[q])*f[q], uy+float32(ey[q])*f[q]
	}
	ux, uy = ux/rho, uy/rho
	for q := range 9 {
		eu := float32(ex[q])*ux + float32(ey[q])*uy
		out[(q*n+y)*n+x] = f[q] + 1.2*(weight[q]*rho*(1+3*eu+4.5*eu*eu-1.5*(ux*ux+uy*uy))-f[q])
	}
}

type firArgs struct{ Signal, Taps, Out backend.Buffer[float32] }

// fir is one output of a filter with a finite impulse response.
//
//lockstep:kernel
func fir(i int, a *firArgs) {
	var sum float32
	for k, tap := range a.Taps.Data() {
		sum += tap * a.Signal.Data()[i+k]
	}
	a.Out.Data()[i] = sum
}
