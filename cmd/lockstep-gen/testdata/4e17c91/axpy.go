// Package axpy is the simplest streaming kernel, to benchmark beside its peers.
package axpy

import "github.com/lockstep/lockstep/backend"

//go:generate go tool lockstep-gen

type axpyArgs struct {
	X, Y backend.Buffer[float32]
	A    float32
}

//lockstep:kernel
func axpy(i int, a *axpyArgs) {
	y := &a.Y.Data()[i]
	*y = a.A*a.X.Data()[i] + *y
}
