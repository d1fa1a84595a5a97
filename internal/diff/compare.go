package diff

import (
	"context"
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Verdict is an outcome in a word or two.
type Verdict string

// The verdicts. Only the last is a failure.
const (
	Equal      Verdict = "equal"
	Tolerated  Verdict = "within tolerance"
	Compatible Verdict = "compatible"
	Different  Verdict = "different"
)

// Outcome is all that Compare has found. It has one of the three reports.
type Outcome struct {
	Verdict         Verdict
	Notes, Warnings []string

	paths         [2]string
	shapes        *ShapeError
	values        *Report // with only the fields that differ
	distributions *StatReport
}

// Check refuses options that make no sense, whatever the files.
func (o *Options) Check() error {
	switch {
	case !(o.Abs >= 0):
		return o.errorf("--abs: %v is not a number from 0 up", o.Abs)
	case o.Stat && o.Tolerant:
		return o.errorf("--stat takes no --ulp or --abs")
	case o.Stat && (o.ByIndex || o.IDs):
		return o.errorf("--stat pairs no photons, so it takes no --by-index or --ids")
	}
	return nil
}

// Passes is how often Compare reads each file.
func (o *Options) Passes() int {
	switch {
	case o.Stat:
		return statPasses
	case o.ByIndex:
		return indexPasses
	}
	return 1
}

func (o *Options) errorf(format string, args ...any) error {
	return inputerr.Errorf(o.spell(format), args...)
}

// Compare takes options that have been checked.
func Compare(ctx context.Context, a, b *dataset.File, opts Options) (o *Outcome, err error) {
	o = &Outcome{paths: [2]string{a.Path, b.Path}}
	if !opts.Plain || opts.Step != nil {
		o.Warnings, err = dataset.ChooseSteps([]*dataset.File{a, b}, opts.spell("--step"), opts.Step, opts.Stat || opts.ByIndex)
		if err != nil {
			return nil, err
		}
	}
	compare := o.compareValues
	if opts.Stat {
		compare = o.compareDistributions
	}
	err = compare(ctx, a, b, opts)
	if !errors.As(err, &o.shapes) {
		return o, err
	}
	o.Verdict = Different
	if hasIndices(a) && hasIndices(b) {
		o.Notes = append(o.Notes, opts.spell("if one holds some of the other's photons, give --by-index"))
	}
	return o, nil
}

func hasIndices(f *dataset.File) bool { return !f.Text && f.HoldsPhotons() && len(f.Shape) == 3 }

func (o *Outcome) compareValues(ctx context.Context, a, b *dataset.File, opts Options) error {
	r, err := Values(ctx, a, b, opts)
	if err != nil {
		return err
	}
	r.Fields = slices.DeleteFunc(r.Fields, func(f FieldReport) bool { return f.Differ == 0 })
	o.values, o.Notes, o.Warnings = r, r.Notes, append(o.Warnings, r.Warnings...)
	switch {
	case r.Failed > 0:
		o.Verdict = Different
	case len(r.Fields) > 0:
		o.Verdict = Tolerated
	default:
		o.Verdict = Equal
	}
	return nil
}

func (o *Outcome) compareDistributions(ctx context.Context, a, b *dataset.File, opts Options) error {
	r, err := Distributions(ctx, a, b, opts)
	if err != nil {
		return err
	}
	o.distributions, o.Notes, o.Warnings = r, r.Notes, append(o.Warnings, r.Warnings...)
	o.Verdict = Compatible
	if slices.ContainsFunc(r.Fields, func(f FieldTest) bool { return f.Differs }) {
		o.Verdict = Different
	}
	return nil
}
