package event

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/photons/photonwords"
	"github.com/lockstep/lockstep/internal/photons/trace"
	"github.com/lockstep/lockstep/sphoton"
)

// Story is how one photon was made. Its String tells it to a person.
type Story struct {
	ID      uint64
	Program Program
	Place   Place
	Genstep Genstep
	Source  Source
	// Options has the seed, the offset and the event's number. The photon draws from subsequence ID.
	Options Options
	// Exhausted means that the last try at a Cerenkov wavelength was rejected too, and was used all the same.
	Exhausted bool
	// Given is the input photon or the carrier's photon that this one is a copy of.
	Given  sphoton.Photon
	Photon sphoton.Photon

	remarks []trace.Remark // each draw, and each try with its outcome, in order
}

// Explain follows one photon through the kernels' own source, run as ordinary Go. Of opts it takes the seed, the offset and the event.
func (e *Event) Explain(id uint64, opts Options) (*Story, error) {
	place, err := e.Locate(id)
	if err != nil {
		return nil, err
	}
	offset, err := opts.StreamOffset()
	if err != nil {
		return nil, err
	}
	c, err := newChecker(e.setup)
	if err != nil {
		return nil, err
	}
	s := &Story{
		ID: id, Program: e.setup.Program, Place: place, Genstep: e.gensteps[place.Genstep],
		Options: Options{Seed: opts.Seed, Offset: opts.Offset, Event: opts.Event},
	}
	s.Source, err = c.add(place.Genstep, &s.Genstep, place.First)
	switch {
	case err != nil:
		return nil, err
	case s.Source == Input:
		return s, s.takeInput(e.setup.Input)
	case s.Source == Carrier:
		s.Given = *s.Genstep.carried()
	}
	rng := (*sphoton.Stream)(trace.NewStream(opts.Seed, id, offset, func(r trace.Remark) { s.remarks = append(s.remarks, r) }))
	s.Photon = c.photon(s.Program, &slot{source: s.Source}, id, rng, s.surroundings(e.setup))
	s.fixNaNs()
	return s, nil
}

func (s *Story) takeInput(input InputPhotons) error {
	var given [1]sphoton.Photon
	err := input.ReadPhotons(given[:], s.ID)
	s.Given, s.Photon = given[0], inputPhoton(given[0], s.ID)
	return err
}

// surroundings samples the tables in the host's memory.
func (s *Story) surroundings(setup Setup) *surroundings {
	return &surroundings{
		index:    setup.Media.Index,
		emission: setup.Emission.Wavelength,
		planck: func(u float32) float32 {
			return cumath.Tex2D(planckTable(), len(planckTable()), 1, planckSampler, u, 0.5)
		},
		exhausted: func() { s.Exhausted = true },
	}
}

// fixNaNs gives a NaN from ordinary Go's arithmetic the bits that it has in a kernel. A carrier's are copies.
func (s *Story) fixNaNs() {
	words := memview.View[[16]float32](&s.Photon)
	for i, isFloat := range photonwords.AreFloats() {
		if isFloat && math.IsNaN(float64(words[i])) && s.Source != Carrier {
			words[i] = cumath.NaN()
		}
	}
}
