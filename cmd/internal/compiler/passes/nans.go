package passes

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// canonicalizeNaNs makes every computed NaN the one canonical NaN, whose bits are the same on every device.
// Arithmetic cannot tell NaNs apart, so that is needed only where the bits are observed: at a store or
// a bit cast, or where a computed NaN may be merged with a loaded one, whose payload must be kept.
//
//	a = fmul x x                a = fmul x x
//	b = fadd a y          →     b = fadd a y
//	store Out[i] b              c = fixnan b
//	                            store Out[i] c
//
// A variable that holds only computed floats is like a register: what is loaded from it is fixed where that is observed.
// A sign that is observed is changed with integer operations. No card's own NaN is relied on.
func canonicalizeNaNs(f *ir.Func) {
	n := nans{f: f, flow: f.Flow(), guards: map[*ir.Value][]*ir.Block{}}
	n.findGuards()
	n.findVariablesOfFloats()
	n.findPayloads()
	n.findObservers()
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = slices.Clone(b.Phis())
		for _, v := range old[len(b.Values):] {
			n.rewrite(v)
		}
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			for i := 0; n.observers[phi] && i < len(phi.Args); i++ {
				phi.Args[i] = n.fixed(phi.Args[i], b.Preds[i])
			}
		}
	}
	f.Renumber()
}

type nans struct {
	f    *ir.Func
	flow *ir.Flow
	// withPayload are the floats that may be a NaN other than the one, whose bits must be kept.
	withPayload map[*ir.Value]bool
	// ofComputed are the variables that hold only floats of one type, and none of those with a payload.
	ofComputed map[*ir.Memory]bool
	// observers are the instructions that show the bits of their operands.
	observers map[*ir.Value]bool
	// guards are the blocks in which a value has passed a comparison, and so is a number.
	guards map[*ir.Value][]*ir.Block
}

func passesBitsOn(v *ir.Value) bool {
	return v.Type.IsFloat() && (v.Op == ir.Phi || v.Op == ir.Select || v.Op == ir.FAbs || v.Op == ir.FNeg)
}

func (n *nans) mayHavePayload(v *ir.Value) bool {
	if v.Op == ir.Const {
		return v.Type.IsFloat() && math.IsNaN(v.Type.Float(v.Imm)) && v.Imm != v.Type.NaN()
	}
	return n.withPayload[v]
}

// findVariablesOfFloats starts ofComputed. findPayloads takes out those that get a payload.
func (n *nans) findVariablesOfFloats() {
	n.ofComputed = map[*ir.Memory]bool{}
	cellOf := map[*ir.Memory]ir.Cell{}
	for v := range n.f.Values {
		if !v.Op.IsAccess() || v.Mem.Space != ir.Shared && v.Mem.Space != ir.Local {
			continue
		}
		if _, isSeen := cellOf[v.Mem]; !isSeen {
			cellOf[v.Mem], n.ofComputed[v.Mem] = v.Cell, true
		}
		if v.Op.IsAtomic() || v.Cell != cellOf[v.Mem] || !v.Cell.Type().IsFloat() {
			n.ofComputed[v.Mem] = false
		}
	}
}

func (n *nans) findPayloads() {
	n.withPayload = map[*ir.Value]bool{}
	for changed := true; changed; {
		changed = false
		for v := range n.f.Values {
			if v.Op == ir.Store && n.ofComputed[v.Mem] && n.mayHavePayload(v.Args[1]) {
				n.ofComputed[v.Mem], changed = false, true
			}
			isSource := v.Op == ir.Load && !n.ofComputed[v.Mem] || v.Op == ir.Bitcast || v.Op == ir.Channel || v.Op == ir.FNeg
			if v.Type.IsFloat() && !n.withPayload[v] && (isSource || passesBitsOn(v) && slices.ContainsFunc(v.Args, n.mayHavePayload)) {
				n.withPayload[v], changed = true, true
			}
		}
	}
}

