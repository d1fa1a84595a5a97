package vector

import (
	"os"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Two vectors at once pay for their code and their spills only where one would wait on itself.
const (
	leastPairedChain = 24                  // instructions of the IR, each of which needs the one before
	mostPairedCost   = 512 * worthSkipping // which bounds the code that is doubled
)

// gainsByPairs reports whether a version with these blocks should take two vectors at once.
func (l *lowering) gainsByPairs(blocks []*ir.Block, cost int) bool {
	if !l.machine.Pairs || cost > mostPairedCost || strings.Contains(os.Getenv("NOPAIR"), l.machine.Name) {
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
