package diff

import "github.com/lockstep/lockstep/cmd/internal/dataset"

// usage records which of the options that apply only to some arrays have found one.
// An option that finds none is a mistake, and must not pass in silence.
type usage struct {
	step, indices bool
	ignores       []bool // by the entries of Options.Ignore
}

func newUsage(opts *Options) usage { return usage{ignores: make([]bool, len(opts.Ignore))} }

func (u *usage) merge(other usage) {
	u.step = u.step || other.step
	u.indices = u.indices || other.indices
	for i, isUsed := range other.ignores {
		u.ignores[i] = u.ignores[i] || isUsed
	}
}

// excuses say why options found nothing.
type excuses struct {
	noPhotons string
	noName    func(name string) string
}

func (u *usage) check(opts *Options, whyNot func() excuses) error {
	if opts.Step != nil && !u.step {
		return dataset.NoSteps(opts.spell("--step"))
	}
	if opts.usesIndices() && !u.indices {
		return opts.errorf("%s: only photons have an index, and %s", opts.indexOption(), whyNot().noPhotons)
	}
	for i, isUsed := range u.ignores {
		if !isUsed {
			return opts.errorf("--ignore: %s", whyNot().noName(opts.Ignore[i]))
		}
	}
	return nil
}
