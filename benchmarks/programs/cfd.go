// cfd moves a flow of gas towards its steady state, by Euler's equations in finite volumes on a mesh of tetrahedra.
// The flux through a face is the mean of those on its two sides, with some smoothing. Each cell has its own
// step of time, which it takes in three Runge-Kutta stages.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

const (
	cfdFaces     = 4 // of a cell
	cfdVariables = 5 // in a cfdState
	cfdStages    = 3

	cfdGamma     = 1.4 // the ratio of the gas's specific heats
	cfdSmoothing = 0.2
	cfdCourant   = 0.8

	// These stand in place of a neighbour, for a face on the boundary.
	cfdWall     = -1
	cfdFarField = -2
)

type cfdVector struct{ X, Y, Z float32 }

func (v cfdVector) plus(w cfdVector) cfdVector { return cfdVector{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }
func (v cfdVector) times(f float32) cfdVector  { return cfdVector{v.X * f, v.Y * f, v.Z * f} }
func (v cfdVector) dot(w cfdVector) float32    { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// cfdState has the conserved quantities in a unit of volume, or a flux of them.
type cfdState struct {
	Density  float32
	Momentum cfdVector
	Energy   float32
}

// plusTimes is s + f·other.
func (s cfdState) plusTimes(f float32, other cfdState) cfdState {
	return cfdState{
		Density:  s.Density + f*other.Density,
		Momentum: s.Momentum.plus(other.Momentum.times(f)),
		Energy:   s.Energy + f*other.Energy,
	}
}

// cfdLoad reads the state of cell i, of n. An array has each variable for all the cells in turn, so that neighbouring items use neighbouring elements.
func cfdLoad(array []float32, n, i int) cfdState {
	return cfdState{array[i], cfdVector{array[n+i], array[2*n+i], array[3*n+i]}, array[4*n+i]}
}

func cfdStore(array []float32, n, i int, s cfdState) {
	array[i] = s.Density
	array[n+i] = s.Momentum.X
	array[2*n+i] = s.Momentum.Y
	array[3*n+i] = s.Momentum.Z
	array[4*n+i] = s.Energy
}

// cfdGas is a state with what follows from it.
type cfdGas struct {
	cfdState
	velocity  cfdVector
	pressure  float32
	waveSpeed float32 // of the fastest wave: that of the flow plus that of sound
}

func cfdGasOf(s cfdState) cfdGas {
	volumeOfUnitMass := 1 / s.Density
	velocity := s.Momentum.times(volumeOfUnitMass)
	speedSquared := velocity.dot(velocity)
	pressure := (cfdGamma - 1) * (s.Energy - 0.5*s.Density*speedSquared)
	sound := kmath.Sqrt(cfdGamma * pressure * volumeOfUnitMass)
	return cfdGas{s, velocity, pressure, kmath.Sqrt(speedSquared) + sound}
}

// flux is what the gas carries through a face in a unit of time.
func (g cfdGas) flux(normal cfdVector) cfdState {
	volume := g.velocity.dot(normal)
	return cfdState{
		Density:  g.Density * volume,
		Momentum: g.Momentum.times(volume).plus(normal.times(g.pressure)),
		Energy:   (g.Energy + g.pressure) * volume,
	}
}

type cfdArgs struct {
	Cells      int
	Neighbours backend.Buffer[int32]   // by face, and then by cell
	Normals    backend.Buffer[float32] // by face, axis and cell. Each points outwards, and its length is the face's area
	Surfaces   backend.Buffer[float32] // the area of all the faces of each cell
	FarField   cfdState

	State    backend.Buffer[float32]
	Before   backend.Buffer[float32] // the state at the start of the iteration
	Outflows backend.Buffer[float32] // the sum of the fluxes out of each cell
	Steps    backend.Buffer[float32] // each cell's step of time, over its volume
	Stage    int
}

// cfdStepFactor finds the step of time that is stable for a cell.
//
//lockstep:kernel
func cfdStepFactor(i int, a *cfdArgs) {
	gas := cfdGasOf(cfdLoad(a.State.Data(), a.Cells, i))
	a.Steps.Data()[i] = 2 * cfdCourant / (a.Surfaces.Data()[i] * gas.waveSpeed)
}

// cfdOutflow adds up the fluxes through a cell's faces.
//
//lockstep:kernel
func cfdOutflow(i int, a *cfdArgs) {
	n := a.Cells
	inside := cfdGasOf(cfdLoad(a.State.Data(), n, i))
	var sum cfdState
	for face := range cfdFaces {
		normals := a.Normals.Data()[3*face*n:]
		normal := cfdVector{normals[i], normals[n+i], normals[2*n+i]}
		neighbour := int(a.Neighbours.Data()[face*n+i])
		if neighbour == cfdWall {
			// No gas crosses a wall, so only the pressure acts there.
			sum.Momentum = sum.Momentum.plus(normal.times(inside.pressure))
			continue
		}
		beyond := a.FarField
		if neighbour != cfdFarField {
			beyond = cfdLoad(a.State.Data(), n, neighbour)
		}
		outside := cfdGasOf(beyond)
		area := kmath.Sqrt(normal.dot(normal))
		smoothing := 0.5 * cfdSmoothing * area * (inside.waveSpeed + outside.waveSpeed)
		jump := inside.plusTimes(-1, beyond)
		sum = sum.plusTimes(0.5, inside.flux(normal))
		sum = sum.plusTimes(0.5, outside.flux(normal))
		sum = sum.plusTimes(smoothing, jump)
	}
	cfdStore(a.Outflows.Data(), n, i, sum)
}

// cfdAdvance does a stage for one cell. The stages go a third, a half and the whole of the step from the same start.
//
//lockstep:kernel
func cfdAdvance(i int, a *cfdArgs) {
	step := a.Steps.Data()[i] / float32(cfdStages-a.Stage)
	before := cfdLoad(a.Before.Data(), a.Cells, i)
	outflow := cfdLoad(a.Outflows.Data(), a.Cells, i)
	cfdStore(a.State.Data(), a.Cells, i, before.plusTimes(-step, outflow))
}

// cfdSolve leaves in a.State what so many iterations make of the initial state.
func cfdSolve(ctx context.Context, dev backend.Device, initial backend.Buffer[float32], iterations int, a cfdArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.CopyInto(ctx, a.State, initial); err != nil {
			return err
		}
		for range iterations {
			if err := cfdIterate(ctx, dev, a); err != nil {
				return err
			}
		}
		return nil
	})
}

func cfdIterate(ctx context.Context, dev backend.Device, a cfdArgs) error {
	if err := backend.CopyInto(ctx, a.Before, a.State); err != nil {
		return err
	}
	if err := cfdStepFactorKernel.Run(ctx, dev, a.Cells, a); err != nil {
		return err
	}
	for a.Stage = range cfdStages {
		if err := cfdOutflowKernel.Run(ctx, dev, a.Cells, a); err != nil {
			return err
		}
		if err := cfdAdvanceKernel.Run(ctx, dev, a.Cells, a); err != nil {
			return err
		}
	}
	return nil
}
