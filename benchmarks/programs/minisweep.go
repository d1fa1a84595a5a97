// minisweep follows radiation through a 3-D grid of cells by discrete ordinates, which means along a fixed set of directions, the angles.
//
// The flux is the amount of radiation in a cell, for one angle and one group, which is a range of energies. Angles whose components have
// the same signs form an octant. A cell holds its source and its flux only as moments: weighted sums over all angles, here the total and
// the flow along each axis. Its opacity is the share of the flux that it stops, for each unit of length.
//
// A sweep turns the source's moments into a source for each angle, finds that angle's flux, and adds that to the flux's moments. The flux
// depends on what enters the cell by three faces, and nothing enters the grid from outside. So each octant starts at its own corner, and goes
// by wavefronts: the planes of cells that are the same number of steps from that corner. The method is the diamond difference, which takes a
// cell's flux to be the mean of what enters and what leaves, along each axis.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

const (
	minisweepMoments = 4
	minisweepOctants = 8 // bits 0, 1 and 2 of an octant's number are set if it goes down x, y and z
)

type minisweepAngle struct {
	X, Y, Z                float32 // twice the size of the direction's component, over the cell's width
	FromMoments, ToMoments [minisweepMoments]float32
}

type minisweepShape struct {
	NX, NY, NZ, Groups int
	Angles             int // in an octant
}

type minisweepArgs struct {
	minisweepShape
	Directions     backend.Buffer[minisweepAngle] // by octant and angle
	Opacities      backend.Buffer[float32]        // by cell and group
	Source, Fluxes backend.Buffer[float32]        // by cell, moment and group

	// Shares has each octant's part of Fluxes, since two octants may be in one cell at once.
	Shares backend.Buffer[float32]
	// These have the flux that last left a cell along each axis, by octant, line of cells, angle and group.
	AlongX, AlongY, AlongZ backend.Buffer[float32]

	Wavefront int
}

// minisweepPlace gives the coordinate that is some steps from an octant's corner, on an axis of n cells.
func minisweepPlace(steps, n, octant, axis int) int {
	if octant>>axis&1 == 1 {
		return n - 1 - steps
	}
	return steps
}

// minisweepSolve does all the angles of an octant, in the cell at which the wavefront crosses a line along x.
//
//lockstep:kernel
func minisweepSolve(group, line, octant int, a *minisweepArgs) {
	j, k := line%a.NY, line/a.NY
	i := a.Wavefront - j - k
	if i < 0 || i >= a.NX {
		return
	}
	x := minisweepPlace(i, a.NX, octant, 0)
	y := minisweepPlace(j, a.NY, octant, 1)
	z := minisweepPlace(k, a.NZ, octant, 2)
	cell := (z*a.NY+y)*a.NX + x
	opacity := a.Opacities.Data()[cell*a.Groups+group]
	firstMoment := cell*minisweepMoments*a.Groups + group
	var source, share [minisweepMoments]float32
	for m := range source {
		source[m] = a.Source.Data()[firstMoment+m*a.Groups]
	}

	face := a.Angles * a.Groups
	alongX := a.AlongX.Data()[((octant*a.NZ+k)*a.NY+j)*face:]
	alongY := a.AlongY.Data()[((octant*a.NZ+k)*a.NX+i)*face:]
	alongZ := a.AlongZ.Data()[((octant*a.NY+j)*a.NX+i)*face:]
	for n, angle := range a.Directions.Data()[octant*a.Angles:][:a.Angles] {
		var emitted float32
		for m := range source {
			emitted += angle.FromMoments[m] * source[m]
		}
		at := n*a.Groups + group
		inX, inY, inZ := alongX[at], alongY[at], alongZ[at]
		gain := emitted + angle.X*inX + angle.Y*inY + angle.Z*inZ
		flux := gain / (opacity + angle.X + angle.Y + angle.Z)
		alongX[at] = 2*flux - inX
		alongY[at] = 2*flux - inY
		alongZ[at] = 2*flux - inZ
		for m := range share {
			share[m] += angle.ToMoments[m] * flux
		}
	}
	for m := range share {
		a.Shares.Data()[octant*a.Fluxes.Len()+firstMoment+m*a.Groups] = share[m]
	}
}

// minisweepGather adds up the octants' shares of one moment.
//
//lockstep:kernel
func minisweepGather(i int, a *minisweepArgs) {
	var sum float32
	for octant := range minisweepOctants {
		sum += a.Shares.Data()[octant*a.Fluxes.Len()+i]
	}
	a.Fluxes.Data()[i] = sum
}

// minisweepRun does one sweep, with all the octants at once.
func minisweepRun(ctx context.Context, dev backend.Device, a minisweepArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for _, entering := range []backend.Buffer[float32]{a.AlongX, a.AlongY, a.AlongZ} {
			if err := backend.FillInto(ctx, entering, 0); err != nil {
				return err
			}
		}
		for a.Wavefront = range a.NX + a.NY + a.NZ - 2 {
			if err := minisweepSolveKernel.Run(ctx, dev, a.Groups, a.NY*a.NZ, minisweepOctants, a); err != nil {
				return err
			}
		}
		return minisweepGatherKernel.Run(ctx, dev, a.Fluxes.Len(), a)
	})
}
