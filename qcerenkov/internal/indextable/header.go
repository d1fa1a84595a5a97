package indextable

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// A header is looked for in this many lines above the first row.
	headerReach = 32
	maxColumns  = 4096
)

// textLine is a line of a table that has something on it.
type textLine struct {
	number    int
	text      string
	isComment bool
}

// header is the names of a table's columns.
type header struct {
	line  textLine
	names []string
	roles []role
	// byPlace means that an empty cell keeps its column. Otherwise empty cells are left out.
	byPlace bool
}

func newHeader(line textLine, names []string, byPlace bool) *header {
	h := &header{line: line, names: names, byPlace: byPlace}
	for _, name := range names {
		h.roles = append(h.roles, roleOf(name))
	}
	return h
}

// columnsOf lists the columns that have one of some roles.
func (h *header) columnsOf(wanted ...role) (columns []int) {
	for column, r := range h.roles {
		if slices.Contains(wanted, r) {
			columns = append(columns, column)
		}
	}
	return columns
}

// axes lists the columns that are wavelengths or energies.
func (h *header) axes() []int {
	if named := h.columnsOf(roleAxis); named != nil {
		return named
	}
	return h.columnsOf(roleAxisUnit)
}

// isTelling reports whether the header names both an axis and another quantity, as a title hardly does.
func (h *header) isTelling() bool {
	return h.axes() != nil && len(h.columnsOf(roleAxis, roleAxisUnit, roleIndex, roleDerived, roleNeverIndex)) > 1
}

// firstRow is the line to which a header must fit.
type firstRow struct {
	cells []string
	by    separator
}

// findHeader returns the line above a row that names its columns, or nil. Of the
// lines that fit the row, these are preferred in turn:
//
//  1. the nearest line of text, if it is telling, or else a telling one above a faulty row;
//  2. the nearest telling comment;
//  3. the nearest line of text;
//  4. the nearest comment that starts with an axis;
//  5. a row of units alone.
func (sp *splitter) findHeader(above []textLine, row firstRow) *header {
	var tellingText, tellingComment, nearestText, axisComment, unitsAlone *header
	var units []string
	passedRow := false
	for _, line := range slices.Backward(above[max(len(above)-headerReach, 0):]) {
		cells := sp.split(line.text, row.by)
		if units == nil && nearestText == nil && isUnitRow(cells) {
			units = cells
			continue
		}
		h := sp.fit(line, row).withUnits(units)
		namesAxis := h != nil && h.axes() != nil
		switch {
		case !line.isComment && !namesAxis && slices.ContainsFunc(cells, isNumber):
			passedRow = true
		case h == nil || h.isContradictedBy(row):
		case line.isComment && h.isTelling():
			tellingComment = cmp.Or(tellingComment, h)
		case line.isComment && slices.Contains(h.axes(), 0):
			axisComment = cmp.Or(axisComment, h)
		case !line.isComment && h.isTelling() && (nearestText == nil || passedRow):
			tellingText = cmp.Or(tellingText, h)
		case !line.isComment:
			nearestText = cmp.Or(nearestText, h)
		}
	}
	if len(packed(units)) == len(packed(row.cells)) {
		unitsAlone = newHeader(textLine{}, packed(units), false)
	}
	return cmp.Or(tellingText, tellingComment, nearestText, axisComment, unitsAlone)
}

// isReversed reports whether the header has two columns, with the index first.
func (h *header) isReversed() bool {
	return len(h.names) == 2 && h.roles[0] == roleIndex && slices.Equal(h.axes(), []int{1})
}

// isContradictedBy finds a title such as "Refractive index, wavelength in nm" above a row that starts with 300.
func (h *header) isContradictedBy(row firstRow) bool {
	first, _, _ := parseCell(packed(row.cells)[0])
	return h.isReversed() && first > maxIndex
}

// withUnits puts a row of units into the names, if it is clear which goes where.
func (h *header) withUnits(units []string) *header {
	if h == nil {
		return nil
	}
	if !h.byPlace {
		units = packed(units)
	}
	if len(units) == 0 || !h.byPlace && len(units) != len(h.names) {
		return h
	}
	names := slices.Clone(h.names)
	for column := range names {
		if unit := strings.Trim(cellAt(units, column), "()[]"); isUnit(unit) {
			names[column] += " (" + unit + ")"
		}
	}
	return newHeader(h.line, names, h.byPlace)
}

