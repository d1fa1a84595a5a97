package divergence

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Nest is a function's loops, and a tree of its blocks. That is the dominator tree,
// but that a block which follows a loop hangs from the loop's header.
type Nest struct {
	Flow  *ir.Flow
	loops []*Loop // the innermost, by block ID
}

// Loop has one way in and one latch, which are its header's predecessors in that order.
type Loop struct {
	*ir.Loop
	Outer *Loop
	Exits []*ir.Block // the blocks that it branches out to
	// Diverges means that its items may leave at different times.
	Diverges bool
}

// Holds reports whether b is in the loop. Nil stands for the whole function.
func (l *Loop) Holds(b *ir.Block) bool { return l == nil || l.Has[b] }

// newNest changes f, so that each loop has the form of a Loop.
func newNest(f *ir.Func) *Nest {
	f.FunnelLoops()
	n := &Nest{Flow: f.Flow(), loops: make([]*Loop, f.NumBlocks())}
	for _, found := range slices.Backward(n.Flow.Loops()) {
		l := &Loop{Loop: found, Outer: n.LoopOf(found.Header)}
		for _, b := range l.Blocks {
			n.loops[b.ID] = l
			for _, next := range b.Succs {
				if !l.Has[next] {
					l.Exits = append(l.Exits, next)
				}
			}
		}
	}
	return n
}

// LoopOf is the innermost loop that holds b, or nil.
func (n *Nest) LoopOf(b *ir.Block) *Loop { return n.loops[b.ID] }

// LoopAt is the loop that b starts, or nil.
func (n *Nest) LoopAt(b *ir.Block) *Loop {
	if l := n.LoopOf(b); l != nil && l.Header == b {
		return l
	}
	return nil
}

// LoopsLeft visits the loops around from that are not around to, the innermost first.
func (n *Nest) LoopsLeft(from, to *ir.Block) iter.Seq[*Loop] {
	return func(yield func(*Loop) bool) {
		for l := n.LoopOf(from); !l.Holds(to) && yield(l); l = l.Outer {
		}
	}
}

// Parent is the block from which b hangs. It is the header of a loop that b is not in, if b follows that loop.
func (n *Nest) Parent(b *ir.Block) *ir.Block {
	parent := n.Flow.Parent(b)
	for l := range n.LoopsLeft(parent, b) {
		parent = l.Header
	}
	return parent
}

// IsJoin reports whether forward edges meet at b.
func (n *Nest) IsJoin(b *ir.Block) bool { return len(b.Preds) > 1 && n.LoopAt(b) == nil }

// IsExit reports whether a branch leads out of a loop to b.
func (n *Nest) IsExit(b *ir.Block) bool {
	return len(b.Preds) == 1 && !n.LoopOf(b.Preds[0]).Holds(b)
}

// frontier is where an item can go from a block's subtree. That of a header is as seen from outside its loop.
type frontier struct {
	joins      []*ir.Block
	leavesLoop bool
}

// frontiers gives each block's, by ID. An edge is noted in the blocks above it, as far as one that has it already.
func (n *Nest) frontiers(blocks []*ir.Block) []frontier {
	all := make([]frontier, len(blocks))
	for _, to := range blocks {
		switch {
		case n.IsJoin(to):
			for _, b := range to.Preds {
				for ; b != n.Parent(to) && !endsWith(all[b.ID].joins, to); b = n.Parent(b) {
					all[b.ID].joins = append(all[b.ID].joins, to)
				}
			}
		case n.IsExit(to):
			b := to.Preds[0]
			for l := range n.LoopsLeft(b, to) {
				for ; b != l.Header && !all[b.ID].leavesLoop; b = n.Parent(b) {
					all[b.ID].leavesLoop = true
				}
				b = l.Header
			}
		}
	}
	return all
}

func endsWith(blocks []*ir.Block, b *ir.Block) bool {
	return len(blocks) > 0 && blocks[len(blocks)-1] == b
}
