package vector

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
)

// This file decides whether to interleave two vectors, which code.Builder.Interleave does.

// Interleaving pays for its code only where one vector would wait on itself: where so
// many instructions of the IR each need the one before.
const minInterleavedChain = 24

// isWorthInterleaving reports whether a version with these blocks should take two vectors at once.
func (l *lowering) isWorthInterleaving(blocks []*ir.Block, cost int) bool {
	if cost > l.machine.MaxInterleavedCost {
		return false
	}
	chains, longest := map[*ir.Value]int{}, 0
	for _, b := range blocks {
		for _, v := range b.Values {
			if l.preventsInterleaving(v) {
				return false
			}
			if !l.Varying[v] {
				continue
			}
			for _, arg := range v.Args {
				chains[v] = max(chains[v], chains[arg]+1)
			}
			longest = max(longest, chains[v])
		}
	}
	return longest >= minInterleavedChain
}

// preventsInterleaving is true of a variable in memory, since the frame has one vector's, and of a list, where the second
// vector might make room before the first has filled its slots. It is also true of a loop that stores, or that
// loads a row of the items' own. Memory then sets the pace, and such kernels are often given only a vector of items.
func (l *lowering) preventsInterleaving(v *ir.Value) bool {
	switch {
	case !v.Op.IsAccess():
		return v.Op == ir.Reserve
	case v.Mem.Space != ir.Buffer || l.LoopOf(v.Block) == nil:
		return v.Mem.Space == ir.Local
	case v.Op == ir.Load:
		return l.Varying[v] && passes.FollowsItem(v.Args[0])
	}
	return v.Op == ir.Store
}
