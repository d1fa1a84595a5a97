package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/saved"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
)

//export goEventOpen
func goEventOpen(deviceID C.handle, setup *C.const_event_setup, tokenID C.handle, result *C.handle) C.int {
	return openSource(deviceID, tokenID, result, func(ctx context.Context, s *source) error {
		if err := need(setup, "setup"); err != nil {
			return err
		}
		in, err := eventInputsOf(setup)
		if err != nil {
			return err
		}
		s.event = uint64(setup.event)
		if s.event == 0 && setup.has_event == 0 {
			if err := s.findNumber(in.gensteps.path); err != nil {
				return err
			}
		}
		if err := in.takeFolder(); err != nil {
			return err
		}
		return s.loadEvent(ctx, in)
	})
}

// eventInputs is a lockstep_event_setup.
type eventInputs struct {
	program                  event.Program
	gensteps, icdf, inphoton input
	media                    mediaInputs
	hdFactor                 int
}

func eventInputsOf(setup *C.lockstep_event_setup) (in eventInputs, err error) {
	in = eventInputs{
		gensteps: inputOf("gensteps", &setup.gensteps), icdf: inputOf("icdf", &setup.icdf), inphoton: inputOf("inphoton", &setup.inphoton),
		hdFactor: int(setup.hd_factor),
	}
	switch {
	case in.hdFactor != 0 && in.hdFactor != 10 && in.hdFactor != 20:
		return in, inputerr.Errorf("hd_factor: %d is not 20, 10 or 0", in.hdFactor)
	case in.hdFactor == 0 && setup.has_hd_factor == 0:
		in.hdFactor = qscint.OwnHDFactor
	}
	if in.program, err = event.ParseProgram(cmp.Or(C.GoString(setup.program), event.Simphony.String())); err != nil {
		return in, err
	}
	in.media, err = mediaOf(&setup.media)
	geom := C.GoString(setup.geom)
	if err != nil || geom == "" {
		return in, err
	}
	if in.media.isGiven() || in.icdf.isGiven() {
		return in, inputerr.Errorf("geom has both tables, so it cannot go with bnd, icdf or rindex")
	}
	in.media.bnd.path, in.icdf.path = saved.GeometryTable(geom, "bnd.npy"), saved.GeometryTable(geom, "icdf.npy")
	return in, nil
}

// takeFolder takes the files of a folder, if that is what was given as the gensteps.
func (in *eventInputs) takeFolder() error {
	if !saved.IsFolder(in.gensteps.path) {
		return nil
	}
	folder := saved.Event(in.gensteps.path)
	in.gensteps.path = folder.Gensteps()
	if !in.inphoton.isGiven() {
		in.inphoton.path = folder.InputPhotons()
	}
	return folder.Check()
}

// findNumber takes the event's number from its folder, and warns where 0 may be wrong.
func (s *source) findNumber(path string) error {
	if !saved.IsFolder(path) {
		if _, number := saved.EventAround(path); number != 0 {
			s.warnings = append(s.warnings, fmt.Sprintf("%s is taken as event 0, but its folder is that of event %d: name the folder, or give event", path, number))
		}
		return nil
	}
	number, origin, err := saved.Event(path).Number()
	if err != nil {
		return fmt.Errorf("%w: give event", err)
	}
	if origin == "" {
		s.warnings = append(s.warnings, path+" has no index in an NPFold_meta.txt, and is not named like A003, so it is taken as event 0: give event")
	}
	s.event = number
	return nil
}

func (s *source) loadEvent(ctx context.Context, in eventInputs) error {
	gensteps, err := readLarge(ctx, in.gensteps, event.ReadGenstepsFrom)
	if err != nil {
		return err
	}
	setup, err := s.loadTables(in, gensteps)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	e, err := event.New(s.dev, gensteps, setup)
	if err == nil {
		s.maker, s.warnings = e, append(s.warnings, e.Warnings()...)
	}
	return in.gensteps.blame(err)
}

// loadTables reads only those that the gensteps use.
func (s *source) loadTables(in eventInputs, gensteps []event.Genstep) (event.Setup, error) {
	setup := event.Setup{Program: in.program}
	contents, err := event.Survey(gensteps, in.program)
	if err != nil {
		return setup, in.gensteps.blame(err)
	}
	for _, table := range []struct {
		source  event.Source
		isGiven bool
		advice  string
		load    func() error
	}{
		{event.Cerenkov, in.media.isGiven(), "refractive indices: give geom, bnd or rindex", func() error {
			media, warnings, err := in.media.load(event.Band(gensteps))
			setup.Media, s.warnings = media, append(s.warnings, warnings...)
			return err
		}},
		{event.Scintillation, in.icdf.isGiven(), "an emission table: give geom or icdf", func() (err error) {
			setup.Emission, err = loadEmission(in.icdf, in.hdFactor)
			return err
		}},
		{event.Input, in.inphoton.isGiven(), "their array: give inphoton", func() (err error) {
			setup.Input, err = s.loadInputPhotons(in.inphoton)
			return err
		}},
	} {
		switch tally := contents.Of(table.source); {
		case tally.Gensteps == 0:
		case !table.isGiven:
			return setup, in.gensteps.blame(inputerr.Errorf("genstep %d: its %v photons need %s", tally.First, table.source, table.advice))
		default:
			if err := table.load(); err != nil {
				return setup, err
			}
		}
	}
	return setup, nil
}

// loadInputPhotons keeps a file open, but copies an array, which the caller may free.
func (s *source) loadInputPhotons(in input) (event.InputPhotons, error) {
	file, err := in.open()
	if err != nil {
		return nil, err
	}
	s.release = file.Close
	photons, err := event.OpenInput(file.Name, file, file.Size())
	if err != nil || in.array == nil {
		return photons, err
	}
	copied, err := hostmem.Make[sphoton.Photon](photons.Len())
	if err != nil {
		return nil, in.blame(err)
	}
	return event.InputSlice(copied), photons.ReadPhotons(copied, 0)
}
