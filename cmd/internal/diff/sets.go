package diff

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/files/npy"
)

// setReport has an entry for each name that either set has, in natural order.
type setReport struct {
	arrays  []arrayOutcome
	ignored int
}

// arrayOutcome is what has been found of the two arrays of one name.
type arrayOutcome struct {
	*Outcome
	name string
	// missingFrom is the path of the set that lacks it, if one does.
	missingFrom string
	// These are the stored ones. A side that lacks the array has those of the other.
	types  [2]string
	shapes [2]npy.Shape
}

// first is the first array that fails, or nil.
func (r *setReport) first() *arrayOutcome {
	for _, verdict := range []Verdict{Different, Inconclusive} {
		if i := slices.IndexFunc(r.arrays, func(a arrayOutcome) bool { return a.Verdict == verdict }); i >= 0 {
			return &r.arrays[i]
		}
	}
	return nil
}

func (r *setReport) count(verdict Verdict) (n int) {
	for _, a := range r.arrays {
		if a.Verdict == verdict {
			n++
		}
	}
	return n
}

// setPair is two sets. Only one array of each is open at a time.
type setPair struct {
	sets [2]*dataset.Set
	opts Options
	used usage
}

func compareSets(ctx context.Context, sets [2]*dataset.Set, opts Options) (*Outcome, error) {
	all := dataset.Names(sets[:]...)
	names, fields := withoutIgnored(all, opts.Ignore)
	opts.Ignore = fields
	s := &setPair{sets, opts, newUsage(&opts)}
	if err := s.survey(ctx, names); err != nil {
		return nil, err
	}
	o := &Outcome{
		Verdict:  Equal,
		Warnings: slices.Concat(sets[0].Warnings, sets[1].Warnings),
		paths:    [2]string{sets[0].Path, sets[1].Path},
		set:      &setReport{ignored: len(all) - len(names)},
	}
	if len(names) == 0 {
		o.Verdict, o.doubt = Inconclusive, "there is no array to compare"
	}
	for _, name := range names {
		// The arrays share the chance of a false alarm.
		array, err := s.visit(ctx, name, func(p *pair) (*Outcome, error) { return p.compare(ctx, Alpha/float64(len(names))) })
		if err != nil {
			return nil, err
		}
		o.set.arrays = append(o.set.arrays, array)
		o.Verdict = worse(o.Verdict, array.Verdict)
		o.Notes = appendNew(o.Notes, array.Notes...)
		for _, warning := range array.Warnings {
			o.Warnings = append(o.Warnings, dataset.Printable(name)+": "+warning)
		}
	}
	return o, nil
}

// withoutIgnored also gives what is left to be taken for fields: the patterns that match no array.
func withoutIgnored(names, patterns []string) (kept, unmatched []string) {
	kept = slices.Clone(names)
	for _, pattern := range patterns {
		literal := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "\uFFFD"))
		matches := regexp.MustCompile("(?s)^" + strings.ReplaceAll(literal, `\*`, ".*") + "$").MatchString
		if !slices.ContainsFunc(names, matches) {
			unmatched = append(unmatched, pattern)
		}
		kept = slices.DeleteFunc(kept, matches)
	}
	return kept, unmatched
}

// survey reads every header, so that a fault in the last array or in an option is not found after reading all the data.
func (s *setPair) survey(ctx context.Context, names []string) error {
	for _, name := range names {
		_, err := s.visit(ctx, name, func(p *pair) (*Outcome, error) {
			s.used.merge(p.used)
			return nil, ctx.Err()
		})
		if errors.Is(err, npy.ErrType) {
			return fmt.Errorf(s.opts.spell("%w; to leave it out, give its name to --ignore"), err)
		} else if err != nil {
			return err
		}
	}
	return s.used.check(&s.opts, func() excuses {
		return excuses{"no array here holds any", func(name string) string { return fmt.Sprintf("%.200q names no array and no field", name) }}
	})
}

// visit opens the arrays of a name, and uses them if both sets have one.
func (s *setPair) visit(ctx context.Context, name string, use func(*pair) (*Outcome, error)) (array arrayOutcome, err error) {
	array.name = name
	var files [2]*dataset.File
	for side, set := range s.sets {
		if !set.Has(name) {
			continue
		}
		if files[side], err = set.Open(ctx, name); err != nil {
			return array, err
		}
		defer files[side].Close()
	}
	for side, set := range s.sets {
		f := files[side]
		if f == nil {
			f, array.missingFrom = files[1-side], set.Path
		}
		array.types[side], array.shapes[side] = f.Type.Name, f.Shape
	}
	if slices.Contains(files[:], nil) {
		array.Outcome = &Outcome{Verdict: Different}
		return array, nil
	}
	p, err := newPair(ctx, files, s.opts, true)
	if err == nil {
		array.Outcome, err = use(p)
	}
	return array, err
}
