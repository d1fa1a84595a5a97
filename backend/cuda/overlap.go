//go:build cgo && linux

package cuda

// Programmatic dependent launch. In a graph, a card of compute capability 9.0 can start a kernel while the one before still runs,
// if the kernel itself waits for that before it touches device memory. Its start-up is then hidden, which is a fifth of a short step.
// Generated PTX is for older cards too, so it only has a note at that place. Outside a graph the instructions do nothing.

const oldestForOverlap, leastMajorForOverlap = 12030, 9

// overlaps reports whether the kernels of some PTX may start early.
func (d *driver) overlaps(ptx string) bool {
	return d.canOverlap && isGenerated(ptx)
}

// gainsByEarlyStart is false for a long launch, and for a large one with loops. A multiprocessor that never falls idle
// keeps the last kernel's split of its memory between the cache and the shared, and such loops may need all the cache.
func (d *driver) gainsByEarlyStart(blocks, blockThreads int, hasLoops bool) bool {
	if hasLoops {
		return blocks <= d.info.Units
	}
	return blocks <= d.residentThreads/blockThreads
}
