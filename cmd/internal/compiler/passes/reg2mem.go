package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// This is the reverse of mem2reg. The values that cross the edge of a loop's body pass through memory
// while unrolling copies that body, so the copies need no phis. mem2reg then makes the right ones.
//
//	loop: k = phi 0 next                store slot 0
//	      next = add k 1        →       loop: k = load slot
//	                                          next = add k 1
//	                                          store slot next

func newSlot(f *ir.Func, v *ir.Value) *ir.Memory {
	return f.NewMemory(ir.Memory{Space: ir.Local, Name: "carried", Size: v.Type.Cell().Size(), Pos: v.Pos})
}

func loadOf(f *ir.Func, slot *ir.Memory, t ir.Type) ir.Value {
	return ir.Value{Op: ir.Load, Type: t, Cell: t.Cell(), Mem: slot, Args: []*ir.Value{f.Int(ir.I64, 0)}}
}

func storeOf(f *ir.Func, slot *ir.Memory, v *ir.Value) ir.Value {
	return ir.Value{Op: ir.Store, Cell: v.Type.Cell(), Mem: slot, Args: []*ir.Value{f.Int(ir.I64, 0), v}}
}

func demotePhis(f *ir.Func, header *ir.Block) {
	for _, phi := range header.Phis() {
		slot := newSlot(f, phi)
		for i, previous := range header.Preds {
			f.Append(previous, storeOf(f, slot, phi.Args[i]))
		}
		load := loadOf(f, slot, phi.Type)
		phi.Op, phi.Cell, phi.Mem, phi.Args = load.Op, load.Cell, load.Mem, load.Args
	}
}

// demoteLiveOuts deals with the values of the loops that are used outside them.
func demoteLiveOuts(f *ir.Func, loopOf map[*ir.Block]*ir.Loop) {
	slots := map[*ir.Value]*ir.Memory{}
	var results []*ir.Value
	// reload appends to b, so a phi's arguments wait until every block has been rebuilt.
	reload := func(v *ir.Value, b *ir.Block) *ir.Value {
		if v == nil || loopOf[v.Block] == nil || loopOf[v.Block] == loopOf[b] {
			return v
		}
		if slots[v] == nil {
			slots[v] = newSlot(f, v)
			results = append(results, v)
		}
		load := f.Append(b, loadOf(f, slots[v], v.Type))
		load.Small = v.Small
		return load
	}
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = slices.Clone(b.Phis())
		for _, v := range old[len(b.Values):] {
			for i, arg := range v.Args {
				v.Args[i] = reload(arg, b)
			}
			b.Values = append(b.Values, v)
		}
		b.Cond = reload(b.Cond, b)
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			for i, arg := range phi.Args {
				phi.Args[i] = reload(arg, b.Preds[i])
			}
		}
	}
	for _, v := range results {
		f.Append(v.Block, storeOf(f, slots[v], v))
	}
}
