package diff

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/files/npy"
)

// Report is what a comparison of values has found. It calls an item by its row, or with IDs by a photon's index.
type Report struct {
	Noun         string // for the items
	Photons, IDs bool
	Items        uint64
	// Failed counts the items that are missing, or have a value that differs beyond any tolerance.
	Failed uint64
	// First is the first such value, or nil.
	First *Difference
	// Fields are those that differ.
	Fields []FieldReport
	// Spread is nil unless floats differ.
	Spread *Spread

	// These are for ByIndex. Unused counts the photons that only the longer file has.
	Missing *Missing
	Unused  uint64
}

// Difference is one value of each file.
type Difference struct {
	Item uint64 `json:"item"`
	// Index is the item's place on each axis. It is nil if the item is called by a photon's index.
	Index    npy.Shape `json:"index"`
	Field    string    `json:"field"`
	Place    string    `json:"place"` // those in words
	A        string    `json:"a"`
	B        string    `json:"b"`
	Distance string    `json:"distance"`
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

// FieldReport counts the values of one column that differ.
type FieldReport struct {
	Name              string
	IsFloat           bool
	Differ, Failed    uint64
	NaNs, SignedZeros uint64
	WorstULP          uint64 // or for integers the plain distance
	WorstItem         uint64 // that has it
	// WorstRel is relative to the second array's value, where that is not 0.
	WorstAbs, WorstRel float64
}

// add takes in the counts of other values.
func (f *FieldReport) add(other *FieldReport) {
	f.Differ += other.Differ
	f.Failed += other.Failed
	f.NaNs += other.NaNs
	f.SignedZeros += other.SignedZeros
	if other.IsFloat != f.IsFloat { // their distances have other units
		return
	}
	f.WorstAbs = max(f.WorstAbs, other.WorstAbs)
	f.WorstRel = max(f.WorstRel, other.WorstRel)
	if other.WorstULP > f.WorstULP || other.WorstULP == f.WorstULP && other.WorstItem < f.WorstItem {
		f.WorstULP, f.WorstItem = other.WorstULP, other.WorstItem
	}
}

// total is all the fields as one. Its worst distances are those of floats, unless only integers differ.
func (r *Report) total() FieldReport {
	all := FieldReport{IsFloat: r.Spread != nil}
	for _, f := range r.Fields {
		all.add(&f)
	}
	return all
}

// comparison is a report in the making. Until it is finished, its Fields go with the columns, one for one.
type comparison struct {
	*pair
	*Report
	doubt   string
	isAlike bool
	failing []bool // for each row of the block in hand
}

func (p *pair) newComparison() *comparison {
	r := &Report{Noun: "values", Photons: p.photons, IDs: p.opts.usesIndices(), Spread: &Spread{}}
	if p.photons {
		r.Noun = "photons"
	} else if p.types[0].IsStructured() {
		r.Noun = "records"
	}
	for _, c := range p.columns {
		r.Fields = append(r.Fields, FieldReport{Name: c.name, IsFloat: c.kind.IsFloat()})
	}
	return &comparison{pair: p, Report: r, isAlike: p.areAlike()}
}

// note counts two values of a column that differ, and reports whether they pass.
func (c *comparison) note(f *FieldReport, item uint64, g *gap) (passes bool) {
	f.Differ++
	passes = f.IsFloat && g.passes(&c.opts)
	if !passes {
		f.Failed++
	}
	switch {
	case !f.IsFloat:
	case g.hasSteps():
		c.Spread.Counts[binOf(g.steps)]++
	default:
		c.Spread.Unmeasured++
	}
	switch {
	case g.nans != 0:
		f.NaNs++
	case g.distance == 0:
		f.SignedZeros++
	default:
		f.noteWorst(item, g)
	}
	return passes
}

func (f *FieldReport) noteWorst(item uint64, g *gap) {
	f.WorstAbs = max(f.WorstAbs, g.distance)
	if g.size > 0 && g.distance > f.WorstRel*g.size {
		f.WorstRel = g.distance / g.size
	}
	if g.hasSteps() && g.steps > f.WorstULP {
		f.WorstULP, f.WorstItem = g.steps, item
	}
}

// firstFailure finds the value for which a pair of items has failed.
func (c *comparison) firstFailure(item uint64, a, b []byte) *Difference {
	for _, col := range c.columns {
		for number := range col.count {
			x, y := col.value(0, a, number), col.value(1, b, number)
			var g gap
			g.measure(&col, x, y)
			if !g.differs || col.kind.IsFloat() && g.passes(&c.opts) {
				continue
			}
			d := &Difference{Item: item, Field: col.name + col.sides[0].Shape.Subscript(uint64(number))}
			d.A, d.B, d.Distance = col.format(0, x), col.format(1, y), g.describe(&col)
			c.place(d)
			return d
		}
	}
	return nil
}

// place fills in the Index and the Place.
func (p *pair) place(d *Difference) {
	switch {
	case p.opts.usesIndices():
	case p.hasText():
		d.Index = npy.Shape{d.Item}
	default:
		d.Index = p.shapes[0].Index(d.Item)
	}
	switch {
	case p.opts.usesIndices():
		d.Place = fmt.Sprintf("photon id %d", d.Item)
	case !p.photons:
		d.Place = fmt.Sprintf("index %v", d.Index)
	case len(d.Index) == 1:
		d.Place = fmt.Sprintf("photon %d", d.Item)
	case len(d.Index) == 2:
		d.Place = fmt.Sprintf("photon %d, step %d", d.Index[0], d.Index[1])
	default:
		d.Place = fmt.Sprintf("photon %v", d.Index)
	}
	if p.types[0].IsStructured() {
		d.Place += ", field " + d.Field
	}
}

// finish adds the floats that are equal to the spread, and drops the fields that are.
func (c *comparison) finish() *Report {
	compared := c.Items
	if c.Missing != nil {
		compared -= c.Missing.Count
	}
	floatsDiffer := false
	for i, f := range c.Fields {
		if f.IsFloat {
			c.Spread.Counts[0] += compared*uint64(c.columns[i].count) - f.Differ
			floatsDiffer = floatsDiffer || f.Differ > 0
		}
	}
	if !floatsDiffer {
		c.Spread = nil
	}
	c.Fields = slices.DeleteFunc(c.Fields, func(f FieldReport) bool { return f.Differ == 0 })
	return c.Report
}
