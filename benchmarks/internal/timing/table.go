package timing

import (
	"fmt"
	"math"
	"slices"
)

// Table prints a row of speeds for each job as it comes, and at the end their geometric means and the least of them.
type Table struct{ columns [][]float64 }

// NewTable prints the title and the headings.
func NewTable(title string, headings ...string) *Table {
	fmt.Printf("\n%s\n%-14s", title, "")
	for _, heading := range headings {
		fmt.Printf("%12s", heading)
	}
	fmt.Println()
	return &Table{make([][]float64, len(headings))}
}

// Add prints a row, with a speed for each heading.
func (t *Table) Add(name, note string, speeds ...float64) {
	fmt.Printf("%-14s", name)
	for k, speed := range speeds {
		t.columns[k] = append(t.columns[k], speed)
		fmt.Printf("%12.2f", speed)
	}
	fmt.Printf("   %s\n", note)
}

// End prints the last two rows, unless there have been no others.
func (t *Table) End() {
	if len(t.columns[0]) == 0 {
		return
	}
	means, leasts := fmt.Sprintf("%-14s", "mean"), fmt.Sprintf("%-14s", "least")
	for _, column := range t.columns {
		var logs float64
		for _, speed := range column {
			logs += math.Log(speed)
		}
		means += fmt.Sprintf("%12.2f", math.Exp(logs/float64(len(column))))
		leasts += fmt.Sprintf("%12.2f", slices.Min(column))
	}
	fmt.Printf("%s\n%s\n", means, leasts)
}
