package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// Loop unswitching and loop versioning, of the loop over the items.
//
// A kernel that starts by choosing between long ways, by its arguments alone, gets a loop for each.
// Such a version computes only its own invariants, and has the registers to itself.
//
//	for each vector { if a.Mode { p } else { q } }     →     if a.Mode { for each vector { p } }
//	                                                         else      { for each vector { q } }
//
// A short version is then split into a main loop and a remainder loop. The main loop has only
// full vectors, and its bounds checks on the item's own number are hoisted out of it.
//
//	for each vector { check i < len(X); p }            →     for each full vector below len(X) { p }
//	                                                         for each vector left { check i < len(X); p }

// These limits are in the units of costOf. They keep the code within a few times the size of one version of all.
const (
	maxSharedCost   = 16 * worthSkipping // by versions, each of which has a copy
	maxMainLoopCost = 64 * worthSkipping
	maxUnswitched   = 16 // on the way to a version
)

// These count instructions of the IR. A light version is bound by memory rather than by
// arithmetic, and a bare one has too little arithmetic to spread its prefetches through.
const (
	maxLightWork = 128
	maxBareWork  = 64
)

// unswitch writes a version for each way on from b. The cost of the blocks that they would all have a copy of is shared.
func (l *lowering) unswitch(b *ir.Block, shared int) {
	shared += l.of(b).treeCost
	for _, side := range b.Succs {
		shared -= l.of(side).treeCost
	}
	if l.IsFallback || !l.canUnswitch(b) || shared > maxSharedCost || len(l.takenSide) == maxUnswitched {
		l.version()
		return
	}
	l.startWriting()
	cond := l.hoist(b.Cond).low
	for i, condition := range []*code.Op{code.IfAny, code.IfNone} {
		depth := l.Depth()
		l.If(condition, code.Immediates{}, cond)
		l.takenSide[b] = b.Succs[i]
		l.unswitch(b.Succs[i], shared)
		l.CloseTo(depth)
	}
	delete(l.takenSide, b)
}

func (l *lowering) canUnswitch(b *ir.Block) bool {
	isLong := func(side *ir.Block) bool { return l.of(side).treeCost >= worthSkipping }
	return b.Cond != nil && l.LoopOf(b) == nil && l.invariants.Has(b.Cond) && slices.ContainsFunc(b.Succs, isLong)
}

// isUntaken reports whether b is the side of an unswitched branch that the version in hand does not take.
func (l *lowering) isUntaken(b *ir.Block) bool {
	taken := l.takenSide[b.Preds[0]]
	return taken != nil && taken != b
}

// hoist computes an invariant outside the loop.
func (l *lowering) hoist(v *ir.Value) value {
	if _, done := l.values[v]; !done && v.Op != ir.Const {
		for _, arg := range v.Args {
			l.hoist(arg)
		}
		l.at = v.Block
		l.instruction(v)
	}
	return l.value(v)
}

// version does most of a short kernel's vectors in a main loop, which needs few masks and checks.
func (l *lowering) version() {
	if l.Refills {
		l.refillingVersion()
		return
	}
	if l.f.Cooperates {
		l.itemsOneByOne()
		return
	}
	counter := &code.Variable{Value: l.laneNumbers()}
	count := l.emitAt(code.FrameWord, countAt)
	blocks, cost := l.reachable()
	work := ir.Size(blocks) + 1
	l.work = work
	isInterleaved := !l.IsFallback && l.isWorthInterleaving(blocks, cost)
	// A check in a loop of the item would need masks there even so.
	needsMasks := l.canFail && slices.ContainsFunc(blocks, func(b *ir.Block) bool { return l.LoopOf(b) != nil })
	if cost <= maxMainLoopCost && !needsMasks && !l.IsFallback {
		last := l.sub(l.mainLoopCount(blocks, count), l.u32(1))
		l.items(counter, max(work, l.f.Work), isInterleaved, func() {
			l.If(code.IfNone, code.Immediates{}, l.lessS(last, l.place))
			l.wholeVector, l.inMainLoop = l.active.mask, true
		})
		isInterleaved = false // few items are left
	}
	l.items(counter, max(work, l.f.Work), isInterleaved, func() {
		l.wholeVector = l.lessS(l.place, count)
		l.active = lanes{mask: l.wholeVector}
		l.skipIfNoLanes()
	})
}

// reachable lists the blocks that the version in hand may come to, and adds up their cost.
func (l *lowering) reachable() (blocks []*ir.Block, cost int) {
	isReached := map[*ir.Block]bool{l.f.Blocks[0]: true}
	for _, b := range l.f.Blocks {
		if !isReached[b] {
			continue
		}
		blocks, cost = append(blocks, b), cost+l.of(b).cost
		for _, next := range b.Succs {
			isReached[next] = !l.isUntaken(next) // a side of a branch has no other way in
		}
	}
	return blocks, cost
}

// isHoistedCheck reports whether v is a check whose outcome for each item is known before the loop.
func (l *lowering) isHoistedCheck(v *ir.Value) bool {
	return v.Op == ir.Check && l.invariants.Has(v.Args[0]) || v.Op == ir.Index && countsItems(v.Args[0]) && l.invariants.Has(v.Args[1])
}

// mainLoopCount is how many of the call's items pass all those checks.
func (l *lowering) mainLoopCount(blocks []*ir.Block, count *code.Value) *code.Value {
	l.startWriting()
	for _, b := range blocks {
		for _, v := range b.Values {
			switch {
			case !l.isHoistedCheck(v):
			case v.Op == ir.Check:
				count = l.keep(l.hoist(v.Args[0]).low, count)
			default:
				count = l.emit(code.MinS, count, l.placesBelow(v.Args[0], l.hoist(v.Args[1])))
			}
		}
	}
	return count
}

// items writes a loop over the call's items, a vector or two at a time. It goes on while the condition that start opens holds.
func (l *lowering) items(counter *code.Variable, work int, isInterleaved bool, start func()) {
	depth, lanes, vectors := l.Depth(), l.machine.Lanes, 1
	if isInterleaved {
		vectors = 2
	}
	l.startWriting()
	loop := l.Loop([]*code.Variable{counter})
	l.place, l.isInterleaved = counter.Value, isInterleaved
	next := l.add(l.place, l.u32(uint32(lanes)))
	start()
	l.followedByMore(func() { l.subtree(l.f.Blocks[0]) })

	l.emitAt(code.NextItems, int64(vectors*lanes))
	l.whenSpent(vectors*work, func() {})
	l.Set(counter, l.add(l.place, l.u32(uint32(vectors*lanes))))
	l.Continue()
	l.CloseTo(depth)
	if isInterleaved {
		l.Interleave(loop, l.place, next, lanes)
	}
}
