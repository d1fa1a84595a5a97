package diff

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/dataset"
)

// Report is the outcome of Values. An item is a row, or with IDs a photon's index.
type Report struct {
	Photons, IDs bool
	Items        uint64
	// Failed counts the items that are missing, or have a value that differs beyond any tolerance.
	Failed uint64
	// First is the first such value, or nil.
	First           *Difference
	Fields          []FieldReport
	Notes, Warnings []string

	// These are for ByIndex. Unused counts the photons that only the longer file has.
	Missing *Missing
	Unused  uint64
}

// Difference is one value of each file.
type Difference struct {
	Item     uint64 `json:"item"`
	Field    string `json:"field"`
	Place    string `json:"place"` // those two in words
	A        string `json:"a"`
	B        string `json:"b"`
	Distance string `json:"distance"`
}

func (d *Difference) String() string {
	return fmt.Sprintf("%s: %s against %s (%s)", d.Place, d.A, d.B, d.Distance)
}

// Missing is the photons of one file whose index the other lacks.
type Missing struct {
	Of    string `json:"of"`
	From  string `json:"from"`
	Count uint64 `json:"count"`
	First uint64 `json:"first"`
}

// FieldReport counts the values of one field whose bits differ.
type FieldReport struct {
	dataset.Field
	Differ, Failed    uint64
	NaNs, SignedZeros uint64
	WorstULP          uint64 // or for integers the plain distance
	WorstAbs          float64
	WorstItem         uint64
}

// comparison is a report in the making.
type comparison struct {
	*pair
	*Report
	failedAt []uint8 // for each row of the block in hand: 0, or one more than the first field that fails
}

func (p *pair) newComparison() *comparison {
	r := &Report{Photons: p.photons, IDs: p.opts.IDs, Notes: p.notes}
	for _, f := range p.fields {
		r.Fields = append(r.Fields, FieldReport{Field: f})
	}
	return &comparison{pair: p, Report: r}
}

func (p *pair) place(item uint64, field string) string {
	switch steps, hasSteps := p.files[0].Steps(); {
	case p.opts.IDs:
		return fmt.Sprintf("photon id %d, field %s", item, field)
	case p.photons && hasSteps:
		return fmt.Sprintf("photon %d, step %d, field %s", item/steps, item%steps, field)
	case p.photons:
		return fmt.Sprintf("photon %d, field %s", item, field)
	}
	index := slices.Clone(p.files[0].Shape)
	for axis, n := range slices.Backward(index) {
		index[axis], item = item%n, item/n
	}
	return "index " + index.String()
}

// note counts two values with different bits, and reports whether they pass.
func (f *FieldReport) note(opts *Options, item, x, y uint64) (pass bool) {
	f.Differ++
	a, b, steps, isFloat := f.Kind.Measure(x, y)
	switch {
	case math.IsNaN(a) || math.IsNaN(b):
		f.NaNs++
		pass = math.IsNaN(a) && math.IsNaN(b)
	case a == b && isFloat:
		f.SignedZeros++
		pass = true
	default:
		gap := math.Abs(a - b)
		if gap > f.WorstAbs {
			f.WorstAbs = gap
		}
		if steps > f.WorstULP {
			f.WorstULP, f.WorstItem = steps, item
		}
		pass = isFloat && !math.IsInf(a, 0) && !math.IsInf(b, 0) && opts.tolerates(steps, gap)
	}
	pass = pass && opts.Tolerant
	if !pass {
		f.Failed++
	}
	return pass
}
