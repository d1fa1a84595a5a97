package indextable

import (
	"strings"

	"github.com/lockstep/lockstep/internal/text"
)

// maxNameHashes bounds the work on one line.
const maxNameHashes = 64

var (
	// numberedName matches a line up to a # that numbers the word before it, as in "oil #1".
	numberedName = pattern(`^[^#]*\pL[ _-]?#\d`)
	// label matches a line up to a # that may be part of any name: it comes before a number, or one or two letters alone.
	label = pattern(`^\s*[^#\s][^#]*#( ?\d|\pL\pL?\s*($|[,;|"\d]))`)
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
		s.mentionsMaterial && label().MatchString(line) ||
		s.header == nil && movedHeading().MatchString(line)
}
