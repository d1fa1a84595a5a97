package ptx

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// The threads of a warp may wait for one another only where all of them come that do not end.
const (
	warpThreads = kernelabi.WarpThreads
	wholeWarp   = "0xFFFFFFFF"
)

// isReachedUniformly reports whether the arguments alone decide if an item that does not fail comes to the block, which is in no loop.
func isReachedUniformly(f *ir.Func, target *ir.Block) bool {
	leadsTo := func(ends ...*ir.Block) map[*ir.Block]bool {
		found := map[*ir.Block]bool{}
		for ; len(ends) > 0; ends = ends[1:] {
			if b := ends[0]; !found[b] {
				found[b], ends = true, append(ends, b.Preds...)
			}
		}
		return found
	}
	before := leadsTo(slices.Clone(target.Preds)...)
	finishes := leadsTo(slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return len(b.Succs) > 0 || alwaysFails(b) })...)
	passesBy := func(b *ir.Block) bool { return b != target && !before[b] && finishes[b] }
	return !before[target] && !slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool {
		return before[b] && slices.ContainsFunc(b.Succs, passesBy) && !dependsOnArgumentsAlone(b.Cond, 0)
	})
}

func alwaysFails(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Check && v.Args[0].IsConst(0) })
}

func dependsOnArgumentsAlone(v *ir.Value, depth int) bool {
	const maxDepth = 8
	isPure := v.Op == ir.Const || v.Op == ir.Length || v.Op.IsArithmetic() || v.Op == ir.Load && v.Mem.ReadOnly()
	return isPure && depth < maxDepth && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !dependsOnArgumentsAlone(arg, depth+1) })
}
