// Package diff compares two arrays, or two sets of named arrays, value by value or as distributions.
//
// An item is what an array's axes count: a number, a record of a structured array, or a photon.
// A column is one field of every item. compare.go and sets.go decide what is compared with what,
// pair.go and column.go how two arrays line up, and gap.go whether two values pass.
package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Verdict is an outcome in a word or two.
type Verdict string

// The verdicts.
const (
	Equal      Verdict = "equal"
	Tolerated  Verdict = "within tolerance"
	Compatible Verdict = "compatible"
	// Inconclusive means that there was too little to tell.
	Inconclusive Verdict = "inconclusive"
	Different    Verdict = "different"
)

// Passes reports whether the verdict is one of the first three.
func (v Verdict) Passes() bool { return v != Inconclusive && v != Different }

// worse is the verdict on two things together.
func worse(a, b Verdict) Verdict {
	order := []Verdict{Equal, Tolerated, Compatible, Inconclusive, Different}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// Outcome is all that Compare has found. It has one of the four reports.
type Outcome struct {
	Verdict         Verdict
	Notes, Warnings []string

	paths         [2]string
	doubt         string // why it is Inconclusive
	mismatch      *mismatch
	values        *Report
	distributions *StatReport
	set           *setReport
}

// mismatch is why two arrays cannot be compared at all.
type mismatch struct {
	ofTypes bool // or else of shapes
	detail  string
}

func (m *mismatch) Error() string {
	if m.ofTypes {
		return "the types differ: " + m.detail
	}
	return "the shapes differ: " + m.detail
}

// Compare takes options that have been checked.
func Compare(ctx context.Context, a, b *dataset.Set, opts Options) (*Outcome, error) {
	if a.Lone == nil && b.Lone == nil {
		return compareSets(ctx, [2]*dataset.Set{a, b}, opts)
	}
	var files [2]*dataset.File
	for side, s := range []*dataset.Set{a, b} {
		if files[side] = s.Lone; s.Lone != nil {
			continue
		}
		only, err := openOnlyArray(ctx, s, cmp.Or(a.Lone, b.Lone))
		if err != nil {
			return nil, err
		}
		defer only.Close()
		files[side] = only
	}
	o, err := compareLone(ctx, files, opts)
	if err != nil {
		return nil, err
	}
	o.Warnings = slices.Concat(a.Warnings, b.Warnings, o.Warnings)
	return o, nil
}

// openOnlyArray lets a set of one array stand for that, against a lone one.
func openOnlyArray(ctx context.Context, s *dataset.Set, lone *dataset.File) (*dataset.File, error) {
	names := dataset.Names(s)
	if len(names) == 1 {
		return s.Open(ctx, names[0])
	}
	if err := lone.CheckText(ctx); err != nil {
		return nil, err
	}
	return nil, inputerr.Errorf("%s has %d named arrays, but %s is one array with no name: give two sets, or two arrays", s.Path, len(names), lone.Path)
}

func compareLone(ctx context.Context, files [2]*dataset.File, opts Options) (*Outcome, error) {
	p, err := newPair(ctx, files, opts, false)
	if err != nil {
		return nil, err
	}
	if p.mismatch != nil {
		if err := cmp.Or(files[0].CheckText(ctx), files[1].CheckText(ctx)); err != nil {
			return nil, err
		}
		if p.mismatch.ofTypes {
			return nil, inputerr.Errorf("%w", p.mismatch)
		}
	}
	if err := p.used.check(&opts, p.whyNot); err != nil {
		return nil, err
	}
	for _, f := range files {
		if f.IsRaw {
			p.notes = append(p.notes, fmt.Sprintf("%s is read as %v of %s", f.Path, f.Shape, f.Type))
		}
	}
	return p.compare(ctx, Alpha)
}

// compare calls equal distributions different no more often than the level.
func (p *pair) compare(ctx context.Context, level float64) (o *Outcome, err error) {
	o = &Outcome{paths: [2]string{p.files[0].Path, p.files[1].Path}, Notes: p.notes}
	switch {
	case p.mismatch != nil:
		err = p.mismatch
	case p.opts.Stat:
		err = o.compareDistributions(ctx, p, level)
	default:
		err = o.compareValues(ctx, p)
	}
	if !errors.As(err, &o.mismatch) {
		return o, err
	}
	o.Verdict = Different
	if p.hasIndices() {
		o.Notes = append(o.Notes, p.opts.spell("if one holds some of the other's photons, give --by-index"))
	}
	return o, nil
}

func (o *Outcome) compareValues(ctx context.Context, p *pair) error {
	compare := p.byRow
	if p.opts.ByIndex {
		compare = p.byIndex
	}
	c, err := compare(ctx)
	if err != nil {
		return err
	}
	r := c.finish()
	o.values, o.doubt = r, c.doubt
	switch {
	case r.Failed > 0:
		o.Verdict = Different
	case o.doubt != "":
		o.Verdict = Inconclusive
	case len(r.Fields) > 0:
		o.Verdict = Tolerated
	default:
		o.Verdict = Equal
	}
	if p.opts.Tolerant && slices.ContainsFunc(r.Fields, func(f FieldReport) bool { return !f.IsFloat }) {
		o.Notes = append(o.Notes, "integers are compared exactly, whatever the tolerance")
	}
	return nil
}

func (o *Outcome) compareDistributions(ctx context.Context, p *pair, level float64) error {
	r, err := p.distributions(ctx, level)
	if err != nil {
		return err
	}
	o.distributions, o.Warnings = r, r.Warnings
	switch fewest := min(r.Values[0], r.Values[1]); {
	case r.differs():
		o.Verdict = Different
	case fewest < fewestValues:
		o.Verdict = Inconclusive
		o.doubt = fmt.Sprintf("too few values to tell: %s has %d, and the tests need %d",
			p.files[slices.Index(r.Values[:], fewest)].Label(), fewest, fewestValues)
	default:
		o.Verdict = Compatible
	}
	if r.Count != nil && r.Count.Differs {
		o.Notes = append(o.Notes, p.opts.spell("if the numbers of photons are meant to differ, give --any-count"))
	}
	return nil
}
