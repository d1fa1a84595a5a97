package bounds

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// context is a condition that holds, within those of the outer contexts.
//
//	if x := i % w; x > 0 {      here x is from 1 to w−1, and so i from 1 up
//	    u[i-1]
type context struct {
	outer *context
	depth int
	// isOpaque means that the condition is not understood.
	isOpaque bool
	roots    []*ir.Value // that the condition varies with
	// reached is empty if no item meets all the conditions. It is nil outside any.
	reached    *step
	narrowings []narrowing
	known      map[*ir.Value]bound
}

// narrowing is what a condition leaves of one value.
type narrowing struct {
	value   *ir.Value
	allowed bound
	// If they are set, the value's remainder by the divisor is narrowed. That is applied last, to the ends that the others leave.
	divisor, remainder *step
}

// maxContexts is the most that nest, since a bound has a bit for each.
const maxContexts = 60

func (c *context) inner() *context {
	return &context{outer: c, depth: c.depth + 1, reached: c.reached, known: map[*ir.Value]bound{}}
}

func (c *context) opaque() *context {
	if c.isOpaque {
		return c
	}
	inner := c.inner()
	inner.isOpaque = true
	return inner
}

func (a *analysis) contextOf(b *ir.Block) *context {
	if a.contexts[b] == nil {
		a.contexts[b] = a.newContext(b)
	}
	return a.contexts[b]
}

func (a *analysis) newContext(b *ir.Block) *context {
	parent := a.flow.Parent(b)
	if parent == nil {
		return &context{known: map[*ir.Value]bound{}}
	}
	// Items leave a loop sooner or later, so what follows one is as what comes before it.
	if left := a.loopOf[parent]; left != nil && !left.Has[b] {
		for left = a.loopOf[parent]; left != nil && !left.Has[b]; left = a.loopOf[parent] {
			parent = left.Header.Preds[0]
		}
		return a.contextOf(parent)
	}
	switch outer := a.contextOf(parent); {
	case parent.Cond != nil && parent.Cond.Op == ir.Fork:
		return outer
	case len(b.Preds) == 1 && parent.Cond != nil:
		return a.assume(outer, parent.Cond, parent.Succs[0] == b)
	case a.isBypassed(b, parent):
		return outer.opaque()
	default:
		return outer
	}
}

// isBypassed reports whether some items go from a join's dominator to elsewhere, as they may around if p || q { ... }.
func (a *analysis) isBypassed(join, parent *ir.Block) bool {
	between, found := map[*ir.Block]bool{join: true, parent: true}, []*ir.Block{parent}
	for pending := slices.Clone(join.Preds); len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; !between[b] && !a.flow.Dominates(join, b) {
			between[b], found, pending = true, append(found, b), append(pending, b.Preds...)
		}
	}
	return slices.ContainsFunc(found, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Succs, func(next *ir.Block) bool { return !between[next] })
	})
}

// comparison narrows its left side by op, and its right side by the mirror of that.
type comparison struct {
	left, right *ir.Value
	op, mirror  guard.Op
	gap         int64
}

func comparisonOf(cond *ir.Value, truth bool) (c comparison, isComparison bool) {
	switch cond.Op {
	case ir.Not:
		return comparisonOf(cond.Args[0], !truth)
	case ir.Equal:
		c.op, c.mirror = guard.Intersect, guard.Intersect
		if !truth {
			c.op, c.mirror = guard.Except, guard.Except
		}
	case ir.LessS:
		c.op, c.mirror = guard.AtMost, guard.AtLeast
	case ir.LessU:
		c.op, c.mirror = guard.AtMostU, guard.AtLeastU
	default:
		return c, false
	}
	c.left, c.right, c.gap = cond.Args[0], cond.Args[1], 1
	if !truth {
		c.left, c.right, c.gap = c.right, c.left, 0
	}
	return c, true
}

// assume gives the context within c in which a condition has that truth.
func (a *analysis) assume(c *context, cond *ir.Value, truth bool) *context {
	test, isComparison := comparisonOf(cond, truth)
	switch {
	case c.depth >= maxContexts:
		return c.opaque()
	case cond.Op == ir.Not:
		return a.assume(c, cond.Args[0], !truth)
	case cond.Op == ir.And && truth, cond.Op == ir.Or && !truth:
		return a.assume(a.assume(c, cond.Args[0], truth), cond.Args[1], truth)
	case cond.Op == ir.Load && cond.Mem.Space == ir.Arguments && cond.Args[0].Op == ir.Const:
		inner, isSet := c.inner(), map[bool]guard.Op{true: guard.Except, false: guard.Intersect}
		inner.reached = c.given(a, a.op(isSet[truth], a.argument(cond.Offset(), 1), a.between(0, 0)))
		return inner
	case !isComparison:
		return c.opaque()
	}
	inner, left, right := c.inner(), a.evaluate(test.left, c), a.evaluate(test.right, c)
	inner.roots = union(left.roots, right.roots)
	allowed := a.compared(test.op, test.gap, left, right)
	inner.reached = c.given(a, allowed.step)
	a.narrowBack(inner, test.left, allowed)
	a.narrowBack(inner, test.right, a.compared(test.mirror, test.gap, right, left))
	return inner
}

