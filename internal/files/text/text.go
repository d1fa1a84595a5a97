// Package text holds what the readers of text files share.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Decode gives r as UTF-8, following its byte-order mark if it has one.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// CutComment splits a line at #, unless that starts a spreadsheet's error value,
// which stands for a lost number.
func CutComment(line string) (content, comment string) {
	content, comment, found := strings.Cut(line, "#")
	if found && slices.ContainsFunc(spreadsheetErrors, func(name string) bool { return strings.HasPrefix(comment, name) }) {
		return line, ""
	}
	return content, comment
}

var spreadsheetErrors = []string{"N/A", "DIV/0!", "VALUE!", "REF!", "NUM!", "NAME?", "NULL!"}

// Lines reads lines that end in LF, CRLF or CR.
type Lines struct {
	*bufio.Scanner
	Number int // of the current line, from 1
}

// NewLines reads the lines of r, each of at most 64 KiB.
func NewLines(r io.Reader) *Lines {
	const readBytes = 64 << 10
	lines := &Lines{Scanner: bufio.NewScanner(Decode(bufio.NewReaderSize(r, readBytes)))}
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		switch end := endOfLine(data); {
		case end < 0 || end == len(data)-1 || data[end] == '\n' || data[end+1] == '\n':
			return bufio.ScanLines(data, atEOF)
		default:
			return end + 1, data[:end], nil
		}
	})
	return lines
}

// endOfLine is bytes.IndexAny(data, "\r\n"), in a fifth of the time.
func endOfLine(data []byte) int {
	line, _, hasLF := bytes.Cut(data, []byte("\n"))
	if end := bytes.IndexByte(line, '\r'); end >= 0 || !hasLF {
		return end
	}
	return len(line)
}

// Scan moves to the next line.
func (l *Lines) Scan() bool {
	l.Number++
	return l.Scanner.Scan()
}

// Err is the error that ended Scan, if any.
func (l *Lines) Err() error {
	if errors.Is(l.Scanner.Err(), bufio.ErrTooLong) {
		return inputerr.Errorf("line %d is longer than 64 KiB: is this a text file?", l.Number)
	}
	return l.Scanner.Err()
}
