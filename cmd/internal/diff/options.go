package diff

import (
	"math"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Options say what is compared, and how strictly. Integers are always compared exactly.
type Options struct {
	// Tolerant lets a float of the first file pass that is within ULP of that of the second, b, or
	// within Abs + Rel·|b|. So do zeros of either sign, and any two NaNs.
	Tolerant bool
	ULP      uint64
	Abs, Rel float64
	// HasRel means that Rel was given, even as 0.
	HasRel bool
	// Plain reads photons as numbers.
	Plain bool
	// Ignore names arrays of a set, where * stands for any text, or else fields such as "time", "pos" or "pos[2]".
	Ignore []string
	// IDs has the report call a photon by its index, not by its row.
	IDs bool
	// ByIndex looks for each photon of the shorter file in the longer one. It implies IDs.
	ByIndex bool
	// Stat compares distributions, and not values.
	Stat bool
	// AnyCount keeps Stat from testing the numbers of photons.
	AnyCount bool
	// Step is the one to take of a file that has steps, or nil.
	Step *uint64
	// AsFields has messages call an option by_index, as C and Python do, and not --by-index.
	AsFields bool
}

// Check refuses options that make no sense, whatever the files.
func (o *Options) Check() error {
	switch {
	case !(o.Abs >= 0):
		return o.errorf("--abs: %v is not a number from 0 up", o.Abs)
	case !(o.Rel >= 0 && o.Rel <= math.MaxFloat64):
		return o.errorf("--rel: %v is not a finite number from 0 up", o.Rel)
	case o.Stat && o.Tolerant:
		return o.errorf("--stat takes no --ulp, --abs or --rel")
	case o.Stat && o.usesIndices():
		return o.errorf("--stat pairs no photons, so it takes no --by-index or --ids")
	case o.AnyCount && !o.Stat:
		return o.errorf("--any-count is only for --stat")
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

func (o *Options) usesIndices() bool { return o.IDs || o.ByIndex }

// indexOption is the one that uses them.
func (o *Options) indexOption() string {
	if o.ByIndex {
		return o.spell("--by-index")
	}
	return o.spell("--ids")
}

// isClose is the test of numpy.isclose, for a finite distance from a number of some size.
func (o *Options) isClose(distance, size float64) bool {
	return distance <= o.Abs+float64(o.Rel*size) // the conversion keeps Go from fusing
}

// spell takes text of our own, with the options as flags.
func (o *Options) spell(text string) string {
	if !o.AsFields {
		return text
	}
	return strings.NewReplacer("--by-index", "by_index", "--any-count", "any_count", "--", "").Replace(text)
}

func (o *Options) errorf(format string, args ...any) error {
	return inputerr.Errorf(o.spell(format), args...)
}
