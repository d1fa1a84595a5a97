package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify reports the first way in which f breaks the rules of this package.
func (f *Func) Verify() error {
	check := verifier{flow: f.Flow(), place: make([]int, f.values)}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			check.place[v.ID] = i + 1
		}
	}
	for _, b := range f.Blocks {
		if err := check.edges(b); err != nil {
			return fmt.Errorf("%v: %w", b, err)
		}
		phis := len(b.Phis())
		for i, v := range b.Values {
			if err := errors.Join(check.operands(b, v, i, phis), checkTypes(v)); err != nil {
				return fmt.Errorf("%s: %w", f.describe(v), err)
			}
		}
	}
	return nil
}

type verifier struct {
	flow  *Flow
	place []int // by value ID: one more than its index in its block
}

// available reports whether v is known before index i of block b.
func (c verifier) available(v *Value, b *Block, i int) bool {
	switch {
	case v.Op == Const:
		return true
	case c.place[v.ID] == 0:
		return false
	case v.Block == b:
		return c.place[v.ID] <= i
	}
	return c.flow.Dominates(v.Block, b)
}

func (c verifier) edges(b *Block) error {
	if (b.Cond != nil) != (len(b.Succs) == 2) {
		return errors.New("a condition goes with two successors")
	}
	if b.Cond != nil && (b.Cond.Type != Bool || !c.available(b.Cond, b, len(b.Values))) {
		return errors.New("the condition is not a Bool that is known here")
	}
	for _, next := range b.Succs {
		switch {
		case !slices.Contains(next.Preds, b):
			return fmt.Errorf("%v does not have it as a predecessor", next)
		case b.Cond != nil && len(next.Preds) > 1:
			return fmt.Errorf("it branches to the join %v: put an empty block on that edge", next)
		case c.flow.IsBackEdge(b, next) && !c.flow.Dominates(next, b):
			return fmt.Errorf("the loop at %v has two entries", next)
		}
	}
	return nil
}

func (c verifier) operands(b *Block, v *Value, i, phis int) error {
	switch {
	case v.Block != b || v.Op == Copy || v.Op == Const:
		return errors.New("it does not belong in this block")
	case v.Op == Phi && (i >= phis || len(v.Args) != len(b.Preds)):
		return errors.New("a phi comes first, with an argument for each predecessor")
	}
	for k, arg := range v.Args {
		where, before := b, i
		if v.Op == Phi {
			where, before = b.Preds[k], len(b.Preds[k].Values)
		}
		if !c.available(arg, where, before) {
			return fmt.Errorf("%v is not known here", arg)
		}
	}
	return nil
}

func checkTypes(v *Value) error {
	all := func(t Type, args []*Value) bool {
		return !slices.ContainsFunc(args, func(arg *Value) bool { return arg.Type != t })
	}
	if v.Op != Phi && len(v.Args) != v.Op.arity() {
		return fmt.Errorf("it takes %d operands", v.Op.arity())
	}
	fits, rule := true, ""
	switch op := v.Op; {
	case op == Load:
		fits = v.Args[0].Type == I64 && v.Type == v.Cell.Type()
		rule = "the offset is an i64, and the result has the cell's type"
	case op.IsAccess():
		fits = v.Args[0].Type == I64 && v.Args[1].Type == v.Cell.Type() && !v.Mem.ReadOnly()
		rule = "the offset is an i64, the value has the cell's type, and the memory can be written"
	case op == Tally:
		fits = v.Args[0].Type == I64 && v.Args[1].Type.IsFloat()
		rule = "the cell is an i64, and the term a float"
	case op == Channel:
		fits = v.Args[0].Op == Sample && v.Args[0].Block == v.Block
		rule = "the operand is a sample of this block"
	case op == Check || op == Claim || op == Take:
		fits = all(Bool, v.Args)
		rule = "the operand is a bool"
	case op == Phi || op == Index:
		fits = all(v.Type, v.Args)
		rule = "the operands have the result's type"
	case op == Select:
		fits = v.Args[0].Type == Bool && all(v.Type, v.Args[1:])
		rule = "a bool chooses between two of the result's type"
	case op.IsShift():
		fits = v.Args[0].Type == v.Type && v.Args[1].Type == I32
		rule = "the count is an i32, and the other operand has the result's type"
	case op == Convert || op >= SignExtend:
		fits = v.Args[0].Type != v.Type
		rule = "a conversion changes the type"
	case op.IsArithmetic():
		fits = all(v.Args[0].Type, v.Args) && v.Type == op.ResultType(v.Args) && v.Args[0].Type.IsFloat() == (op >= FEqual)
		rule = "the operands have one type, which suits the operation and the result"
	}
	if !fits {
		return fmt.Errorf("its types do not fit: %s", rule)
	}
	return nil
}
