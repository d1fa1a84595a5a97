package frontend

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// unreachable unwinds from an instruction that always fails, to the end of its block.
type unreachable struct{}

func (t *translator) emit(v ir.Value) *ir.Value {
	t.count()
	v.Pos = t.pos
	if v.Op.IsArithmetic() {
		if folded := t.f.Fold(&v); folded != nil {
			return folded
		}
	}
	return t.f.Append(t.block, v)
}

func (t *translator) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return t.emit(ir.Value{Op: op, Type: op.ResultType(args), Args: args})
}

func (t *translator) conversion(op ir.Op, to ir.Type, x *ir.Value) *ir.Value {
	return t.emit(ir.Value{Op: op, Type: to, Args: []*ir.Value{x}})
}

func (t *translator) int64(n int64) *ir.Value { return t.f.Int(ir.I64, n) }

// choose is Select, which a constant condition decides here.
func (t *translator) choose(cond, then, otherwise *ir.Value) *ir.Value {
	switch {
	case cond.IsConst(1):
		return then
	case cond.IsConst(0):
		return otherwise
	}
	return t.op(ir.Select, cond, then, otherwise)
}

// advance moves an offset on by a number of bytes.
func (t *translator) advance(offset, bytes *ir.Value) *ir.Value {
	switch {
	case bytes.IsConst(0):
		return offset
	case offset.IsConst(0):
		return bytes
	}
	return t.op(ir.Add, offset, bytes)
}

// line is the place in hand, as a failure names it.
func (t *translator) line() string {
	if outermost := t.frame.lineInKernel(); outermost.Line > 0 && outermost.String() != t.pos.String() {
		return fmt.Sprintf("%v, called from %v", t.pos, outermost)
	}
	return t.pos.String()
}

// site numbers a way to fail at the place in hand.
func (t *translator) site(reason string) uint64 {
	text := reason + " at " + t.line()
	if t.together != nil {
		text = kernelabi.OfMember + text
	}
	if _, known := t.sites[text]; !known {
		t.sites[text] = len(t.f.Sites)
		t.f.Sites = append(t.f.Sites, text)
	}
	return uint64(t.sites[text])
}

// check fails the items for which ok is false.
func (t *translator) check(ok *ir.Value, reason string) {
	if ok.IsConst(1) {
		return
	}
	t.emit(ir.Value{Op: ir.Check, Args: []*ir.Value{ok}, Imm: t.site(reason)})
	if ok.IsConst(0) {
		panic(unreachable{})
	}
}

// fail fails every item that comes here, and does not return.
func (t *translator) fail(reason string) { t.check(t.f.Bool(false), reason) }

// reachable runs translate, and leaves no current block if that comes to a certain failure.
func (t *translator) reachable(translate func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case unreachable:
			t.block = nil
		default:
			panic(cause)
		}
	}()
	translate()
}

// variable is a scalar of the compiler's own that may be set again.
type variable struct {
	t     *translator
	place place
	cell  ir.Cell
}

func (t *translator) newVariable(name string, initial *ir.Value) variable {
	cell := initial.Type.Cell()
	v := variable{t, t.start(t.newLocal(name, cell.Size())), cell}
	v.set(initial)
	return v
}

func (v variable) get() *ir.Value  { return v.t.loadCell(v.place, v.cell) }
func (v variable) set(x *ir.Value) { v.t.storeCell(v.place, v.cell, x) }

// while makes a loop that tests its condition first.
func (t *translator) while(cond func() *ir.Value, body func()) {
	header := t.f.NewBlock()
	t.block.Jump(header)
	t.block = header
	goesOn := cond()
	inside, done := t.f.Branch(t.block, goesOn)
	t.block = inside
	body()
	t.block.Jump(header)
	t.block = done
}

// repeat makes a loop over 0 to n-1.
func (t *translator) repeat(n *ir.Value, body func(k *ir.Value)) {
	counter := t.newVariable("counter", t.int64(0))
	t.while(func() *ir.Value { return t.op(ir.LessS, counter.get(), n) }, func() {
		k := counter.get()
		body(k)
		counter.set(t.op(ir.Add, k, t.int64(1)))
	})
}

// rarely makes a branch that items seldom take.
func (t *translator) rarely(cond *ir.Value, body func()) {
	t.when(cond, func() {
		t.block.Cold = true
		body()
	})
}

// when makes a branch with one side.
func (t *translator) when(cond *ir.Value, body func()) {
	inside, past := t.f.Branch(t.block, cond)
	t.block = inside
	body()
	joined := t.f.NewBlock()
	t.block.Jump(joined)
	past.Jump(joined)
	t.block = joined
}
