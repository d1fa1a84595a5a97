package indextable

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

var (
	// gdmlSign also matches the part of a geometry that holds only its materials, or only matrices.
	gdmlSign = pattern(`(?i)(^|[\r\n>])\s*<(gdml|materials?|define|matrix)[\s>]`)
	// address is how Geant4 ends the names that it writes.
	address = pattern(`(?i)0x[0-9a-f]+$`)
)

// geometry is what a GDML file says of refractive indices.
type geometry struct {
	matrices  map[string]matrix
	materials []material // those that have a RINDEX
	// ofSurfaces has the matrices to which something other than a material refers.
	ofSurfaces   map[string]bool
	hasMaterials bool
}

type matrix struct {
	columns, values string
	contradicted    bool // by another of its name
}

type material struct{ name, matrix string }

func withoutAddress(name string) string { return address().ReplaceAllString(name, "") }

// readGDML reads the matrix to which a material's RINDEX property refers, or one of a file of bare matrices.
func readGDML(r io.Reader, opts Options) (extract, error) {
	g, err := parseGeometry(r)
	if err != nil {
		return extract{}, err
	}
	name, origin, err := g.chooseMatrix(opts.Material)
	if err != nil {
		return extract{}, err
	}
	rows, units, err := g.matrices[name].rows(opts)
	if err != nil {
		return extract{}, fmt.Errorf("the matrix %.60q: %w", name, err)
	}
	return extract{
		rows:   rows,
		origin: fmt.Sprintf("n is %s, against the energy in %s", origin, strings.Join(units, " and ")),
		hint:   fmt.Sprintf(" (in the matrix %.60q)", name),
	}, nil
}

// chooseMatrix also says what the matrix is.
func (g *geometry) chooseMatrix(wanted string) (name, origin string, err error) {
	if !g.hasMaterials {
		name, err = g.chooseBareMatrix(wanted)
		return name, fmt.Sprintf("the matrix %.60q", name), err
	}
	chosen, err := g.choose(wanted)
	if err != nil {
		return "", "", err
	}
	if _, defined := g.matrices[chosen.matrix]; !defined {
		return "", "", fmt.Errorf("the RINDEX of %.60q is the matrix %.60q, which this file does not define", chosen.name, chosen.matrix)
	}
	return chosen.matrix, fmt.Sprintf("the RINDEX of %.60q", withoutAddress(chosen.name)), nil
}

func parseGeometry(r io.Reader) (*geometry, error) {
	decoder := xml.NewDecoder(r)
	decoder.Strict = false // an entity that stands for another file is left as it is
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	g := &geometry{matrices: map[string]matrix{}, ofSurfaces: map[string]bool{}}
	owner := "" // the open material: a surface has properties too
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return g, nil
		} else if err != nil {
			return nil, fmt.Errorf("GDML: %w", err)
		}
		switch element := token.(type) {
		case xml.StartElement:
			name := attribute(element, "name")
			switch strings.ToLower(element.Name.Local) {
			case "matrix":
				g.define(name, matrix{columns: attribute(element, "coldim"), values: attribute(element, "values")})
			case "material":
				owner, g.hasMaterials = name, true
			case "property":
				if owner == "" {
					g.ofSurfaces[attribute(element, "ref")] = true
				}
				if owner != "" && strings.EqualFold(withoutAddress(name), "RINDEX") {
					g.materials = append(g.materials, material{owner, attribute(element, "ref")})
				}
			}
		case xml.EndElement:
			if strings.EqualFold(element.Name.Local, "material") {
				owner = ""
			}
		}
	}
}

