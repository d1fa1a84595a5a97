// Package qscint is the scintillation light of Opticks and Simphony: its genstep, its
// emission table and the making of one photon. Units are mm, ns and nm.
//
// Package event runs it on a device, alone or among other sources.
package qscint

import (
	"math"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/rounding"
)

// The gentypes of scintillation. Only Opticks knows the second.
const Gentype, GentypeOpticksOnly = 16, 5

// Genstep is one step of a particle through a scintillator: a (6, 4) record of Opticks' genstep.npy.
type Genstep struct {
	Gentype   uint32
	TrackID   uint32
	MatLine   uint32 // not used: an event has one emission table
	NumPhoton uint32
	Pos       [3]float32
	Time      float32
	Delta     [3]float32 // the step as a vector
	Length    float32
	Code      int32   // the particle's PDG code
	Charge    float32 // if it is 0, all the light comes from the step's end
	Weight    float32
	Speed     float32 // the mean over the step
	_         [4]uint32
	DecayTime float32
	_         [3]uint32
}

// NewEmitter checks the fields of g that its photons depend on. An error names the field.
func NewEmitter(g Genstep) (Emitter, error) {
	if g.Gentype != Gentype && g.Gentype != GentypeOpticksOnly {
		return Emitter{}, inputerr.Errorf("gentype: %d is not of scintillation, which is %d or %d", g.Gentype, Gentype, GentypeOpticksOnly)
	}
	for _, field := range []struct {
		name   string
		values []float32
	}{
		{"pos", g.Pos[:]}, {"time", []float32{g.Time}}, {"delta", g.Delta[:]}, {"step length", []float32{g.Length}},
		{"charge", []float32{g.Charge}}, {"speed", []float32{g.Speed}}, {"decay time", []float32{g.DecayTime}},
	} {
		for _, v := range field.values {
			if !isFinite(v) {
				return Emitter{}, inputerr.Errorf("%s: %v is not a finite number", field.name, v)
			}
		}
	}
	switch {
	case g.Length < 0:
		return Emitter{}, inputerr.Errorf("step length: %v is negative", g.Length)
	case g.DecayTime < 0:
		return Emitter{}, inputerr.Errorf("decay time: %v is negative", g.DecayTime)
	case g.Speed <= 0:
		return Emitter{}, inputerr.Errorf("speed: %v is not positive", g.Speed)
	case g.Speed < rounding.LeastNormal:
		return Emitter{}, inputerr.Errorf("speed: %v is too small to divide by", g.Speed)
	}
	return Emitter{
		pos: g.Pos, time: g.Time, delta: g.Delta, length: g.Length,
		bySpeed: rounding.Simphony.Divisor(g.Speed), fastBySpeed: rounding.Opticks.Divisor(g.Speed),
		decayTime: g.DecayTime, charge: g.Charge,
	}, nil
}

func isFinite(x float32) bool { return -math.MaxFloat32 <= x && x <= math.MaxFloat32 }
