package indextable

import (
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

// findHeader returns the line above a row that names its columns, or nil. That is
// the nearest line of text that fits the row. A comment takes its place only if
// it tells more.
func (sp *splitter) findHeader(above []textLine, row firstRow) *header {
	var inText, inComment *header
	var units []string // of a row that is under the header
	for _, line := range slices.Backward(above[max(len(above)-headerReach, 0):]) {
		if cells := sp.split(line.text, row.by); units == nil && inText == nil && isUnitRow(cells) {
			units = cells
			continue
		}
		h := sp.fit(line, row)
		if h == nil {
			continue
		}
		h = h.withUnits(units)
		switch {
		case h.axes() == nil && slices.ContainsFunc(h.names, isNumber): // a row with a slip in it
		case !line.isComment && inText == nil:
			inText = h
		case line.isComment && h.isTelling() && (inComment == nil || !inComment.isTelling()):
			inComment = h
		case line.isComment && inComment == nil && slices.Contains(h.axes(), 0):
			inComment = h
		}
	}
	switch {
	case inText != nil && (inText.isTelling() || inComment == nil || !inComment.isTelling()):
		return inText
	case inComment == nil && len(packed(units)) == len(packed(row.cells)):
		return newHeader(textLine{}, packed(units), false)
	}
	return inComment
}

// withUnits puts a row of units into the names, if it is clear which goes where.
func (h *header) withUnits(units []string) *header {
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
	names := withoutUnitColumn(sp.split(line.text, row.by), row)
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
		splits[i] = withoutUnitColumn(names[:min(len(names), maxColumns)], row)
	}
	return splits
}

// withoutUnitColumn drops the name of a column of "*eV", whose cells have joined the numbers before them.
func withoutUnitColumn(names []string, row firstRow) []string {
	starred := slices.IndexFunc(row.cells, func(cell string) bool { return strings.Contains(cell, "*") })
	if starred >= 0 && strings.EqualFold(cellAt(names, starred+1), "unit") {
		return slices.Delete(names, starred+1, starred+2)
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
	return axis < index && isNumber(cellAt(cells, axis)) && isNumber(cellAt(cells, index)) && (len(cells) < len(h.names) || runsOn)
}
