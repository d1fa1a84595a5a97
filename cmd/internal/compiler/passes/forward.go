package passes

import (
	"maps"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// forwardLoads reuses what the item has just loaded from a buffer or a shared variable, or stored there. No other item may write it meanwhile,
// and no other member before the region's end.
//
//	store C[k] x                store C[k] x
//	a = load C[k]         →     y = fadd x 1
//	y = fadd a 1
//
// Buffers may overlap, so a store ends all that is known but of its own element's other fields.
func forwardLoads(f *ir.Func) {
	atEnd := map[*ir.Block]held{}
	f.Order()
	for _, b := range f.Blocks {
		known := held{}
		if len(b.Preds) == 1 && len(atEnd[b.Preds[0]]) <= maxHeld {
			known = maps.Clone(atEnd[b.Preds[0]])
		}
		for _, v := range b.Values {
			if isCommonAccess(v) {
				known.pass(v)
			} else if v.Op == ir.Join || v.Op == ir.Zero {
				clear(known)
			}
		}
		atEnd[b] = known
	}
	f.ElideCopies()
	cleanUp(f)
}

// maxHeld keeps the pass linear.
const maxHeld = 64

// held has the value of each cell that is known.
type held map[bufferCell]*ir.Value

type bufferCell struct {
	memory *ir.Memory
	base   *ir.Value
	offset int64
	cell   ir.Cell
}

func (known held) pass(v *ir.Value) {
	here := bufferCell{v.Mem, v.Args[0].Resolved(), v.Offset(), v.Cell}
	if len(known) > maxHeld {
		clear(known)
	}
	switch {
	case v.Op == ir.Load && known[here] != nil:
		v.ReplaceWith(known[here])
	case v.Op == ir.Load:
		known[here] = v
	default:
		maps.DeleteFunc(known, func(other bufferCell, _ *ir.Value) bool {
			isApart := other.offset+other.cell.Size() <= here.offset || here.offset+here.cell.Size() <= other.offset
			return other.memory.MayOverlap(here.memory) && (other.memory != here.memory || other.base != here.base || !isApart)
		})
		if v.Op == ir.Store {
			known[here] = v.Args[1]
		}
	}
}
