package frontend

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// frame is one inlined call.
type frame struct {
	function *ssa.Function
	captured *region
	indirect bool // it was called through a function value
	caller   *frame
	depth    int
	path     int // numbers the chain of calls
	calledAt token.Pos
	calledIn ir.Pos

	*plan
	values   map[ssa.Value]value
	scopes   map[*ssa.BasicBlock]*scope // by header; that of nil is the caller's
	incoming map[*ssa.BasicBlock][]edge
	headers  map[*ssa.BasicBlock]*header
	returns  []edge
	block    *ssa.BasicBlock // in hand
	liveOuts map[ssa.Value]liveOut

	reads []access
	calls []writingCall
}

// edge is an unfinished block, with the values that it brings to a join.
type edge struct {
	from   *ir.Block
	values []value
}

// merged is a variable that has its value from one of several edges.
type merged struct {
	name  string
	pos   token.Pos
	shape *shape
	place place
}

// header is the start of a loop that has been entered.
type header struct {
	block     *ir.Block
	variables []merged
}

// lineInKernel is where the kernel's own body made the call that led here, if it did.
func (fr *frame) lineInKernel() ir.Pos {
	for fr.depth > 1 {
		fr = fr.caller
	}
	if fr.depth == 0 {
		return ir.Pos{}
	}
	return fr.calledIn
}

// inline translates a function's body, and gives its results. It leaves no current block if it never returns.
func (t *translator) inline(function *ssa.Function, args []value, captured *region, indirect bool) []value {
	call := t.origin
	fr := &frame{
		path:     t.pathOf(call),
		function: function, captured: captured, indirect: indirect, caller: t.frame, calledAt: t.at, calledIn: t.pos,
		values: map[ssa.Value]value{}, liveOuts: map[ssa.Value]liveOut{}, scopes: map[*ssa.BasicBlock]*scope{nil: t.scope},
		incoming: map[*ssa.BasicBlock][]edge{function.Blocks[0]: {{from: t.block}}}, headers: map[*ssa.BasicBlock]*header{},
	}
	if t.frame != nil {
		fr.depth = t.frame.depth + 1
		t.refuseRecursion(fr)
	}
	t.frame = fr
	fr.plan = t.planOf(function)
	t.moveTo(function.Pos())
	for i, param := range function.Params {
		fr.values[param] = args[i]
	}
	for i, f := range t.captureShape(function).fields {
		fr.values[function.FreeVars[i]] = t.view(place{captured, t.int64(f.offset)}, f.shape)
	}
	t.translateBlocks(fr.order)
	t.checkOrder(fr)

	t.scope, t.origin = fr.scopes[nil], origin{path: fr.path}
	var results []merged
	for result := range function.Signature.Results().Variables() {
		results = append(results, merged{name: "the result of " + t.nameOf(function), pos: function.Pos(), shape: t.shapeOf(result.Type())})
	}
	values := t.join(fr.returns, results)
	t.frame, t.at, t.pos, t.origin = fr.caller, fr.calledAt, fr.calledIn, call
	return values
}

// planOf checks a function the first time that it is called.
func (t *translator) planOf(function *ssa.Function) *plan {
	if t.plans[function] == nil {
		t.checkSyntax(function)
		t.plans[function] = newPlan(function)
		t.inlined = append(t.inlined, function.Pos())
	}
	return t.plans[function]
}

// refuseRecursion lets a function be entered again from a literal that it was given, as nested loops are.
func (t *translator) refuseRecursion(callee *frame) {
	direct := !callee.indirect
	for fr := callee.caller; fr != nil; fr = fr.caller {
		if fr.function == callee.function && (direct || callee.indirect && fr.captured == callee.captured) {
			t.refuse("%s calls itself, and a kernel cannot recurse: write a loop, with an array as its stack if it needs one", t.nameOf(callee.function))
		}
		direct = direct && !fr.indirect
	}
	if callee.depth > maxCallDepth {
		t.refuse("calls are nested more than %d deep, and a kernel cannot recurse: write a loop", maxCallDepth)
	}
}

func (t *translator) nameOf(function *ssa.Function) string {
	if function.Parent() != nil {
		return "a function literal of " + strings.TrimPrefix(t.nameOf(function.Parent()), "a function literal of ")
	}
	object, ok := function.Object().(*types.Func)
	if !ok {
		return function.Name()
	}
	name := object.Name()
	if receiver := receiverOf(object); receiver != "" {
		name = receiver + "." + name
	}
	if object.Pkg() != t.home {
		name = object.Pkg().Name() + "." + name
	}
	return name
}

