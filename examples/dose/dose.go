package main

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
)

//go:generate go tool lockstep-gen

// The phantom is a cube of voxels, 1 mm wide. A beam enters the middle of its top, where z is 0.
const (
	side   = 48
	voxels = side * side * side
	entry  = side/2 + 0.5
)

// After the voxels the tally has a cell that counts the photons, and one that says which they were.
// Each photon adds the next one's mark less its own. So those of a whole run, each once, leave the mark of its end less that of 0.
const photonsCell, marksCell, cells = voxels, voxels + 1, voxels + 2

// mark is a whole number of 24 bits, which looks random.
func mark(seed, photon uint64) float32 {
	const golden = 0x9E3779B97F4A7C15
	x := (photon + seed*golden) * golden
	return float32((x ^ x>>32) * golden >> 40)
}

// tissue has the chances in a millimetre that light is absorbed, and that it is scattered.
type tissue struct{ Absorbs, Scatters float32 }

// hit is a photon that has left the top of the phantom through the detector, a disc around the beam.
type hit struct {
	Photon             uint64
	X, Y, Path, Weight float32
}

type doseArgs struct {
	Labels  backend.Buffer[uint8] // of each voxel's tissue
	Tissues backend.Buffer[tissue]
	Dose    reduce.Tally[float32]
	Hits    reduce.List[hit]

	Seed, First uint64
	// Densest is the greatest Absorbs + Scatters of any tissue.
	Densest, DetectorRadius float32
}

// follow takes one photon through the phantom, by Woodcock's method: it collides as often as in the densest
// tissue, and passes over the collisions that its own tissue would not have. At each it leaves some of its weight.
//
//lockstep:kernel
func follow(i int, a *doseArgs) {
	id := a.First + uint64(i)
	rng := philox.New(a.Seed, id, 0)
	position, direction := [3]float32{entry, entry, 0}, [3]float32{0, 0, 1}
	var path, weight float32 = 0, 1
	a.Dose.Add(photonsCell, 1)
	a.Dose.Add(marksCell, mark(a.Seed, id+1)-mark(a.Seed, id))
	for weight > 0 {
		u := rng.Uniform4()
		step := -kmath.Log(u[0]) / a.Densest
		for axis := range position {
			position[axis] += step * direction[axis]
		}
		path += step
		if min(position[0], position[1], position[2]) < 0 || max(position[0], position[1], position[2]) >= side {
			a.detect(id, position, direction, path, weight)
			return
		}
		voxel := (int(position[2])*side+int(position[1]))*side + int(position[0])
		here := a.Tissues.Data()[a.Labels.Data()[voxel]]
		absorbed := weight * (here.Absorbs / a.Densest)
		a.Dose.Add(voxel, absorbed)
		weight = roulette(weight-absorbed, rng)
		if u[1]*(a.Densest-here.Absorbs) <= here.Scatters && here.Scatters > 0 {
			direction = anyDirection(u[2], u[3])
		}
	}
}

// detect is for a photon that is outside. It goes back to where that crossed the plane of the top.
func (a *doseArgs) detect(id uint64, position, direction [3]float32, path, weight float32) {
	if position[2] >= 0 {
		return
	}
	beyond := position[2] / direction[2]
	x, y := position[0]-beyond*direction[0]-entry, position[1]-beyond*direction[1]-entry
	if x*x+y*y < a.DetectorRadius*a.DetectorRadius {
		a.Hits.Append(hit{id, x, y, path - beyond, weight})
	}
}

// roulette ends most faint photons, and gives their weight to the rest.
func roulette(weight float32, rng *philox.State) float32 {
	const faint, odds = 1e-3, 8
	switch {
	case weight > faint:
		return weight
	case rng.Uniform4()[0]*odds <= 1:
		return weight * odds
	}
	return 0
}

func anyDirection(u, v float32) [3]float32 {
	z := 2*u - 1
	sin, cos := kmath.Sincos(2 * math.Pi * v)
	across := kmath.Sqrt(1 - z*z)
	return [3]float32{across * cos, across * sin, z}
}
