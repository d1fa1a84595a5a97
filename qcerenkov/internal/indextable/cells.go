package indextable

import (
	"bufio"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// separator splits a line into cells.
type separator rune

const (
	tab    separator = '\t'
	blanks separator = ' ' // any run of white space
	comma  separator = ','
)

// separators are in order of preference. A comma comes last, as it may be a decimal mark.
var separators = []separator{';', tab, '|', blanks, comma}

// aligns reports whether people also use s to line columns up, so that a cell's place cannot be trusted.
func (s separator) aligns() bool { return s == tab || s == blanks }

// splitter splits lines with encoding/csv, through one buffer.
type splitter struct{ buffer bufio.Reader }

// split keeps empty cells in their places, except between blanks.
func (sp *splitter) split(line string, by separator) []string {
	if by == blanks {
		line = strings.Join(strings.Fields(line), " ")
	}
	sp.buffer.Reset(strings.NewReader(line))
	reader := csv.NewReader(&sp.buffer)
	reader.Comma = rune(by)
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = by != tab
	cells, _ := reader.Read() // with lazy quotes only an empty line fails
	for i, cell := range cells {
		cells[i] = unquoted(cell)
	}
	return cells
}

// unquoted keeps the primes of a name.
func unquoted(cell string) string {
	cell = strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || c == '"' })
	if strings.HasPrefix(cell, "'") {
		return strings.TrimSpace(strings.Trim(cell, "'"))
	}
	return cell
}

// splitBest splits by whichever separator gives the most numbers.
func (sp *splitter) splitBest(line string) (cells []string, by separator) {
	most := -1
	for _, candidate := range separators {
		if candidate != blanks && !strings.ContainsRune(line, rune(candidate)) {
			continue
		}
		parts := sp.split(line, candidate)
		numbers := len(keep(parts, isNumber))
		if candidate.aligns() && slices.ContainsFunc(parts, edgedByComma) {
			continue // as in "300 , 1.35"
		}
		if numbers > most {
			cells, by, most = parts, candidate, numbers
		}
	}
	return cells, by
}

func edgedByComma(cell string) bool { return strings.Trim(cell, ",") != cell }

func isFilled(cell string) bool { return cell != "" }

// packed leaves out the empty cells.
func packed(cells []string) []string { return keep(cells, isFilled) }

// trimEnd leaves out the empty cells at the end.
func trimEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// cellAt is empty past the end.
func cellAt(cells []string, column int) string {
	if column >= len(cells) {
		return ""
	}
	return cells[column]
}

// starGap matches what may part a number from Geant4's "*eV".
var starGap = pattern(`([\d.])["\s,;|]*\*\s*(\pL)`)

// joinStars makes one cell of a number and the unit that multiplies it.
func joinStars(line string) string {
	if !strings.Contains(line, "*") {
		return line
	}
	return starGap().ReplaceAllString(line, "$1*$2")
}

// parseNumber takes a decimal point or a decimal comma.
func parseNumber(text string) (float64, bool) {
	if edgedByComma(text) {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return number, err == nil
}

// parseCell reads a number, with its unit if it is written as 2.5*eV.
func parseCell(cell string) (number float64, unit Unit, ok bool) {
	digits, factor, hasFactor := strings.Cut(cell, "*")
	if hasFactor {
		unit = unitNamed(factor)
	}
	number, ok = parseNumber(digits)
	return number, unit, ok && (!hasFactor || unit != "")
}

func isNumber(cell string) bool {
	_, _, ok := parseCell(cell)
	return ok
}

// isBlankOrRule reports whether a line has only separators, or the dashes that underline a header.
func isBlankOrRule(line string) bool {
	return !strings.ContainsFunc(line, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
}