// receiverOf names the type of a method's receiver, and is "" for a function.
func receiverOf(function *types.Func) string {
	receiver := function.Signature().Recv()
	if receiver == nil {
		return ""
	}
	typ := types.Unalias(receiver.Type())
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = types.Unalias(pointer.Elem())
	}
	if named, ok := typ.(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// translateBlocks passes over those to which no edge has come.
func (t *translator) translateBlocks(blocks []*ssa.BasicBlock) {
	for _, b := range blocks {
		switch {
		case len(t.frame.incoming[b]) == 0:
		case t.isUnrolled(b):
			t.unroll(b)
		default:
			t.reachable(func() { t.translateBlock(b) })
		}
	}
}

func (t *translator) translateBlock(b *ssa.BasicBlock) {
	fr, phis := t.frame, mergingPhis(b)
	edges := fr.incoming[b]
	delete(fr.incoming, b)
	fr.block, t.origin = b, origin{path: fr.path, block: b}
	var variables []merged
	for _, phi := range phis {
		t.moveTo(phi.Pos())
		variables = append(variables, merged{name: cmp.Or(phi.Comment, "a variable"), pos: phi.Pos(), shape: t.shapeOf(phi.Type())})
	}
	var values []value
	switch {
	case t.isUnrolled(b):
		values = t.enterIteration(b, edges, variables)
	case fr.isHeader(b):
		values = t.enterLoop(b, edges, variables)
	default:
		t.scope = fr.scopes[fr.innermost[b]]
		values = t.join(edges, variables)
	}
	for i, phi := range phis {
		t.define(phi, values[i])
	}
	for _, instr := range b.Instrs {
		t.count()
		t.moveTo(instr.Pos())
		t.origin = origin{path: fr.path, instruction: instr}
		t.instruction(instr)
	}
}

// join continues where the edges meet, and gives the values that they bring.
func (t *translator) join(edges []edge, variables []merged) []value {
	switch len(edges) {
	case 0:
		t.block = nil
		return nil
	case 1:
		t.block = edges[0].from
		return edges[0].values
	}
	t.block = t.gather(edges, variables)
	return t.fetch(variables)
}

// gather gives the variables memory, and leads the edges to a new block.
func (t *translator) gather(edges []edge, variables []merged) *ir.Block {
	for i, v := range variables {
		variables[i].place = t.start(t.newLocal(v.name, v.shape.size))
	}
	joined := t.f.NewBlock()
	for _, e := range edges {
		t.follow(e, variables, joined)
	}
	return joined
}

func (t *translator) follow(e edge, variables []merged, to *ir.Block) {
	t.block = e.from
	at := t.at
	for i, v := range variables {
		t.at = cmp.Or(v.pos, at)
		t.store(v.place, v.shape, e.values[i])
	}
	t.at = at
	t.block.Jump(to)
}

func (t *translator) fetch(variables []merged) (values []value) {
	for _, v := range variables {
		values = append(values, t.load(v.place, v.shape))
	}
	return values
}

// enterLoop starts a scope. What is carried from one iteration to the next belongs outside it.
func (t *translator) enterLoop(b *ssa.BasicBlock, edges []edge, variables []merged) []value {
	fr := t.frame
	t.scope = fr.scopes[fr.outer[b]]
	t.block = t.gather(edges, variables)
	for _, v := range variables {
		t.carriedBy[v.place.region.memory] = origin{path: fr.path, block: b}
	}
	fr.headers[b] = &header{t.block, variables}
	t.scope = &scope{outer: t.scope}
	fr.scopes[b] = t.scope
	return t.fetch(variables)
}

// leave ends the block in hand with an edge to next.
func (t *translator) leave(from, next *ssa.BasicBlock) {
	e, index := edge{from: t.block}, slices.Index(next.Preds, from)
	for _, phi := range mergingPhis(next) {
		e.values = append(e.values, t.operand(phi.Edges[index]))
	}
	if loop := t.frame.headers[next]; loop != nil {
		t.follow(e, loop.variables, loop.block)
	} else {
		t.frame.incoming[next] = append(t.frame.incoming[next], e)
	}
}

func mergingPhis(b *ssa.BasicBlock) (phis []*ssa.Phi) {
	for _, instr := range b.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		if !isLoopVariable(phi) {
			phis = append(phis, phi)
		}
	}
	return phis
}

// isLoopVariable recognizes the address of a for clause's variable, which Go
// makes anew for each iteration. As no pointer to it may outlive its
// iteration, all can share the memory of the first.
func isLoopVariable(phi *ssa.Phi) bool {
	return phi.Pos().IsValid() && !slices.ContainsFunc(phi.Edges, func(v ssa.Value) bool {
		alloc, ok := v.(*ssa.Alloc)
		return !ok || alloc.Pos() != phi.Pos()
	})
}

// shareLoopVariable gives the variable of each iteration the memory of the first.
func (t *translator) shareLoopVariable(phi *ssa.Phi) {
	first := slices.IndexFunc(phi.Edges, func(v ssa.Value) bool { return t.frame.values[v].region != nil })
	address := t.frame.values[phi.Edges[first]]
	address.region.lasts = t.scope
	t.frame.values[phi] = address
	for _, alloc := range phi.Edges {
		t.frame.values[alloc] = address
	}
}
