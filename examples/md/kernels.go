package main

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

//go:generate go tool lockstep-gen

// The units are those of the Lennard-Jones potential, 4(r⁻¹² − r⁻⁶), and each atom has a mass of 1.
const (
	cutoff = 2.5
	// The potential is shifted by its value at the cutoff, so that a pair's energy does not jump there.
	inverseSixth = 1 / (cutoff * cutoff * cutoff * cutoff * cutoff * cutoff)
	atCutoff     = 4 * inverseSixth * (inverseSixth - 1)
)

// vec has four parts, so that a GPU loads it at once. In a force, W is the atom's share of the potential energy.
type vec struct{ X, Y, Z, W float32 }

// state is a periodic box of atoms. It is cut into cells no narrower than the cutoff, and the atoms are kept in the order of their cells.
type state struct {
	// The velocities are half a step behind the rest, as the leapfrog method has them.
	Pos, Vel, Force backend.Buffer[vec]
	// These are the atoms after they have moved, in their old order.
	MovedPos, MovedVel backend.Buffer[vec]
	// The sort turns each moved atom's cell and number into those of each place in the new order.
	Cell, Origin backend.Buffer[int32]
	// Cell c has the atoms from Starts[c] to before Starts[c+1].
	Starts backend.Buffer[int32]

	Energy     reduce.Tally[float32] // with the cells kinetic and potential
	CellsAlong int32
	Side, Step float32
}

const kinetic, potential = 0, 1

func (s *state) cellAlong(x float32) int32 {
	return min(int32(x*(float32(s.CellsAlong)/s.Side)), s.CellsAlong-1)
}

func (s *state) cellAt(x, y, z int32) int32 { return (z*s.CellsAlong+y)*s.CellsAlong + x }

// inBox takes a coordinate that is less than a side outside.
func (s *state) inBox(x float32) float32 {
	if x < 0 {
		return x + s.Side
	} else if x >= s.Side {
		return x - s.Side
	}
	return x
}

func (v vec) plus(scale float32, w vec) vec {
	return vec{X: v.X + scale*w.X, Y: v.Y + scale*w.Y, Z: v.Z + scale*w.Z}
}

// move takes an atom one step on, and finds its cell.
//
//lockstep:kernel
func move(i int, s *state) {
	v := s.Vel.Data()[i].plus(s.Step, s.Force.Data()[i])
	p := s.Pos.Data()[i].plus(s.Step, v)
	p = vec{X: s.inBox(p.X), Y: s.inBox(p.Y), Z: s.inBox(p.Z)}
	s.MovedPos.Data()[i], s.MovedVel.Data()[i] = p, v
	s.Cell.Data()[i] = s.cellAt(s.cellAlong(p.X), s.cellAlong(p.Y), s.cellAlong(p.Z))
	s.Origin.Data()[i] = int32(i)
}

// settle fills place i of the new order. It also notes the start of its cell, if it is the first there, and of any empty ones before that.
//
//lockstep:kernel
func settle(i int, s *state) {
	origin, cells, starts := s.Origin.Data()[i], s.Cell.Data(), s.Starts.Data()
	s.Pos.Data()[i], s.Vel.Data()[i] = s.MovedPos.Data()[origin], s.MovedVel.Data()[origin]
	c := 0
	if i > 0 {
		c = int(cells[i-1]) + 1
	}
	for ; c <= int(cells[i]); c++ {
		starts[c] = int32(i)
	}
	for ; i == len(cells)-1 && c < len(starts); c++ {
		starts[c] = int32(len(cells))
	}
}

// image gives the cell that stands for one beyond a face of the box, and a coordinate as that cell sees it.
func (s *state) image(cell int32, x float32) (int32, float32) {
	if cell < 0 {
		return cell + s.CellsAlong, x + s.Side
	} else if cell >= s.CellsAlong {
		return cell - s.CellsAlong, x - s.Side
	}
	return cell, x
}

// push adds up the forces on an atom from those in the 27 cells around it. The sort is stable, so they come in the same order on every device.
//
//lockstep:kernel
func push(i int, s *state) {
	p, starts := s.Pos.Data()[i], s.Starts.Data()
	ownX, ownY, ownZ := s.cellAlong(p.X), s.cellAlong(p.Y), s.cellAlong(p.Z)
	var f vec
	for k := range int32(27) {
		cellX, x := s.image(ownX+k%3-1, p.X)
		cellY, y := s.image(ownY+k/3%3-1, p.Y)
		cellZ, z := s.image(ownZ+k/9-1, p.Z)
		c := s.cellAt(cellX, cellY, cellZ)
		for _, q := range s.Pos.Data()[starts[c]:starts[c+1]] {
			dx, dy, dz := x-q.X, y-q.Y, z-q.Z
			if r2 := dx*dx + dy*dy + dz*dz; r2 < cutoff*cutoff && r2 > 0 {
				s2 := 1 / r2
				s6 := s2 * s2 * s2
				scale := 48 * s6 * (s6 - 0.5) * s2
				f = vec{f.X + scale*dx, f.Y + scale*dy, f.Z + scale*dz, f.W + (2*s6*(s6-1) - atCutoff/2)}
			}
		}
	}
	s.Force.Data()[i] = f
}

// measure adds an atom's energies.
//
//lockstep:kernel portable
func measure(i int, s *state) {
	f := s.Force.Data()[i]
	v := s.Vel.Data()[i].plus(s.Step/2, f)
	s.Energy.Add(kinetic, (v.X*v.X+v.Y*v.Y+v.Z*v.Z)/2)
	s.Energy.Add(potential, f.W)
}
