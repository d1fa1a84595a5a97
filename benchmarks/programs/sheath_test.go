package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

// sheathPlainSpecies is a sheathSpecies on the host.
type sheathPlainSpecies struct {
	startX, startV, x, v []float64
	charge, mass         float64
}

func setUpSheath(t *trial) {
	particles := t.size("particles", 200, 40_000, 2_000_000) // of each species
	steps := t.size("steps", 3, 40, 40)
	// The potential is the less exact, since the charges of the two species nearly cancel, and what is left is summed twice.
	const potentialTolerance, particleTolerance = 1e-11, 1e-13
	potential := make([]float64, sheathNodes)

	job := sheathJob{
		Steps: steps,
		Mesh: sheathSolveArgs{
			Density:   Must(backend.Alloc[float64](t.dev, "density", sheathNodes)),
			Potential: out(t, "potential", potential, potentialTolerance),
			Field:     Must(backend.Alloc[float64](t.dev, "field", sheathNodes)),
		},
		Tally: Must(reduce.NewTally[float64](t.dev, "charges", sheathNodes)),
	}
	t.own(job.Mesh.Density)
	t.own(job.Mesh.Field)
	t.own(job.Tally)

	// Both species start at the same places, so the plasma is neutral. They have the same temperature, for which the Debye length is one cell.
	startX := values(particles, func() float64 { return sheathWidth * t.Float64() })
	startXOnDevice := in(t, "start_x", startX)
	var species []sheathPlainSpecies
	add := func(name string, charge, mass float64) {
		startV := values(particles, func() float64 { return t.NormFloat64() / math.Sqrt(mass) })
		x := make([]float64, particles)
		v := make([]float64, particles)
		species = append(species, sheathPlainSpecies{startX, startV, x, v, charge, mass})
		job.Species = append(job.Species, sheathSpecies{
			StartX: startXOnDevice,
			StartV: in(t, name+"_start_v", startV),
			X:      out(t, name+"_x", x, particleTolerance),
			V:      out(t, name+"_v", v, particleTolerance),
			Charge: charge,
			Mass:   mass,
		})
	}
	add("ion", 1, sheathIonMass)
	add("electron", -1, 1)

	t.run = func(ctx context.Context) error { return sheathRun(ctx, t.dev, job) }
	t.plain = func() { sheathPlain(species, (*[sheathNodes]float64)(potential), steps) }
}

func sheathPlain(species []sheathPlainSpecies, potential *[sheathNodes]float64, steps int) {
	for _, s := range species {
		copy(s.x, s.startX)
		copy(s.v, s.startV)
	}
	for range steps {
		var density, field [sheathNodes]float64
		for _, s := range species {
			s.scatter(&density)
		}
		sheathPlainSolve(potential, &field, &density)
		for _, s := range species {
			s.push(&field)
		}
	}
}

func (s sheathPlainSpecies) scatter(density *[sheathNodes]float64) {
	charge := s.charge * sheathWidth / float64(len(s.x))
	for _, x := range s.x {
		if !sheathIsInside(x) {
			continue
		}
		node, beyond := sheathLocate(x)
		density[node] += charge * (1 - beyond)
		density[node+1] += charge * beyond
	}
}

func sheathPlainSolve(potential, field, density *[sheathNodes]float64) {
	var sums [sheathNodes]float64
	var once float64
	for node := 2; node < sheathNodes; node++ {
		once += density[node-1]
		sums[node] = sums[node-1] + once
	}
	slope := sums[sheathWidth] / sheathWidth
	for node, sum := range sums {
		potential[node] = slope*float64(node) - sum
	}
	for node := range field {
		left := max(node-1, 0)
		right := min(node+1, sheathWidth)
		field[node] = (potential[left] - potential[right]) / float64(right-left)
	}
}

func (s sheathPlainSpecies) push(field *[sheathNodes]float64) {
	kick := sheathTimeStep * s.charge / s.mass
	xs := s.x
	vs := s.v[:len(xs)]
	for i, x := range xs {
		if !sheathIsInside(x) {
			continue
		}
		node, beyond := sheathLocate(x)
		v := vs[i] + kick*(field[node]*(1-beyond)+field[node+1]*beyond)
		vs[i] = v
		xs[i] = x + sheathTimeStep*v
	}
}
