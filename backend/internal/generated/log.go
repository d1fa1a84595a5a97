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
