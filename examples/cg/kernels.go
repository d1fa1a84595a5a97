package main

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

//go:generate go tool lockstep-gen

// state is all that an iteration reads and writes. The letters are the usual ones: x is
// the estimate, r its residual b − Ax, and p the direction in which it moves next.
type state struct {
	// The matrix A, by compressed rows. Row i has the entries from Starts[i] to before Starts[i+1].
	Starts, Columns backend.Buffer[int32]
	Values          backend.Buffer[float64]

	X, R, P, AP backend.Buffer[float64]
	Dot         reduce.Tally[float64] // one cell, for the dot product in hand
	// These are dot products, of one element each. They stay on the device.
	RR, NextRR, PAP backend.Buffer[float64]
}

// multiply makes a row of Ap, and its term of p·Ap.
//
//lockstep:kernel
func multiply(i int, s *state) {
	var sum float64
	for k := s.Starts.Data()[i]; k < s.Starts.Data()[i+1]; k++ {
		sum += s.Values.Data()[k] * s.P.Data()[s.Columns.Data()[k]]
	}
	s.AP.Data()[i] = sum
	s.Dot.Add(0, sum*s.P.Data()[i])
}

// advance moves x along p, and adds up the new r·r.
//
//lockstep:kernel
func advance(i int, s *state) {
	alpha := ratio(s.RR.Data()[0], s.PAP.Data()[0])
	s.X.Data()[i] += alpha * s.P.Data()[i]
	r := s.R.Data()[i] - alpha*s.AP.Data()[i]
	s.R.Data()[i] = r
	s.Dot.Add(0, r*r)
}

// turn makes the next direction.
//
//lockstep:kernel
func turn(i int, s *state) {
	beta := ratio(s.NextRR.Data()[0], s.RR.Data()[0])
	s.P.Data()[i] = s.R.Data()[i] + beta*s.P.Data()[i]
}

// ratio makes the iterations harmless that follow an exact solution, before the host looks.
func ratio(x, y float64) float64 {
	if y == 0 {
		return 0
	}
	return x / y
}
