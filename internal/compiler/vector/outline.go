package vector

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// outline is the order in which lanes go through the blocks. It is the dominator tree, but
// that a block which follows a loop hangs from that loop. So a subtree can be skipped whole.
type outline struct {
	f      *ir.Func
	flow   *ir.Flow
	blocks []node // by ID
}

type node struct {
	loop     *loop // the innermost
	children []*ir.Block
	cost     int // of its own instructions
	treeCost int
}

// loop has one way in and one latch, which are its header's predecessors in that order.
type loop struct {
	*ir.Loop
	outer *loop
	exits []*ir.Block // the blocks that it branches out to
	after []*ir.Block // those that hang from it
	// diverges means that its lanes may leave at different times.
	diverges bool
}

// holds reports whether b is in the loop. Nil stands for the whole function.
func (l *loop) holds(b *ir.Block) bool { return l == nil || l.Has[b] }

func newOutline(f *ir.Func) *outline {
	for _, l := range f.Flow().Loops() {
		// Inner loops come first, so no header has gained a predecessor that its loop does not know.
		inside := slices.DeleteFunc(slices.Clone(l.Header.Preds), func(b *ir.Block) bool { return !l.Has[b] })
		outside := slices.DeleteFunc(slices.Clone(l.Header.Preds), func(b *ir.Block) bool { return l.Has[b] })
		funnel(f, l.Header, outside, inside)
	}
	f.Order()
	f.Renumber()
	o := &outline{f: f, flow: f.Flow(), blocks: make([]node, f.NumBlocks())}
	o.findLoops()
	for _, b := range f.Blocks[1:] {
		list := &o.of(o.flow.Parent(b)).children
		for l := o.of(o.flow.Parent(b)).loop; !l.holds(b); l = l.outer {
			list = &l.after
		}
		*list = append(*list, b)
	}
	o.weigh()
	return o
}

func (o *outline) of(b *ir.Block) *node { return &o.blocks[b.ID] }

// funnel gives a header one predecessor for each group.
func funnel(f *ir.Func, header *ir.Block, groups ...[]*ir.Block) {
	var preds []*ir.Block
	args := map[*ir.Value][]*ir.Value{}
	for _, group := range groups {
		merged := group[0]
		if len(group) > 1 {
			merged = f.NewBlock()
			merged.Preds, merged.Succs = group, []*ir.Block{header}
			for _, b := range group {
				b.Succs[0] = merged
			}
		}
		preds = append(preds, merged)
		for _, phi := range header.Phis() {
			var incoming []*ir.Value
			for _, b := range group {
				incoming = append(incoming, phi.Args[slices.Index(header.Preds, b)])
			}
			arg := incoming[0]
			if slices.ContainsFunc(incoming, func(other *ir.Value) bool { return other != arg }) {
				arg = f.Append(merged, ir.Value{Op: ir.Phi, Type: phi.Type, Args: incoming})
			}
			args[phi] = append(args[phi], arg)
		}
	}
	header.Preds = preds
	for phi, list := range args {
		phi.Args = list
	}
}

func (o *outline) findLoops() {
	for _, found := range slices.Backward(o.flow.Loops()) {
		l := &loop{Loop: found, outer: o.of(found.Header).loop}
		for _, b := range l.Blocks {
			o.of(b).loop = l
			for _, next := range b.Succs {
				if !l.Has[next] {
					l.exits = append(l.exits, next)
				}
			}
		}
	}
}

// loopAt is the loop that b starts, or nil.
func (o *outline) loopAt(b *ir.Block) *loop {
	if l := o.of(b).loop; l != nil && l.Header == b {
		return l
	}
	return nil
}

// loopsLeft visits the loops around from that are not around to, the innermost first.
func (o *outline) loopsLeft(from, to *ir.Block) func(func(*loop) bool) {
	return func(yield func(*loop) bool) {
		for l := o.of(from).loop; !l.holds(to) && yield(l); l = l.outer {
		}
	}
}

func (o *outline) isJoin(b *ir.Block) bool { return len(b.Preds) > 1 && o.loopAt(b) == nil }

// isExit reports whether a branch leads out of a loop to b.
func (o *outline) isExit(b *ir.Block) bool {
	return len(b.Preds) == 1 && !o.of(b.Preds[0]).loop.holds(b)
}

// isPassage reports whether b only leads from a loop to a join. Lanes then go straight there, which saves a mask.
func (o *outline) isPassage(b *ir.Block) bool {
	return o.isExit(b) && len(b.Values) == 0 && len(b.Succs) == 1 && o.isJoin(b.Succs[0])
}

// weigh also puts the cheaper side of each branch first. That is often the usual one, whose results then need no blending.
func (o *outline) weigh() {
	for _, b := range slices.Backward(o.f.Blocks) {
		n := o.of(b)
		for _, v := range b.Values {
			n.cost += costOf(v)
		}
		n.treeCost = n.cost
		below := n.children
		if l := o.loopAt(b); l != nil {
			n.treeCost += worthSkipping
			below = slices.Concat(below, l.after)
		}
		for _, child := range below {
			n.treeCost += o.of(child).treeCost
		}
		sides := slices.DeleteFunc(slices.Clone(n.children), o.isJoin)
		joins := slices.DeleteFunc(n.children, func(child *ir.Block) bool { return slices.Contains(sides, child) })
		slices.SortStableFunc(sides, func(x, y *ir.Block) int { return o.of(x).treeCost - o.of(y).treeCost })
		n.children = append(sides, joins...)
	}
}

// worthSkipping is the cost from which a test for no lanes pays for its mispredictions.
const worthSkipping = 16

// costOf is roughly in vector instructions.
func costOf(v *ir.Value) int {
	switch {
	case v.Op == ir.Load && v.Mem.Space == ir.Arguments && v.Args[0].Op == ir.Const:
		return 0
	case v.Op.IsAccess(), v.Op.IsDivision(), v.Op == ir.Sample, v.Op.IsSpecial():
		return worthSkipping
	case v.Op == ir.FDiv, v.Op == ir.Sqrt:
		return worthSkipping / 3
	case v.Op == ir.Bitcast && v.Type.Bits() == 32:
		return 0
	}
	return max(v.Type.Bits()/32, 1)
}

// dropsLanes reports whether items may end in the course of b.
func (o *outline) dropsLanes(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
		return v.Op == ir.Check || v.Op == ir.Index || v.Op == ir.Poll && len(o.f.Sites) > 0
	})
}

// sameLanesAs is an earlier block whose lanes all come to the join or exit b, and no others. It is nil if there is none.
func (o *outline) sameLanesAs(b *ir.Block) *ir.Block {
	start := o.flow.Parent(b)
	for l := range o.loopsLeft(start, b) {
		start = l.Header.Preds[0]
	}
	between, found := map[*ir.Block]bool{start: true}, []*ir.Block{start}
	for pending := slices.Clone(b.Preds); len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; !between[next] {
			if o.dropsLanes(next) {
				return nil
			}
			between[next], found, pending = true, append(found, next), append(pending, next.Preds...)
		}
	}
	for _, from := range found {
		if slices.ContainsFunc(from.Succs, func(next *ir.Block) bool { return next != b && (!between[next] || next == start) }) {
			return nil
		}
	}
	return start
}