// withUpperRow is for a header of two rows, as with "Group" over "index". It joins
// an upper name to a lower one if that shows the column not to be the refractive index.
func (s *sheet) withUpperRow(h *header, row firstRow) *header {
	at := slices.Index(s.above, h.line)
	if at < 1 {
		return h
	}
	line := s.above[at-1]
	upper := s.split(line.text, row.by)
	if fitted := s.fit(line, row); fitted != nil {
		upper = fitted.names
	} else if row.by.aligns() && len(upper) == len(h.names)-1 && len(words(line.text)) == len(upper) { // nothing stands over the first column
		upper = slices.Insert(upper, 0, "")
	} else if len(upper) > len(h.names) || row.by == blanks {
		return h
	}
	mayBeTitle := len(h.names) == 2 || line.isComment != h.line.isComment // any title with a comma has two cells
	if first := cellAt(upper, 0); mayBeTitle && first != "" && roleOf(first) != roleAxis {
		return h
	}
	names := slices.Clone(h.names)
	for column, role := range h.roles {
		over := cellAt(upper, column)
		if role == roleIndex && (roleOf(over) == roleDerived || roleOf(over) == roleNeverIndex) {
			names[column] = over + " " + names[column]
		}
	}
	return newHeader(h.line, names, h.byPlace)
}

// fit splits a line into one name for each cell of the row, or returns nil.
func (sp *splitter) fit(line textLine, row firstRow) *header {
	if h := sp.fitByPlace(line, row); h != nil {
		return h
	}
	cells := packed(row.cells)
	splits := sp.splitsOf(line.text, row)
	for _, names := range splits {
		if len(names) == len(cells) {
			return newHeader(line, names, false)
		}
	}
	for _, names := range splits {
		h := newHeader(line, names, false)
		if h.fitsButForNotes(cells) {
			return h
		}
		// pandas numbers the rows from 0, which no wavelength is, in a column without a name.
		if row.by.aligns() && len(names) == len(cells)-1 && cells[0] == "0" && h.isTelling() {
			return newHeader(line, slices.Insert(names, 0, ""), false)
		}
	}
	// Of two columns, all that follows the axis is the name of the second.
	grouped := splits[len(splits)-1]
	if len(cells) == 2 && len(grouped) > 2 && roleOf(grouped[0]) == roleAxis {
		return newHeader(line, []string{grouped[0], strings.Join(grouped[1:], " ")}, false)
	}
	return nil
}

// fitByPlace takes a line that has the row's separator. Either may lack cells at its end.
func (sp *splitter) fitByPlace(line textLine, row firstRow) *header {
	names := withUnitsJoined(sp.split(line.text, row.by), row)
	if row.by == blanks || len(names) < 2 || len(names) > maxColumns {
		return nil
	}
	cells := trimEnd(row.cells)
	width := max(len(trimEnd(names)), min(len(names), len(cells))) // a last column may have no name
	h := newHeader(line, names[:width], true)
	switch {
	case len(packed(names)) < 2:
		return nil
	case row.by == tab && len(names) != len(row.cells):
		return nil
	case len(h.names) == len(cells) || len(h.names) > len(cells) && h.isTelling():
		return h
	}
	return nil
}

// wideGap parts the names of a header whose columns are lined up with blanks.
var wideGap = pattern(`\s{2,}|\t`)

// splitsOf lists the ways to read a line as names, from the surest. The last is by its words.
func (sp *splitter) splitsOf(line string, row firstRow) (splits [][]string) {
	for _, by := range separators {
		if by != blanks && strings.ContainsRune(line, rune(by)) {
			splits = append(splits, packed(sp.split(line, by)))
		}
	}
	splits = append(splits, wideGap().Split(strings.TrimSpace(line), maxColumns))
	tokens := packed(sp.split(line, blanks))
	splits = append(splits, groupWords(tokens[:min(len(tokens), maxColumns)]))
	for i, names := range splits {
		splits[i] = withUnitsJoined(names[:min(len(names), maxColumns)], row)
	}
	return splits
}

// withUnitsJoined mends a header that has a name too many because of a unit: that
// of a column of "*eV", whose cells have joined the numbers before them, or the
// second half of "Wavelength, µm".
func withUnitsJoined(names []string, row firstRow) []string {
	starred := slices.IndexFunc(row.cells, func(cell string) bool { return strings.Contains(cell, "*") })
	if starred >= 0 && strings.EqualFold(cellAt(names, starred+1), "unit") {
		return slices.Delete(names, starred+1, starred+2)
	}
	unit := slices.IndexFunc(names, func(name string) bool { return unitNamed(name) != "" })
	if len(names) > len(row.cells) && unit > 0 && roleOf(names[unit-1]) == roleAxis {
		return slices.Replace(names, unit-1, unit+1, names[unit-1]+", "+names[unit])
	}
	return names
}

// fitsButForNotes reports whether a row has numbers under the axis and the index,
// and differs only in its last columns: a note may be missing, or have several words.
func (h *header) fitsButForNotes(cells []string) bool {
	axes, indices := h.axes(), h.columnsOf(roleIndex)
	if axes == nil || indices == nil {
		return false
	}
	axis, index := axes[0], indices[len(indices)-1]
	runsOn := len(cells) > len(h.names) && !isNumber(cells[len(h.names)-1])
	lacksNotes := len(cells) < len(h.names) && len(keep(h.names[len(cells):], isNoteName)) == len(h.names)-len(cells)
	return axis < index && isNumber(cellAt(cells, axis)) && isNumber(cellAt(cells, index)) && (lacksNotes || runsOn)
}
