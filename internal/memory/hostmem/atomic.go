package hostmem

import "sync/atomic"

// AtomicMax is CUDA's atomicMax, for the twin of a hand-written kernel.
func AtomicMax(cell *uint64, value uint64) {
	for done := false; !done; {
		old := atomic.LoadUint64(cell)
		done = old >= value || atomic.CompareAndSwapUint64(cell, old, value)
	}
}
