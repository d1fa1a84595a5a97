package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A bounds check of the counter, or of that plus an invariant, is hoisted out of a round of an unrolled loop.
//
//	if k+7 < n { check k < len(X); X[k]; ...; check k+7 < len(X); X[k+7] }     →     if k+7 < n && k+7 < len(X) { X[k]; ...; X[k+7] }

// countedIndex is such a check. Its index is the counter, extended to 64 bits, plus a constant and perhaps an invariant.
type countedIndex struct {
	check    *ir.Value
	extend   ir.Op // or Copy
	constant int64
	sum      *ir.Value // whose operand at side is the invariant, or nil
	side     int
}

// countedIndices are those that every iteration makes. So if a round may not start, the remainder loop ends or fails within one.
func (k *facts) countedIndices(loop *ir.Loop, exit *countedExit) (found []countedIndex) {
	if exit.step < 0 {
		return nil
	}
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if v.Op != ir.Index || loop.Has[v.Args[1].Block] || k.anywhere(v.Args[1]).lo < 0 || !k.flow.Dominates(b, loop.Header.Preds[1]) {
				continue
			}
			if index, isCounted := countedIndexOf(v, loop, exit); isCounted {
				found = append(found, index)
			}
		}
	}
	return found
}

func countedIndexOf(check *ir.Value, loop *ir.Loop, exit *countedExit) (index countedIndex, isCounted bool) {
	index, v := countedIndex{check: check, extend: ir.Copy}, check.Args[0]
	if v.Op == ir.Add && v.Args[1].Op != ir.Const && loop.Has[v.Args[0].Block] != loop.Has[v.Args[1].Block] {
		index.sum, index.side = v, slices.IndexFunc(v.Args, func(arg *ir.Value) bool { return !loop.Has[arg.Block] })
		v = v.Args[1-index.side]
	}
	// A counter of 32 bits does not wrap within a round, in the sense in which its exit compares it.
	isSigned := exit.block.Cond.Op == ir.LessS
	switch {
	case v.Op == ir.SignExtend && isSigned, v.Op == ir.ZeroExtend && !isSigned:
		index.extend, v = v.Op, v.Args[0]
	case v.Op == ir.Add && v.Args[1].Op == ir.Const:
		index.constant, v = v.Args[1].Int(), v.Args[0]
	}
	return index, v == exit.counter
}

// hoistCheck takes a check out of the copies, and gives the condition under which all of them would have passed.
func (u unrolling) hoistCheck(f *ir.Func, index countedIndex, start *ir.Block, bodies []map[*ir.Block]*ir.Block) *ir.Value {
	add := func(op ir.Op, args ...*ir.Value) *ir.Value {
		return f.Append(start, ir.Value{Op: op, Type: op.ResultType(args), Args: args})
	}
	first := u.counterIn(f, start)
	if index.extend != ir.Copy {
		first = add(index.extend, first)
	}
	if index.sum != nil {
		first = add(ir.Add, first, u.invariantIn(f, start, index.sum.Args[index.side]))
	}
	first = add(ir.Add, first, f.Int(ir.I64, index.constant))
	check := index.check
	for k, body := range bodies {
		copied := body[check.Block].Values[slices.Index(check.Block.Values, check)]
		copied.Op, copied.Args, copied.Imm = ir.Add, []*ir.Value{first, f.Int(ir.I64, int64(k)*u.exit.step)}, 0
	}
	span := f.Int(ir.I64, int64(u.copies-1)*u.exit.step)
	return add(ir.LessU, first, add(ir.Sub, add(ir.MaxS, u.invariantIn(f, start, check.Args[1]), span), span))
}
