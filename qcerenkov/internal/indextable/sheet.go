package indextable

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/files/text"
)

// maxTitleBytes bounds the search for the first row. Comments do not count.
const maxTitleBytes = 256 << 10

// sheet is a table of text, cut into what stands above its rows, its header and its rows.
type sheet struct {
	splitter
	above []textLine
	// withAxis is the last few of above that mention a wavelength or an energy.
	withAxis   []textLine
	textAbove  int // bytes, without the comments
	body       []textLine
	by         separator
	nameColumn nameColumn
	gap        gap             // since the last row
	titles     map[string]bool // the lines of above, normalised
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
		line := textLine{number: lines.Number}
		record, err := wholeRecord(lines)
		content, comment := s.cutComment(record)
		line.text = joinStars(content)
		switch {
		case err != nil:
		case s.header == nil:
			err = s.takeTop(line, comment)
		case s.startsExtinction(line):
			return s, nil
		default:
			err = s.takeBelow(line, comment)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line.number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if s.header == nil {
		return nil, errNoRows
	}
	return s, nil
}

// openCell matches a line that ends within a quoted cell, other than the first.
var openCell = pattern(`^[^"#]*(?:"[^"]*"[^"#]*)*[,;\t|]"[^"]*$`)

// wholeRecord is the current line, with the later ones over which a quoted cell goes on.
func wholeRecord(lines *text.Lines) (string, error) {
	const mostLines = 64
	record := lines.Text()
	for joined := 1; strings.Count(record, `"`)%2 == 1 && (joined > 1 || openCell().MatchString(record)); joined++ {
		more := lines.Scan()
		if !more || joined == mostLines {
			return "", errors.New("a quoted cell is not closed")
		}
		record += " " + lines.Text()
	}
	return record, nil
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
		s.addAbove(line)
	}
	if !isBlankOrRule(comment) {
		s.addAbove(textLine{line.number, comment, true})
	}
	if s.textAbove > maxTitleBytes {
		return fmt.Errorf("no row of numbers is within the first %d KiB of text: is this a table?", maxTitleBytes>>10)
	}
	return nil
}

func (s *sheet) addAbove(line textLine) {
	const kept = 3 // a header, its units, and a remark
	s.above = append(s.above, line)
	if !line.isComment {
		s.textAbove += len(line.text)
	}
	if found, ok := s.findNameColumn(line.text); ok {
		s.nameColumn = found
	}
	if mentionsAxis(line.text) {
		s.withAxis = append(s.withAxis[max(len(s.withAxis)+1-kept, 0):], line)
	}
}

// tryFirstRow settles the header if the line starts the rows: if it begins with
// two numbers, or has two anywhere and fits a header that names an axis.
func (s *sheet) tryFirstRow(row firstRow) (isRow bool, err error) {
	filled := packed(row.cells)
	if !slices.ContainsFunc(filled, isNumber) || isUnitRow(row.cells) {
		return false, nil
	}
	if len(row.cells) > maxColumns {
		return false, fmt.Errorf("a table may have up to %d columns", maxColumns)
	}
	startsWithNumbers := isNumber(filled[0]) && isNumber(cellAt(filled, 1))
	// Most lines of a title are ruled out without a search of all that is above them.
	if !startsWithNumbers && (len(keep(filled, isNumber)) < 2 || !s.findHeader(s.withAxis, row).holdsAxis(row)) {
		return false, nil
	}
	found := s.findHeader(s.above, row)
	if !startsWithNumbers && !found.holdsAxis(row) {
		return false, nil
	}
	if err := s.checkLinesAbove(found, row.by); err != nil {
		return false, err
	}
	if found == nil && len(filled) != 2 {
		return false, fmt.Errorf("%d columns, and no header that names a wavelength or energy and n among them", len(filled))
	}
	if found == nil {
		found = newHeader(textLine{}, make([]string, 2), false)
	}
	s.header, s.by = s.withUpperRow(found, row), row.by
	return true, nil
}

// holdsAxis reports whether a line with some words in it is a row: it has a
// number under the axis, or is under a header that is not in doubt.
func (h *header) holdsAxis(row firstRow) bool {
	if h == nil || h.axes() == nil {
		return false
	}
	cells := row.cells
	if !h.byPlace {
		cells = packed(cells)
	}
	return h.isTelling() || isNumber(cellAt(cells, h.axes()[0]))
}

// checkLinesAbove keeps a first row with a slip in it from passing for a title. Under
// a header that is not in doubt, any line with a number is such a row. Otherwise
// only the nearest line is looked at.
func (s *sheet) checkLinesAbove(found *header, by separator) error {
	underHeader := found != nil && found.isTelling()
	for _, line := range slices.Backward(s.above) {
		isHeader := found != nil && found.line == line && found.axes() != nil
		if line.isComment && !isHeader {
			continue
		}
		cells, _ := s.splitBest(line.text)
		switch {
		case isHeader && !line.isComment || isUnitRow(cells):
			return nil
		case isHeader:
			underHeader = false
		case looksLikeRow(packed(cells)) || underHeader && found.line.number < line.number && (found.fitsAsRow(cells) || found.fitsAsRow(s.split(line.text, by))):
			return fmt.Errorf("line %d above it, %.60q, is not a row of numbers: mend it, or start it with # if it is a title", line.number, line.text)
		case !underHeader:
			return nil
		}
	}
	return nil
}

// fitsAsRow reports whether a line has a number in one of the header's columns.
func (h *header) fitsAsRow(cells []string) bool {
	return len(packed(cells)) <= len(h.names) && slices.ContainsFunc(cells, isNumber)
}

func looksLikeRow(cells []string) bool {
	const mostCells = 3 // with more it is a sentence
	isFraction := func(cell string) bool { return isNumber(cell) && strings.ContainsAny(cell, ".,") }
	return len(cells) <= mostCells && (isNumber(cellAt(cells, 0)) || slices.ContainsFunc(cells, isFraction))
}

// startsExtinction finds the header "wl,k" with which refractiveindex.info's text goes on after the index.
func (s *sheet) startsExtinction(line textLine) bool {
	if !strings.ContainsAny(line.text, "kK") {
		return false
	}
	h := s.fit(line, firstRow{[]string{"0", "0"}, s.by})
	return h != nil && strings.EqualFold(h.names[1], "k") && slices.Contains(h.axes(), 0)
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
	if last := len(s.names) - 1; s.by == blanks && len(cells) > len(s.names) && s.roles[last] == roleMaterial {
		cells = append(cells[:last], strings.Join(cells[last:], " ")) // a name of several words
	}
	linedUp := s.by == tab && len(trimEnd(cells)) > len(s.names)
	if !s.byPlace || linedUp {
		return packed(cells)
	}
	return cells
}
