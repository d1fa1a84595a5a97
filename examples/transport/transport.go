package main

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/sphoton"
)

//go:generate go tool lockstep-gen

// tank is a sphere around the origin, full of a medium that scatters evenly in all directions.
type tank struct {
	Radius   float32 // mm
	FreePath float32 // mm, the mean between two collisions
	Albedo   float32 // the chance that a collision scatters, rather than absorbs
	Speed    float32 // mm/ns
}

// flight is the photons on their way.
type flight struct {
	Flash              backend.Buffer[sphoton.Photon]
	Photons, Survivors reduce.List[sphoton.Photon] // before a step, and after it
	ArrivalTimes       reduce.List[float32]
	Tank               tank
	Seed, Step         uint64
}

// start makes survivors of all the flash's photons.
//
//lockstep:kernel
func start(i int, a *flight) {
	p := a.Flash.Data()[i]
	p.SetID(uint64(i)) // a torch does not number its photons
	a.Survivors.Append(p)
}

const drawsInStep = 4

// step takes a photon to its next collision, or to the wall. Its random numbers
// follow from its id, so they do not depend on its place in the list.
//
//lockstep:kernel
func step(i int, a *flight) {
	if i >= len(a.Photons.Data()) {
		return
	}
	p := a.Photons.Data()[i]
	rng := philox.New(a.Seed, p.ID(), a.Step*drawsInStep)
	toCollision, toWall := -a.Tank.FreePath*kmath.Log(rng.Uniform()), a.Tank.distanceToWall(&p)
	arrives, scatters := toWall <= toCollision, rng.Uniform() <= a.Tank.Albedo

	path := min(toCollision, toWall)
	for axis := range p.Pos {
		p.Pos[axis] += path * p.Mom[axis]
	}
	p.Time += path / a.Tank.Speed
	switch {
	case arrives:
		a.ArrivalTimes.Append(p.Time)
	case scatters:
		p.Mom = anyDirection(rng)
		a.Survivors.Append(p)
	}
}

func (t tank) distanceToWall(p *sphoton.Photon) float32 {
	outward := dot(p.Pos, p.Mom)
	room := max(t.Radius*t.Radius-dot(p.Pos, p.Pos), 0) // rounding may have put it just outside
	return kmath.Sqrt(outward*outward+room) - outward
}

func dot(u, v [3]float32) float32 { return u[0]*v[0] + u[1]*v[1] + u[2]*v[2] }

func anyDirection(rng *philox.State) [3]float32 {
	z := 2*rng.Uniform() - 1
	sin, cos := kmath.Sincos(2 * math.Pi * rng.Uniform())
	across := kmath.Sqrt(1 - z*z)
	return [3]float32{across * cos, across * sin, z}
}
