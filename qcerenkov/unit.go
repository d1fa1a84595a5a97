package qcerenkov

import (
	"slices"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Unit is that of the first column of a refractive-index table.
type Unit string

// The units. The zero Unit means the one that the table's header names.
const (
	Nanometre        Unit = "nm"
	Micrometre       Unit = "um"
	ElectronVolt     Unit = "eV"
	MegaElectronVolt Unit = "MeV"
)

// ErrUnit matches the error for a table whose unit has to be given.
var ErrUnit = inputerr.Errorf("the unit is needed: nm, um, eV or MeV")

// ParseUnit reads a unit in any of its usual spellings.
func ParseUnit(name string) (Unit, error) {
	switch lower := strings.TrimSuffix(strings.ToLower(name), "s"); {
	case name == "meV": // a thousandth, not a million
	case slices.Contains([]string{"nm", "nanometer", "nanometre"}, lower):
		return Nanometre, nil
	case slices.Contains([]string{"um", "µm", "μm", "micron", "micrometer", "micrometre"}, lower):
		return Micrometre, nil
	case lower == "ev" || lower == "electronvolt":
		return ElectronVolt, nil
	case lower == "mev":
		return MegaElectronVolt, nil
	}
	return "", inputerr.Errorf("unit: %.20q is not nm, um, eV or MeV", name)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) })
}

// unitsIn lists the different units that a text names.
func unitsIn(text string) (units []Unit) {
	for _, word := range words(text) {
		if u, err := ParseUnit(word); err == nil && !slices.Contains(units, u) {
			units = append(units, u)
		}
	}
	return units
}

func (u Unit) nanometres(x float64) float64 {
	const hc = 1239.8419843320026 // eV·nm
	switch u {
	case Micrometre:
		return x * 1000
	case ElectronVolt:
		return hc / x
	case MegaElectronVolt:
		return hc / (x * 1e6)
	}
	return x
}
