package passes

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// narrowIntegers does in 32 bits what is known to fit there, for a GPU, on which a 64-bit operation takes two or more.
//
//	a i64 = add x y small             a32 i32 = add (low x) (low y)
//	c bool = lesss a n          →     c bool = lesss a32 (low n)
//	                                  a i64 = signextend a32        if anything still needs it
//
// The low word of a sum or a product needs only the low words of its operands, whatever their size.
func narrowIntegers(f *ir.Func) {
	n := narrower{f: f, known: analyseRanges(f), words: map[*ir.Value]*ir.Value{}, after: map[*ir.Value][]*ir.Value{}}
	originals := slices.Collect(f.Values)
	for _, v := range originals {
		if n.known.reached[v.Block.ID] {
			n.visit(v)
		}
	}
	for ; len(n.unfilled) > 0; n.unfilled = n.unfilled[1:] {
		phi := n.unfilled[0]
		for _, arg := range phi.Args {
			n.words[phi].Args = append(n.words[phi].Args, n.word(arg))
		}
	}
	for _, b := range f.Blocks {
		var values []*ir.Value
		for _, v := range b.Values {
			values = append(append(values, v), n.after[v]...)
		}
		isPhi := func(v *ir.Value) bool { return v.Op == ir.Phi }
		b.Values = append(slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool { return !isPhi(v) }), slices.DeleteFunc(values, isPhi)...)
	}
	for _, r := range n.replacements {
		r.old.ReplaceWith(r.narrow)
	}
	f.ElideCopies()
	cleanUp(f)
}

type narrower struct {
	f     *ir.Func
	known *facts
	words map[*ir.Value]*ir.Value // the low word of each I64 that has been asked for
	// after has the new instructions that follow each old one.
	after        map[*ir.Value][]*ir.Value
	unfilled     []*ir.Value // the phis whose words have no operands yet
	replacements []replacement
}

type replacement struct{ old, narrow *ir.Value }

func (n *narrower) add(at *ir.Value, v ir.Value) *ir.Value {
	added := n.f.NewValue(v)
	added.Block, added.Pos = at.Block, at.Pos
	n.after[at] = append(n.after[at], added)
	return added
}

func (a fact) fitsWord() bool { return a.isReached() && math.MinInt32 <= a.lo && a.hi <= math.MaxInt32 }

// takesWords reports whether v gives the same with the low words of its operands.
func (n *narrower) takesWords(v *ir.Value) bool {
	isSigned := slices.Contains([]ir.Op{ir.DivS, ir.RemS, ir.MinS, ir.MaxS, ir.ShrS, ir.LessS, ir.Equal, ir.SignedToFloat}, v.Op)
	// Extending a word by its sign keeps its order as an unsigned number.
	isOrder := slices.Contains([]ir.Op{ir.LessU, ir.MinU, ir.MaxU, ir.Index}, v.Op)
	isUnsigned := slices.Contains([]ir.Op{ir.DivU, ir.RemU, ir.ShrU, ir.UnsignedToFloat}, v.Op)
	if !isSigned && !isOrder && !isUnsigned || v.Args[0].Type != ir.I64 {
		return false
	}
	return v.Op.IsDivision() && v.Imm != 0 || !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool {
		known := n.known.asOperand(arg, v)
		mayOverflow := v.Op == ir.DivS && known.lo == math.MinInt32
		return arg.Type == ir.I64 && (!known.fitsWord() || isUnsigned && known.lo < 0 || mayOverflow)
	})
}

func needsOnlyLowWords(op ir.Op) bool {
	return slices.Contains([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.And, ir.Or, ir.Xor, ir.Select, ir.Phi}, op)
}

func (n *narrower) visit(v *ir.Value) {
	var narrow *ir.Value
	switch known := n.known.anywhere(v); {
	case v.Op == ir.Low && (needsOnlyLowWords(v.Args[0].Op) && n.known.anywhere(v.Args[0]).fitsWord() || v.Args[0].Op == ir.Phi && n.isOnlyCut(v.Args[0])):
		narrow = n.word(v.Args[0])
	case v.Type != ir.I64 && n.takesWords(v):
		narrow = n.withWords(v, v.Type)
	case v.Type == ir.I64 && (n.takesWords(v) || needsOnlyLowWords(v.Op) && known.fitsWord()):
		extension := ir.SignExtend
		if known.lo >= 0 {
			extension = ir.ZeroExtend
		}
		narrow = n.add(v, ir.Value{Op: extension, Type: ir.I64, Args: []*ir.Value{n.word(v)}})
	default:
		return
	}
	n.replacements = append(n.replacements, replacement{v, narrow})
}

// isOnlyCut reports whether a phi is a count, as in int32(steps). Its 64 bits are then likely to be dead.
func (n *narrower) isOnlyCut(phi *ir.Value) bool { return n.known.anywhere(phi).lo >= 0 }

// word is the low word of an I64.
func (n *narrower) word(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.Const:
		return n.f.Const(ir.I32, v.Imm)
	case v.Op == ir.SignExtend || v.Op == ir.ZeroExtend:
		return v.Args[0]
	case n.words[v] != nil:
	case v.Op == ir.Phi && !n.known.anywhere(v).fitsWord() && !n.isOnlyCut(v):
		n.words[v] = n.add(v, ir.Value{Op: ir.Low, Type: ir.I32, Args: []*ir.Value{v}})
	case v.Op == ir.Phi:
		n.words[v], n.unfilled = n.add(v, ir.Value{Op: ir.Phi, Type: ir.I32}), append(n.unfilled, v)
	case needsOnlyLowWords(v.Op) || n.known.reached[v.Block.ID] && n.takesWords(v):
		n.words[v] = n.withWords(v, ir.I32)
	default:
		n.words[v] = n.add(v, ir.Value{Op: ir.Low, Type: ir.I32, Args: []*ir.Value{v}})
	}
	return n.words[v]
}

func (n *narrower) withWords(v *ir.Value, result ir.Type) *ir.Value {
	args := slices.Clone(v.Args)
	for i, arg := range args {
		if arg.Type == ir.I64 {
			args[i] = n.word(arg)
		}
	}
	return n.add(v, ir.Value{Op: v.Op, Type: result, Args: args, Imm: v.Imm})
}
