package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

var unsignedForms = map[ir.Op]ir.Op{ir.DivS: ir.DivU, ir.RemS: ir.RemU, ir.ShrS: ir.ShrU, ir.SignExtend: ir.ZeroExtend}

// propagateRanges is value range propagation. From what range analysis knows it finds constants
// and dead branches, eliminates bounds checks, and takes cheaper operations.
//
//	k = and x 3                 k = and x 3
//	j = index k 4         →     y = load table[k]
//	y = load table[j]
func propagateRanges(f *ir.Func) {
	k := analyseRanges(f)
	replacements := map[*ir.Value]*ir.Value{}
	for _, b := range f.Blocks {
		if !k.reached[b.ID] {
			continue
		}
		for _, v := range b.Values {
			if better := k.replacement(f, v); better != nil {
				replacements[v] = better
			} else {
				k.reduceStrength(f, v)
			}
		}
	}
	for v, better := range replacements {
		v.ReplaceWith(better)
	}
	f.ElideCopies()
	cleanUp(f)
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
	x, y := k.asOperand(v.Args[0], v), k.asOperand(v.Args[1], v)
	switch {
	case v.Op == ir.And && x.zeros|y.ones == v.Type.Mask(),
		v.Op == ir.MinS && x.hi <= y.lo,
		v.Op == ir.MinU && x.hi <= y.lo && x.lo >= 0,
		v.Op == ir.MaxS && x.lo >= y.hi:
		return v.Args[0]
	}
	return nil
}

// reduceStrength changes v to another operation with the same result.
func (k *facts) reduceStrength(f *ir.Func, v *ir.Value) {
	isNonNegative := func(arg *ir.Value) bool { return k.asOperand(arg, v).lo >= 0 }
	switch unsigned, isSigned := unsignedForms[v.Op]; {
	case isSigned && isNonNegative(v.Args[0]) && isNonNegative(v.Args[len(v.Args)-1]):
		v.Op = unsigned
	case v.Op == ir.Equal && v.Args[1].Op == ir.Const && k.isExactShift(v.Args[0], v.Args[1].Imm): // as in choosing a cell by its offset
		shift := v.Args[0]
		v.Args = []*ir.Value{shift.Args[0], f.Const(shift.Type, v.Args[1].Imm>>shift.Args[1].Imm)}
	case (v.Op == ir.FAdd || v.Op == ir.FSub) && v.Args[1].Op == ir.Const && k.isExactProduct(v.Args[0]):
		addend := v.Args[1]
		if v.Op == ir.FSub {
			addend = f.Const(v.Type, addend.Imm^v.Type.SignBit())
		}
		v.Op, v.Args = ir.FMA, append(slices.Clone(v.Args[0].Args), addend)
	}
}

// isExactProduct reports whether v only raises an exponent, and not to infinity, as in 2*u - 1.
func (k *facts) isExactProduct(v *ir.Value) bool {
	return v.Op == ir.FMul && isModestPowerOfTwo(v.Args[1]) && v.Type.Float(v.Args[1].Imm) >= 1 && k.anywhere(v).isFiniteNonNegative()
}

// isExactShift reports whether v shifts a small number left, and so far that a shift back takes nothing from n.
func (k *facts) isExactShift(v *ir.Value, n uint64) bool {
	const small, near = 1 << 16, 8
	if v.Op != ir.Shl || v.Args[1].Op != ir.Const || v.Args[1].Imm > near {
		return false
	}
	known := k.anywhere(v.Args[0])
	return known.lo >= 0 && known.hi < small && n%(1<<v.Args[1].Imm) == 0
}
