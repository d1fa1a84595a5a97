package vector

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// In a kernel that cooperates, the lanes are the members of one item, and the items go one by one. Its Shared variables lie in the frame.
//
// Outside the regions either all lanes are active, or the item has failed. When a member fails, the
// rest of its vector goes on to the region's end, since a lower one may fail too. Then the item ends.

// itemsOneByOne is the loop over the items.
func (l *lowering) itemsOneByOne() {
	l.work = ir.Size(l.f.Blocks) + 1
	counter, depth := &code.Variable{Value: l.u32(0), Uniform: true}, l.Depth()
	l.startWriting()
	l.Loop([]*code.Variable{counter})
	l.place = counter.Value
	l.If(code.IfAny, code.Usually, l.lessS(l.place, l.emitAt(code.FrameWord, countAt)))
	l.followedByMore(func() { l.subtree(l.f.Blocks[0]) })

	l.emitAt(code.NextItems, 1)
	l.whenSpent(max(l.work, l.f.Work), func() {})
	l.Set(counter, l.add(l.place, l.u32(1)))
	l.Continue()
	l.CloseTo(depth)
}

// isOfItem reports whether b starts outside the regions of a kernel that has some.
func (l *lowering) isOfItem(b *ir.Block) bool { return l.f.Cooperates && l.entered[b] == nil }

// enter leaves the members' numbers where the caller will look for them if one fails.
func (l *lowering) enter(v *ir.Value) {
	if l.canFail {
		l.emitAt(code.WriteFrame, placesAt, l.value(v.Args[0]).low)
	}
}

// skipIfLanesAreMissing is skipIfNoLanes for the item's own code, which then needs no mask.
func (l *lowering) skipIfLanesAreMissing() {
	if l.active.mask.Op != code.AllLanes {
		l.If(code.IfNone, code.Usually, l.not(l.active.mask))
	}
	l.active = lanes{l.truth(true), true}
}

// addToShared goes lane by lane, since several may meet in a cell. No other worker reaches the frame, so the addition is a plain one.
func (l *lowering) addToShared(v *ir.Value) {
	l.pointAt(v.Mem)
	l.scalarize(code.EachAdd[v.Cell.Size()], l.active.mask, l.offsetOf(v), l.value(v.Args[1]))
}

// isShort reports whether a memory's offsets are known by their low words.
func (l *lowering) isShort(memory *ir.Memory) bool { return l.f.IsFast || memory.Space == ir.Shared }

// addressOf is that of a buffer or a shared variable.
func (l *lowering) addressOf(memory *ir.Memory) value {
	if memory.Space == ir.Shared {
		return l.inFrame(l.roomFor(memory, memory.WordBytes()))
	}
	return l.frameInteger(l.placeOf(memory))
}
