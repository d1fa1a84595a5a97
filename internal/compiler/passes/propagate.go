package passes

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

var unsignedForms = map[ir.Op]ir.Op{ir.DivS: ir.DivU, ir.RemS: ir.RemU, ir.ShrS: ir.ShrU, ir.SignExtend: ir.ZeroExtend}

// propagate uses the facts: for constants, dead branches, needless checks and cheaper operations.
func propagate(f *ir.Func) {
	k := findFacts(f)
	replacements := map[*ir.Value]*ir.Value{}
	for _, b := range f.Blocks {
		if !k.reached[b.ID] {
			continue
		}
		for _, v := range b.Values {
			if better := k.replacement(f, v); better != nil {
				replacements[v] = better
			} else if unsigned, ok := unsignedForms[v.Op]; ok && k.at(v.Args[0], b).lo >= 0 && k.at(v.Args[len(v.Args)-1], b).lo >= 0 {
				v.Op = unsigned
			}
		}
	}
	for v, better := range replacements {
		v.ReplaceWith(better)
	}
	f.ElideCopies()
	tidy(f)
}

func (k *facts) replacement(f *ir.Func, v *ir.Value) *ir.Value {
	switch known := k.of[v.ID]; {
	case v.Op == ir.Index && k.isInRange(v):
		return v.Args[0]
	case known.isConstant() && !v.Op.HasEffect():
		return f.Const(v.Type, known.ones)
	case len(v.Args) != 2 || !v.Op.IsArithmetic():
		return nil
	}
	x, y := k.at(v.Args[0], v.Block), k.at(v.Args[1], v.Block)
	switch {
	case v.Op == ir.And && x.zeros|y.ones == v.Type.Mask(),
		v.Op == ir.MinS && x.hi <= y.lo,
		v.Op == ir.MinU && x.hi <= y.lo && x.lo >= 0,
		v.Op == ir.MaxS && x.lo >= y.hi:
		return v.Args[0]
	}
	return nil
}
