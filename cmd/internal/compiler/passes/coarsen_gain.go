package passes

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// These are the estimates by which Coarsen decides. A wrong one costs only speed.

// sharedPart estimates how much of an item's time goes to what the turns share.
func (j *jam) sharedPart() float64 {
	const assumedTrips = 16
	shared, total := float64(threadStart), float64(threadStart)
	for _, b := range j.f.Blocks {
		if j.byTurn.Flow.IsCold(b) {
			continue
		}
		times, loop := 1.0, j.byTurn.LoopOf(b)
		for outer := loop; outer != nil; outer = outer.Outer {
			times *= assumedTrips
		}
		for _, v := range b.Values {
			cost := times * costOnGPU(v, loop != nil && len(loop.Inner) == 0)
			if total += cost; j.isShared(v) {
				shared += cost
			}
		}
	}
	return shared / total
}

// costOnGPU is in simple instructions. Most of the integers of an innermost loop are its counter and addresses, which unrolling shares out.
func costOnGPU(v *ir.Value, isInnermost bool) float64 {
	switch {
	case v.Op == ir.Phi || v.Op == ir.Length || isArgument(v):
		return 0
	case v.Op.IsAccess() || v.Op == ir.Sample:
		return 3
	case v.Op == ir.FDiv || v.Op == ir.Sqrt:
		return 10
	case v.Type == ir.F64:
		return 2
	case isInnermost && (v.Type == ir.I64 || v.Type == ir.Bool):
		return 0.25
	}
	return 1
}

// walksOwnRows reports whether a loop loads from far apart for neighbouring items. It then counts
// on the cache to keep a line for each item until later iterations, and with more items at once it would not.
func (j *jam) walksOwnRows() bool {
	const sectorBytes = 32
	for v := range j.f.Values {
		if v.Op == ir.Load && j.byTurn.LoopOf(v.Block) != nil && j.strideOf(v.Args[0], 0) >= sectorBytes {
			return true
		}
	}
	return false
}

// strideOf estimates the size of the difference in an integer between neighbouring items. It is 0 if that depends on data.
func (j *jam) strideOf(v *ir.Value, depth int) float64 {
	const maxDepth, assumedSize = 10, 100
	switch factor, isScaled := v.Factor(); {
	case v == j.distance:
		return 1
	case !j.byTurn.Varying[v] || depth == maxDepth:
	case isScaled:
		return math.Abs(float64(factor)) * j.strideOf(v.Args[0], depth+1)
	case v.Op == ir.Add || v.Op == ir.Sub:
		return j.strideOf(v.Args[0], depth+1) + j.strideOf(v.Args[1], depth+1)
	case v.Op == ir.Mul:
		return assumedSize * (j.strideOf(v.Args[0], depth+1) + j.strideOf(v.Args[1], depth+1))
	case slices.Contains([]ir.Op{ir.Index, ir.Phi, ir.Low, ir.SignExtend, ir.ZeroExtend}, v.Op):
		return j.strideOf(v.Args[0], depth+1)
	}
	return 0
}

// mostOwnWords estimates the registers that each turn needs. It takes a value to live from its
// instruction to its last use, in the order of the blocks, or to the end of a loop that uses it and does not set it.
func (j *jam) mostOwnWords() (most int) {
	place, endOf, n := map[*ir.Value]int{}, map[*ir.Block]int{}, 0
	for _, b := range j.f.Blocks {
		for _, v := range b.Values {
			place[v] = n
			n++
		}
		endOf[b] = n
	}
	lastUse := map[*ir.Value]int{}
	for v := range j.f.Values {
		for i, arg := range v.Args {
			at, b := place[v], v.Block
			if v.Op == ir.Phi {
				b = b.Preds[i]
				at = endOf[b]
			}
			for loop := j.byTurn.LoopOf(b); loop != nil && !loop.Has[arg.Block]; loop = loop.Outer {
				at = max(at, endOf[loop.Header.Preds[1]])
			}
			lastUse[arg] = max(lastUse[arg], at)
		}
	}
	change := make([]int, n+1)
	for v := range j.f.Values {
		// What a region has to itself is live in only one turn at a time.
		if j.isShared(v) || j.regionOf[v.Block] != nil || lastUse[v] <= place[v] {
			continue
		}
		words := cmp.Or(map[ir.Type]int{ir.F64: 2, ir.Texel: 4}[v.Type], 1) // an I64 is mostly an index, and made narrow
		change[place[v]] += words
		change[lastUse[v]] -= words
	}
	live := 0
	for _, by := range change {
		live += by
		most = max(most, live)
	}
	return most
}
