package frontend

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

func (t *translator) call(call *ssa.Call) (result value) {
	common := call.Common()
	if common.IsInvoke() {
		t.shapeOf(common.Value.Type())
	}
	watch := t.watchWrites(call)
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		result = t.builtin(builtin.Name(), common.Args)
	} else {
		result = t.callFunction(call)
	}
	t.endWatch(watch)
	return result
}

func (t *translator) callFunction(call *ssa.Call) value {
	common := call.Common()
	callee := t.operand(common.Value)
	t.check(callee.valid(), nilFunction)
	if isTogether(callee.function) {
		t.callTogether(t.operands(common.Args))
		return value{}
	}
	if known := t.intrinsicFor(callee.function); known != nil {
		return known(t, call, t.operands(common.Args))
	}
	_, direct := common.Value.(*ssa.Function)
	return t.callSource(callee, t.operands(common.Args), direct)
}

const nilFunction = "call of a nil function"

// callSource inlines a function that is no intrinsic.
func (t *translator) callSource(callee value, args []value, direct bool) value {
	function := callee.function
	switch fault := t.program.Body(function); {
	case fault != nil && fault.Position.IsValid():
		refusal := *fault
		t.frame = &frame{function: function, caller: t.frame, calledAt: t.at}
		t.raise(&refusal)
	case fault != nil:
		t.refuse("a kernel cannot call %s: %s", t.nameOf(function), fault.Reason)
	}
	t.block.Cold = t.block.Cold || isCold(function)
	results := t.inline(function, args, callee.region, !direct)
	if t.block == nil {
		panic(unreachable{})
	}
	if len(results) == 1 {
		return results[0]
	}
	return value{tuple: results}
}

// intrinsicFor is nil for a function that is compiled from its source. It refuses those that have advice.
func (t *translator) intrinsicFor(function *ssa.Function) intrinsic {
	object, _ := function.Object().(*types.Func)
	if _, isDeclared := function.Syntax().(*ast.FuncDecl); !isDeclared || object == nil {
		return nil
	}
	name := object.Name()
	if receiver := receiverOf(object); receiver != "" {
		name = receiver + "." + name
	}
	path := object.Pkg().Path()
	if known := intrinsics[path][name]; known != nil {
		return known
	}
	if advice := adviceOn(path, name); advice != "" {
		t.refuse("a kernel cannot call %s: %s", t.nameOf(function), advice)
	}
	return nil
}

func (t *translator) builtin(name string, args []ssa.Value) value {
	switch name {
	case "print", "println":
		return value{}
	case "append":
		t.refuse("a kernel cannot use append: keep an array and a count, or collect results in a reduce.List")
	case "recover":
		t.refuse("a kernel cannot recover: test the condition beforehand")
	}
	s, first := t.shapeOf(args[0].Type()), t.operand(args[0])
	switch name {
	case "len", "cap":
		return number(t.extent(first, s, name == "cap"))
	case "real":
		return number(t.partsOf(first, s).re)
	case "imag":
		return number(t.partsOf(first, s).im)
	case "complex":
		return t.makeComplex(parts{first.number(), t.operand(args[1]).number()}, complexShape(s))
	case "min":
		return t.extreme(minimum.of(s), args)
	case "max":
		return t.extreme(maximum.of(s), args)
	case "copy":
		return number(t.copySlice(first, t.operand(args[1]), t.pointee(args[1])))
	case "clear":
		t.clearSlice(first, t.pointee(args[0]))
		return value{}
	case "ssa:wrapnilchk":
		t.deref(first)
		return first
	case "Sizeof": // of a type parameter; any other is a constant
		return number(t.int64(types.SizesFor("gc", "amd64").Sizeof(args[0].Type())))
	}
	t.refuse("a kernel cannot use the built-in function %s: use arrays, slices and pointers as they are", name)
	return value{}
}

func (t *translator) extent(v value, s *shape, capacity bool) *ir.Value {
	switch {
	case s.kind == arrayKind:
		return t.int64(s.length)
	case s.kind == pointerKind:
		return t.int64(t.shapeOf(s.pointee).length)
	case capacity:
		return v.capacity()
	}
	return v.length()
}

func (t *translator) extreme(op ir.Op, args []ssa.Value) value {
	best := t.operand(args[len(args)-1]).number()
	for _, arg := range args[:max(len(args)-1, 1)] { // one argument meets itself, which fixes a NaN
		best = t.op(op, t.operand(arg).number(), best)
	}
	return number(best)
}
