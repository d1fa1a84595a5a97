// Package rindex makes the one material that a user's table of refractive indices describes.
package rindex

import (
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/qcerenkov"
)

// Material is one, and the table that it was made from.
type Material struct {
	*qcerenkov.Material
	Table    qcerenkov.IndexTable
	Warnings []string
}

// Read gives a material that makes light within the band of opts.
func Read(file *inputfile.File, opts qcerenkov.IndexOptions) (m Material, err error) {
	m.Table, err = qcerenkov.ReadIndex(file, opts)
	if err == nil {
		m.Material, err = qcerenkov.NewMaterial(m.Table.Samples, opts.Band)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", file.Name, err)
	}
	return m, nil
}

// ReadForGensteps is Read for the band in which some gensteps make light, which the table should cover.
func ReadForGensteps(file *inputfile.File, opts qcerenkov.IndexOptions) (Material, error) {
	const slack = 0.001 // for the rounding of energies into wavelengths
	for end, wavelength := range opts.Band {
		opts.Band[end] = min(max(wavelength, 1), backend.MaxTextureWidth)
	}
	m, err := Read(file, opts)
	if err != nil {
		return m, err
	}
	low, high, rows := opts.Band[0], opts.Band[1], m.Table.Samples
	first, last := rows[0].Wavelength, rows[len(rows)-1].Wavelength
	makesLight := high > 1
	if makesLight && (low < first*(1-slack) || high > last*(1+slack)) {
		m.Warnings = append(m.Warnings, fmt.Sprintf("the gensteps span %.6g to %.6g nm but %s covers %.6g to %.6g nm: its end values are used beyond that", low, high, file.Name, first, last))
	}
	return m, nil
}
