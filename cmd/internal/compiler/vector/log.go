package vector

import (
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Vector code does no atomic operation, and adds to no tally. Those go lane by lane in any case, so it writes whole
// vectors of their operands to a log, and returns to Go when that is full. Go has private copies to do them in.
//
//	atomicadd Bins[k] x      →      log {add, Bins, the active lanes, k, x};  if the log is full { yield }

// update is for an atomic operation or a Tally, in the lanes of a mask.
func (l *lowering) update(v *ir.Value, mask *code.Value) {
	place, operand := l.value(v.Args[0]), l.value(v.Args[1])
	if v.Op.IsAtomic() {
		place = l.offsetOf(v)
	}
	if v.Args[1].Type == ir.I64 { // an F64 is in halves already
		operand = l.toHalves(operand)
	}
	l.logEntry(l.f.RequestFor(v, v.Op.IsAtomic() && !l.deferrable[v]), mask, l.toHalves(place), operand)
}

// logEntry takes what has 64 bits in halves.
func (l *lowering) logEntry(request kernelabi.Request, mask *code.Value, places, operands value) {
	l.emitAt(code.PointInLog, -kernelabi.LogBytes)
	l.storeParts(unsafe.Offsetof(kernelabi.Entry{}.Places), places)
	l.storeParts(unsafe.Offsetof(kernelabi.Entry{}.Operands), operands)
	l.endEntry(request, mask)
}

func (l *lowering) storeParts(offset uintptr, x value) {
	for i, part := range x.parts() {
		l.emitAt(code.Store, int64(offset)+int64(i)*l.machine.Bytes(), part)
	}
}

// endEntry returns to Go if the log is full, or the request is urgent.
func (l *lowering) endEntry(request kernelabi.Request, mask *code.Value) {
	defer l.CloseTo(l.Depth())
	l.Emit(code.EndEntry, code.Immediates{int64(request), kernelabi.EntryBytes}, mask)
	if request.IsUrgent() {
		l.emitAt(code.SetBudget, -1)
	}
	l.If(code.IfSpent, code.Immediates{})
	l.emit(code.Yield)
	if l.narrowsAtPolls { // which would else never find their budget spent
		l.emitAt(code.SetBudget, 0)
	}
}

// reserveSlots gives each active lane a slot among the worker's staged records. It first has Go empty those, if a vector might not fit.
func (l *lowering) reserveSlots(staged *ir.Memory) value {
	reservedAt := l.placeOf(staged) + int64(unsafe.Offsetof(kernelabi.StagedPlace{}.Reserved))
	most := uint32(kernelabi.StagedOnHost(int(staged.Size)) - l.machine.Lanes)

	depth := l.Depth()
	l.If(code.IfRarely, code.Immediates{}, l.lessS(l.u32(most), l.emitAt(code.ReadFrameWord, reservedAt)))
	l.emitAt(code.PointInLog, -kernelabi.LogBytes)
	l.endEntry(kernelabi.NewRequest(kernelabi.MakeRoom, l.f.Handle(staged), 0, true), l.active.mask)
	l.CloseTo(depth)

	l.Emit(code.EachTake, code.Immediates{reservedAt, l.laneData}, l.active.mask)
	return l.extend(l.emitAt(code.ReadFrame, l.laneData))
}
