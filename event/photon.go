package event

import (
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

// The making of one photon, which the kernels and Explain share.

// emitters are checked gensteps, sorted by source.
type emitters struct {
	torch         []storch.Emitter
	cerenkov      []qcerenkov.Emitter
	scintillation []qscint.Emitter
	carrier       []sphoton.Photon
}

// slot says where a genstep is among the emitters.
type slot struct {
	source Source
	place  uint32
	_      uint64 // vector code reads an element of this size only once, if its items share it
}

// surroundings are what the sources call on.
type surroundings struct {
	index            func(sphoton.Arithmetic, qcerenkov.IndexLookup, *qcerenkov.Emitter) qcerenkov.Index
	emission, planck func(u float32) float32
	exhausted        func()
}

func (e *emitters) photon(program Program, s *slot, id uint64, rng *sphoton.Stream, around *surroundings) (p sphoton.Photon) {
	a := program.Arithmetic()
	switch source, place := s.source, s.place; source {
	case Scintillation:
		p = e.scintillation[place].Photon(a, rng, around.emission)
	case Cerenkov:
		step := &e.cerenkov[place]
		p = step.Photon(a, rng, around.index(a, program.Lookup(), step), around.exhausted)
	case Torch:
		p = e.torch[place].Photon(a, id, rng, around.planck)
	default:
		const spacing = 10 // mm
		p = asTorchLight(e.carrier[place])
		p.Pos[1] = cumath.FMA(float32(id), spacing, p.Pos[1])
	}
	p.SetID(id)
	return p
}

// asTorchLight flags a photon that the event was given.
func asTorchLight(p sphoton.Photon) sphoton.Photon {
	const flagBits = 0xFFFF
	p.Flag = p.Flag&^flagBits | sphoton.FlagTorch
	p.FlagMask |= sphoton.FlagTorch
	return p
}

func inputPhoton(given sphoton.Photon, id uint64) sphoton.Photon {
	p := asTorchLight(given)
	p.SetID(id)
	return p
}
