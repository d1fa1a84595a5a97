package reduce

import (
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Word is a number of 32 or 64 bits.
type WideNumber interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | Float
}

// AtomicMin is *p = min(*p, v), which any number of a kernel's items may do to one element of a buffer.
// As in Go, −0 is less than +0, and a NaN wins. That NaN has the bits 7FFFFFFF or 7FFFFFFFFFFFFFFF. It works in ordinary Go too.
func AtomicMin[T WideNumber](p *T, v T) {
	updateExtreme(p, v, [...]kernelabi.Update{classUnsigned: kernelabi.MinU, classSigned: kernelabi.MinS, classFloat: kernelabi.FMin})
}

// AtomicMax is AtomicMin for *p = max(*p, v).
func AtomicMax[T WideNumber](p *T, v T) {
	updateExtreme(p, v, [...]kernelabi.Update{classUnsigned: kernelabi.MaxU, classSigned: kernelabi.MaxS, classFloat: kernelabi.FMax})
}

func updateExtreme[T WideNumber](p *T, v T, byClass [3]kernelabi.Update) {
	var bits uint64
	*(*T)(unsafe.Pointer(&bits)) = v
	byClass[classOf[T]()].Apply(unsafe.Pointer(p), memview.Size[T]() == 8, bits)
}
