package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputfile"
	"github.com/lockstep/lockstep/internal/npy"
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

// material is one, and the rows that it was made from.
type material struct {
	*qcerenkov.Material
	rows []qcerenkov.IndexSample
}

// read gives a material that makes light within band.
func (x *indexFlags) read(a *app, band [2]float64) (material, npy.Meta, error) {
	return readInput("rindex", x.path, func(file *inputfile.File) (m material, err error) {
		table, err := qcerenkov.ReadIndex(file, qcerenkov.IndexOptions{Unit: qcerenkov.Unit(x.unit), Material: x.material, Band: band})
		switch {
		case errors.Is(err, qcerenkov.ErrUnit):
			return m, fmt.Errorf("%s: %w: give it with --unit", file.Name, err)
		case errors.Is(err, qcerenkov.ErrMaterial):
			return m, fmt.Errorf("%s: %w: give it with --material", file.Name, err)
		case err != nil:
			return m, fmt.Errorf("%s: %w", file.Name, err)
		}
		a.note("%s: %s", file.Name, table.Summary)
		m.rows = table.Samples
		m.Material, err = qcerenkov.NewMaterial(table.Samples, band)
		if err != nil {
			return m, fmt.Errorf("%s: %w", file.Name, err)
		}
		return m, nil
	})
}

// mediaFor has the material sampled over the band in which some gensteps make light.
func (x *indexFlags) mediaFor(a *app, band [2]float64) (*qcerenkov.Media, npy.Meta, error) {
	const slack = 0.001 // for the rounding of energies into wavelengths
	for end, wavelength := range band {
		band[end] = min(max(wavelength, 1), backend.MaxTextureWidth)
	}
	m, meta, err := x.read(a, band)
	if err != nil {
		return nil, nil, err
	}
	low, high := band[0], band[1]
	first, last := m.rows[0].Wavelength, m.rows[len(m.rows)-1].Wavelength
	makesLight := high > 1
	if makesLight && (low < first*(1-slack) || high > last*(1+slack)) {
		a.warn("the gensteps span %.6g to %.6g nm but %s covers %.6g to %.6g nm: its end values are used beyond that", low, high, inputfile.Name(x.path), first, last)
	}
	return m.Media(), meta, nil
}
