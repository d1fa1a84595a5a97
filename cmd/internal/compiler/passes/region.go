package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// branchRegion is the blocks between a branch and the place where its sides meet again. No other way leads into them.
type branchRegion struct {
	branch *ir.Block
	blocks []*ir.Block
	join   *ir.Block // nil if some way ends the item first
}

// regionAfter is nil if the branch has no region of at most so many blocks, as when a side leaves a loop.
func regionAfter(flow *ir.Flow, loopOf map[*ir.Block]*ir.Loop, branch *ir.Block, mostBlocks int) *branchRegion {
	r, has := &branchRegion{branch: branch}, map[*ir.Block]bool{branch: true}
	pending, hasEnded := slices.Clone(branch.Succs), false
	for len(pending) > 1 || len(pending) == 1 && hasEnded {
		first := slices.MinFunc(pending, func(a, b *ir.Block) int { return a.ID - b.ID })
		if !flow.Dominates(branch, first) || len(r.blocks) >= mostBlocks || loopOf[branch] != nil && !loopOf[branch].Has[first] {
			return nil
		}
		taken := []*ir.Block{first}
		if loop := loopOf[first]; loop != nil && loop.Header == first { // whose blocks may come after those that follow it
			taken = loop.Blocks
		}
		for _, b := range taken {
			has[b], r.blocks = true, append(r.blocks, b)
			hasEnded = hasEnded || len(b.Succs) == 0
		}
		for _, b := range taken {
			for _, next := range b.Succs {
				if next == branch {
					return nil
				}
				if !slices.Contains(pending, next) {
					pending = append(pending, next)
				}
			}
		}
		pending = slices.DeleteFunc(pending, func(b *ir.Block) bool { return has[b] })
	}
	if len(pending) == 1 {
		r.join = pending[0]
	}
	return r
}
