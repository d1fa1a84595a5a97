package bounds

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// A value is followed so many operations back, and to so many things that it varies with. Past that it is unknown.
const maxDepth, maxTrends = 24, 24

// maxDerivations is for a whole kernel. Each side of a select has a context of its own, so a chain of selects doubles the work with each.
const maxDerivations = 100_000

// evaluate gives the bound of an integer or a Bool, read as signed, for its uses in a context.
func (a *analysis) evaluate(v *ir.Value, c *context) bound {
	if known, isKnown := c.known[v]; isKnown {
		return known
	}
	result := a.unknown(v)
	if a.depth < maxDepth && a.derivations < maxDerivations {
		a.derivations++
		a.depth++
		result = a.derive(v, c)
		a.depth--
	}
	if result = c.narrow(a, v, result); len(result.trends)+len(result.roots) > maxTrends {
		result = a.unknown(v)
	}
	c.known[v] = result
	return result
}

// unknown is the bound of a value that comes from data: what range analysis knows.
func (a *analysis) unknown(v *ir.Value) bound {
	const near = 1 << 24
	known := a.rangeOf(v)
	hasLo, hasHi := known.Lo >= -near, known.Hi <= near
	return bound{step: a.between(known.Lo, known.Hi), hasLo: hasLo, hasHi: hasHi, isLoose: hasHi, scale: 1, roots: []*ir.Value{v}, trends: []trend{{v, true}}}
}

func invariant(s *step, scale float64) bound {
	return bound{step: s, hasLo: true, hasHi: true, scale: scale}
}

func (a *analysis) derive(v *ir.Value, c *context) bound {
	switch v.Op {
	case ir.Const:
		if v.Int() < -maxIndexScale || v.Int() > maxIndexScale {
			return invariant(a.between(v.Int(), v.Int()), unbounded)
		}
		return invariant(a.between(v.Int(), v.Int()), 1)
	case ir.Item:
		return bound{step: a.op(guard.Items), hasLo: true, hasHi: true, scale: 1, roots: []*ir.Value{v}, trends: []trend{{v, true}}}
	case ir.Member:
		return bound{step: a.between(0, int64(v.Imm)-1), hasLo: true, hasHi: true, scale: 1, roots: []*ir.Value{v}, trends: []trend{{v, true}}}
	case ir.Length:
		return invariant(a.argument(v.Mem.At+8, 8), 1)
	case ir.Load:
		return a.loaded(v)
	case ir.Phi:
		return a.phi(v)
	case ir.Select:
		return a.choice(v, c)
	case ir.Index:
		index := a.evaluate(v.Args[0], c)
		if a.proved[v] {
			return index
		}
		length := a.evaluate(v.Args[1], c)
		index.hasLo, index.hasHi, index.isLoose, index.scale = true, length.hasHi, true, length.scale
		return index.with(a.numbered(guard.AtMostU, 1, index.step, length.step))
	}
	if !v.Op.IsArithmetic() || v.Type == ir.Bool || v.Args[0].Type.IsFloat() {
		return a.unknown(v)
	}
	result, isKnown := a.arithmetic(v, c)
	switch {
	case !isKnown:
		return a.unknown(v)
	case v.Type == ir.I32:
		return result.with(a.asWord(result.step))
	}
	return result
}

func (a *analysis) loaded(v *ir.Value) bound {
	if v.Mem.Space != ir.Arguments || v.Args[0].Op != ir.Const {
		return a.unknown(v)
	}
	argument := a.argument(v.Offset(), v.Cell.Size())
	switch v.Cell {
	case ir.Uint8, ir.Uint16:
		argument = a.asUnsigned(argument, 1<<(8*v.Cell.Size())-1)
	case ir.Word64:
		if !slices.Contains(a.f.Ints, v.Offset()) { // such as a seed
			return invariant(argument, unbounded)
		}
	}
	return invariant(argument, 1)
}

