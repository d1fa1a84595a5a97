package diff

import (
	"math"
	"sort"
)

// binFinder is a search of a histogram's edges that first looks in a table of even cells. Most cells hold no edge.
type binFinder struct {
	edges        []float64
	start, scale float64
	// before counts the edges that lie in earlier cells.
	before [guideCells + 1]uint16
}

const guideCells = 8 * fineBins

// newBinFinder takes one edge or more, which rise.
func newBinFinder(edges []float64) *binFinder {
	f := &binFinder{edges: edges, start: edges[0], scale: guideCells / math.Abs(edges[len(edges)-1]-edges[0])}
	for _, edge := range edges {
		f.before[f.cell(edge)+1]++
	}
	for i := range guideCells {
		f.before[i+1] += f.before[i]
	}
	return f
}

// cell never falls as x rises, even if the scale is 0 or infinite.
func (f *binFinder) cell(x float64) int {
	switch place := (x - f.start) * f.scale; {
	case place >= guideCells:
		return guideCells - 1
	case place > 0:
		return int(place)
	}
	return 0
}

// bin counts the edges below x.
func (f *binFinder) bin(x float64) int {
	cell := f.cell(x)
	first, end := int(f.before[cell]), int(f.before[cell+1])
	if first == end {
		return first
	}
	return first + sort.SearchFloat64s(f.edges[first:end], x)
}
