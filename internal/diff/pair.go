// Package diff compares two files of numbers, value by value or as distributions.
package diff

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/npy"
)

// Options say what is compared, and how strictly. Integers are always compared exactly.
type Options struct {
	// Tolerant lets floats pass that are within ULP or within Abs, zeros of either sign, and any two NaNs.
	Tolerant bool
	ULP      uint64
	Abs      float64
	// Plain reads an (n, 4, 4) array as numbers, not as photons.
	Plain bool
	// Ignore names fields of a photon, such as "time", "pos" or "pos[2]", in any letter case.
	Ignore []string
	// IDs has the report call a photon by its index, not by its row.
	IDs bool
	// ByIndex looks for each photon of the shorter file in the longer one. It implies IDs.
	ByIndex bool
	// Stat compares distributions, and not values.
	Stat bool
	// Step is the one to take of a file that has steps, or nil.
	Step *uint64
	// AsFields has messages call an option by_index, as C and Python do, and not --by-index.
	AsFields bool
}

// tolerates reports whether two finite floats pass that are so far apart.
func (o *Options) tolerates(steps uint64, gap float64) bool {
	return o.Tolerant && (steps <= o.ULP || gap <= o.Abs)
}

// spell takes text of our own, with the options as flags.
func (o *Options) spell(text string) string {
	if !o.AsFields {
		return text
	}
	return strings.NewReplacer("--by-index", "by_index", "--", "").Replace(text)
}

// pair is two files, seen as records of the same fields.
type pair struct {
	opts    Options
	files   [2]*dataset.File
	photons bool
	fields  []dataset.Field
	ignored []bool // by field
	narrow  bool   // f8 is rounded to f4
	notes   []string
}

func newPair(a, b *dataset.File, opts Options) (*pair, error) {
	if a.Type != b.Type && (!a.Kind().IsFloat() || !b.Kind().IsFloat()) {
		return nil, inputerr.Errorf("the types differ: %s holds %s and %s holds %s", a.Path, a.Type, b.Path, b.Type)
	}
	opts.IDs = opts.IDs || opts.ByIndex
	text := a.Text || b.Text
	p := &pair{opts: opts, files: [2]*dataset.File{a, b}, narrow: a.Type != b.Type, photons: a.HoldsPhotons() && b.HoldsPhotons() && (text || !opts.Plain)}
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
	return p, p.ignoreNamed()
}

func (p *pair) ignoreNamed() error {
	if len(p.opts.Ignore) > 0 && !p.photons {
		return p.opts.errorf("--ignore: only photons have fields, and %s", p.whyNotPhotons())
	}
	for _, name := range p.opts.Ignore {
		var known []string
		found := false
		for i, f := range p.fields {
			vector, _, _ := strings.Cut(f.Name, "[")
			known = append(known, strings.ToLower(vector))
			if name := strings.TrimSpace(name); strings.EqualFold(name, f.Name) || strings.EqualFold(name, vector) {
				p.ignored[i], found = true, true
			}
		}
		if !found {
			return p.opts.errorf("--ignore: %.40q is not a field: use %s, or one component, such as pos[2]", name, strings.Join(slices.Compact(known), ", "))
		}
	}
	if !slices.Contains(p.ignored, false) {
		return p.opts.errorf("--ignore leaves no field to compare")
	}
	return nil
}

func (p *pair) whyNotPhotons() string {
	for _, f := range p.files {
		if !f.HoldsPhotons() {
			return f.Path + " is " + describe(f) + " of " + string(f.Type)
		}
	}
	return p.opts.spell("--plain reads these as numbers")
}

func describe(f *dataset.File) string {
	if f.Text {
		return "photon text"
	}
	return f.Shape.String()
}

func (p *pair) blocks(ctx context.Context, side int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for block, err := range p.files[side].Blocks(ctx) {
			if p.narrow && p.files[side].Type == npy.F8 {
				block = dataset.Narrow(block, p.photons)
			}
			if !yield(block, err) {
				return
			}
		}
	}
}

func (p *pair) valueSize() int { return p.fields[0].Kind.Bits() / 8 }

func (p *pair) itemBytes() int { return len(p.fields) * p.valueSize() }
