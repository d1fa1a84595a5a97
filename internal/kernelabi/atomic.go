package kernelabi

import (
	"math"
	"sync/atomic"
	"unsafe"
)

// Apply does an atomic operation in host memory, on a cell of 4 or 8 bytes.
// One that would change nothing only reads, which leaves the cache line with the other cores too.
func (u Update) Apply(cell unsafe.Pointer, isWide bool, x uint64) {
	switch {
	case u == Add && isWide:
		atomic.AddUint64((*uint64)(cell), x)
	case u == Add:
		atomic.AddUint32((*uint32)(cell), uint32(x))
	case isWide:
		for p := (*uint64)(cell); ; {
			old := atomic.LoadUint64(p)
			if updated := u.combine64(old, x); updated == old || atomic.CompareAndSwapUint64(p, old, updated) {
				return
			}
		}
	default:
		for p := (*uint32)(cell); ; {
			old := atomic.LoadUint32(p)
			if updated := u.combine32(old, uint32(x)); updated == old || atomic.CompareAndSwapUint32(p, old, updated) {
				return
			}
		}
	}
}

func (u Update) combine64(x, y uint64) uint64 {
	switch u {
	case And:
		return x & y
	case Or:
		return x | y
	case MinS:
		return uint64(min(int64(x), int64(y)))
	case MinU:
		return min(x, y)
	case MaxS:
		return uint64(max(int64(x), int64(y)))
	case MaxU:
		return max(x, y)
	}
	extreme := u.extreme(math.Float64frombits(x), math.Float64frombits(y))
	if math.IsNaN(extreme) {
		return math.MaxInt64
	}
	return math.Float64bits(extreme)
}

func (u Update) combine32(x, y uint32) uint32 {
	if u != FMin && u != FMax {
		// Extending both by their sign keeps their order, whether they are signed or not.
		return uint32(u.combine64(uint64(int32(x)), uint64(int32(y))))
	}
	extreme := u.extreme(float64(math.Float32frombits(x)), float64(math.Float32frombits(y)))
	if math.IsNaN(extreme) {
		return math.MaxInt32
	}
	return math.Float32bits(float32(extreme))
}

func (u Update) extreme(x, y float64) float64 {
	if u == FMin {
		return min(x, y)
	}
	return max(x, y)
}
