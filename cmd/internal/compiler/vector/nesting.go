package vector

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// This file flattens regions that nest too deeply. code.Builder.Flatten shows how.

// Each test for lanes opens a region around all the rest of its subtree, so a long kernel would nest as deep as it
// is long, and every later stage would take quadratic time. So past this depth those regions are ended, and one test stands for them all.
const maxNesting = 48

// followedByMore writes a part of the kernel after which its caller has more to write in the regions that are open.
func (l *lowering) followedByMore(write func()) {
	outer := l.keptOpen
	l.keptOpen = l.Depth()
	write()
	l.keptOpen = outer
}

// inTurn writes the subtrees of the blocks, of which the last ends the part in hand.
func (l *lowering) inTurn(blocks []*ir.Block, write func(*ir.Block)) {
	for i, b := range blocks {
		if i < len(blocks)-1 {
			l.followedByMore(func() { write(b) })
		} else {
			write(b)
		}
	}
}

// limitNesting is called between instructions.
func (l *lowering) limitNesting() {
	if l.Depth()-l.keptOpen <= maxNesting {
		return
	}
	arrived := &code.Variable{Class: code.Mask, Value: l.truth(false)}
	l.Set(arrived, l.active.mask)
	l.Flatten(l.keptOpen)
	l.narrowTo(arrived.Value)
	l.skipIfNoLanes()
}
