package passes

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// lowerInvariantDivisions is Barrett's reduction, for a loop that divides unsigned numbers by one that it does not change,
// as in hash % size. The loop multiplies by an inverse that is found before it.
//
//	                            inverse = divu ones d
//	loop: r = remu x d    →     loop: q = mulhighu x inverse     the quotient, or one less
//	                                  rest = x − q·d
//	                                  r = minu rest (rest − d)   the second wraps, unless q was too small
func lowerInvariantDivisions(f *ir.Func) {
	f.FunnelLoops()
	rangeOf, loopOf := Ranges(f), f.Flow().Innermost()
	type division struct {
		v      *ir.Value
		before *ir.Block
	}
	var wanted []division
	for v := range f.Values {
		if v.Op != ir.DivU && v.Op != ir.RemU || v.Imm != 0 || v.Args[1].Op == ir.Const {
			continue
		}
		// A number that was an int is likely to fit in a word, for which the back ends have a quick way.
		if v.Type == ir.I64 && rangeOf(v.Args[0]).Lo >= 0 {
			continue
		}
		if loop := outermostWithout(loopOf[v.Block], v.Args[1]); loop != nil {
			wanted = append(wanted, division{v, loop.Header.Preds[0]})
		}
	}
	inverses := map[*ir.Value]*ir.Value{}
	for _, d := range wanted {
		inverses[d.v] = appendInverse(f, d.before, d.v)
	}
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if inverse := inverses[v]; inverse != nil {
				v.ReplaceWith(divider{f: f, v: v}.byInverse(inverse))
			}
			b.Values = append(b.Values, v)
		}
	}
	f.ElideCopies()
	cleanUp(f)
}

// outermostWithout goes out from a loop for as long as v is computed outside. It is nil if v is computed in the first.
func outermostWithout(loop *ir.Loop, v *ir.Value) (outermost *ir.Loop) {
	for ; loop != nil && !loop.Has[v.Block]; loop = loop.Parent {
		outermost = loop
	}
	return outermost
}

// appendInverse takes a divisor of 0 as 1, since the check for it may be in the loop.
func appendInverse(f *ir.Func, b *ir.Block, division *ir.Value) *ir.Value {
	t := division.Type
	op := func(op ir.Op, args ...*ir.Value) *ir.Value {
		return f.Append(b, ir.Value{Op: op, Type: t, Args: args, Pos: division.Pos, Speculated: true})
	}
	return op(ir.DivU, f.Const(t, math.MaxUint64), op(ir.MaxU, division.Args[1], f.Int(t, 1)))
}

func (d divider) byInverse(inverse *ir.Value) *ir.Value {
	x, divisor := d.v.Args[0], d.v.Args[1]
	quotient := d.op(ir.MulHighU, x, inverse)
	rest := d.op(ir.Sub, x, d.op(ir.Mul, quotient, divisor))
	if d.v.Op == ir.RemU {
		return d.op(ir.MinU, rest, d.op(ir.Sub, rest, divisor))
	}
	isRight := d.f.Append(d.v.Block, ir.Value{Op: ir.LessU, Type: ir.Bool, Args: []*ir.Value{rest, divisor}, Pos: d.v.Pos})
	return d.op(ir.Select, isRight, quotient, d.op(ir.Add, quotient, d.f.Int(d.v.Type, 1)))
}
