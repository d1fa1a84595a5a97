package frontend

import (
	"cmp"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

func (t *translator) instruction(instr ssa.Instruction) {
	here := instr.Block()
	switch instr := instr.(type) {
	case *ssa.Phi:
		if isLoopVariable(instr) {
			t.shareLoopVariable(instr)
		}
	case *ssa.Store:
		t.assign(instr)
	case *ssa.Jump:
		t.leave(here, here.Succs[0])
	case *ssa.If:
		t.branch(here, t.operand(instr.Cond).number())
	case *ssa.Return:
		t.frame.returns = append(t.frame.returns, edge{t.block, t.operands(instr.Results)})
	case *ssa.Panic:
		t.fail("panic: " + t.panicText(instr))
	case ssa.Value:
		t.define(instr, t.expression(instr))
	case *ssa.MapUpdate:
		t.shapeOf(instr.Map.Type())
	default:
		t.refuse("a kernel cannot use this statement (%v): write it with assignments, if, switch and for", instr)
	}
}

func (t *translator) operands(list []ssa.Value) (values []value) {
	for _, v := range list {
		values = append(values, t.operand(v))
	}
	return values
}

func (t *translator) branch(here *ssa.BasicBlock, cond *ir.Value) {
	if cond.Op == ir.Const {
		t.leave(here, here.Succs[1-cond.Imm])
		return
	}
	then, otherwise := t.f.Branch(t.block, cond)
	t.block = then
	t.leave(here, here.Succs[0])
	t.block = otherwise
	t.leave(here, here.Succs[1])
}

const panicAdvice = "a kernel can panic only with a constant string, written in the panic itself; the error names the item and the line"

func (t *translator) panicText(instr *ssa.Panic) string {
	if wrapped, ok := instr.X.(*ssa.MakeInterface); ok {
		if c, ok := wrapped.X.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
			return constant.StringVal(c.Value)
		}
	}
	t.refuse(panicAdvice)
	return ""
}

func (t *translator) expression(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Alloc:
		return t.allocate(v)
	case *ssa.BinOp:
		if s := t.shapeOf(v.Type()); s.isComplex {
			return t.complexArithmetic(v.Op, t.operand(v.X), t.operand(v.Y), s)
		}
		return number(t.binary(v))
	case *ssa.UnOp:
		return t.unary(v)
	case *ssa.Convert:
		if to := t.shapeOf(v.Type()); to.isComplex {
			return t.makeComplex(t.partsOf(t.operand(v.X), t.shapeOf(v.X.Type())), to)
		}
		return number(t.convert(t.operand(v.X).parts, t.shapeOf(v.X.Type()), t.shapeOf(v.Type())))
	case *ssa.ChangeType:
		t.shapeOf(v.Type())
		return t.operand(v.X)
	case *ssa.Extract:
		return t.operand(v.Tuple).tuple[v.Index]
	case *ssa.Field:
		f := t.shapeOf(v.X.Type()).fields[v.Field]
		return t.part(t.operand(v.X), t.int64(f.offset), f.shape)
	case *ssa.FieldAddr:
		return t.fieldAddress(v)
	case *ssa.Index:
		array := t.shapeOf(v.X.Type())
		return t.part(t.operand(v.X), t.elementOffset(v.Index, t.int64(array.length), array.element), array.element)
	case *ssa.IndexAddr:
		return t.elementAddress(v)
	case *ssa.Slice:
		return t.slice(v)
	case *ssa.SliceToArrayPointer:
		return t.sliceToArrayPointer(v)
	case *ssa.MakeClosure:
		return t.closure(v)
	case *ssa.Call:
		return t.call(v)
	case *ssa.MakeSlice:
		t.refuse(makeAdvice)
	case *ssa.MakeInterface:
		if _, isForPanic := onlyUser(v).(*ssa.Panic); isForPanic {
			return value{}
		}
	}
	// What is left works on types that kernels do not have, and is best explained by them.
	for _, operand := range v.(ssa.Instruction).Operands(nil) {
		if *operand != nil {
			t.shapeOf((*operand).Type())
		}
	}
	t.shapeOf(v.Type())
	t.refuse("a kernel cannot use this expression (%v): compute it before the run, and pass it among the arguments", v)
	return value{}
}

