package ir

import (
	"cmp"
	"slices"
)

// Flow is what follows from the flow graph. It holds until an edge changes.
type Flow struct {
	rank        []int // by block ID, as are the rest: the place in reverse postorder
	parent      []*Block
	enter, exit []int // of a walk over the dominator tree
	isCold      []bool
	blocks      []*Block
}

// Flow orders the blocks, and finds their dominators by the method of Cooper, Harvey and Kennedy.
func (f *Func) Flow() *Flow {
	f.Order()
	n := f.blocks
	flow := &Flow{rank: make([]int, n), parent: make([]*Block, n), enter: make([]int, n), exit: make([]int, n), blocks: f.Blocks}
	flow.isCold = make([]bool, n)
	for i, b := range f.Blocks {
		flow.rank[b.ID] = i
	}
	// In a reducible graph back edges change nothing, so one sweep is enough.
	children := make([][]*Block, n)
	passedFor := make([]*Block, n)
	for _, b := range f.Blocks[1:] {
		parent := flow.commonDominator(b, passedFor)
		flow.parent[b.ID], flow.isCold[b.ID] = parent, b.Cold || flow.isCold[parent.ID]
		children[parent.ID] = append(children[parent.ID], b)
	}
	clock := 0
	var walk func(*Block)
	walk = func(b *Block) {
		flow.enter[b.ID] = clock
		clock++
		for _, child := range children[b.ID] {
			walk(child)
		}
		flow.exit[b.ID] = clock
	}
	walk(f.Blocks[0])
	return flow
}

// commonDominator is that of the predecessors of join. It marks the blocks that it climbs past, which are all below
// the answer so far, so that a join of many long paths costs no more than their blocks.
func (flow *Flow) commonDominator(join *Block, passedFor []*Block) (common *Block) {
	for _, b := range join.Preds {
		if flow.IsBackEdge(b, join) {
			continue
		}
		common = cmp.Or(common, b)
		for b != common && passedFor[b.ID] != join {
			if flow.Precedes(b, common) {
				passedFor[common.ID], common = join, flow.parent[common.ID]
			} else {
				passedFor[b.ID], b = join, flow.parent[b.ID]
			}
		}
	}
	return common
}

// Parent is the immediate dominator, and nil for the entry.
func (flow *Flow) Parent(b *Block) *Block { return flow.parent[b.ID] }

// Dominates reports whether every way to b passes through a, which may be b.
func (flow *Flow) Dominates(a, b *Block) bool {
	return flow.enter[a.ID] <= flow.enter[b.ID] && flow.enter[b.ID] < flow.exit[a.ID]
}

// Precedes reports whether a comes before b in the function's order.
func (flow *Flow) Precedes(a, b *Block) bool { return flow.rank[a.ID] < flow.rank[b.ID] }

// IsBackEdge reports whether the edge starts another iteration of a loop.
func (flow *Flow) IsBackEdge(from, to *Block) bool { return !flow.Precedes(from, to) }

// IsCold reports whether every way to b goes through a block that is Cold.
func (flow *Flow) IsCold(b *Block) bool { return flow.isCold[b.ID] }

// HotSize is Size without those blocks.
func (flow *Flow) HotSize(blocks []*Block) int {
	return Size(slices.DeleteFunc(slices.Clone(blocks), flow.IsCold))
}

// Loop is a header and the blocks from which it can be reached again.
type Loop struct {
	Header *Block
	Blocks []*Block // in reverse postorder, with those of inner loops
	Has    map[*Block]bool
	Inner  []*Loop // the loops directly inside
	Parent *Loop   // the loop directly around, or nil
	Flow   *Flow   // that it was found in
}

// Loops lists the loops, each after those inside it.
func (flow *Flow) Loops() (loops []*Loop) {
	outermost := map[*Block]*Loop{} // so far, by header
	for _, header := range slices.Backward(flow.blocks) {
		loop := flow.loopOf(header)
		if loop == nil {
			continue
		}
		for _, b := range loop.Blocks {
			if inner := outermost[b]; inner != nil {
				loop.Inner, inner.Parent = append(loop.Inner, inner), loop
				delete(outermost, b)
			}
		}
		outermost[header] = loop
		loops = append(loops, loop)
	}
	return loops
}

// Innermost gives the innermost loop of each block that is in one.
func (flow *Flow) Innermost() map[*Block]*Loop {
	innermost := map[*Block]*Loop{}
	for _, loop := range slices.Backward(flow.Loops()) {
		for _, b := range loop.Blocks {
			innermost[b] = loop
		}
	}
	return innermost
}

func (flow *Flow) loopOf(header *Block) *Loop {
	var pending []*Block
	for _, previous := range header.Preds {
		if flow.IsBackEdge(previous, header) {
			pending = append(pending, previous)
		}
	}
	if pending == nil {
		return nil
	}
	loop := &Loop{Flow: flow, Header: header, Blocks: []*Block{header}, Has: map[*Block]bool{header: true}}
	for len(pending) > 0 {
		b := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !loop.Has[b] {
			loop.Has[b] = true
			loop.Blocks = append(loop.Blocks, b)
			pending = append(pending, b.Preds...)
		}
	}
	slices.SortFunc(loop.Blocks, func(a, b *Block) int { return flow.rank[a.ID] - flow.rank[b.ID] })
	return loop
}
