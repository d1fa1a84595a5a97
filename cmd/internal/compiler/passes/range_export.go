package passes

import (
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const maxPeriodBits = 30

// Range bounds a value's bits, read as a signed number, in every item that computes it.
type Range struct {
	Lo, Hi int64
	// Period is a power of two that divides it.
	Period int64
}

// Within reports whether the range lies from lo to hi.
func (r Range) Within(lo, hi int64) bool { return lo <= r.Lo && r.Hi <= hi }

// Ranges analyses a function, for a back end.
func Ranges(f *ir.Func) func(*ir.Value) Range {
	k := analyseRanges(f)
	return func(v *ir.Value) Range {
		known := anyOf(v.Type)
		if v.Op == ir.Const || v.ID < len(k.of) && k.of[v.ID].isReached() {
			known = k.anywhere(v)
		}
		return Range{known.lo, known.hi, 1 << min(bits.TrailingZeros64(^known.zeros), maxPeriodBits)}
	}
}