func (n *nans) findObservers() {
	n.observers = map[*ir.Value]bool{}
	var pending []*ir.Value
	for v := range n.f.Values {
		if v.Op == ir.Store && !n.ofComputed[v.Mem] || v.Op == ir.Bitcast {
			pending = append(pending, v)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if v := pending[0]; !n.observers[v] {
			n.observers[v] = true
			for _, arg := range v.Args {
				if n.withPayload[arg] && passesBitsOn(arg) {
					pending = append(pending, arg)
				}
			}
		}
	}
}

func (n *nans) findGuards() {
	var guard func(cond *ir.Value, b *ir.Block)
	guard = func(cond *ir.Value, b *ir.Block) {
		for _, arg := range cond.Args {
			switch {
			case cond.Op == ir.And:
				guard(arg, b)
			case cond.Op.IsComparison() && arg.Op == ir.FAbs:
				n.guards[arg.Args[0]] = append(n.guards[arg.Args[0]], b)
			case cond.Op.IsComparison() && arg.Type.IsFloat():
				n.guards[arg] = append(n.guards[arg], b)
			}
		}
	}
	for _, b := range n.f.Blocks {
		if b.Cond != nil {
			guard(b.Cond, b.Succs[0])
		}
	}
}

// isNumber reports whether v is certainly no NaN in block b. It looks so many operations back.
func (n *nans) isNumber(v *ir.Value, b *ir.Block, depth int) bool {
	switch {
	case v.Op == ir.Const:
		return !math.IsNaN(v.Type.Float(v.Imm))
	case v.Op == ir.SignedToFloat || v.Op == ir.UnsignedToFloat:
		return true
	case slices.ContainsFunc(n.guards[v], func(guarded *ir.Block) bool { return n.flow.Dominates(guarded, b) }):
		return true
	case depth == 0:
		return false
	}
	switch v.Op {
	case ir.FAdd, ir.FSub, ir.FMul, ir.FMA, ir.Convert, ir.FNeg, ir.FAbs, ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		// With one operand that is not an ordinary constant, there is no ∞ − ∞ and no 0·∞.
		variables := slices.DeleteFunc(slices.Clone(v.Args), isOrdinaryConstant)
		return len(variables) == 1 && n.isNumber(variables[0], b, depth-1)
	}
	return false
}

func isOrdinaryConstant(v *ir.Value) bool {
	size := math.Abs(v.Type.Float(v.Imm))
	return v.Op == ir.Const && size > 0 && size < math.Inf(1)
}

// fixed gives v with the right bits, by adding to the end of b if it must.
func (n *nans) fixed(v *ir.Value, b *ir.Block) *ir.Value {
	const depth = 6
	if !v.Type.IsFloat() || v.Op == ir.Const || n.withPayload[v] || n.isNumber(v, b, depth) {
		return v
	}
	return n.f.Append(b, ir.Value{Op: ir.FixNaN, Type: v.Type, Args: []*ir.Value{v}, Pos: v.Pos})
}

func (n *nans) rewrite(v *ir.Value) {
	b := v.Block
	for i := 0; n.observers[v] && i < len(v.Args); i++ {
		v.Args[i] = n.fixed(v.Args[i], b)
	}
	if n.observers[v] && (v.Op == ir.FNeg || v.Op == ir.FAbs) {
		word := v.Type.Integer()
		op, mask := ir.Xor, word.SignBit()
		if v.Op == ir.FAbs {
			op, mask = ir.And, ^mask
		}
		bits := n.f.Append(b, ir.Value{Op: ir.Bitcast, Type: word, Args: v.Args, Pos: v.Pos})
		bits = n.f.Append(b, ir.Value{Op: op, Type: word, Args: []*ir.Value{bits, n.f.Const(word, mask)}, Pos: v.Pos})
		v.Op, v.Args = ir.Bitcast, []*ir.Value{bits}
	}
	b.Values = append(b.Values, v)
}
