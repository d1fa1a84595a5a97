// Package diff compares two files of numbers, value by value or as distributions.
package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/npy"
)

// Options loosen a comparison. Integers are always compared exactly.
type Options struct {
	// Tolerant lets floats pass that are within ULP or within Abs, zeros of either sign, and any two NaNs.
	Tolerant bool
	ULP      uint64
	Abs      float64
	// Plain reads an (n, 4, 4) array as numbers, not as photons.
	Plain bool
}

// pair is two files, seen as records of the same fields.
type pair struct {
	files   [2]*dataset.File
	photons bool
	fields  []dataset.Field
	ignored []bool // by field
	narrow  bool   // f8 is rounded to f4
	notes   []string
}

func newPair(a, b *dataset.File, plain bool) (*pair, error) {
	if a.Type != b.Type && (!a.Kind().IsFloat() || !b.Kind().IsFloat()) {
		return nil, inputerr.Errorf("the types differ: %s holds %s and %s holds %s", a.Path, a.Type, b.Path, b.Type)
	}
	text := a.Text || b.Text
	p := &pair{files: [2]*dataset.File{a, b}, narrow: a.Type != b.Type, photons: a.HoldsPhotons() && b.HoldsPhotons() && (text || !plain)}
	kind := a.Kind()
	if p.narrow {
		kind = bitdiff.Float32
		p.notes = append(p.notes, "f8 values are rounded to f4 first")
	}
	p.fields = []dataset.Field{{Name: "value", Kind: kind}}
	if p.photons {
		p.fields = dataset.PhotonFields()
	}
	p.ignored = make([]bool, len(p.fields))
	for i, f := range p.fields {
		p.ignored[i] = text && !f.Kind.IsFloat()
		if p.photons && kind == bitdiff.Float64 {
			p.fields[i].Kind = "uint64"
			if f.Kind.IsFloat() {
				p.fields[i].Kind = bitdiff.Float64
			}
		}
	}
	if text {
		p.notes = append(p.notes, "photon text has no integer fields, so they are not compared")
	}
	return p, nil
}

func (p *pair) blocks(ctx context.Context, side int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for block, err := range p.files[side].Blocks(ctx) {
			if p.narrow && p.files[side].Type == npy.F8 {
				block = dataset.Narrow(block, p.fields)
			}
			if !yield(block, err) {
				return
			}
		}
	}
}

func (p *pair) valueSize() int { return p.fields[0].Kind.Bits() / 8 }

// Report is the outcome of Values.
type Report struct {
	Photons bool
	Items   uint64
	// Failed counts the items with a value that differs beyond any tolerance. First is the first such value.
	Failed uint64
	First  string
	Fields []FieldReport
	Notes  []string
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

// ShapeError means that two files cannot be compared value by value.
type ShapeError struct{ text string }

func (e *ShapeError) Error() string { return "the shapes differ: " + e.text }

// Values compares two files of one shape, in constant memory.
func Values(ctx context.Context, a, b *dataset.File, opts Options) (*Report, error) {
	p, err := newPair(a, b, opts.Plain)
	if err != nil {
		return nil, err
	}
	if text := a.Text || b.Text; text && !p.photons || !text && !slices.Equal(a.Shape, b.Shape) {
		return nil, &ShapeError{fmt.Sprintf("%s is %s and %s is %s", a.Path, describe(a), b.Path, describe(b))}
	}
	r := &Report{Photons: p.photons, Notes: p.notes}
	for _, f := range p.fields {
		r.Fields = append(r.Fields, FieldReport{Field: f})
	}
	nextA, stopA := iter.Pull2(p.blocks(ctx, 0))
	defer stopA()
	nextB, stopB := iter.Pull2(p.blocks(ctx, 1))
	defer stopB()
	itemBytes := len(p.fields) * p.valueSize()
	var items [2]uint64
	for {
		x, y, err := readBoth(nextA, nextB, a.Text && b.Text)
		if err != nil {
			return nil, err
		} else if len(x) == 0 && len(y) == 0 {
			break
		}
		if items[0] == items[1] && len(x) == len(y) && !bytes.Equal(x, y) {
			r.compareBlock(p, opts, items[0], x, y)
		}
		items[0] += uint64(len(x) / itemBytes)
		items[1] += uint64(len(y) / itemBytes)
	}
	r.Items = items[0]
	if items[0] != items[1] {
		return nil, &ShapeError{fmt.Sprintf("%s has %d photons and %s has %d", a.Path, items[0], b.Path, items[1])}
	}
	return r, nil
}

// readBoth gives each file's next block, which is empty at its end. Only text is
// slow enough to gain from being read in parallel.
func readBoth(nextA, nextB func() ([]byte, error, bool), parallel bool) (x, y []byte, err error) {
	var errA error
	var reading sync.WaitGroup
	readA := func() { x, errA, _ = nextA() }
	if parallel {
		reading.Go(readA)
	} else {
		readA()
	}
	y, err, _ = nextB()
	reading.Wait()
	return x, y, cmp.Or(errA, err)
}

func describe(f *dataset.File) string {
	if f.Text {
		return "photon text"
	}
	return f.Shape.String()
}

func (r *Report) compareBlock(p *pair, opts Options, item uint64, a, b []byte) {
	size := p.valueSize()
	for at := 0; at < len(a); item++ {
		failed := false
		for i := range r.Fields {
			x, y := bitdiff.Word(a[at:], size), bitdiff.Word(b[at:], size)
			at += size
			if x == y || p.ignored[i] {
				continue
			}
			f := &r.Fields[i]
			passed := f.note(opts, item, x, y)
			if passed {
				continue
			}
			if r.First == "" {
				r.First = fmt.Sprintf("%s: %s against %s (%s)", p.place(item, f.Name), f.Kind.Format(x), f.Kind.Format(y), f.Kind.Describe(x, y))
			}
			failed = true
		}
		if failed {
			r.Failed++
		}
	}
}

func (p *pair) place(item uint64, field string) string {
	if p.photons {
		return fmt.Sprintf("photon %d, field %s", item, field)
	}
	index := slices.Clone(p.files[0].Shape)
	for axis, n := range slices.Backward(index) {
		index[axis], item = item%n, item/n
	}
	return "index " + index.String()
}

// note counts two values with different bits, and reports whether they pass.
func (f *FieldReport) note(opts Options, item, x, y uint64) (pass bool) {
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
		pass = isFloat && !math.IsInf(a, 0) && !math.IsInf(b, 0) && (steps <= opts.ULP || gap <= opts.Abs)
	}
	pass = pass && opts.Tolerant
	if !pass {
		f.Failed++
	}
	return pass
}
