package generated

import (
	"math/bits"
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Do does an entry of vector code's log, other than a MakeRoom.
func (w *Worker) Do(e *kernelabi.Entry) {
	switch request := e.Request; {
	case request.Update() == kernelabi.AddSum:
		w.tallyFor(request).addSums(e)
	case request.Update() == kernelabi.AddTerm && request.IsWide():
		w.tallyFor(request).addLanes64(e)
	case request.Update() == kernelabi.AddTerm:
		w.tallyFor(request).addLanes32(e)
	case request.IsWide():
		doAtomics(w, e, &e.Operands)
	default:
		doAtomics(w, e, narrowOperands(e))
	}
}

func narrowOperands(e *kernelabi.Entry) *[kernelabi.MaxLanes]uint32 {
	return (*[kernelabi.MaxLanes]uint32)(unsafe.Pointer(&e.Operands))
}

// firstLane takes a bit for each of some lanes. The remainder spares a bounds check.
func firstLane(lanes uint32) uint { return uint(bits.TrailingZeros32(lanes)) % kernelabi.MaxLanes }

func doAtomics[T uint32 | uint64](w *Worker, e *kernelabi.Entry, operands *[kernelabi.MaxLanes]T) {
	private := w.copyFor(e.Request)
	if private == nil {
		update, data := e.Request.Update(), w.Handles[e.Request.Handle()].Data
		for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
			lane := firstLane(lanes)
			update.Apply(unsafe.Add(data, e.Places[lane]), e.Request.IsWide(), uint64(operands[lane]))
		}
		return
	}
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		word, amount := int(e.Places[lane]/uint64(unsafe.Sizeof(T(0)))), int64(operands[lane])
		if !private.tryAdd(word, amount) {
			private.add(word, amount)
		}
	}
}