// compared is what a comparison with other leaves of x.
func (a *analysis) compared(op guard.Op, gap int64, x, other bound) bound {
	result := x.plus(other)
	result.hasLo, result.hasHi, result.scale = x.hasLo, x.hasHi, x.scale
	switch op {
	case guard.Except:
		return result.with(a.op(op, x.step, other.step))
	case guard.Intersect:
		result.hasLo, result.hasHi = x.hasLo || other.hasLo, x.hasHi || other.hasHi
		return result.with(a.op(op, x.step, other.step))
	case guard.AtLeast, guard.AtLeastU:
		result.hasLo, result.isLoose = x.hasLo || other.hasLo, result.isLoose || !other.hasLo
	default:
		result.hasHi, result.isLoose = x.hasHi || other.hasHi, result.isLoose || !other.hasHi
		result.hasLo = x.hasLo || op == guard.AtMostU && other.hasHi
	}
	return result.with(a.numbered(op, gap, x.step, other.step))
}

// narrowBack notes what is allowed of v, and what follows for the one operand of v that varies.
func (a *analysis) narrowBack(c *context, v *ir.Value, allowed bound) {
	if a.evaluate(v, c.outer).isInvariant() {
		return
	}
	c.narrowings = append(c.narrowings, narrowing{value: v, allowed: allowed})
	if v.Op == ir.SignExtend || v.Op == ir.ZeroExtend {
		a.narrowBack(c, v.Args[0], allowed.with(a.asWord(allowed.step)))
	}
	if v.Op != ir.Add && v.Op != ir.Sub && !v.Op.IsDivision() && v.Op != ir.ShrU && v.Op != ir.And {
		return
	}
	x, by := a.evaluate(v.Args[0], c.outer), a.evaluate(v.Args[1], c.outer)
	if !by.isInvariant() || x.isInvariant() {
		return
	}
	switch second := v.Args[1]; {
	case v.Op == ir.Add || v.Op == ir.Sub:
		undone := a.op(map[ir.Op]guard.Op{ir.Add: guard.Sub, ir.Sub: guard.Add}[v.Op], allowed.step, by.step)
		if v.Type == ir.I32 {
			undone = a.asWord(undone)
		}
		a.narrowBack(c, v.Args[0], allowed.with(undone))
	case v.Op == ir.DivS || v.Op == ir.DivU:
		a.narrowBack(c, v.Args[0], x.with(a.op(guard.WithQuotient, x.step, by.step, allowed.step)))
	case v.Op == ir.ShrU && second.Op == ir.Const && second.Imm < 31:
		a.narrowBack(c, v.Args[0], x.with(a.op(guard.WithQuotient, x.step, a.between(1<<second.Imm, 1<<second.Imm), allowed.step)))
	case v.Op.IsDivision():
		a.narrowByRemainder(c, v.Args[0], x, by.step, allowed.step)
	case v.Op == ir.And && second.Op == ir.Const && second.Imm < 1<<30 && second.Imm&(second.Imm+1) == 0:
		a.narrowByRemainder(c, v.Args[0], x, a.between(second.Int()+1, second.Int()+1), allowed.step)
	}
}

func (a *analysis) narrowByRemainder(c *context, v *ir.Value, x bound, divisor, remainder *step) {
	k := len(c.narrowings)
	a.narrowBack(c, v, x.with(a.op(guard.WithRemainder, x.step, divisor, remainder)))
	c.narrowings[k].divisor, c.narrowings[k].remainder = divisor, remainder
}

// narrow applies all that the conditions say of v.
func (c *context) narrow(a *analysis, v *ir.Value, x bound) bound {
	var remainders []narrowing
	for ; c != nil; c = c.outer {
		for _, n := range c.narrowings {
			if n.value != v {
				continue
			}
			both := x.plus(n.allowed)
			both.hasLo, both.hasHi, both.scale, both.used = x.hasLo || n.allowed.hasLo, x.hasHi || n.allowed.hasHi, x.scale, both.used|1<<c.depth
			x = both.with(a.op(guard.Intersect, x.step, n.allowed.step))
			if n.divisor != nil {
				remainders = append(remainders, n)
			}
		}
	}
	for _, n := range remainders {
		x.step = a.op(guard.WithRemainder, x.step, n.divisor, n.remainder)
	}
	return x
}

// regroup gives the terms of v, with a shorter sum that a condition narrows in place of its own terms.
func (c *context) regroup(v *ir.Value) (terms []term, isRegrouped bool) {
	terms = termsOf(v, 1)
	for ; c != nil; c = c.outer {
		for _, n := range c.narrowings {
			parts, rest := termsOf(n.value, 1), slices.Clone(terms)
			for _, part := range parts {
				if k := slices.Index(rest, part); k >= 0 {
					rest = slices.Delete(rest, k, k+1)
				}
			}
			if len(parts) > 1 && len(rest) > 0 && len(rest) == len(terms)-len(parts) {
				terms, isRegrouped = append(rest, term{n.value, 1}), true
			}
		}
	}
	return terms, isRegrouped
}

// given is x, but empty if no item comes here.
func (c *context) given(a *analysis, x *step) *step {
	if c.reached == nil {
		return x
	}
	return a.op(guard.Given, x, c.reached)
}

func (c *context) isUsedBy(x bound) bool { return x.used>>c.depth&1 == 1 }

// isExplainedBy reports whether x has taken in each condition that may keep it from its ends.
func (c *context) isExplainedBy(x bound) bool {
	if c.depth >= maxContexts {
		return false
	}
	mayBear := func(root *ir.Value) bool {
		return slices.Contains(x.roots, root) || isData(root)
	}
	for ; c != nil; c = c.outer {
		if c.isOpaque || !c.isUsedBy(x) && slices.ContainsFunc(c.roots, mayBear) {
			return false
		}
	}
	return true
}
