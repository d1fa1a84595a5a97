package indextable

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
)

// sheet is a table of text, cut into what stands above its rows, its header and its rows.
type sheet struct {
	splitter
	above []textLine
	body  []textLine
	by    separator
	// header has empty names if the table has none.
	*header
}

func readSheet(r io.Reader) (*sheet, error) {
	s := new(sheet)
	lines := text.NewLines(r)
	for lines.Scan() {
		if lines.Number > maxRows {
			return nil, fmt.Errorf("the table has more than %d lines", maxRows)
		}
		content, comment := text.CutComment(lines.Text())
		line := textLine{number: lines.Number, text: joinStars(content)}
		var err error
		switch {
		case s.header == nil:
			err = s.takeTop(line, comment)
		case s.startsExtinction(line):
			return s, nil
		case !isBlankOrRule(line.text) && line.text != s.header.line.text:
			s.body = append(s.body, line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line.number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if s.header == nil {
		return nil, errors.New("the table needs at least 2 rows of two numbers, and has none")
	}
	return s, nil
}

// takeTop takes a line of the title or the header, or else the first row.
func (s *sheet) takeTop(line textLine, comment string) error {
	if !isBlankOrRule(line.text) {
		cells, by := s.splitBest(line.text)
		isRow, err := s.tryFirstRow(firstRow{cells, by})
		if isRow || err != nil {
			s.body = append(s.body, line)
			return err
		}
		s.above = append(s.above, line)
	}
	if !isBlankOrRule(comment) {
		s.above = append(s.above, textLine{line.number, comment, true})
	}
	return nil
}

// tryFirstRow settles the header if the line starts the rows: if it begins with
// two numbers, or has any number and fits a header that names an axis.
func (s *sheet) tryFirstRow(row firstRow) (isRow bool, err error) {
	filled := packed(row.cells)
	if !slices.ContainsFunc(filled, isNumber) || isUnitRow(row.cells) {
		return false, nil
	}
	if len(row.cells) > maxColumns {
		return false, fmt.Errorf("a table may have up to %d columns", maxColumns)
	}
	found := s.findHeader(s.above, row)
	startsWithNumbers := isNumber(filled[0]) && isNumber(cellAt(filled, 1))
	if !startsWithNumbers && (found == nil || !found.holdsAxis(row)) {
		return false, nil
	}
	if err := s.checkLineAbove(found); err != nil {
		return false, err
	}
	if found == nil && len(filled) != 2 {
		return false, fmt.Errorf("%d columns, and no header that names a wavelength or energy and n among them", len(filled))
	}
	if found == nil {
		found = newHeader(textLine{}, make([]string, 2), false)
	}
	s.header, s.by = found, row.by
	return true, nil
}

// holdsAxis reports whether a line with some words in it is a row: it has a
// number under the axis, or two numbers under a header that is not in doubt.
func (h *header) holdsAxis(row firstRow) bool {
	cells := row.cells
	if !h.byPlace {
		cells = packed(cells)
	}
	numbers := len(keep(cells, isNumber))
	axes := h.axes()
	return axes != nil && numbers >= 2 && (h.isTelling() || isNumber(cellAt(cells, axes[0])))
}

// checkLineAbove keeps a first row with a slip in it from passing for a title or a header.
func (s *sheet) checkLineAbove(found *header) error {
	for _, line := range slices.Backward(s.above) {
		if line.isComment {
			continue
		}
		cells, _ := s.splitBest(line.text)
		if isUnitRow(cells) || found != nil && found.line == line && found.axes() != nil {
			return nil
		}
		underHeader := found != nil && found.isTelling() && found.line.number < line.number
		if looksLikeRow(packed(cells), underHeader) {
			return fmt.Errorf("line %d above it, %.60q, is not a row of numbers: mend it, or start it with # if it is a title", line.number, line.text)
		}
		return nil
	}
	return nil
}

func looksLikeRow(cells []string, underHeader bool) bool {
	const mostCells = 3 // with more, and no header above, it is a sentence
	isFraction := func(cell string) bool { return isNumber(cell) && strings.ContainsAny(cell, ".,") }
	hasValue := isNumber(cellAt(cells, 0)) || slices.ContainsFunc(cells, isFraction)
	return hasValue && (underHeader || len(cells) <= mostCells)
}

// startsExtinction finds the header "wl,k" with which refractiveindex.info's text goes on after the index.
func (s *sheet) startsExtinction(line textLine) bool {
	if !strings.ContainsAny(line.text, "kK") {
		return false
	}
	h := s.fit(line, firstRow{[]string{"0", "0"}, s.by})
	return h != nil && strings.EqualFold(h.names[1], "k") && !isNumber(h.names[0])
}

// rows yields the cells of each row, as the header counts columns.
func (s *sheet) rows() iter.Seq2[textLine, []string] {
	return func(yield func(textLine, []string) bool) {
		for _, line := range s.body {
			if !yield(line, s.cellsOf(line)) {
				return
			}
		}
	}
}

func (s *sheet) cellsOf(line textLine) []string {
	cells := s.split(line.text, s.by)
	if len(cells) < 2 { // a row that was typed in another way
		cells, _ = s.splitBest(line.text)
	}
	linedUp := s.by == tab && len(trimEnd(cells)) > len(s.names)
	if !s.byPlace || linedUp {
		return packed(cells)
	}
	return cells
}
