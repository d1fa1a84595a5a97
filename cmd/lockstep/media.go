package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/rindex"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/qcerenkov"
)

// The refractive indices of cerenkov and event.

func readBoundaries(file *inputfile.File) (*qcerenkov.Media, error) {
	return qcerenkov.ReadMediaFrom(file.Name, file)
}

func domainMeta(media *qcerenkov.Media) npy.Meta {
	domain := media.Domain()
	return npy.Meta{}.With("table_domain", fmt.Sprint(domain.Low, ",", domain.Step))
}

// indexFlags name the table of one material.
type indexFlags struct{ path, unit, material string }

func (x *indexFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&x.path, "rindex", "", "a table of refractive indices: text, refractiveindex.info's YAML, GDML or RINDEX.npy")
	f.StringVar(&x.unit, "unit", "", "nm, um, eV, keV, MeV or GeV, if that table does not say")
	f.StringVar(&x.material, "material", "", "the column or the material to take, if that table has several")
}

// files are those that an output must not replace.
func (x *indexFlags) files() []string {
	if isArray(x.path) {
		return withMeta(x.path)
	}
	return []string{x.path}
}

// read gives a material for light within band, by one of package rindex's readers.
func (x *indexFlags) read(a *app, band [2]float64, reader func(*inputfile.File, qcerenkov.IndexOptions) (rindex.Material, error)) (rindex.Material, npy.Meta, error) {
	return readInput("rindex", x.path, func(file *inputfile.File) (rindex.Material, error) {
		m, err := reader(file, qcerenkov.IndexOptions{Unit: qcerenkov.Unit(x.unit), Material: x.material, Band: band})
		switch {
		case errors.Is(err, qcerenkov.ErrUnit):
			return m, fmt.Errorf("%w: give it with --unit", err)
		case errors.Is(err, qcerenkov.ErrMaterial):
			return m, fmt.Errorf("%w: give it with --material", err)
		case err != nil:
			return m, err
		}
		a.note("%s: %s", file.Name, m.Table.Summary)
		a.warnOfAll(m.Warnings)
		return m, nil
	})
}

// mediaFor has the material sampled over the band in which some gensteps make light.
func (x *indexFlags) mediaFor(a *app, band [2]float64) (*qcerenkov.Media, npy.Meta, error) {
	m, meta, err := x.read(a, band, rindex.ReadForGensteps)
	if err != nil {
		return nil, nil, err
	}
	return m.Media(), meta, nil
}
