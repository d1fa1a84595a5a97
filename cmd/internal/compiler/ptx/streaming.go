package ptx

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// This is thread coarsening. A kernel that only streams through its buffers has too few loads in flight,
// at one item to a thread, to fill the memory bus. So each thread takes several, and the block's bounds are checked once.
//
//	check i < len(X)              if all the block's items are below len(X) {
//	x = load X[i]           →         x0 = load X[i]; x1 = load X[i+256]; ...
//	store X[i] 2*x                    store X[i] 2*x0; store X[i+256] 2*x1; ...
//	                              } else the checked code, for each of the four
const maxStreamingSize = 128 // instructions

// streamingItems is fewer for a longer kernel, which needs more registers for each.
func streamingItems(f *ir.Func) int {
	if ir.Size(f.Blocks) > maxStreamingSize/2 {
		return 2
	}
	return 4
}

// isStreaming reports whether f is short and straight, and can fail only where the item's own number is an index.
func isStreaming(f *ir.Func) bool {
	if len(f.Blocks) > 1 || ir.Size(f.Blocks) > maxStreamingSize || len(f.Used(ir.Local)) > 0 {
		return false
	}
	return !slices.ContainsFunc(f.Blocks[0].Values, func(v *ir.Value) bool {
		return v.Op == ir.Check || v.Op == ir.Claim || v.Op == ir.Index && (v.Args[0].Op != ir.Item || v.Args[1].Op != ir.Length)
	})
}

// writeWholeBlock checks the indices once for the block. If all its items are
// there and in range, it does a thread's items side by side, an instruction at a
// time. That is sound since no item may read what another writes. Otherwise the
// checked code follows, and names the item.
func (k *kernel) writeWholeBlock(lo, hi string) {
	values, limit := k.f.Blocks[0].Values, hi
	for _, v := range values {
		if v.Op == ir.Index {
			limit = k.compute(ir.I64, "min.s64", limit, k.length(v.Args[1].Mem))
		}
	}
	blocksDone := k.compute(ir.I32, "add.s32", k.compute(ir.I32, "mov.u32", "%ctaid.x"), "1")
	end := k.compute(ir.I64, "mad.wide.u32", blocksDone, fmt.Sprint(kernelabi.BlockThreads*k.itemsPerThread), lo)
	k.emitIf(k.compute(ir.Bool, "setp.gt.u64", end, limit), "bra", "$item")

	checked := k.names
	turns, items := make([]*names, k.itemsPerThread), make([]string, k.itemsPerThread)
	for turn := range turns {
		turns[turn] = newNames()
		items[turn] = k.compute(ir.I64, "add.s64", "%item", fmt.Sprint(turn*kernelabi.BlockThreads))
	}
	for _, v := range values {
		k.locate(v.Pos)
		for turn, item := range items {
			k.names = turns[turn]
			if v.Op == ir.Item || v.Op == ir.Index {
				k.of[v] = item
				continue
			}
			if v.Op.IsAccess() && v.Mem.Space == ir.Buffer {
				k.emit("mov.b64", "%item", item)
			}
			k.writeValue(v)
		}
	}
	k.emit("ret")
	k.names = checked
}
