package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/files/npy"
)

// column is a field that both arrays have.
type column struct {
	name  string
	sides [2]npy.Field
	// kind is the coarser of the two, in which ULPs are counted.
	kind bitdiff.Kind
	// count is its numbers in each item.
	count int
	// rounds means that float64s are rounded to float32 before they are measured. Rounding to fewer bits would hide too much.
	rounds bool
}

func newColumn(a, b npy.Field, opts *Options) column {
	c := column{name: dataset.Printable(cmp.Or(a.Name, "value")), sides: [2]npy.Field{a, b}, kind: min(a.Kind, b.Kind), count: int(a.Shape.Count())}
	c.rounds = c.kind == bitdiff.Float32 && !opts.HasRel
	return c
}

func (c *column) isComplex() bool { return c.sides[0].IsComplex }

// isMixed reports whether the sides hold different kinds.
func (c *column) isMixed() bool { return c.sides[0].Kind != c.sides[1].Kind }

// value gives the bytes from one of the column's numbers in an item on.
func (c *column) value(side int, item []byte, number int) []byte {
	return item[c.sides[side].Offset+number*c.sides[side].Stride():]
}

// matchColumns pairs the fields by name, wherever they lie in each record.
func (p *pair) matchColumns() error {
	a, b := p.keptFields(0), p.keptFields(1)
	ofB := map[string]npy.Field{}
	for _, f := range b {
		ofB[f.Name] = f
	}
	for _, f := range a {
		other, found := ofB[f.Name]
		if !found || !areComparable(f, other) {
			p.mismatch = p.mismatchOf(f.Name)
			return nil
		}
		delete(ofB, f.Name)
		p.columns = append(p.columns, newColumn(f, other, &p.opts))
	}
	if surplus := slices.IndexFunc(b, func(f npy.Field) bool { _, isLeft := ofB[f.Name]; return isLeft }); surplus >= 0 {
		p.mismatch = p.mismatchOf(b[surplus].Name)
		return nil
	}
	if len(p.columns) == 0 {
		return p.opts.errorf("--ignore leaves no field of %s to compare", p.files[0].Path)
	}
	if slices.Contains(p.used.ignores, true) {
		p.notes = append(p.notes, "these fields are left out: "+strings.Join(p.leftOut, ", "))
	}
	p.noteConversions()
	return nil
}

// keptFields are those that are not left out.
func (p *pair) keptFields(side int) (kept []npy.Field) {
	for _, f := range p.types[side].Fields {
		isKept := !p.photons || !p.hasText() || f.Kind.IsFloat()
		for i, name := range p.opts.Ignore {
			if isNamed(f.Name, name) || p.photons && isPhotonField(f.Name, name) {
				p.used.ignores[i], isKept = true, false
			}
		}
		if isKept {
			kept = append(kept, f)
		} else {
			p.leftOut = appendNew(p.leftOut, dataset.Printable(f.Name))
		}
	}
	return kept
}

// isNamed reports whether a field is the one that a user names, or is a part of that.
func isNamed(field, name string) bool {
	name = strings.TrimSpace(name)
	rest, found := strings.CutPrefix(field, name)
	return found && name != "" && (rest == "" || rest[0] == '[' || rest[0] == '.')
}

// isPhotonField is isNamed in any letter case. A user's own record may have both t and T.
func isPhotonField(field, name string) bool {
	return isNamed(strings.ToLower(field), strings.ToLower(name))
}

// areComparable lets the widths differ, and the signs of integers.
func areComparable(a, b npy.Field) bool {
	return a.Kind.IsFloat() == b.Kind.IsFloat() && a.IsComplex == b.IsComplex && a.Opaque == b.Opaque && slices.Equal(a.Shape, b.Shape)
}

func (p *pair) mismatchOf(field string) *mismatch {
	holding := func(side int) string {
		t, path := p.types[side], p.files[side].Path
		at := slices.IndexFunc(t.Fields, func(f npy.Field) bool { return f.Name == field })
		switch {
		case !p.types[0].IsStructured() || !p.types[1].IsStructured():
			return fmt.Sprintf("%s holds %s", path, t)
		case at < 0:
			return fmt.Sprintf("%s has no field %q", path, field)
		}
		return fmt.Sprintf("%s has a field %q of %s", path, field, t.Fields[at].TypeName())
	}
	return &mismatch{ofTypes: true, detail: holding(0) + " and " + holding(1)}
}

func (p *pair) noteConversions() {
	for _, c := range p.columns {
		finer := max(c.sides[0].Kind, c.sides[1].Kind)
		var note string
		switch {
		case !c.isMixed(), p.photons && !c.kind.IsFloat():
			continue
		case !c.kind.IsFloat():
			note = fmt.Sprintf("%s and %s are compared by value", c.kind, finer)
		case !c.rounds:
			note = fmt.Sprintf("%s and %s are compared by value, with ULPs of %[1]s", c.kind, finer)
		default:
			note = fmt.Sprintf("%s values are rounded to %s first", finer, c.kind)
		}
		p.notes = appendNew(p.notes, note)
	}
	if p.photons && p.hasText() {
		p.notes = append(p.notes, "photon text has no integer fields, so they are not compared")
	}
}

func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// areAlike reports whether equal bytes mean equal items.
func (p *pair) areAlike() bool {
	isMoved := func(c column) bool { return c.isMixed() || c.sides[0].Offset != c.sides[1].Offset }
	return p.types[0].Size == p.types[1].Size && !slices.ContainsFunc(p.columns, isMoved)
}
