package ptx

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
)

// A Segment's search is a chain of loads, which only other warps can hide, and so is much of a step of a kernel that
// refills its lanes. So the driver is asked to fit four blocks on a multiprocessor, which leaves a thread 64 registers,
// if the item's own values leave some of those spare. With a Segment the invariants are kept apart, so five may fit, with 48.
const maxPressureForFour, maxPressureForFive = 36, 28

// occupancyDirective is "" if the driver may choose. Left to itself it takes few registers, and so has few loads of a thread in flight.
func (k *kernel) occupancyDirective() string {
	f := k.f
	hasSegment := len(f.Used(ir.Memo)) > 0
	needsLoadsInFlight := k.walksRows || k.streams && len(k.columns) > 0
	if f.Cooperates || k.coarse != nil || !hasSegment && !f.Has(ir.Take) && !needsLoadsInFlight {
		return ""
	}
	switch pressure := registerPressure(f); {
	case hasSegment && pressure <= maxPressureForFive:
		return ".minnctapersm 5\n"
	case pressure <= maxPressureForFour:
		return ".minnctapersm 4\n"
	}
	return ""
}

// In a sparse product each thread walks along a row of its own, and comes back to each cache line several times. With the fewest
// registers the driver spreads those loads out, and with the most blocks the lines are evicted in between. So such a kernel is asked
// to fit only four blocks, and is given three if it can do with any number.
const blocksThatWalkRows = 3

// walksRows reports whether an unrolled loop that loads has a counter which starts from a value in a buffer, and differs within a warp.
func walksRows(f *ir.Func) bool {
	if len(f.Flow().Loops()) == 0 {
		return false
	}
	inWarp := passes.WithinRow(f)
	isLoad := func(v *ir.Value) bool { return v.Op == ir.Load && v.Mem.Space == ir.Buffer }
	loads := func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, isLoad) }
	startsFromData := func(phi *ir.Value) bool {
		start := phi.Args[0]
		for start.Op == ir.SignExtend || start.Op == ir.ZeroExtend || start.Op == ir.Low || start.Op == ir.Index {
			start = start.Args[0]
		}
		return !phi.Type.IsFloat() && isLoad(start) && inWarp.Varying[start]
	}
	return slices.ContainsFunc(f.Flow().Loops(), func(loop *ir.Loop) bool {
		return loop.Header.IsUnrolled && slices.ContainsFunc(loop.Header.Phis(), startsFromData) && slices.ContainsFunc(loop.Blocks, loads)
	})
}

// registerPressure is the most 32-bit words that are live at the start of a block, but for those that the arguments give.
func registerPressure(f *ir.Func) int {
	type liveness struct {
		value *ir.Value
		block *ir.Block
	}
	isLive, words, invariants := map[liveness]bool{}, make([]int, f.NumBlocks()), passes.Invariants{}
	use := func(v *ir.Value, b *ir.Block) {
		if v == nil || invariants.Has(v) || v.Type == ir.Texel {
			return
		}
		for pending := []*ir.Block{b}; len(pending) > 0; pending = pending[1:] {
			if at := pending[0]; at != v.Block && !isLive[liveness{v, at}] {
				isLive[liveness{v, at}] = true
				words[at.ID] += v.Type.Bits() / 32
				pending = append(pending, at.Preds...)
			}
		}
	}
	for v := range f.Values {
		if v.Op == ir.Phi {
			words[v.Block.ID] += v.Type.Bits() / 32
		}
		for i, arg := range v.Args {
			if v.Op == ir.Phi {
				use(arg, v.Block.Preds[i])
			} else {
				use(arg, v.Block)
			}
		}
	}
	return slices.Max(words)
}