func onlyUser(v ssa.Value) ssa.Instruction {
	if users := *v.Referrers(); len(users) == 1 {
		return users[0]
	}
	return nil
}

const makeAdvice = "a kernel cannot use make: declare an array and slice it, or pass a backend.Buffer"

func (t *translator) allocate(alloc *ssa.Alloc) value {
	if shared, isLoopVariable := t.frame.values[alloc]; isLoopVariable {
		return shared
	}
	name := alloc.Comment
	switch name {
	case "makeslice":
		t.refuse(makeAdvice)
	case "complit", "slicelit", "varargs", "new", "":
		name = "the value made at " + cmp.Or(t.frame.lineInKernel(), t.pos).String()
	}
	s := t.pointee(alloc)
	local := t.newLocal(name, s.size)
	if local.memory.Space == ir.Shared && s.isAggregate() {
		local.memory.Rows = s.length
		t.emit(ir.Value{Op: ir.Zero, Mem: local.memory})
	} else {
		t.store(t.start(local), s, t.zero(s))
	}
	return t.pointerTo(local)
}

// pointee is the shape of what a pointer points to, or of a slice's elements.
func (t *translator) pointee(v ssa.Value) *shape { return t.shapeOf(t.shapeOf(v.Type()).pointee) }

func (t *translator) unary(v *ssa.UnOp) value {
	if global, ok := v.X.(*ssa.Global); ok && global.Pkg.Pkg.Path() == "math/bits" && types.IsInterface(v.Type()) {
		t.fail("integer divide by zero, or overflow") // it is about to panic with the runtime's error
	}
	x := t.operand(v.X)
	s := t.shapeOf(v.Type())
	switch {
	case v.Op == token.MUL:
		p := t.deref(x)
		if len(*v.Referrers()) == 0 {
			return value{}
		}
		t.noteRead(x, readPosition(v))
		return t.load(p, s)
	case s.isComplex:
		z := t.partsOf(x, s)
		return t.makeComplex(parts{t.op(ir.FNeg, z.re), t.op(ir.FNeg, z.im)}, s)
	case v.Op == token.NOT:
		return number(t.op(ir.Not, x.number()))
	case v.Op == token.XOR:
		return number(t.wrap(t.op(ir.Xor, x.number(), t.f.Int(s.irType(), -1)), s))
	case s.irType().IsFloat():
		return number(t.op(ir.FNeg, x.number()))
	}
	return number(t.wrap(t.op(ir.Sub, t.f.Int(s.irType(), 0), x.number()), s))
}

func (t *translator) fieldAddress(v *ssa.FieldAddr) value {
	pointer, whole := t.operand(v.X), t.pointee(v.X)
	if whole.kind != structKind {
		t.refuse("a kernel can use a Buffer or Texture only through its methods: call Data, Len, At, Width or Height")
	}
	p := t.moved(t.deref(pointer), t.int64(whole.fields[v.Field].offset))
	return t.pointerAt(p, extend(pointer.path, whole, int64(v.Field)))
}

// captureShape is the layout of what a function literal or a bound method has captured.
func (t *translator) captureShape(function *ssa.Function) *shape {
	var fields []field
	for _, free := range function.FreeVars {
		fields = append(fields, field{shape: t.shapeOf(free.Type())})
	}
	return structShape(fields)
}

func (t *translator) closure(v *ssa.MakeClosure) value {
	function := v.Fn.(*ssa.Function)
	s := t.captureShape(function)
	captured := t.newLocal(t.nameOf(function), s.size)
	for i, f := range s.fields {
		t.store(place{captured, t.int64(f.offset)}, f.shape, t.operand(v.Bindings[i]))
	}
	return value{parts: []*ir.Value{t.f.Bool(true)}, target: target{region: captured, function: function}}
}
