package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cmd/internal/rindex"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/qcerenkov"
)

// cerenkovInputs is what the flags of lockstep cerenkov name, once it has been read.
type cerenkovInputs struct {
	*cerenkovCommand
	media     *qcerenkov.Media
	tableMeta npy.Meta
	// The gensteps are those of a track, or of a file that is read as they go to the device.
	trackGensteps []qcerenkov.Genstep
	gensteps      *inputfile.File
}

func (in *cerenkovInputs) close() {
	if in.gensteps != nil {
		in.gensteps.Close()
	}
}

func (in *cerenkovInputs) load() (err error) {
	if in.genstepPath != "" {
		in.gensteps, err = inputfile.OpenSummed(in.genstepPath)
		if err != nil {
			return err
		}
	}
	if in.bnd != "" {
		in.media, in.tableMeta, err = readInput("bnd", in.bnd, readBoundaries)
		return err
	}
	if in.gensteps == nil {
		return in.loadTrack()
	}
	band, err := in.findBand()
	if err == nil {
		in.media, in.tableMeta, err = in.index.mediaFor(in.app, band)
	}
	return err
}

func (in *cerenkovInputs) loadTrack() error {
	material, meta, err := in.index.read(in.app, in.band, rindex.Read)
	if err != nil {
		return err
	}
	in.media, in.tableMeta = material.Media(), meta
	in.trackGensteps, err = material.Gensteps(in.track)
	return err
}

// findBand gives the wavelengths at which the gensteps make light, which takes a first pass over them.
func (in *cerenkovInputs) findBand() (band [2]float64, err error) {
	if err := in.gensteps.Spool(); err != nil {
		return band, err
	}
	band, err = qcerenkov.ReadBand(in.gensteps.Name, in.gensteps)
	if err != nil {
		return band, err
	}
	return band, in.gensteps.Rewind()
}

func (in *cerenkovInputs) newEvent(dev backend.Device) (*qcerenkov.Event, error) {
	opts := qcerenkov.EventOptions{SkipOther: in.skipOther}
	if in.lookup == "texture" {
		opts.Lookup = qcerenkov.TextureLookup
	}
	if in.gensteps == nil {
		return qcerenkov.NewEvent(dev, in.trackGensteps, in.media, opts)
	}
	event, err := qcerenkov.ReadEvent(dev, in.gensteps.Name, in.gensteps, in.media, opts)
	if errors.Is(err, qcerenkov.ErrOtherGentype) {
		return nil, fmt.Errorf("%w: give --skip-other to pass over them, or use lockstep event", err)
	}
	return event, err
}

// meta is the lines that say what went into the event. It is called after newEvent.
func (in *cerenkovInputs) meta() (npy.Meta, error) {
	flags := []string{"lookup", "skip-other", "unit"}
	if in.index.material != "" { // left out otherwise, as in the files of releases without it
		flags = append(flags, "material")
	}
	if in.gensteps == nil {
		flags = append(flags, trackFlags...)
	}
	settings := slices.Concat(flagMeta(in.cmd, flags...), domainMeta(in.media))
	if in.gensteps == nil {
		return slices.Concat(settings, in.tableMeta), nil
	}
	genstepMeta, err := inputMeta("genstep", in.genstepPath, in.gensteps)
	return slices.Concat(settings, genstepMeta, in.tableMeta), err
}
