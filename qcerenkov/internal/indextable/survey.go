package indextable

import (
	"math"
	"strings"
)

// column is what a first pass over the rows finds under one name.
type column struct {
	// numeric means that some row of full width has a number there.
	numeric bool
	// counts means that it holds only whole numbers, and not all the same: it numbers the rows.
	counts      bool
	first, last float64
	starred     Unit // of its first cell that is written as 2.5*eV
}

// looksLikeIndex reports whether the column starts with the index of a usual material.
func (c column) looksLikeIndex() bool {
	const densest = 5
	return !c.counts && 1 <= c.first && c.first <= densest
}

func (s *sheet) survey() []column {
	columns := make([]column, len(s.names))
	numbers := make([]int, len(s.names))
	fractional := make([]bool, len(s.names))
	inFullRow := make([]bool, len(s.names))
	anyFull := false
	for _, cells := range s.rows() {
		isFull := !s.by.aligns() || len(cells) >= len(s.names)
		anyFull = anyFull || isFull
		for i, cell := range cells[:min(len(cells), len(columns))] {
			number, unit, ok := parseCell(cell)
			if !ok {
				continue
			}
			c := &columns[i]
			if numbers[i] == 0 {
				c.first, c.starred = number, unit
			}
			c.last = number
			numbers[i]++
			fractional[i] = fractional[i] || number != math.Trunc(number)
			inFullRow[i] = inFullRow[i] || isFull
		}
	}
	for i := range columns {
		c := &columns[i]
		c.numeric = inFullRow[i] || !anyFull && numbers[i] > 0
		c.counts = !fractional[i] && c.first != c.last
	}
	return columns
}

// materialsIn lists the different names in a column, whatever their letter case.
func (s *sheet) materialsIn(column int) (names []string) {
	seen := map[string]bool{"": true}
	for _, cells := range s.rows() {
		name := cellAt(cells, column)
		if key := strings.ToLower(name); !seen[key] {
			seen[key] = true
			names = append(names, name)
		}
	}
	return names
}
