package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// The limits for an item that has only a warp. With more memory or registers, fewer items would fit on a multiprocessor.
const (
	maxMembersOfWarp     = 8 * warpLanes
	maxSharedBytesOfWarp = 3 << 10
	maxPrivateBytes      = 128 // of a thread, for all its turns
	// maxPartLeft is the most that may be left of the instructions that a block's warps would have done.
	maxPartLeft = 0.8
	// regionOverhead is the instructions of a barrier, and of the test for an idle thread.
	regionOverhead = 3
)

// ByWarps is Coarsen for a kernel that cooperates. It gives an item one warp, whose threads are the members by turns, and a block
// several items. The code outside the regions then runs once and not in each warp, no warp is idle in a small region, and a barrier is nearly free.
// It gives nil if that cannot be done.
//
//	a block:  128 threads:  s[t] = f(t);  wait for the block;  if t < 16 { ... }
//	a warp:    32 threads:  s[t] = f(t);  s[t+32] = f(t+32);  s[t+64] = ...;  wait for the warp;  if t < 16 { ... }
func ByWarps(version *ir.Func) *ir.Func {
	const itemsOfBlock, alignment = kernelabi.BlockThreadsByWarps / warpLanes, 16
	if !version.Cooperates || sharesOutput(version) || itemsOfBlock*roundUp(SharedBytes(version), alignment) > kernelabi.MaxSharedBytes {
		return nil
	}
	f := version.Clone()
	spreader{f, warpLanes, true}.spread()
	return f
}

// GainsByWarps reports whether ByWarps would be quicker, for many items. An item of one warp always is, since a block then starts several.
func GainsByWarps(version *ir.Func) bool {
	if !version.Cooperates || ir.Size(version.Blocks) > maxCoarsenedSize {
		return false
	}
	f := version.Clone()
	return fitsWarp(f) && !hasLongTurns(f) && (BlockThreads(f) == warpLanes || partLeft(f) <= maxPartLeft)
}

func fitsWarp(f *ir.Func) bool {
	privateBytes := int64(0)
	for _, row := range f.Used(ir.Private) {
		privateBytes += row.Size * BlockThreads(f) / warpLanes
	}
	return BlockThreads(f) <= maxMembersOfWarp && SharedBytes(f) <= maxSharedBytesOfWarp && privateBytes <= maxPrivateBytes
}

// hasLongTurns reports whether a region that would take several turns has a loop. Members mostly share a long row in such a loop,
// and in turns they would each pass over all of it.
func hasLongTurns(f *ir.Func) bool {
	loops := f.Flow().Loops()
	regionOf := ir.RegionOf(f.Regions())
	return slices.ContainsFunc(loops, func(loop *ir.Loop) bool {
		return regionOf[loop.Header] != nil && regionOf[loop.Header].Members() > warpLanes
	})
}

// partLeft is the instructions of one warp for an item, over those of a block's warps.
func partLeft(f *ir.Func) float64 {
	flow := f.Flow()
	inEachWarp, inRegions := threadStart+flow.HotSize(blocksOfItem(f)), 0
	for _, r := range f.Regions() {
		inEachWarp += regionOverhead
		inRegions += flow.HotSize(r.Blocks) * int(roundUp(r.Members(), warpLanes)/warpLanes)
	}
	return float64(inEachWarp+inRegions) / float64(inEachWarp*int(BlockThreads(f)/warpLanes)+inRegions)
}
