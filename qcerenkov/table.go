package qcerenkov

import (
	"io"

	"github.com/lockstep/lockstep/qcerenkov/internal/indextable"
)

// Unit is that of the wavelengths or energies of a refractive-index table.
type Unit string

// The units. The zero Unit means the one that the table names.
const (
	Nanometre        Unit = "nm"
	Micrometre       Unit = "um"
	ElectronVolt     Unit = "eV"
	KiloElectronVolt Unit = "keV"
	MegaElectronVolt Unit = "MeV"
	GigaElectronVolt Unit = "GeV"
)

// ParseUnit reads a unit in any of its usual spellings.
func ParseUnit(name string) (Unit, error) {
	unit, err := indextable.ParseUnit(name)
	return Unit(unit), err
}

var (
	// ErrUnit matches the error for a table whose unit has to be given.
	ErrUnit = indextable.ErrUnit
	// ErrMaterial matches the error for a table of several materials, which lists them.
	ErrMaterial = indextable.ErrMaterial
)

// IndexOptions supply what a table may leave open.
type IndexOptions struct {
	// Unit is needed if the table names none: it is never guessed.
	Unit Unit
	// Material is needed if the table has several. It is the name of a column,
	// a name in a column "material", or a GDML material, with or without its address.
	Material string
	// Band is the wavelengths at which light will be made, in nm. A faulty row far
	// from them is passed over. The zero Band means 60 to 820 nm.
	Band [2]float64
}

// IndexTable is the refractive index of one material.
type IndexTable struct {
	Samples []IndexSample // by rising wavelength, ready for NewMaterial
	// Summary is one line that says which columns, unit and range were used.
	Summary string
}

// ReadIndex reads a table of refractive indices in any of these forms, which it
// tells by their content:
//
//   - text, whose columns are chosen by their headers;
//   - refractiveindex.info's YAML, with a table or any of its nine formulas;
//   - GDML, with the RINDEX property of a material;
//   - Opticks' RINDEX.npy, of shape (n, 2).
//
// Whatever could be read in two ways is refused. docs/formats.md has the rules and the limits.
func ReadIndex(r io.Reader, opts IndexOptions) (IndexTable, error) {
	wanted := indextable.Options{Material: opts.Material, Band: opts.Band}
	if opts.Band == [2]float64{} {
		wanted.Band = [2]float64{domainLow, domainHigh}
	}
	if opts.Unit != "" {
		var err error
		wanted.Unit, err = indextable.ParseUnit(string(opts.Unit))
		if err != nil {
			return IndexTable{}, err
		}
	}
	table, err := indextable.Read(r, wanted)
	if err != nil {
		return IndexTable{}, err
	}
	samples := make([]IndexSample, len(table.Samples))
	for i, s := range table.Samples {
		samples[i] = IndexSample(s)
	}
	return IndexTable{samples, table.Summary}, nil
}
