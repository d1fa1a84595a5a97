package main

// #include "bridge.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/cmd/internal/rindex"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
)

//export goCerenkovOpen
func goCerenkovOpen(deviceID C.handle, setup *C.const_cerenkov_setup, tokenID C.handle, result *C.handle) C.int {
	return openSource(deviceID, tokenID, result, func(ctx context.Context, s *source) error {
		if err := need(setup, "setup"); err != nil {
			return err
		}
		e, err := s.newCerenkov(ctx, setup)
		if err == nil {
			s.maker, s.warnings = e, append(s.warnings, e.Warnings()...)
		}
		return err
	})
}

func (s *source) newCerenkov(ctx context.Context, setup *C.lockstep_cerenkov_setup) (*qcerenkov.Event, error) {
	media, mediaErr := mediaOf(&setup.media)
	lookup, lookupErr := choice("lookup", setup.lookup, "exact", "texture")
	opts := qcerenkov.EventOptions{SkipOther: setup.skip_other != 0}
	if lookup == "texture" {
		opts.Lookup = qcerenkov.TextureLookup
	}
	gensteps, hasTrack := inputOf("gensteps", &setup.gensteps), setup.track != C.lockstep_track{}
	switch err := errors.Join(mediaErr, lookupErr); {
	case err != nil:
		return nil, err
	case gensteps.isGiven() == hasTrack:
		return nil, inputerr.Errorf("give either gensteps or a track")
	case hasTrack && !media.rindex.isGiven():
		return nil, inputerr.Errorf("a track needs rindex")
	case hasTrack:
		return s.cerenkovOfTrack(&setup.track, media, opts)
	case !media.isGiven():
		return nil, inputerr.Errorf("give either bnd or rindex")
	}
	return s.cerenkovOfGensteps(ctx, gensteps, media, opts)
}

func (s *source) cerenkovOfTrack(t *C.lockstep_track, in mediaInputs, opts qcerenkov.EventOptions) (*qcerenkov.Event, error) {
	material, err := in.material(*memview.View[[2]float64](&t.band), rindex.Read)
	if err != nil {
		return nil, err
	}
	gensteps, err := material.Gensteps(qcerenkov.Track{
		Beta: float64(t.beta), Length: float64(t.length), Charge: float64(t.charge), Time: float64(t.time),
		Pos: *memview.View[[3]float64](&t.pos), Dir: *memview.View[[3]float64](&t.dir),
	})
	if err != nil {
		return nil, err
	}
	return qcerenkov.NewEvent(s.dev, gensteps, material.Media(), opts)
}

func (s *source) cerenkovOfGensteps(ctx context.Context, gensteps input, in mediaInputs, opts qcerenkov.EventOptions) (e *qcerenkov.Event, err error) {
	var band [2]float64
	if in.rindex.isGiven() {
		band, err = readLarge(ctx, gensteps, qcerenkov.ReadBand)
		if err != nil {
			return nil, err
		}
	}
	var media *qcerenkov.Media
	if media, s.warnings, err = in.load(band); err != nil {
		return nil, err
	}
	e, err = readLarge(ctx, gensteps, func(name string, r io.Reader) (*qcerenkov.Event, error) {
		return qcerenkov.ReadEvent(s.dev, name, r, media, opts)
	})
	if errors.Is(err, qcerenkov.ErrOtherGentype) {
		err = fmt.Errorf("%w: set skip_other to pass over them, or replay the whole event", err)
	}
	return e, err
}
