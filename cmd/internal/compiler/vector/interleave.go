package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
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

// preventsInterleaving is true of a variable in memory, since the frame has one vector's. It is also true of a loop that stores, or that
// loads a row of the items' own. Memory then sets the pace, and such kernels are often given only a vector of items.
func (l *lowering) preventsInterleaving(v *ir.Value) bool {
	switch {
	case !v.Op.IsAccess():
		return false
	case v.Mem.Space != ir.Buffer || l.LoopOf(v.Block) == nil:
		return v.Mem.Space == ir.Local
	case v.Op == ir.Load:
		return l.Varying[v] && followsItem(v.Args[0], 0)
	}
	return v.Op == ir.Store
}

// followsItem reports whether an offset has a multiple of the item's number among its terms.
func followsItem(offset *ir.Value, depth int) bool {
	const maxDepth = 8
	isLinear := slices.Contains([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Index}, offset.Op)
	return countsItems(offset) || isLinear && depth < maxDepth && slices.ContainsFunc(offset.Args, func(arg *ir.Value) bool { return followsItem(arg, depth+1) })
}
