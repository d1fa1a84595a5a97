package main

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

//go:generate go tool lockstep-gen

// rate is the diffusivity, times the step of time, over the square of a cell's side. Above 1/4 the method is unstable.
const rate = 0.2

type stepArgs struct {
	From, To   backend.Buffer[float32]
	Change     reduce.Tally[float32] // the sum of the squares of the changes, with a cell for each step of a round
	Side, Slot int
}

// step moves one inner cell of a square plate on in time. The edges are never written, and so stay at zero.
//
//lockstep:kernel
func step(x, y int, a *stepArgs) {
	u, at := a.From.Data(), (y+1)*a.Side+x+1
	change := rate * (u[at-1] + u[at+1] + u[at-a.Side] + u[at+a.Side] - 4*u[at])
	a.To.Data()[at] = u[at] + change
	a.Change.Add(a.Slot, change*change)
}
