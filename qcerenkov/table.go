package qcerenkov

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/text"
)

const maxTableLines = 1 << 22

// ReadIndexTable reads rows of a wavelength or an energy and a refractive index,
// rising or falling, and returns them by rising wavelength.
//
// Commas, semicolons, tabs or blanks split the columns; with any but the first,
// numbers may have decimal commas. # starts a comment, and lines of words above
// the first row are a title or a header. If unit is empty the header must name
// it: it is never guessed. A file may have 4 million lines.
func ReadIndexTable(r io.Reader, unit Unit) ([]IndexSample, error) {
	var t tableReader
	if unit != "" {
		var err error
		if t.unit, err = ParseUnit(string(unit)); err != nil {
			return nil, err
		}
	}
	lines := text.NewLines(r)
	for !t.ended && lines.Scan() {
		if lines.Number > maxTableLines {
			return nil, inputerr.Errorf("the table has more than %d lines", maxTableLines)
		}
		if err := t.take(lines.Text()); err != nil {
			return nil, inputerr.Errorf("line %d: %w", lines.Number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(t.rows) < 2 {
		return nil, inputerr.Errorf("the table needs at least 2 rows of two numbers, and has %d", len(t.rows))
	}
	if t.rows[0].Wavelength > t.rows[1].Wavelength {
		slices.Reverse(t.rows)
	}
	return t.rows, nil
}

type tableReader struct {
	header       string   // the line above the first row that names the columns
	headerIsText bool     // and not a comment
	names        []string // its cells
	named        []Unit   // by any line above the first row
	unit         Unit
	columns      int
	x, index     int
	decimalMark  string
	rows         []IndexSample
	ended        bool
}

// splitRow drops the empty cells at either end.
func splitRow(line string) []string {
	cells := strings.Fields(line)
	blanksSplit := len(cells) > 1 && !slices.ContainsFunc(cells, func(c string) bool {
		_, err := parseCell(strings.Trim(c, `"`))
		return err != nil || strings.Trim(c, ",") != c
	})
	for _, separator := range ";\t|," {
		if strings.ContainsRune(line, separator) && !blanksSplit {
			reader := csv.NewReader(strings.NewReader(strings.TrimSpace(line)))
			reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
			cells, _ = reader.Read() // with lazy quotes only an empty line fails
			break
		}
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.Trim(strings.TrimSpace(cell), `"',`))
	}
	for len(cells) > 0 && cells[0] == "" {
		cells = cells[1:]
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func parseCell(cell string) (float64, error) {
	return strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
}

func (t *tableReader) take(line string) error {
	content, comment := text.CutComment(line)
	cells := splitRow(content)
	switch {
	case t.columns == 0 && (len(cells) < 2 || countNumbers(cells[:2]) < 2):
		t.noteHeader(content, comment, len(cells) > 0)
		return nil
	case len(cells) == 0 || slices.Equal(cells, t.names):
		return nil
	case len(cells) == 2 && strings.EqualFold(cells[1], "k"): // refractiveindex.info goes on with the extinction
		t.ended = true
		return nil
	case t.columns == 0:
		if err := t.settleColumns(len(cells)); err != nil {
			return err
		}
	}
	return t.takeRow(cells)
}

func countNumbers(cells []string) (n int) {
	for _, cell := range cells {
		if _, err := parseCell(cell); err == nil {
			n++
		}
	}
	return n
}

// looksLikeRow keeps a first row with a slip in it from passing for the header.
func looksLikeRow(cells []string) bool {
	fractions := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !strings.ContainsAny(cell, ".,") })
	return len(cells) <= 3 && (countNumbers(fractions) > 0 || countNumbers(cells[:1]) > 0)
}

func (t *tableReader) noteHeader(content, comment string, hasText bool) {
	for _, u := range unitsIn(content + " " + comment) {
		if !slices.Contains(t.named, u) {
			t.named = append(t.named, u)
		}
	}
	if hasText {
		t.header, t.headerIsText = content, true
	} else if !t.headerIsText && len(words(comment)) > 0 {
		t.header = comment
	}
}

func (t *tableReader) settleColumns(columns int) error {
	names, unitText := splitRow(t.header), t.header
	t.columns, t.names, t.x, t.index = columns, names, 0, 1
	if t.headerIsText && looksLikeRow(names) {
		return fmt.Errorf("the line above it, %.60q, is not a row of two numbers: mend it, or start it with # if it is a title", t.header)
	}
	find := func(matches func(name string) bool) int { return slices.IndexFunc(names, matches) }
	hasWord := func(name string, wanted ...string) bool {
		return slices.ContainsFunc(words(strings.ToLower(name)), func(w string) bool { return slices.Contains(wanted, w) })
	}
	index := find(func(name string) bool { return hasWord(name, "n", "rindex", "ri", "refractive", "refractiveindex") })
	if index < 0 {
		index = find(func(name string) bool { return hasWord(name, "index") })
	}
	x := find(func(name string) bool {
		return unitsIn(name) != nil || hasWord(name, "wl", "wavelength", "lambda", "λ", "energy")
	})
	if len(names) == columns && x >= 0 && index >= 0 && x != index {
		t.x, t.index, unitText = x, index, names[x]
	} else if columns != 2 {
		return fmt.Errorf("%d columns, and no header that names a wavelength or energy and n among them", columns)
	}

	switch own := unitsIn(unitText); {
	case t.unit != "" && len(own) == 1 && own[0] != t.unit:
		return fmt.Errorf("unit: %s was given, but the header says %s", t.unit, own[0])
	case t.unit != "":
	case len(own) == 1:
		t.unit = own[0]
	case len(t.named) == 1:
		t.unit = t.named[0]
	case len(t.named) == 0:
		return fmt.Errorf("no header names a unit, so %w", ErrUnit)
	default:
		return fmt.Errorf("the header names %v, so %w", t.named, ErrUnit)
	}
	return nil
}

func (t *tableReader) takeRow(cells []string) error {
	if len(cells) > t.columns || len(cells) <= max(t.x, t.index) {
		return fmt.Errorf("%d columns, where the first row has %d", len(cells), t.columns)
	}
	var values [2]float64
	for i, cell := range []string{cells[t.x], cells[t.index]} {
		var err error
		if values[i], err = parseCell(cell); err != nil {
			return fmt.Errorf("%.40q is not a number", cell)
		}
		if at := strings.IndexAny(cell, ".,"); at >= 0 {
			if t.decimalMark != "" && t.decimalMark != cell[at:at+1] {
				return fmt.Errorf("%q: the table mixes points and commas in its numbers: write them with one decimal mark and no thousands mark", cell)
			}
			t.decimalMark = cell[at : at+1]
		}
	}
	if err := t.add(IndexSample{t.unit.nanometres(values[0]), values[1]}, cells[t.x]); err != nil {
		return fmt.Errorf("%w (column %d was read as %s and column %d as n: if they are swapped, say so in the header)", err, t.x+1, t.unit, t.index+1)
	}
	return nil
}

// add takes a row whose wavelength or energy the file spells as x.
func (t *tableReader) add(row IndexSample, x string) error {
	if err := row.check(); err != nil {
		return err
	}
	if n := len(t.rows); n > 0 {
		switch last := t.rows[n-1]; {
		case row == last:
			return nil
		case row.Wavelength == last.Wavelength:
			return fmt.Errorf("%s is given twice, with different indices", x)
		case n > 1 && (row.Wavelength > last.Wavelength) != (last.Wavelength > t.rows[0].Wavelength):
			return fmt.Errorf("%s is out of order: the rows must all rise or all fall", x)
		}
	}
	t.rows = append(t.rows, row)
	return nil
}
