package indextable

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// axesAgreeWithin allows for the rounding of a table that gives both a wavelength and an energy.
const axesAgreeWithin = 0.02

// readColumns reads a table of text in three steps: it finds the header and the
// rows, chooses the columns, and reads the numbers in them.
func readColumns(r io.Reader, opts Options) (extract, error) {
	s, err := readSheet(r)
	if err != nil {
		return extract{}, err
	}
	columns := s.survey()
	chosen, err := chooser{s, columns, opts}.choose()
	if err != nil {
		return extract{}, err
	}
	reader := rowReader{sheet: s, columns: columns, choice: chosen}
	found := extract{
		origin: reader.origin(),
		hint:   fmt.Sprintf(" (column %d was read as %s and column %d as n; if they are swapped, say so in the header)", chosen.column+1, chosen.unit, chosen.index+1),
	}
	material := "" // a name holds for the rows below it that leave theirs empty
	for line, cells := range s.rows() {
		material = cmp.Or(cellAt(cells, chosen.materialColumn), material)
		if chosen.material != "" && !strings.EqualFold(material, chosen.material) {
			continue
		}
		if err := reader.checkDecimalMarks(cells); err != nil {
			return extract{}, fmt.Errorf("line %d: %w", line.number, err)
		}
		found.rows = append(found.rows, reader.read(place{"line", line.number}, cells))
	}
	return found, nil
}

// rowReader takes the chosen numbers from each row.
type rowReader struct {
	*sheet
	columns []column
	choice
	decimalMark byte
}

func (r *rowReader) describe(column int) string {
	if r.names[column] == "" {
		return fmt.Sprintf("column %d", column+1)
	}
	return fmt.Sprintf("column %d (%.60q)", column+1, r.names[column])
}

func (r *rowReader) origin() string {
	origin := fmt.Sprintf("n is %s, against %s in %s", r.describe(r.index), r.describe(r.column), r.unit)
	if r.material != "" {
		origin += fmt.Sprintf(", in the rows of %.60q", r.material)
	}
	return origin
}

// checkDecimalMarks refuses 1,000 beside 1.35, where one mark may be for thousands.
func (r *rowReader) checkDecimalMarks(cells []string) error {
	for _, cell := range []string{cellAt(cells, r.column), cellAt(cells, r.index)} {
		at := strings.IndexAny(cell, ".,")
		if at < 0 || !isNumber(cell) {
			continue
		}
		if r.decimalMark != 0 && r.decimalMark != cell[at] {
			return fmt.Errorf("%.40q: the table mixes points and commas in its numbers: write them with one decimal mark and no thousands mark", cell)
		}
		r.decimalMark = cell[at]
	}
	return nil
}

func (r *rowReader) read(at place, cells []string) row {
	if !slices.ContainsFunc(cells, isNumber) {
		return unreadableRow(at, fmt.Errorf("%.40q has no numbers: start it with # if it is a note", strings.Join(cells, " ")))
	}
	if err := r.checkWidth(cells); err != nil {
		return unreadableRow(at, err)
	}
	x, unit, ok := parseCell(cellAt(cells, r.column))
	if !ok {
		return unreadableRow(at, r.notANumber(cells, r.column))
	}
	index, ok := parseNumber(cellAt(cells, r.index))
	found := newRow(at, x, cmp.Or(unit, r.unit), index)
	if !ok {
		found.fault = r.notANumber(cells, r.index)
		return found
	}
	found.fault = r.checkOtherAxes(cells, found.Wavelength)
	return found
}

func (r *rowReader) notANumber(cells []string, column int) error {
	cell := cellAt(cells, column)
	if cell == "" {
		return fmt.Errorf("%s is empty", r.describe(column))
	}
	return fmt.Errorf("%.40q is not a number, in %s", cell, r.describe(column))
}

// checkWidth refuses a row whose cells may not be under their names. Where empty
// cells leave no trace, a short row passes only if it lacks nothing but words.
func (r *rowReader) checkWidth(cells []string) error {
	width := len(r.names)
	if len(trimEnd(cells)) > width {
		noteRunsOn := r.by == blanks && !r.columns[width-1].numeric && !isNumber(cells[width-1])
		if !noteRunsOn {
			return fmt.Errorf("%d cells, where the table has %d columns", len(trimEnd(cells)), width)
		}
	}
	if len(cells) >= width || r.byPlace && !r.by.aligns() {
		return nil
	}
	for i, c := range r.columns {
		if c.numeric && !isNumber(cellAt(cells, i)) {
			return fmt.Errorf("%d cell(s), where the table has %d columns: one is empty or missing", len(cells), width)
		}
	}
	return nil
}

func (r *rowReader) checkOtherAxes(cells []string, wavelength float64) error {
	for _, other := range r.others {
		x, unit, ok := parseCell(cellAt(cells, other.column))
		otherWavelength := cmp.Or(unit, other.unit).nanometres(x)
		if ok && !(math.Abs(otherWavelength/wavelength-1) <= axesAgreeWithin) {
			return fmt.Errorf("%s and %s give different wavelengths: keep only the one that n goes with", r.describe(r.column), r.describe(other.column))
		}
	}
	return nil
}