func (a *analysis) arithmetic(v *ir.Value, c *context) (result bound, isKnown bool) {
	if v.Op == ir.Add || v.Op == ir.Sub {
		return a.sum(v, c), true
	}
	x := a.evaluate(v.Args[0], c)
	switch v.Op {
	case ir.SignExtend, ir.Low:
		return x, true
	case ir.ZeroExtend:
		x.hasLo = true
		return x.with(a.asUnsigned(x.step, math.MaxUint32)), true
	}
	if len(v.Args) == 1 {
		return bound{}, false
	}
	y := a.evaluate(v.Args[1], c)
	if slices.Contains([]ir.Op{ir.DivU, ir.RemU, ir.MinU, ir.MaxU, ir.ShrU}, v.Op) {
		if x, y, isKnown = a.unsignedOperands(v, x, y); !isKnown {
			return bound{}, false
		}
	}
	if v.Op.IsShift() && (v.Args[1].Op != ir.Const || v.Args[1].Imm >= uint64(v.Type.Bits()-1)) {
		return bound{}, false
	}
	return a.binary(v, x, y)
}

// unsignedOperands lets an unsigned operation be taken for a signed one. An interval cannot hold all unsigned numbers of 64 bits.
func (a *analysis) unsignedOperands(v *ir.Value, x, y bound) (first, second bound, ok bool) {
	isSignless := func(arg *ir.Value) bool { return a.rangeOf(arg).Lo >= 0 }
	x.hasLo = true
	switch {
	case v.Type == ir.I32:
		return x.with(a.asUnsigned(x.step, math.MaxUint32)), y.with(a.asUnsigned(y.step, math.MaxUint32)), true
	case v.Op == ir.RemU: // so wide an interval has every remainder
		return x.with(a.asUnsigned(x.step, math.MaxInt64)), y, true
	}
	return x, y, isSignless(v.Args[0]) && (v.Op.IsDivision() || isSignless(v.Args[1]))
}

func (a *analysis) binary(v *ir.Value, x, y bound) (result bound, isKnown bool) {
	both := x.plus(y)
	// cycling is for a value that goes round within a range of its own, whatever its first operand does.
	cycling := func(op guard.Op) bound {
		both.hasLo, both.hasHi, both.isLoose, both.scale, both.trends = y.hasHi, y.hasHi, !y.isInvariant(), y.scale, []trend{{v, true}}
		if both.isInvariant() {
			both.trends = nil
		}
		return both.with(a.op(op, x.step, y.step))
	}
	switch v.Op {
	case ir.Mul:
		return a.product(v, x, y), true
	case ir.Shl:
		factor := int64(1) << v.Args[1].Imm
		x.scale *= float64(factor)
		return x.with(a.op(guard.Mul, x.step, a.between(factor, factor))), true
	case ir.ShrS, ir.ShrU:
		return x.with(a.op(guard.Shr, x.step, y.step)), true
	case ir.DivS, ir.DivU:
		return x.minus(y).with(a.op(guard.Div, x.step, y.step)), true
	case ir.RemS, ir.RemU:
		result = cycling(guard.Rem)
		result.isLoose = result.isLoose || v.Op == ir.RemS && !x.isTight()
		return result, true
	case ir.And:
		result = cycling(guard.And)
		if mask := v.Args[1]; mask.Op == ir.Const && mask.Int() < 0 { // it rounds down
			x.isLoose = true
			return x.with(result.step), true
		}
		return result, true
	case ir.Or, ir.Xor:
		both.isLoose = true
		return both.with(a.op(guard.Or, x.step, y.step)), true
	case ir.MinS, ir.MinU:
		both.hasHi = x.hasHi || y.hasHi
		// A counter with a long stride may stop short of its upper end. But a clamp is meant to be in range, whether or not any item reaches it.
		isClamp := x.isCounted() && y.isInvariant() || y.isCounted() && x.isInvariant()
		both.isLoose = both.isLoose && !isClamp
		return both.with(a.op(guard.Min, x.step, y.step)), true
	case ir.MaxS, ir.MaxU:
		both.hasLo = x.hasLo || y.hasLo
		return both.with(a.op(guard.Max, x.step, y.step)), true
	}
	return bound{}, false
}

