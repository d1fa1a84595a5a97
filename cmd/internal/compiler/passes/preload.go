package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Each load that is moved holds a register throughout the loop.
const maxPreloads, maxPreloadingSize = 32, 600

// preload moves the invariant loads at the start of a loop's body to before the loop. They may be safe
// only if the body runs, so they go behind a copy of the loop's first test.
//
//	loop: if k < n {                     if 0 < n { w = load Word[j] }
//	        w = load Word[j]       →     loop: if k < n {
//	        ...                                  ...
func preload(f *ir.Func, loop *ir.Loop) {
	header := loop.Header
	side := slices.IndexFunc(header.Succs, func(b *ir.Block) bool { return loop.Has[b] })
	test := header.Values[len(header.Phis()):]
	isPure := !slices.ContainsFunc(test, func(v *ir.Value) bool { return !v.Op.IsArithmetic() || v.Op.IsDivision() })
	if header.Cond == nil || loop.Has[header.Succs[1-side]] || !isPure || writesBuffers(loop) {
		return
	}
	loads := invariantLoads(loop, header.Succs[side])
	if len(loads) == 0 {
		return
	}

	before := header.Preds[0]
	before.Succs = nil
	then, otherwise := f.Branch(before, firstTest(f, header, before))
	entered, skipped := then, otherwise
	if side == 1 {
		entered, skipped = otherwise, then
	}
	join := f.NewBlock()
	entered.Jump(join)
	skipped.Jump(join)
	for _, v := range loads {
		moved := f.Append(entered, *v)
		v.ReplaceWith(f.Append(join, ir.Value{Op: ir.Phi, Type: v.Type, Args: []*ir.Value{moved, f.Const(v.Type, 0)}, Pos: v.Pos}))
	}
	// A block of its own leads to the header, as the other passes want.
	entry := f.NewBlock()
	join.Jump(entry)
	entry.Succs, header.Preds[0] = []*ir.Block{header}, entry
}

func writesBuffers(loop *ir.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op.IsAccess() && v.Op != ir.Load && v.Mem.Space == ir.Buffer })
	})
}

// invariantLoads gives those that come before any check, on which they might depend.
func invariantLoads(loop *ir.Loop, body *ir.Block) (loads []*ir.Value) {
	for _, v := range body.Values {
		if v.Op.HasEffect() || len(loads) == maxPreloads {
			break
		}
		if v.Op == ir.Load && v.Mem.Space == ir.Buffer && !loop.Has[v.Args[0].Block] {
			loads = append(loads, v)
		}
	}
	return loads
}

// firstTest computes in b the header's condition, as it is on entry.
func firstTest(f *ir.Func, header, b *ir.Block) *ir.Value {
	first := map[*ir.Value]*ir.Value{}
	onEntry := func(v *ir.Value) *ir.Value {
		if v.Block == header {
			return first[v]
		}
		return v
	}
	for _, v := range header.Values {
		if v.Op == ir.Phi {
			first[v] = v.Args[0]
			continue
		}
		copied := *v
		copied.Args = nil
		for _, arg := range v.Args {
			copied.Args = append(copied.Args, onEntry(arg))
		}
		first[v] = f.Append(b, copied)
	}
	return onEntry(header.Cond)
}
