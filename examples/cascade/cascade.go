package main

import (
	"math"

	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/variate"
)

//go:generate go tool lockstep-gen

type particle struct {
	Energy float64 // in whole electronvolts, so that a split is exact
	Depth  float64 // in mean free paths
	// Stream names its random numbers. It comes from its parent's, and so does not depend on its place in a list.
	Stream uint64
}

// The tally of particles has these cells.
const stopped, split, fates = 0, 1, 2

type cascadeArgs struct {
	Parents, Children reduce.List[particle]
	Deposits          reduce.Tally[float64] // the energy left in each layer, one mean free path deep. The last takes all beyond
	Particles         reduce.Tally[float64]

	Seed             uint64
	Energy, Critical float64 // of a primary; and the least of a particle that splits
}

// launch makes a primary.
//
//lockstep:kernel
func launch(i int, a *cascadeArgs) { a.emit(particle{Energy: a.Energy, Stream: uint64(i)}) }

// divide takes a particle to where it splits in two, which share its energy at random. That is Heitler's model of a shower, as Furry loosened it.
//
//lockstep:kernel
func divide(i int, a *cascadeArgs) {
	if i >= len(a.Parents.Data()) {
		return
	}
	parent := a.Parents.Data()[i]
	rng := philox.New(a.Seed, parent.Stream, 0)
	depth := parent.Depth + variate.Exponential(rng)
	share := math.Floor(rng.Uniform64() * parent.Energy)
	a.Particles.Add(split, 1)
	for _, energy := range [2]float64{share, parent.Energy - share} {
		a.emit(particle{energy, depth, rng.Uint64()})
	}
}

// emit passes a particle on to the next generation, unless it is so weak that it stops where it is.
func (a *cascadeArgs) emit(p particle) {
	if p.Energy >= a.Critical {
		a.Children.Append(p)
		return
	}
	a.Deposits.Add(min(int(p.Depth), a.Deposits.Len()-1), p.Energy)
	a.Particles.Add(stopped, 1)
}
