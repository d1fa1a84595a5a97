// Sheath simulates a plasma between two grounded walls, in one dimension, by the electrostatic particle-in-cell method.
//
// The walls absorb the particles that reach them. Electrons are quicker than ions and leave first, so a layer of positive charge forms at each wall: the sheath.
// The mesh is a row of evenly spaced nodes from wall to wall, and a cell lies between two of them. A step scatters each particle's charge to the nodes of its cell,
// solves Poisson's equation for the potential, takes the field as minus its slope, and pushes the particles through that field by the leapfrog method,
// in which velocities are half a step behind positions. An absorbed particle stays as it was when it passed the wall.
// Lengths are in cells, and times in the reciprocal of the plasma frequency. An electron has the mass 1 and the charge −1, and each species starts with a density of 1.

package programs

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

const (
	sheathNodes    = 256
	sheathWidth    = sheathNodes - 1 // the walls are at 0 and here
	sheathTimeStep = 0.2
	sheathIonMass  = 1836
)

func sheathIsInside(x float64) bool { return x >= 0 && x < sheathWidth }

// sheathLocate gives the node to the left of x, and how far x lies beyond that.
func sheathLocate(x float64) (node int, beyond float64) {
	node = int(x)
	return node, x - float64(node)
}

type sheathScatterArgs struct {
	X       backend.Buffer[float64]
	Density reduce.Tally[float64]
	Charge  float64 // of all that one particle stands for
}

// sheathScatter shares the charge of a particle between two nodes. The nearer gets more.
//
//lockstep:kernel
func sheathScatter(i int, a *sheathScatterArgs) {
	x := a.X.Data()[i]
	if !sheathIsInside(x) {
		return
	}
	node, beyond := sheathLocate(x)
	a.Density.Add(node, a.Charge*(1-beyond))
	a.Density.Add(node+1, a.Charge*beyond)
}

// sheathScan replaces each term by the sum of those up to and including it. Each round doubles the number of terms that a sum covers.
func sheathScan(terms *[sheathNodes]float64) {
	var earlier [sheathNodes]float64
	for reach := 1; reach < sheathNodes; reach *= 2 {
		backend.Together(sheathNodes, func(t int) {
			if t >= reach {
				earlier[t] = terms[t-reach]
			}
		})
		backend.Together(sheathNodes, func(t int) {
			if t >= reach {
				terms[t] += earlier[t]
			}
		})
	}
}

type sheathSolveArgs struct {
	Density, Potential, Field backend.Buffer[float64]
}

// sheathSolve finds the potential and the field. It has one item, with a thread for each node.
//
// The second difference of the potential is minus the density. So summing the density twice gives minus the potential, but for a straight line,
// which is chosen to put both walls at 0.
//
//lockstep:kernel portable
func sheathSolve(_ int, a *sheathSolveArgs) {
	// The density goes in one node to the right, since it first changes the potential there.
	var sums [sheathNodes]float64
	backend.Together(sheathNodes, func(t int) {
		if t >= 2 {
			sums[t] = a.Density.Data()[t-1]
		}
	})
	sheathScan(&sums)
	sheathScan(&sums)

	slope := sums[sheathWidth] / sheathWidth
	potential := a.Potential.Data()
	backend.Together(sheathNodes, func(t int) {
		potential[t] = slope*float64(t) - sums[t]
	})
	backend.Together(sheathNodes, func(t int) {
		left := max(t-1, 0)
		right := min(t+1, sheathWidth)
		a.Field.Data()[t] = (potential[left] - potential[right]) / float64(right-left)
	})
}

type sheathPushArgs struct {
	X, V, Field backend.Buffer[float64]
	Kick        float64 // the velocity that a field of 1 adds in a step
}

// sheathPush moves a particle on by one step.
//
//lockstep:kernel
func sheathPush(i int, a *sheathPushArgs) {
	x := a.X.Data()[i]
	if !sheathIsInside(x) {
		return
	}
	node, beyond := sheathLocate(x)
	field := a.Field.Data()[node]*(1-beyond) + a.Field.Data()[node+1]*beyond
	v := a.V.Data()[i] + a.Kick*field
	a.V.Data()[i] = v
	a.X.Data()[i] = x + sheathTimeStep*v
}

// sheathSpecies has the particles of one kind: their positions and velocities at the start, and as they go on.
type sheathSpecies struct {
	StartX, StartV, X, V backend.Buffer[float64]
	Charge, Mass         float64
}

type sheathJob struct {
	Species []sheathSpecies
	Steps   int
	Mesh    sheathSolveArgs       // each buffer has an element for each node
	Tally   reduce.Tally[float64] // a cell for each node, all zero
}

// sheathRun takes all the steps. The mesh is left as it was for the last push.
func sheathRun(ctx context.Context, dev backend.Device, job sheathJob) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for _, s := range job.Species {
			if err := errors.Join(backend.CopyInto(ctx, s.X, s.StartX), backend.CopyInto(ctx, s.V, s.StartV)); err != nil {
				return err
			}
		}
		for range job.Steps {
			if err := sheathStep(ctx, dev, job); err != nil {
				return err
			}
		}
		return nil
	})
}

func sheathStep(ctx context.Context, dev backend.Device, job sheathJob) error {
	for _, s := range job.Species {
		a := sheathScatterArgs{X: s.X, Density: job.Tally, Charge: s.Charge * sheathWidth / float64(s.X.Len())}
		if err := sheathScatterKernel.Run(ctx, dev, s.X.Len(), a); err != nil {
			return err
		}
	}
	if err := job.Tally.DrainInto(ctx, job.Mesh.Density); err != nil {
		return err
	}
	if err := sheathSolveKernel.Run(ctx, dev, 1, job.Mesh); err != nil {
		return err
	}
	for _, s := range job.Species {
		a := sheathPushArgs{X: s.X, V: s.V, Field: job.Mesh.Field, Kick: sheathTimeStep * s.Charge / s.Mass}
		if err := sheathPushKernel.Run(ctx, dev, s.X.Len(), a); err != nil {
			return err
		}
	}
	return nil
}
