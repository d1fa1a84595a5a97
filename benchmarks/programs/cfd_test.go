// The inputs of cfd, and the same job in plain Go.

package programs

import (
	"context"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpCfd(t *trial) {
	mesh := cfdNewMesh(t, t.size("side", 3, 13, 56))
	iterations := t.size("iterations", 2, 4, 20)
	n := len(mesh.surfaces)

	// The speed of sound in the far field is 1, and the wind blows a little towards the wall.
	wind := cfdVector{0.8, 0.2, -0.1}
	farField := cfdState{Density: 1, Momentum: wind, Energy: 1/(cfdGamma*(cfdGamma-1)) + 0.5*wind.dot(wind)}
	in(t, "farField", []cfdState{farField})
	initial := make([]float32, cfdVariables*n)
	for i := range n {
		cfdStore(initial, n, i, farField)
	}
	for k := range initial {
		initial[k] *= 0.95 + 0.1*t.Float32()
	}
	state := make([]float32, cfdVariables*n)

	scratch := func(label string, length int) backend.Buffer[float32] {
		b := Must(backend.Alloc[float32](t.dev, label, length))
		t.own(b)
		return b
	}
	a := cfdArgs{
		Cells:      n,
		Neighbours: in(t, "neighbours", mesh.neighbours),
		Normals:    in(t, "normals", mesh.normals),
		Surfaces:   in(t, "surfaces", mesh.surfaces),
		FarField:   farField,
		State:      out(t, "state", state, 3e-7),
		Before:     scratch("before", cfdVariables*n),
		Outflows:   scratch("outflows", cfdVariables*n),
		Steps:      scratch("steps", n),
	}
	initialOnDevice := in(t, "initial", initial)
	t.run = func(ctx context.Context) error { return cfdSolve(ctx, t.dev, initialOnDevice, iterations, a) }

	before := make([]float32, cfdVariables*n)
	outflows := make([]float32, cfdVariables*n)
	steps := make([]float32, n)
	t.plain = func() {
		copy(state, initial)
		for range iterations {
			copy(before, state)
			for i := range steps {
				_, _, waveSpeed := cfdPlainGas(state[i], cfdVector{state[n+i], state[2*n+i], state[3*n+i]}, state[4*n+i])
				steps[i] = 2 * cfdCourant / (mesh.surfaces[i] * waveSpeed)
			}
			for stage := range cfdStages {
				cfdPlainOutflows(outflows, state, mesh, farField)
				fraction := 1 / float32(cfdStages-stage)
				for first := 0; first < len(state); first += n {
					for i, step := range steps {
						state[first+i] = before[first+i] - fraction*step*outflows[first+i]
					}
				}
			}
		}
	}
}

func cfdPlainSqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func cfdPlainGas(density float32, momentum cfdVector, energy float32) (velocity cfdVector, pressure, waveSpeed float32) {
	volumeOfUnitMass := 1 / density
	velocity = momentum.times(volumeOfUnitMass)
	speedSquared := velocity.dot(velocity)
	pressure = (cfdGamma - 1) * (energy - 0.5*density*speedSquared)
	sound := cfdPlainSqrt(cfdGamma * pressure * volumeOfUnitMass)
	return velocity, pressure, cfdPlainSqrt(speedSquared) + sound
}

func cfdPlainOutflows(outflows, state []float32, mesh cfdMesh, farField cfdState) {
	n := len(mesh.surfaces)
	for i := range n {
		inside := cfdLoad(state, n, i)
		velocity, pressure, waveSpeed := cfdPlainGas(inside.Density, inside.Momentum, inside.Energy)
		var sum cfdState
		for face := range cfdFaces {
			at := 3*face*n + i
			normal := cfdVector{mesh.normals[at], mesh.normals[at+n], mesh.normals[at+2*n]}
			neighbour := int(mesh.neighbours[face*n+i])
			if neighbour == cfdWall {
				sum.Momentum = sum.Momentum.plus(normal.times(pressure))
				continue
			}
			outside := farField
			if neighbour != cfdFarField {
				outside = cfdLoad(state, n, neighbour)
			}
			outerVelocity, outerPressure, outerWaveSpeed := cfdPlainGas(outside.Density, outside.Momentum, outside.Energy)
			smoothing := 0.5 * cfdSmoothing * cfdPlainSqrt(normal.dot(normal)) * (waveSpeed + outerWaveSpeed)
			// Each side gives half of the volume that crosses the face, and the smoothing trades some more between them.
			inner, outer := 0.5*velocity.dot(normal), 0.5*outerVelocity.dot(normal)
			ofInside, ofOutside := inner+smoothing, outer-smoothing
			carried := inside.Momentum.times(ofInside).plus(outside.Momentum.times(ofOutside))
			force := normal.times(0.5 * (pressure + outerPressure))
			sum.Density += inside.Density*ofInside + outside.Density*ofOutside
			sum.Momentum = sum.Momentum.plus(carried).plus(force)
			sum.Energy += inside.Energy*ofInside + outside.Energy*ofOutside + pressure*inner + outerPressure*outer
		}
		cfdStore(outflows, n, i, sum)
	}
}

// cfdMesh has the arrays of the same names in cfdArgs.
type cfdMesh struct {
	neighbours        []int32
	normals, surfaces []float32
}

// cfdPaths has the orders in which a path along a cube's edges can take the axes, from the lowest corner to the highest.
// The corners on each path make a tetrahedron, and the six fill the cube.
var cfdPaths = [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}

// cfdNewMesh cuts a box of side³ cubes into tetrahedra, and shifts their corners at random. The box's floor is a wall.
func cfdNewMesh(t *trial, side int) cfdMesh {
	n := side * side * side * len(cfdPaths)
	mesh := cfdMesh{make([]int32, cfdFaces*n), make([]float32, 3*cfdFaces*n), make([]float32, n)}
	shift := func() float32 { return 0.2 * (t.Float32() - 0.5) }
	shifts := values((side+1)*(side+1)*(side+1), func() cfdVector { return cfdVector{shift(), shift(), shift()} })
	position := func(corner [3]int) cfdVector {
		onGrid := cfdVector{float32(corner[0]), float32(corner[1]), float32(corner[2])}
		return onGrid.plus(shifts[(corner[2]*(side+1)+corner[1])*(side+1)+corner[0]])
	}
	moved := func(place [3]int, axis, by int) [3]int {
		place[axis] += by
		return place
	}
	cell := func(cube, path [3]int) int32 {
		switch {
		case cube[2] < 0:
			return cfdWall
		case slices.Min(cube[:]) < 0 || slices.Max(cube[:]) == side:
			return cfdFarField
		}
		return int32(((cube[2]*side+cube[1])*side+cube[0])*len(cfdPaths) + slices.Index(cfdPaths, path))
	}

	for i := range n {
		number, path := i/len(cfdPaths), cfdPaths[i%len(cfdPaths)]
		cube := [3]int{number % side, number / side % side, number / side / side}
		corners := [cfdFaces]cfdVector{position(cube)}
		corner := cube
		for k, axis := range path {
			corner[axis]++
			corners[k+1] = position(corner)
		}
		// Face k is the one that lacks corner k.
		neighbours := [cfdFaces]int32{
			cell(moved(cube, path[0], 1), [3]int{path[1], path[2], path[0]}),
			cell(cube, [3]int{path[1], path[0], path[2]}),
			cell(cube, [3]int{path[0], path[2], path[1]}),
			cell(moved(cube, path[2], -1), [3]int{path[2], path[0], path[1]}),
		}
		for face, neighbour := range neighbours {
			normal := cfdNormal(corners, face)
			mesh.neighbours[face*n+i] = neighbour
			mesh.normals[3*face*n+i] = normal.X
			mesh.normals[(3*face+1)*n+i] = normal.Y
			mesh.normals[(3*face+2)*n+i] = normal.Z
			mesh.surfaces[i] += cfdPlainSqrt(normal.dot(normal))
		}
	}
	return mesh
}

// cfdNormal gives the outward normal of the face that lacks one corner of a tetrahedron. Its length is the face's area.
func cfdNormal(corners [cfdFaces]cfdVector, lacking int) cfdVector {
	back := corners[(lacking+1)%cfdFaces].times(-1)
	u := corners[(lacking+2)%cfdFaces].plus(back)
	v := corners[(lacking+3)%cfdFaces].plus(back)
	cross := cfdVector{u.Y*v.Z - u.Z*v.Y, u.Z*v.X - u.X*v.Z, u.X*v.Y - u.Y*v.X}
	if inwards := corners[lacking].plus(back); cross.dot(inwards) > 0 {
		return cross.times(-0.5)
	}
	return cross.times(0.5)
}
