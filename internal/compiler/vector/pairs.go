package vector

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Two vectors at once pay for their code only where one would wait on itself: where so
// many instructions of the IR each need the one before.
const leastPairedChain = 24

// gainsByPairs reports whether a version with these blocks should take two vectors at once.
func (l *lowering) gainsByPairs(blocks []*ir.Block, cost int) bool {
	if cost > l.machine.MostPaired {
		return false
	}
	chains, longest := map[*ir.Value]int{}, 0
	for _, b := range blocks {
		for _, v := range b.Values {
			// The frame has one vector's variables. And items that each write a row already have more places open than a cache likes.
			if v.Op.IsAccess() && v.Mem.Space == ir.Local || v.Op == ir.Store && v.Mem.Space == ir.Buffer && l.of(b).loop != nil {
				return false
			}
			if !l.varying[v] {
				continue
			}
			for _, arg := range v.Args {
				chains[v] = max(chains[v], chains[arg]+1)
			}
			longest = max(longest, chains[v])
		}
	}
	return longest >= leastPairedChain
}
