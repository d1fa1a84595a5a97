package indextable

import (
	"fmt"
	"slices"
	"strings"
)

// gap is what stands between two rows. A header that is repeated there starts a
// new page of the table, unless it has another title, which makes it another table.
type gap struct {
	header, title *textLine
}

func normalised(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// takeBelow takes the text or the comment of a line under the first row.
func (s *sheet) takeBelow(line textLine) error {
	switch {
	case isBlankOrRule(line.text):
	case s.isHeaderAgain(line):
		s.gap.header = &line
	case line.isComment && s.isAnotherHeader(line):
		s.gap = gap{&line, &line}
	case line.isComment:
		s.noteTitle(line)
	case s.gap.header != nil && isUnitRow(s.cellsOf(line)) && s.isAbove(line):
	default:
		s.body = append(s.body, line)
		if s.gap.header == nil && s.gap.title == nil && strings.ContainsAny(line.text[:1], "0123456789") {
			return nil // as nearly every line does
		}
		if len(keep(s.cellsOf(line), isNumber)) < 2 {
			s.noteTitle(line)
			return nil
		}
		return s.endGap()
	}
	return nil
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
	if between.header == nil || between.title == nil {
		return nil
	}
	return fmt.Errorf("another table starts here, as line %d repeats the header with the title %.60q: keep one table, or name each row's material in a column",
		between.header.number, strings.TrimSpace(between.title.text))
}
