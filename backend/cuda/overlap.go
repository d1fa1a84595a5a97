//go:build cgo && linux

package cuda

import "github.com/lockstep/lockstep/internal/kernelabi"

// Programmatic dependent launch. In a graph, a card of compute capability 9.0 can start a kernel while the one before still runs,
// if the kernel itself waits for that before it touches device memory. Its start-up is then hidden, which is a fifth of a short step.
// Generated PTX is for older cards too, so it only has a note at that place. Outside a graph the instructions do nothing.

const oldestForOverlap, leastMajorForOverlap = 12030, 9

// overlaps reports whether the kernels of some PTX may start early.
func (d *driver) overlaps(ptx string) bool {
	return d.canOverlap && isGenerated(ptx)
}

// gainsByEarlyStart is false for a large launch, and for one with loops unless it is as small as a single block.
// Early blocks go to whichever multiprocessors have room first, so two long ones may share one while others idle.
// And a multiprocessor that never falls idle keeps the last kernel's split of its memory between the cache and the shared.
func (d *driver) gainsByEarlyStart(blocks, blockThreads int, hasLoops bool) bool {
	if hasLoops {
		return blocks == 1 || blocks*blockThreads <= kernelabi.BlockThreads
	}
	return blocks <= d.residentThreads/blockThreads
}
