package indextable

import (
	"strings"

	"github.com/lockstep/lockstep/internal/files/text"
)

// maxNameHashes bounds the work on one line.
const maxNameHashes = 64

var (
	// numberedName matches a line up to a # that numbers the word before it, as in "oil #1".
	numberedName = pattern(`^[^#]*\pL[ _-]?#\d`)
	// quotedHash matches a line up to a # within a quoted cell. A line that starts with one is a comment that a spreadsheet has saved.
	quotedHash = pattern(`^(?:[^"#]*"[^"#]*")*(?:[^"#]+"[^"#]*|"[^"#]+)#[^"]*"`)
	// movedHeading matches the header "# wl, n" after a spreadsheet has put its first column later.
	movedHeading = pattern(`(?i)^[^#\d]*\pL[,;\t|]# ?(` + strings.Join(axisWords, "|") + `)\b`)
)

// cutComment passes over each # that is part of a name.
func (s *sheet) cutComment(record string) (content, comment string) {
	const standIn = "_"
	masked := record
	for range maxNameHashes {
		if !strings.Contains(masked, "#") || !s.startsWithName(masked) {
			break
		}
		masked = strings.Replace(masked, "#", standIn, 1)
	}
	content, comment = text.CutComment(masked)
	return record[:len(content)], comment
}

// startsWithName reports whether the first # of a line is part of a name.
func (s *sheet) startsWithName(line string) bool {
	return numberedName().MatchString(line) || quotedHash().MatchString(line) ||
		s.nameColumn.holds(&s.splitter, line) ||
		s.header == nil && movedHeading().MatchString(line)
}

// nameColumn is where a line above the rows has a column of materials. It is known before the header is, as the first row needs it.
type nameColumn struct {
	by     separator // 0 if there is none
	column int
	isLast bool
}

// findNameColumn reports whether the line names both an axis and a material.
func (sp *splitter) findNameColumn(line string) (nameColumn, bool) {
	if !mentionsMaterial(line) {
		return nameColumn{}, false
	}
	for _, by := range []separator{';', tab, '|', comma, blanks} {
		names := trimEnd(sp.split(line, by))
		if by == blanks {
			names = groupWords(names)
		}
		h := newHeader(textLine{}, names, true)
		if columns := h.columnsOf(roleMaterial); columns != nil && h.axes() != nil {
			return nameColumn{by, columns[0], columns[0] == len(names)-1}, true
		}
	}
	return nameColumn{}, false
}

// label matches what follows a # in a name, and not in a remark: there is no space, or only a number.
var label = pattern(`^(\S| \d+\s*($|[,;|\t]))`)

// holds reports whether the first # of a line is part of a material's name.
func (c nameColumn) holds(sp *splitter, line string) bool {
	before, after, _ := strings.Cut(line, "#")
	if c.by == 0 || isBlankOrRule(before) || !label().MatchString(after) {
		return false
	}
	column := len(sp.split(before+"_", c.by)) - 1
	return column == c.column || c.by == blanks && c.isLast && column > c.column
}
