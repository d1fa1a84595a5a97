package passes

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// shareDivisions saves a second division where both a quotient and a remainder are wanted.
// It comes late, since package bounds knows more of a remainder than of a difference.
//
//	r = rems x y                q = divs x y
//	q = divs x y          →     r = sub x (mul q y)
func shareDivisions(f *ir.Func) {
	type division struct {
		op   ir.Op
		x, y *ir.Value
	}
	isWanted := map[division]bool{}
	for v := range f.Values {
		if v.Op == ir.DivS || v.Op == ir.DivU {
			isWanted[division{v.Op, v.Args[0], v.Args[1]}] = true
		}
	}
	quotientOps := map[ir.Op]ir.Op{ir.RemS: ir.DivS, ir.RemU: ir.DivU}
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			// A product with a reciprocal, or with a constant's, the back ends share themselves.
			op, isRemainder := quotientOps[v.Op]
			if isRemainder && v.Imm == 0 && v.Args[1].Op != ir.Const && isWanted[division{op, v.Args[0], v.Args[1]}] {
				x, y := v.Args[0], v.Args[1]
				quotient := f.Append(b, ir.Value{Op: op, Type: v.Type, Args: []*ir.Value{x, y}, Pos: v.Pos})
				v.Op, v.Args = ir.Sub, []*ir.Value{x, f.Append(b, ir.Value{Op: ir.Mul, Type: v.Type, Args: []*ir.Value{quotient, y}, Pos: v.Pos})}
			}
			b.Values = append(b.Values, v)
		}
	}
	cleanUp(f)
}
