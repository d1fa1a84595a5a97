package indextable

import (
	"slices"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Unit is that of a wavelength or of a photon's energy.
type Unit string

// The units, as package qcerenkov spells them.
const (
	nanometre        Unit = "nm"
	micrometre       Unit = "um"
	electronVolt     Unit = "eV"
	kiloElectronVolt Unit = "keV"
	megaElectronVolt Unit = "MeV"
	gigaElectronVolt Unit = "GeV"

	unitList = "nm, um, eV, keV, MeV or GeV"
)

var spellings = map[string]Unit{
	"nm": nanometre, "nanometer": nanometre, "nanometre": nanometre,
	"um": micrometre, "µm": micrometre, "μm": micrometre, "micron": micrometre, "micrometer": micrometre, "micrometre": micrometre,
	"ev": electronVolt, "electronvolt": electronVolt,
	"kev": kiloElectronVolt, "mev": megaElectronVolt, "gev": gigaElectronVolt,
}

var electronVoltsIn = map[Unit]float64{electronVolt: 1, kiloElectronVolt: 1e3, megaElectronVolt: 1e6, gigaElectronVolt: 1e9}

// unitNamed is "" for a word that is not a unit.
func unitNamed(word string) Unit {
	if word == "meV" { // a thousandth, not a million
		return ""
	}
	singular := strings.TrimSuffix(strings.ToLower(word), "s")
	return spellings[singular]
}

// ParseUnit reads a unit in any of its usual spellings.
func ParseUnit(name string) (Unit, error) {
	unit := unitNamed(name)
	if unit == "" {
		return "", inputerr.Errorf("unit: %.20q is not %s", name, unitList)
	}
	return unit, nil
}

func (u Unit) isEnergy() bool { return electronVoltsIn[u] != 0 }

// nanometres turns x of this unit into a wavelength.
func (u Unit) nanometres(x float64) float64 {
	const hc = 1239.8419843320026 // eV·nm
	switch {
	case u.isEnergy():
		return hc / (x * electronVoltsIn[u])
	case u == micrometre:
		return x * 1000
	}
	return x
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) })
}

// wordAndNumber matches a word, and the number before it if there is one.
var wordAndNumber = pattern(`(\b\d+(?:[.,]\d+)?)?\s*(\pL+)`)

// unitsIn lists the different units that a text names. One that follows a number,
// as in "below 6 eV", is a remark and not the unit of a column, unless the
// number is one of ends, as in "300 to 700 nm" above a table that ends at 700.
func unitsIn(text string, ends ...float64) (units []Unit) {
	for _, match := range wordAndNumber().FindAllStringSubmatch(text, -1) {
		unit := unitNamed(match[2])
		if unit == "" || slices.Contains(units, unit) {
			continue
		}
		amount, isRemark := parseNumber(match[1])
		if !isRemark || slices.Contains(ends, amount) {
			units = append(units, unit)
		}
	}
	return units
}
