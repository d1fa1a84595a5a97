package bounds

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// counter bounds a phi at a loop's header, if each iteration adds the same to it, and tests it against a limit.
//
//	for k := lo; k < hi; k += s      k is from lo to hi − 1 + s, if s is positive and nothing wraps
func (a *analysis) counter(phi *ir.Value, loop *ir.Loop) (result bound, isCounter bool) {
	next, latch := phi.Args[1], loop.Header.Preds[1]
	if next.Op != ir.Add || next.Args[0] != phi || loop.Has[next.Args[1].Block] {
		return bound{}, false
	}
	exits := slices.DeleteFunc(slices.Clone(loop.Blocks), func(b *ir.Block) bool {
		return !slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return !loop.Has[s] })
	})
	for _, b := range exits {
		stays, isComparison := comparisonOf(b.Cond, loop.Has[b.Succs[0]])
		if !isComparison || stays.op == stays.mirror || !a.flow.Dominates(b, latch) {
			continue
		}
		if stays.right == phi || stays.right == next {
			stays.left, stays.right, stays.op = stays.right, stays.left, stays.mirror
		}
		if (stays.left == phi || stays.left == next) && !loop.Has[stays.right.Block] {
			result, isCounter = a.countedTo(phi, stays)
			result.isLoose = result.isLoose || len(exits) > 1
			return result, isCounter
		}
	}
	return bound{}, false
}

// countedTo takes the comparison with which the loop goes on, whose left side is the phi or its next value.
func (a *analysis) countedTo(phi *ir.Value, stays comparison) (result bound, isCounter bool) {
	before, next := a.contextOf(phi.Block.Preds[0]), phi.Args[1]
	start, limit, stride := a.evaluate(phi.Args[0], before), a.evaluate(stays.right, before), a.evaluate(next.Args[1], before)
	result = start.plus(limit).plus(stride)
	rises := stays.op == guard.AtMost || stays.op == guard.AtMostU
	isConstant := next.Args[1].Op == ir.Const
	if !result.hasLo || !result.hasHi || result.scale > maxIndexScale || isConstant && rises != (next.Args[1].Int() > 0) || !isConstant && !rises {
		return bound{}, false
	}
	// A longer stride may pass over the last values, unless members start one apart, as in k := t; k < n; k += threads.
	isDealtOut := slices.ContainsFunc(start.roots, func(root *ir.Value) bool { return root.Op == ir.Member && next.Args[1].IsConst(root.Imm) })
	result.isLoose = result.isLoose || !next.Args[1].IsConst(1) && next.Args[1].Int() != -1 && !isDealtOut
	result.roots, result.trends = union(result.roots, []*ir.Value{phi}), union(result.trends, []trend{{phi, true}})

	allowed, strides := a.between(-guard.MaxSmall, guard.MaxSmall), a.between(1, guard.MaxSmall)
	if stays.op == guard.AtMostU || stays.op == guard.AtLeastU {
		allowed = a.between(0, guard.MaxSmall)
	}
	toLimit, fromStart := guard.AtMost, guard.AtLeast
	if !rises {
		toLimit, fromStart, strides = fromStart, toLimit, a.between(-guard.MaxSmall, -1)
	}
	later := a.numbered(toLimit, stays.gap, a.numbered(fromStart, 0, allowed, start.step), limit.step)
	if stays.left == phi {
		later = a.op(guard.Add, later, stride.step)
	}
	all := a.op(guard.Union, start.step, later)
	// By induction no sum wraps, so the counter moves one way only. The step is its own, as another loop's may rely on less.
	result.step = &step{stepKey: stepKey{op: guard.Given, operands: [3]*step{all, all}}}
	within := func(x, y *step) *step { return a.op(guard.Subset, before.given(a, x), y) }
	result.step.relies = []*step{within(all, allowed), within(limit.step, allowed), within(stride.step, strides)}
	if stays.left == next {
		result.step.relies = append(result.step.relies, within(a.op(guard.Add, all, stride.step), allowed))
	}
	return result, true
}
