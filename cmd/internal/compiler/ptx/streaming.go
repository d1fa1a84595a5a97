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

// isStreaming reports whether the kernel is short and straight, and has only checks that can be made once for a block.
func (k *kernel) isStreaming() bool {
	f := k.f
	if len(f.Blocks) > 1 || ir.Size(f.Blocks) > maxStreamingSize || len(f.Used(ir.Local)) > 0 {
		return false
	}
	return !slices.ContainsFunc(f.Blocks[0].Values, func(v *ir.Value) bool {
		switch v.Op {
		case ir.Check:
			return k.fixedCause(v) == nil
		case ir.Index:
			return !isOfOwnElement(v) && !k.invariants.IsFixed(v)
		}
		return v.Op == ir.Claim || v.Op == ir.Reserve
	})
}

func isOfOwnElement(index *ir.Value) bool {
	return index.Args[0].Op == ir.Item && index.Args[1].Op == ir.Length
}

// fixedCause is a condition on the arguments alone, under which a check passes. It is nil if none is known.
func (k *kernel) fixedCause(check *ir.Value) *ir.Value {
	causes := []*ir.Value{check.Args[0]}
	if causes[0].Op == ir.Or {
		causes = append(causes, causes[0].Args...)
	}
	if i := slices.IndexFunc(causes, func(v *ir.Value) bool { return k.invariants.IsFixed(v) }); i >= 0 {
		return causes[i]
	}
	return nil
}

// needOf is the predicate on the arguments that a whole block needs for an instruction, or "".
func (k *kernel) needOf(v *ir.Value) string {
	switch {
	case v.Op == ir.Check:
		return k.again(k.fixedCause(v))
	case v.Op == ir.Index && !isOfOwnElement(v):
		return k.compute(ir.Bool, fmt.Sprint("setp.lt.u", v.Type.Bits()), k.again(v.Args[0]), k.again(v.Args[1]))
	case k.columnsOf[v] != nil:
		return k.isExact(targetOf(v))
	case k.cacheOf[v] != nil:
		return k.cacheOf[v].isApart
	}
	return ""
}

// writeWholeBlock checks the indices once for the block. If all its items are
// there and in range, it does a thread's items side by side, an instruction at a
// time. That is sound since no item may read what another writes. Otherwise the
// checked code follows, and names the item.
func (k *kernel) writeWholeBlock(lo, hi string) {
	values, limit := k.f.Blocks[0].Values, hi
	for _, v := range values {
		if v.Op == ir.Index && isOfOwnElement(v) {
			limit = k.compute(ir.I64, "min.s64", limit, k.length(v.Args[1].Mem))
		} else if need := k.needOf(v); need != "" {
			k.emitIf("!"+need, "bra", "$item")
		}
	}
	blocksDone := k.word32("add.s32", k.tileNumber(), "1")
	end := k.compute(ir.I64, "mad.wide.u32", blocksDone, fmt.Sprint(kernelabi.BlockThreads*k.itemsPerThread), lo)
	k.emitIf(k.compute(ir.Bool, "setp.gt.u64", end, limit), "bra", "$item")

	checked := k.names
	k.isPlain = true
	turns, items := make([]*names, k.itemsPerThread), make([]string, k.itemsPerThread)
	for turn := range turns {
		turns[turn] = newNames()
		items[turn] = k.compute(ir.I64, "add.s64", "%item", fmt.Sprint(turn*kernelabi.BlockThreads))
	}
	for _, v := range values {
		k.locate(v.Pos)
		for turn, item := range items {
			k.names = turns[turn]
			k.writeUnchecked(v, item)
		}
	}
	k.leaveTile("")
	k.names, k.isPlain = checked, false
}

func (k *kernel) writeUnchecked(v *ir.Value, item string) {
	switch {
	case v.Op == ir.Item:
		k.of[v] = item
	case v.Op == ir.Index:
		k.of[v] = k.inRegister(v.Args[0])
	case v.Op == ir.Check:
	case v.Op.IsAccess() && v.Mem.Space == ir.Buffer:
		k.emit("mov.b64", "%item", item)
		fallthrough
	default:
		k.writeValue(v)
	}
}
