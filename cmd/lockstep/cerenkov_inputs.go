package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputfile"
	"github.com/lockstep/lockstep/internal/npy"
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
		return in.readTable("bnd", in.bnd, in.readBoundaries)
	}
	if in.gensteps != nil {
		if err := in.findBand(); err != nil {
			return err
		}
	}
	return in.readTable("rindex", in.rindex, in.readMaterial)
}

func (in *cerenkovInputs) readTable(key, path string, read func(*inputfile.File) error) error {
	file, err := inputfile.OpenSummed(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(file); err != nil {
		return err
	}
	in.tableMeta, err = inputMeta(key, path, file)
	return err
}

func (in *cerenkovInputs) readBoundaries(file *inputfile.File) (err error) {
	in.media, err = qcerenkov.ReadMediaFrom(file.Name, file)
	return err
}

// findBand has the material sampled wherever the gensteps make light, which takes a first pass over them.
func (in *cerenkovInputs) findBand() error {
	if err := in.gensteps.Spool(); err != nil {
		return err
	}
	band, err := qcerenkov.ReadBand(in.gensteps.Name, in.gensteps)
	if err != nil {
		return err
	}
	for end, wavelength := range band {
		in.band[end] = min(max(wavelength, 1), backend.MaxTextureWidth)
	}
	return in.gensteps.Rewind()
}

func (in *cerenkovInputs) readMaterial(file *inputfile.File) error {
	table, err := qcerenkov.ReadIndex(file, qcerenkov.IndexOptions{Unit: qcerenkov.Unit(in.unit), Material: in.material, Band: in.band})
	switch {
	case errors.Is(err, qcerenkov.ErrUnit):
		return fmt.Errorf("%s: %w: give it with --unit", file.Name, err)
	case errors.Is(err, qcerenkov.ErrMaterial):
		return fmt.Errorf("%s: %w: give it with --material", file.Name, err)
	case err != nil:
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	in.note("%s: %s", file.Name, table.Summary)
	material, err := qcerenkov.NewMaterial(table.Samples, in.band)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	in.media = material.Media()
	if in.gensteps != nil {
		in.warnOfShortTable(file.Name, table.Samples)
		return nil
	}
	in.trackGensteps, err = material.Gensteps(in.track)
	return err
}

func (in *cerenkovInputs) warnOfShortTable(name string, table []qcerenkov.IndexSample) {
	const slack = 0.001 // for the rounding of energies into wavelengths
	low, high := in.band[0], in.band[1]
	first, last := table[0].Wavelength, table[len(table)-1].Wavelength
	makesLight := high > 1
	if makesLight && (low < first*(1-slack) || high > last*(1+slack)) {
		in.warn("the gensteps span %.6g to %.6g nm but %s covers %.6g to %.6g nm: its end values are used beyond that", low, high, name, first, last)
	}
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
		return nil, fmt.Errorf("%w: give --skip-other to pass over them", err)
	}
	return event, err
}

// meta is the lines that say what went into the event. It is called after newEvent.
func (in *cerenkovInputs) meta() (npy.Meta, error) {
	flags := []string{"lookup", "skip-other", "unit"}
	if in.material != "" { // left out otherwise, as in the files of releases without it
		flags = append(flags, "material")
	}
	if in.gensteps == nil {
		flags = append(flags, trackFlags...)
	}
	domain := in.media.Domain()
	settings := flagMeta(in.cmd, flags...).With("table_domain", fmt.Sprint(domain.Low, ",", domain.Step))
	if in.gensteps == nil {
		return slices.Concat(settings, in.tableMeta), nil
	}
	genstepMeta, err := inputMeta("genstep", in.genstepPath, in.gensteps)
	return slices.Concat(settings, genstepMeta, in.tableMeta), err
}
