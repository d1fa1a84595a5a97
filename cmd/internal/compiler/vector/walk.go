package vector

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// A walk is an address that each iteration of a loop moves by a constant. It is found once, before the loop, and kept in the frame.
//
//	for k := range n { s += x[row+k] }     →     p = &x[row];  for range n { s += *p; p += 4 }
//
// Otherwise it would come from a vector, by way of instructions that queue behind the last iteration's arithmetic, and the loads would wait.
type walk struct {
	memory     *ir.Memory
	itemStride int64
	start      value // the offset in the first iteration
	step       int64
	slot       int64 // of the frame
}

// walks are those of a loop that is being written, which was opened at that depth of the builder.
type walks struct {
	depth int
	list  []walk
}

// walkingOffset is a sum of terms from outside a loop, and of a step for each iteration.
type walkingOffset struct {
	terms          []term
	constant, step int64
}

// add takes in factor·v, and reports whether the sum still has that form. It follows
// only arithmetic of 64 bits, which wraps as the pointer does: a narrower counter comes by way of a conversion, and is refused.
func (w *walkingOffset) add(loop *divergence.Loop, v *ir.Value, factor int64, depth int) bool {
	const maxDepth = 8
	switch scale, isScaled := v.Factor(); {
	case v.Op == ir.Const:
		w.constant += factor * v.Int()
		return true
	case !loop.Holds(v.Block):
		w.terms = append(w.terms, term{v, factor})
		return true
	case depth == maxDepth:
	case isScaled:
		return w.add(loop, v.Args[0], factor*scale, depth+1)
	case v.Op == ir.Add:
		return w.add(loop, v.Args[0], factor, depth+1) && w.add(loop, v.Args[1], factor, depth+1)
	case v.Op == ir.Sub:
		return w.add(loop, v.Args[0], factor, depth+1) && w.add(loop, v.Args[1], -factor, depth+1)
	case v.Op == ir.Phi && v.Block == loop.Header:
		next := v.Args[1]
		if next.Op != ir.Add || next.Args[0] != v || next.Args[1].Op != ir.Const {
			return false
		}
		w.step += factor * next.Args[1].Int()
		return w.add(loop, v.Args[0], factor, depth+1)
	}
	return false
}

// pointByWalking points at the sum of the terms, which are uniform, and of so many bytes. It reports whether that is a walk, and else does nothing.
func (l *lowering) pointByWalking(memory *ir.Memory, itemStride int64, terms []term, bytes int64) bool {
	loop, offset := l.LoopOf(l.at), walkingOffset{constant: bytes}
	if loop == nil || memory.Space != ir.Buffer || l.isInterleaved {
		return false
	}
	for _, t := range terms {
		if !offset.add(loop, t.value, t.factor, 0) {
			return false
		}
	}
	if offset.step == 0 || offset.step != int64(int32(offset.step)) {
		return false
	}
	wanted, known := walk{memory: memory, itemStride: itemStride, start: l.wideSumOf(offset.terms), step: offset.step}, l.walks[loop]
	if !l.IsOutside(known.depth, wanted.start.low) || !l.IsOutside(known.depth, wanted.start.high) {
		return false
	}
	l.emitAt(code.PointAt, l.slotOf(known, wanted))
	l.advance(l.u64(uint64(offset.constant)))
	return true
}

// slotOf starts the walk, unless the loop has it already.
func (l *lowering) slotOf(known *walks, wanted walk) int64 {
	for _, w := range known.list {
		if wanted.slot = w.slot; w == wanted {
			return w.slot
		}
	}
	wanted.slot = l.reserve(8)
	known.list = append(known.list, wanted)
	l.Before(known.depth, func() {
		l.pointAt(wanted.memory)
		if wanted.itemStride != 0 {
			l.emitAt(code.AddItems, wanted.itemStride)
		}
		l.advance(wanted.start)
		l.emitAt(code.NotePointer, wanted.slot)
	})
	return wanted.slot
}

// stepWalks ends an iteration.
func (l *lowering) stepWalks(loop *divergence.Loop) {
	for _, w := range l.walks[loop].list {
		l.Emit(code.StepNoted, code.Immediates{w.slot, w.step})
	}
}
