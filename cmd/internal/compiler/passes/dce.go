package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// eliminateDeadCode drops what no effect and no branch needs, by marking from those and sweeping the rest.
//
//	unused = fmul x x
//	store v[0] x          →     store Out[i] x
//	store Out[i] x
//
// A store to a variable, such as v, is needed only if a load from that variable is.
func eliminateDeadCode(f *ir.Func) {
	live := make([]bool, f.NumValues())
	stores := map[*ir.Memory][]*ir.Value{}
	var pending []*ir.Value
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			switch {
			case (v.Op == ir.Store || v.Op == ir.Zero) && v.Mem.Space.IsVariable():
				stores[v.Mem] = append(stores[v.Mem], v)
			case v.Op.HasEffect():
				pending = append(pending, v)
			}
		}
		if b.Cond != nil {
			pending = append(pending, b.Cond)
		}
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if live[v.ID] {
			continue
		}
		live[v.ID] = true
		pending = append(pending, v.Args...)
		if v.Op == ir.Load {
			pending = append(pending, stores[v.Mem]...)
			delete(stores, v.Mem)
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return !live[v.ID] })
	}
}
