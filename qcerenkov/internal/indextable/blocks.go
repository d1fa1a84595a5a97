package indextable

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// gap is what stands between two rows. A header that is repeated there starts a
// new page of the table, unless it has another title, which makes it another table. Rows that name their materials need no titles.
type gap struct {
	header, title *textLine
}

func normalised(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// takeBelow takes a line under the first row.
func (s *sheet) takeBelow(line textLine, comment string) error {
	remark := textLine{line.number, comment, true}
	switch {
	case isBlankOrRule(line.text):
		s.takeRemark(remark)
	case s.isHeaderAgain(line):
		s.gap.header = &line
		s.noteTitle(remark)
	case s.gap.header != nil && isUnitRow(s.cellsOf(line)) && s.isAbove(line): // the header's units, again
	default:
		s.body = append(s.body, line)
		if s.isRow(line) {
			return s.endGap()
		}
		s.noteTitle(line)
	}
	return nil
}

func (s *sheet) takeRemark(remark textLine) {
	switch {
	case isBlankOrRule(remark.text):
	case s.isHeaderAgain(remark):
		s.gap.header = &remark
	case s.isAnotherHeader(remark):
		s.gap = gap{&remark, &remark}
	default:
		s.noteTitle(remark)
	}
}

// isRow spares most rows a split: straight after another, a line that starts with a digit is taken for one.
func (s *sheet) isRow(line textLine) bool {
	return s.gap == gap{} && unicode.IsDigit(rune(line.text[0])) || len(keep(s.cellsOf(line), isNumber)) >= 2
}

func (s *sheet) isHeaderAgain(line textLine) bool {
	return strings.EqualFold(strings.TrimSpace(line.text), strings.TrimSpace(s.line.text))
}

// isAnotherHeader is true of a line with the header's axis in its place, and as many names.
func (s *sheet) isAnotherHeader(line textLine) bool {
	axes := s.axes()
	if axes == nil || !mentionsAxis(line.text) {
		return false
	}
	h := s.fit(line, firstRow{slices.Repeat([]string{"0"}, len(s.names)), s.by})
	return h != nil && len(h.names) == len(s.names) && strings.EqualFold(h.names[axes[0]], s.names[axes[0]]) && h.isTelling()
}

func (s *sheet) noteTitle(line textLine) {
	if !isBlankOrRule(line.text) && !s.isAbove(line) {
		s.gap.title = &line
	}
}

// isAbove reports whether the same text stands above the first row.
func (s *sheet) isAbove(line textLine) bool {
	if s.titles == nil {
		s.titles = map[string]bool{}
		for _, above := range s.above {
			s.titles[normalised(above.text)] = true
		}
	}
	return s.titles[normalised(line.text)]
}

func (s *sheet) endGap() error {
	between := s.gap
	s.gap = gap{}
	if between.header == nil || between.title == nil || s.columnsOf(roleMaterial) != nil {
		return nil
	}
	return fmt.Errorf("another table starts here, as line %d repeats the header with the title %.60q: keep one table, or name each row's material in a column",
		between.header.number, strings.TrimSpace(between.title.text))
}
