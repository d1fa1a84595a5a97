package indextable

import (
	"fmt"
	"slices"
	"strings"
)

// axis is a column of wavelengths or energies.
type axis struct {
	column int
	unit   Unit
}

// choice is the part of a sheet that is read.
type choice struct {
	axis
	// others are further axes, which must agree with the one that is used.
	others []axis
	index  int
	// material is "" unless only the rows with that name in materialColumn are read.
	material       string
	materialColumn int
}

// chooser picks columns by their names, and never guesses between two.
type chooser struct {
	*sheet
	columns []column
	opts    Options
}

func (c chooser) choose() (chosen choice, err error) {
	axes, err := c.axisColumns()
	if err != nil {
		return choice{}, err
	}
	chosen.material, chosen.materialColumn, err = c.chooseRows()
	if err != nil {
		return choice{}, err
	}
	wantedColumn := c.opts.Material
	if strings.EqualFold(wantedColumn, chosen.material) {
		wantedColumn = ""
	}
	chosen.index, err = c.chooseIndex(axes, wantedColumn)
	if err != nil {
		return choice{}, err
	}
	chosen.axis, chosen.others, err = c.chooseAxis(axes)
	return chosen, err
}

// axisColumns lists the wavelengths and energies. Of two columns the first is
// the axis, unless the header names both the other way round.
func (c chooser) axisColumns() ([]int, error) {
	axes := c.axes()
	for i, found := range c.columns {
		if axes == nil && found.starred != "" {
			axes = []int{i}
		}
	}
	switch {
	case c.isReversed() && !c.byPlace && strings.Contains(c.line.text, ",") && len(words(c.names[1])) > 2:
		return nil, fmt.Errorf("line %d may be a title, or a header that puts n first: write a plain header under it", c.line.number)
	case c.isReversed() || len(c.names) == 2 && c.columns[1].starred != "":
		return []int{1}, nil
	case len(c.names) == 2:
		return []int{0}, nil
	case axes == nil:
		return nil, fmt.Errorf("%d columns, and none of %s is named as a wavelength or an energy", len(c.names), quoted(c.names))
	}
	return axes, nil
}

// chooseRows picks one of the materials that a column of names may hold.
func (c chooser) chooseRows() (material string, column int, err error) {
	named := keep(c.columnsOf(roleMaterial), func(i int) bool { return !c.columns[i].numeric || c.columns[i].counts && len(c.names) > 2 })
	if named == nil {
		return "", 0, nil
	}
	column = named[0]
	materials := c.materialsIn(column)
	wanted := slices.IndexFunc(materials, func(name string) bool { return strings.EqualFold(name, c.opts.Material) })
	switch {
	case wanted >= 0:
		return materials[wanted], column, nil
	case len(materials) < 2:
		return "", 0, nil
	case c.opts.Material == "":
		return "", 0, fmt.Errorf("it has rows of %s, so %w", quoted(materials), ErrMaterial)
	}
	return "", 0, fmt.Errorf("material: %.60q is not among %s", c.opts.Material, quoted(materials))
}

func (c chooser) chooseIndex(axes []int, wanted string) (int, error) {
	values := c.valueColumns(axes)
	possible := keep(values, func(i int) bool {
		return c.roles[i] != roleNeverIndex && c.roles[i] != roleAxis && c.roles[i] != roleAxisUnit
	})
	if len(possible) == 0 {
		return 0, c.noIndex()
	}
	if wanted != "" {
		return c.chooseWanted(possible, wanted)
	}
	named := closestMatches(possible,
		func(i int) bool { return c.roles[i] == roleIndex && !c.columns[i].counts },
		func(i int) bool { return c.roles[i] == roleIndex })
	if len(named) == 1 && !isPlainIndex(c.names[named[0]]) { // such as N-BK7, beside water
		named = keep(possible, func(i int) bool { return i == named[0] || c.roles[i] == roleUnknown && c.columns[i].looksLikeIndex() })
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return 0, fmt.Errorf("the columns %s could each be the refractive index, so %w", c.quotedNames(named), ErrMaterial)
	case len(values) == 1 && c.roles[values[0]] != roleDerived: // whatever else it is called
		return values[0], nil
	}
	return 0, fmt.Errorf("no column is named n: if it is %s, %w", c.quotedNames(possible), ErrMaterial)
}