// product takes a factor that is not constant to be positive.
func (a *analysis) product(v *ir.Value, x, y bound) bound {
	s := a.op(guard.Mul, x.step, y.step)
	if factor := v.Args[1]; factor.Op == ir.Const {
		if x.scale *= math.Abs(float64(factor.Int())); factor.Int() < 0 {
			x = x.negated()
		}
		return x.with(s)
	}
	both := x.plus(y)
	if both.scale = x.scale * y.scale; !x.isInvariant() && !y.isInvariant() {
		both.scale *= maxIndexScale
	}
	return both.with(s)
}

// term is a value in a sum, with the sign 1 or -1.
type term struct {
	value *ir.Value
	sign  int
}

func termsOf(v *ir.Value, sign int) []term {
	const maxTerms = 12
	terms := []term{{v, sign}}
	for k := 0; k < len(terms) && len(terms) < maxTerms; {
		switch t := terms[k]; t.value.Op {
		case ir.Add:
			terms = slices.Replace(terms, k, k+1, term{t.value.Args[0], t.sign}, term{t.value.Args[1], t.sign})
		case ir.Sub:
			terms = slices.Replace(terms, k, k+1, term{t.value.Args[0], t.sign}, term{t.value.Args[1], -t.sign})
		default:
			k++
		}
	}
	return terms
}

// sum sees a sum that a branch has tested among the terms of a longer one, as x+dx in row + x + dx.
func (a *analysis) sum(v *ir.Value, c *context) bound {
	terms := []term{{v.Args[0], 1}, {v.Args[1], 1}}
	if v.Op == ir.Sub {
		terms[1].sign = -1
	}
	if regrouped, isRegrouped := c.regroup(v); isRegrouped {
		terms = regrouped
	}
	total := invariant(a.between(0, 0), 1)
	for k, t := range terms {
		switch x := a.evaluate(t.value, c); {
		case t.sign < 0:
			total = total.minus(x).with(a.op(guard.Sub, total.step, x.step))
		case k == 0:
			total = x
		default:
			total = total.plus(x).with(a.op(guard.Add, total.step, x.step))
		}
	}
	return total
}

func (a *analysis) choice(v *ir.Value, c *context) bound {
	arm := func(x *ir.Value, truth bool) bound { return a.evaluateWithin(x, a.assume(c, v.Args[0], truth), c) }
	return a.either(arm(v.Args[1], true), arm(v.Args[2], false))
}

// evaluateWithin is for an operand that a select or a phi takes only in an inner context.
func (a *analysis) evaluateWithin(v *ir.Value, inner, outer *context) bound {
	x := a.evaluate(v, inner)
	for c := inner; c != nil && c.depth > outer.depth; c = c.outer {
		x.isLoose = x.isLoose || !c.isUsedBy(x) && len(c.roots) > 0 || c.isOpaque
		x.roots = union(x.roots, c.roots)
		if c.isOpaque {
			x.roots = union(x.roots, []*ir.Value{v})
		}
	}
	x.used &= 1<<(outer.depth+1) - 1
	return x.with(inner.given(a, x.step))
}

func (a *analysis) either(x, y bound) bound { return x.plus(y).with(a.op(guard.Union, x.step, y.step)) }

func (a *analysis) phi(v *ir.Value) bound {
	if _, isKnown := a.merged[v]; isKnown {
		return a.merged[v]
	}
	if loop := a.loopOf[v.Block]; loop != nil && loop.Header == v.Block {
		a.merged[v] = a.unknown(v) // in case the loops' limits depend on it
		if counted, isCounter := a.counter(v, loop); isCounter {
			a.merged[v] = counted
		} else if total, isAccumulator := a.accumulator(v, loop); isAccumulator {
			a.merged[v], a.accumulators[v] = total, true
		}
		return a.merged[v]
	}
	outer := a.contextOf(a.flow.Parent(v.Block))
	result := a.evaluateWithin(v.Args[0], a.contextOf(v.Block.Preds[0]), outer)
	for i, arg := range v.Args[1:] {
		result = a.either(result, a.evaluateWithin(arg, a.contextOf(v.Block.Preds[i+1]), outer))
	}
	a.merged[v] = result
	return result
}