func (g *geometry) define(name string, m matrix) {
	earlier, twice := g.matrices[name]
	m.contradicted = twice && earlier != m
	g.matrices[name] = m
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if strings.EqualFold(a.Name.Local, name) {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

func (g *geometry) choose(wanted string) (material, error) {
	if len(g.materials) == 0 {
		return material{}, errors.New("there is no refractive index in it: no material has the property RINDEX, and other files that it includes are not read")
	}
	var names, shortNames []string
	for _, m := range g.materials {
		names = append(names, m.name)
		shortNames = append(shortNames, withoutAddress(m.name))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(shortNames)))) < len(names) {
		shortNames = names // only their addresses tell them apart
	}
	if wanted == "" && len(names) == 1 {
		return g.materials[0], nil
	}
	if wanted == "" {
		return material{}, fmt.Errorf("it has the refractive indices of %s, so %w", quoted(shortNames), ErrMaterial)
	}
	matches := closestMatches(names, func(name string) bool { return name == wanted },
		func(name string) bool { return withoutAddress(name) == wanted },
		func(name string) bool {
			return strings.EqualFold(name, wanted) || strings.EqualFold(withoutAddress(name), wanted)
		})
	switch len(matches) {
	case 0:
		return material{}, fmt.Errorf("material: %.60q is not among those that have a RINDEX: %s", wanted, quoted(shortNames))
	case 1:
		return g.materials[slices.Index(names, matches[0])], nil
	}
	return material{}, fmt.Errorf("material: %.60q could be any of %s: give the whole name", wanted, quoted(matches))
}

// rows also lists the units of the energies.
func (m matrix) rows(opts Options) (rows []row, units []string, err error) {
	values := listed(joinStars(m.values))
	switch {
	case m.contradicted:
		return nil, nil, errors.New("it is defined twice, with different values")
	case m.columns != "2":
		return nil, nil, fmt.Errorf("coldim is %.20q, but a RINDEX has 2 columns", m.columns)
	case len(values)%2 != 0 || len(values) > 2*maxRows:
		return nil, nil, fmt.Errorf("its %d values are not up to %d pairs of an energy and an index", len(values), maxRows)
	}
	bareUnit := megaElectronVolt
	if opts.Unit.isEnergy() {
		bareUnit = opts.Unit
	}
	for pair := range slices.Chunk(values, 2) {
		energy, unit, err := parseEnergy(pair[0], bareUnit)
		if err != nil {
			return nil, nil, err
		}
		index, err := strconv.ParseFloat(pair[1], 64)
		if err != nil {
			return nil, nil, fmt.Errorf("the expression %.60q is not read: write the index as a number", pair[1])
		}
		if err := opts.checkUnit(unit, "GDML"); err != nil {
			return nil, nil, err
		}
		if !slices.Contains(units, string(unit)) {
			units = append(units, string(unit))
		}
		rows = append(rows, newRow(place{"pair", len(rows) + 1}, energy, unit, index))
	}
	if opts.Unit == "" && !strings.Contains(m.values, "*") {
		err = checkBareEnergies(rows, opts.Band)
	}
	return rows, units, err
}

// checkBareEnergies refuses energies that miss the band in GDML's MeV, and that another unit would put in it.
func checkBareEnergies(rows []row, band [2]float64) error {
	const misses, spans, hasRows = 0, 1, 2
	fit := func(unit Unit) int {
		shortest, longest := math.Inf(1), 0.0
		for _, r := range rows {
			sample := Sample{Wavelength: unit.nanometres(r.x)}
			if sample.isIn(band) {
				return hasRows
			}
			shortest, longest = min(shortest, sample.Wavelength), max(longest, sample.Wavelength)
		}
		if shortest < band[0] && band[1] < longest {
			return spans
		}
		return misses
	}
	const problem = "in MeV, which is GDML's unit, none of its energies is between %.6g and %.6g nm: they seem to be in %s, so %w"
	switch asWritten := fit(megaElectronVolt); {
	case fit(gigaElectronVolt) > asWritten:
		return fmt.Errorf(problem, band[0], band[1], "GeV, as ROOT and DD4hep write them", ErrUnit)
	case fit(electronVolt) > asWritten:
		return fmt.Errorf(problem, band[0], band[1], "eV", ErrUnit)
	}
	return nil
}

// parseEnergy reads a bare number, or a number times a unit of energy.
func parseEnergy(value string, unit Unit) (float64, Unit, error) {
	number, factor, hasFactor := strings.Cut(value, "*")
	if hasFactor {
		unit = unitNamed(factor)
	}
	energy, err := strconv.ParseFloat(number, 64)
	if err != nil || !unit.isEnergy() {
		return 0, "", fmt.Errorf("the expression %.60q is not read: write the energy as a number of MeV, or as in 2.5*eV", value)
	}
	return energy, unit, nil
}