// valueColumns lists the columns of numbers, less the axes and any that numbers the rows.
func (c chooser) valueColumns(axes []int) (values []int) {
	for i, found := range c.columns {
		holdsValues := found.numeric || c.roles[i] == roleIndex || len(c.columns) == 2
		if holdsValues && !slices.Contains(axes, i) && (i > axes[0] || !found.counts) {
			values = append(values, i)
		}
	}
	return values
}

func (c chooser) noIndex() error {
	return fmt.Errorf("there is no refractive index in it: its columns are %s, and an index is not k and has no unit", quoted(c.names))
}

// chooseWanted finds a column by its name, or by a part of it: "water" finds n_water.
func (c chooser) chooseWanted(possible []int, wanted string) (int, error) {
	hasPart := func(i int) bool {
		parts := strings.FieldsFunc(c.names[i], func(r rune) bool { return strings.ContainsRune(" _()[]", r) })
		return slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, wanted) })
	}
	matches := closestMatches(possible,
		func(i int) bool { return c.names[i] == wanted },
		func(i int) bool { return strings.EqualFold(c.names[i], wanted) },
		func(i int) bool { return hasPart(i) && c.roles[i] != roleDerived })
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return 0, fmt.Errorf("material: %.60q could be any of the columns %s", wanted, c.quotedNames(matches))
	case c.line == textLine{}:
		return 0, c.opts.refuseMaterial()
	}
	return 0, fmt.Errorf("material: %.60q is not among the columns %s", wanted, c.quotedNames(possible))
}

func (c chooser) quotedNames(columns []int) string {
	var names []string
	for _, i := range columns {
		names = append(names, c.names[i])
	}
	return quoted(names)
}

// chooseAxis takes the first axis that states its unit, or the one in the unit that was given.
func (c chooser) chooseAxis(columns []int) (chosen axis, others []axis, err error) {
	var stated []axis
	for _, i := range columns {
		unit, err := c.statedUnit(i)
		if err != nil && len(columns) == 1 {
			return axis{}, nil, err
		}
		if unit != "" {
			stated = append(stated, axis{i, unit})
		}
	}
	switch {
	case stated == nil && len(columns) > 1:
		return axis{}, nil, fmt.Errorf("the columns %s could each be the wavelength or energy: put its unit in the name of the right one", c.quotedNames(columns))
	case stated == nil:
		unit, err := c.unitFromElsewhere(columns[0])
		return axis{columns[0], unit}, nil, err
	}
	at := max(slices.IndexFunc(stated, func(a axis) bool { return a.unit == c.opts.Unit }), 0)
	chosen = stated[at]
	return chosen, slices.Delete(stated, at, at+1), c.opts.checkUnit(chosen.unit, "the header")
}

// statedUnit is that of a column's cells or of its name, or "".
func (c chooser) statedUnit(column int) (Unit, error) {
	name := c.names[column]
	own := unitsIn(name)
	switch {
	case c.columns[column].starred != "":
		return c.columns[column].starred, nil
	case len(own) == 1:
		return own[0], nil
	case own == nil && hasUnit(name) && c.opts.Unit == "":
		return "", fmt.Errorf("the column %.60q is not in a unit that is read, so convert it, or else %w", name, ErrUnit)
	}
	return "", nil
}

// unitFromElsewhere is the one that was given, or the only one that the lines above the rows name.
func (c chooser) unitFromElsewhere(column int) (Unit, error) {
	if c.opts.Unit != "" {
		return c.opts.Unit, nil
	}
	var named []Unit
	for _, line := range c.above {
		if line == c.line && len(c.names) > 2 { // its units are those of other columns
			continue
		}
		for _, unit := range unitsIn(line.text, c.columns[column].first, c.columns[column].last) {
			if !slices.Contains(named, unit) {
				named = append(named, unit)
			}
		}
	}
	switch {
	case len(named) == 0:
		return "", fmt.Errorf("no header names a unit, so %w", ErrUnit)
	case len(named) > 1:
		return "", fmt.Errorf("the header names %v, so %w", named, ErrUnit)
	case contradicts(c.names[column], named[0]):
		return "", fmt.Errorf("the column %.60q cannot be in %s, which the title names, so %w", c.names[column], named[0], ErrUnit)
	}
	return named[0], nil
}

// contradicts reports whether a name says wavelength and the unit energy, or the reverse.
func contradicts(name string, unit Unit) bool {
	lower := strings.ToLower(name)
	namesEnergy := strings.Contains(lower, "energ") || lower == "e"
	return roleOf(name) == roleAxis && namesEnergy != unit.isEnergy()
}
