package main

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
)

//go:generate go tool lockstep-gen

type asianArgs struct {
	// What a call pays on each path, by each way of averaging the price.
	Arithmetic, Geometric backend.Buffer[float64]

	Seed, First  uint64
	Steps        int
	Spot, Strike float32
	Drift, Vol   float32 // of the price's logarithm, in one step
}

// asian follows one path of a price, under Black and Scholes' model.
//
//lockstep:kernel
func asian(i int, a *asianArgs) {
	rng := philox.New(a.Seed, a.First+uint64(i), 0)
	price, sum := a.Spot, 0.0
	var growth, growthSum float32
	for range a.Steps {
		step := a.Drift + a.Vol*rng.Normal()
		price *= kmath.Exp(step)
		sum += float64(price)
		growth += step
		growthSum += growth
	}
	geometric := a.Spot * kmath.Exp(growthSum/float32(a.Steps))
	a.Arithmetic.Data()[i] = max(sum/float64(a.Steps)-float64(a.Strike), 0)
	a.Geometric.Data()[i] = float64(max(geometric-a.Strike, 0))
}
