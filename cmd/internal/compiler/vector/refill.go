package vector

import (
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// A kernel that has been through the pass "refill" has its own loop over the items, and its lanes take them one by one.

const (
	takenAt  = int64(unsafe.Offsetof(kernelabi.Frame{}.Taken))
	placesAt = int64(unsafe.Offsetof(kernelabi.Frame{}.Places))
	countAt  = int64(unsafe.Offsetof(kernelabi.Frame{}.Count))
)

func (l *lowering) refillingVersion() {
	l.work = ir.Size(l.f.Blocks)
	l.startWriting()
	l.followedByMore(func() { l.subtree(l.f.Blocks[0]) })
}

// places is each lane's item less the call's first, or its member.
func (l *lowering) places() *code.Value {
	if l.Refills || l.f.Cooperates {
		return l.emitAt(code.ReadFrame, placesAt)
	}
	return l.place
}

// take gives the idle lanes the next items, and ends those for which there is none.
func (l *lowering) take(isIdle *code.Value) value {
	idle := l.both(l.active.mask, isIdle)
	left := &code.Variable{Class: code.Mask, Value: l.active.mask}
	item := newVariable(ir.I64, false)
	item.set(l, l.u64(1<<64-1))

	depth := l.Depth()
	l.If(code.IfAny, code.Immediates{}, idle)
	l.Emit(code.EachTake, code.Immediates{takenAt, placesAt}, idle)
	places, first := l.places(), l.firstItem()
	l.Set(left, l.butNot(l.active.mask, l.butNot(idle, l.lessS(places, l.emitAt(code.FrameWord, countAt)))))
	item.setWhere(l, idle, value{l.add(first.low, places), first.high})
	l.CloseTo(depth)

	l.narrowTo(left.Value)
	return item.get(l)
}
