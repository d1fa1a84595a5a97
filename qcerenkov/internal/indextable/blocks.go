package indextable

import (
	"fmt"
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
	case line.isComment:
		s.noteTitle(line)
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

func (s *sheet) noteTitle(line textLine) {
	if s.titles == nil {
		s.titles = map[string]bool{}
		for _, above := range s.above {
			s.titles[normalised(above.text)] = true
		}
	}
	if !s.titles[normalised(line.text)] {
		s.gap.title = &line
	}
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
