package tallied

import "sync/atomic"

// Raise is CUDA's atomicMax, for a twin.
func Raise(counter *uint64, value uint64) {
	for done := false; !done; {
		old := atomic.LoadUint64(counter)
		done = old >= value || atomic.CompareAndSwapUint64(counter, old, value)
	}
}
