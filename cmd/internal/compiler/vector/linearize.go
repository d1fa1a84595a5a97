package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// linearization is the order in which lanes go through the blocks. It follows the tree of a
// divergence.Nest, so a subtree in which no lane is active can be skipped whole.
//
//	if x < 0 { y = p } else { y = q }     →     m = x < 0
//	                                            if any of m { y = p }
//	                                            if any of !m { y = select m y q }
type linearization struct {
	*divergence.Analysis
	f       *ir.Func
	blocks  []node // by ID
	canFail bool
}

type node struct {
	children []*ir.Block
	after    []*ir.Block // of a header: those that follow its loop
	cost     int         // of its own instructions
	treeCost int
}

func linearize(f *ir.Func) *linearization {
	// The lanes have numbers of their own, as items or as members, and their own slots in a list and variables in memory.
	differsByLane := func(v *ir.Value) bool {
		return v.Op == ir.Item && !f.Cooperates || v.Op == ir.Lane || v.Op == ir.Take || v.Op == ir.Reserve || v.Op == ir.Load && v.Mem.Space == ir.Local
	}
	o := &linearization{Analysis: divergence.Analyse(f, differsByLane), f: f, canFail: f.Has(ir.Check, ir.Index, ir.Claim)}
	o.blocks = make([]node, f.NumBlocks())
	for _, b := range f.Blocks[1:] {
		parent := o.Parent(b)
		if n := o.of(parent); o.LoopOf(parent).Holds(b) {
			n.children = append(n.children, b)
		} else {
			n.after = append(n.after, b)
		}
	}
	o.weigh()
	return o
}

func (o *linearization) of(b *ir.Block) *node { return &o.blocks[b.ID] }

// isForwarding reports whether b only leads from a loop to a join. Lanes then go straight there, which saves a mask.
func (o *linearization) isForwarding(b *ir.Block) bool {
	return o.IsExit(b) && len(b.Values) == 0 && len(b.Succs) == 1 && o.IsJoin(b.Succs[0])
}

// weigh also puts the cheaper side of each branch first. That is often the usual one, whose results then need no blending.
func (o *linearization) weigh() {
	for _, b := range slices.Backward(o.f.Blocks) {
		n := o.of(b)
		for _, v := range b.Values {
			n.cost += costOf(v)
		}
		n.treeCost = n.cost
		if o.LoopAt(b) != nil {
			n.treeCost += worthSkipping
		}
		for _, child := range slices.Concat(n.children, n.after) {
			n.treeCost += o.of(child).treeCost
		}
		sides := slices.DeleteFunc(slices.Clone(n.children), o.IsJoin)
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
	case v.Op.IsAccess(), v.Op.IsDivision(), v.Op == ir.Sample, v.Op == ir.Tally, v.Op == ir.Reserve, v.Op.IsSpecial():
		return worthSkipping
	case v.Op == ir.FDiv, v.Op == ir.Sqrt:
		return worthSkipping / 3
	case v.Op == ir.Bitcast && v.Type.Bits() == 32:
		return 0
	}
	return max(v.Type.Bits()/32, 1)
}

// dropsLanes reports whether items may end in the course of b.
func (o *linearization) dropsLanes(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
		return v.Op == ir.Check || v.Op == ir.Index || v.Op == ir.Take || v.Op == ir.Poll && o.canFail
	})
}

// sameLanesAs is an earlier block whose lanes all come to the join or exit b, and no others. It is nil if there is none.
func (o *linearization) sameLanesAs(b *ir.Block) *ir.Block {
	start := o.Parent(b)
	if left := o.LoopOf(start); !left.Holds(b) {
		if o.IsExit(b) && len(left.Exits) > 1 {
			return nil
		}
		start = left.Header.Preds[0]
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

// isCold reports whether b is a cold side of a branch at which lanes part, and its subtree can be set apart:
// that has no loop, and leads only to joins where the lanes meet again, whose phis heed the mask.
func (o *linearization) isCold(b *ir.Block) bool {
	if !b.Cold || len(b.Preds) != 1 || !o.Branches[b.Preds[0]] {
		return false
	}
	for pending := []*ir.Block{b}; len(pending) > 0; pending = pending[1:] {
		inside := pending[0]
		if o.LoopOf(inside) != o.LoopOf(b.Preds[0]) {
			return false
		}
		for _, next := range inside.Succs {
			if !o.Flow.Dominates(b, next) && (!o.Joins[next] || !o.IsJoin(next)) {
				return false
			}
		}
		pending = append(pending, o.of(inside).children...)
	}
	return true
}
