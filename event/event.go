// Package event replays a whole event of Opticks or Simphony. From the event's gensteps, on
// any device, it makes the photons that the program's GPU made: step 0 of its record.npy,
// bit for bit. Torch, Cerenkov, scintillation and carrier gensteps may be mixed in any order.
// Units are mm, ns and nm.
//
// The programs' bits were measured on one card, an H100, with one driver, 580.178.
//
// One kernel makes a whole event. An item is a photon of any source, so a million small gensteps are one launch,
// and every photon is stored in one statement, in whole cache lines.
package event

import (
	"errors"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
)

// Setup is the program, and what it had besides the gensteps. An event needs only the tables of its own sources.
type Setup struct {
	Program  Program
	Media    *qcerenkov.Media // for Cerenkov light
	Emission *qscint.Table    // for scintillation light
	Input    InputPhotons     // for input photons
}

// Event is checked gensteps and their tables on a device. Many goroutines may generate from it at once.
type Event struct {
	dev      backend.Device
	setup    Setup
	contents Contents
	gensteps []Genstep
	ends     []uint64 // for each genstep, the id after its last photon
	args     eventArgs
	isQuick  bool // no photon takes hundreds of tries
	warnings []string
}

// New checks the gensteps and copies them to dev. An error names the genstep, counting from 0, and its
// field. Those with no photons are not examined. The event keeps the slice for Explain, so do not change it.
//
// For Opticks, an array that is exact copies of two or more gensteps, some of them Cerenkov
// or scintillation, is taken once, with a warning: its Release build saves a large event so.
func New(dev backend.Device, gensteps []Genstep, setup Setup) (*Event, error) {
	contents, err := Survey(gensteps, setup.Program)
	if err != nil {
		return nil, err
	}
	setup, err = setup.usedBy(&contents)
	if err != nil {
		return nil, err
	}
	e := &Event{dev: dev, setup: setup, contents: contents, gensteps: gensteps[:contents.Len()]}
	if err := e.upload(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	if len(e.gensteps) < len(gensteps) {
		e.warnings = append(e.warnings, repeatsWarning(len(gensteps), len(e.gensteps)))
	}
	if setup.Emission != nil {
		e.warnings = append(e.warnings, setup.Emission.Warnings()...)
	}
	return e, nil
}

// usedBy leaves out the tables that an event does not use, and refuses to do without the others.
func (s Setup) usedBy(c *Contents) (Setup, error) {
	missing := func(source Source, field string) error {
		return inputerr.Errorf("genstep %d: its %v photons need Setup.%s", c.Of(source).First, source, field)
	}
	switch input := c.Of(Input); {
	case c.Of(Cerenkov).Gensteps > 0 && s.Media == nil:
		return s, missing(Cerenkov, "Media")
	case c.Of(Scintillation).Gensteps > 0 && s.Emission == nil:
		return s, missing(Scintillation, "Emission")
	case input.Gensteps > 0 && s.Input == nil:
		return s, missing(Input, "Input")
	case input.Gensteps > 0 && input.Photons > s.Input.Len():
		return s, inputerr.Errorf("genstep %d: numphoton: %d is more than the %d input photons", input.First, input.Photons, s.Input.Len())
	}
	if c.Of(Cerenkov).Gensteps == 0 {
		s.Media = nil
	}
	if c.Of(Scintillation).Gensteps == 0 {
		s.Emission = nil
	}
	return s, nil
}

// Close frees the event's device memory.
func (e *Event) Close() error {
	a := &e.args
	return errors.Join(
		a.Starts.Close(), a.Slots.Close(), a.Torch.Close(), a.Cerenkov.Close(), a.Scintillation.Close(), a.Carrier.Close(),
		a.Media.Close(), a.Emission.Close(), a.Planck.Close(),
	)
}

// IDs is the number of photons in the event. Their ids run from 0, on across the gensteps.
func (e *Event) IDs() uint64 { return e.contents.Photons() }

// Warnings lists what is likely to surprise in the event's photons, whose bits are still those of the program.
func (e *Event) Warnings() []string { return slices.Clone(e.warnings) }

// Place is a genstep's number, and the ids of its photons.
type Place struct {
	Genstep      int
	First, Count uint64
}

// Locate finds the genstep that makes a photon.
func (e *Event) Locate(id uint64) (Place, error) {
	if id >= e.IDs() {
		return Place{}, inputerr.Errorf("id %d lies past the event's %d photons", id, e.IDs())
	}
	number := sort.Search(len(e.ends), func(i int) bool { return e.ends[i] > id })
	count := uint64(e.gensteps[number].NumPhoton())
	return Place{number, e.ends[number] - count, count}, nil
}
