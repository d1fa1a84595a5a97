package main

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
)

//go:generate go tool lockstep-gen

type fate int

const (
	reflected fate = iota
	transmitted
	absorbed
	fates
)

type slabArgs struct {
	Counts    backend.Buffer[uint64] // of the particles that met each fate
	Seed      uint64
	Thickness float32 // in mean free paths
	Albedo    float32 // the chance that a collision scatters, rather than absorbs
}

// slab sends one particle straight into a slab that scatters evenly in all directions.
//
//lockstep:kernel
func slab(i int, a *slabArgs) {
	end := follow(philox.New(a.Seed, uint64(i), 0), a.Thickness, a.Albedo)
	atomic.AddUint64(&a.Counts.Data()[end], 1)
}

func follow(rng *philox.State, thickness, albedo float32) fate {
	var depth, cosine float32 = 0, 1
	for {
		depth -= cosine * kmath.Log(rng.Uniform())
		switch {
		case depth < 0:
			return reflected
		case depth > thickness:
			return transmitted
		case rng.Uniform() > albedo:
			return absorbed
		}
		cosine = 2*rng.Uniform() - 1
	}
}
