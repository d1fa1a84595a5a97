package frontend

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

func (t *translator) loadCell(p place, cell ir.Cell) *ir.Value {
	t.noteReadByMembers(p.region)
	return t.emit(ir.Value{Op: ir.Load, Type: cell.Type(), Cell: cell, Mem: p.region.memory, Args: []*ir.Value{p.offset}})
}

func (t *translator) storeCell(p place, cell ir.Cell, x *ir.Value) {
	store := t.emit(ir.Value{Op: ir.Store, Cell: cell, Mem: p.region.memory, Args: []*ir.Value{p.offset, x}})
	if p.region.memory.Space.IsCommon() {
		t.f.Statements[store] = t.statement
	}
}

// deref fails the items for which the pointer is nil.
func (t *translator) deref(pointer value) place {
	const reason = "nil pointer dereference"
	if pointer.region == nil {
		t.fail(reason)
	}
	t.check(pointer.valid(), reason)
	return pointer.place()
}

// load gives a value that later stores do not change.
func (t *translator) load(p place, s *shape) value {
	if !s.isAggregate() || p.region.memory.ReadOnly() || t.isConstantForMembers(p.region) {
		return t.view(p, s)
	}
	snapshot := t.start(t.newLocal("a copy", s.size))
	t.store(snapshot, s, value{snapshot: p})
	return value{snapshot: snapshot}
}

// view is load for a place that does not change, or that has no region and stands for zero.
func (t *translator) view(p place, s *shape) value {
	switch {
	case p.region == nil:
		return t.zero(s)
	case s.isAggregate():
		return value{snapshot: p}
	case s.kind == scalarKind:
		return number(t.loadCell(p, s.cell))
	}
	return t.loadReference(p, s)
}

func (t *translator) store(p place, s *shape, v value) {
	switch {
	case s.kind == scalarKind:
		t.storeCell(p, s.cell, v.number())
	case s.isAggregate():
		t.eachLeaf(s, t.int64(0), true, func(leaf *shape, offset *ir.Value) {
			t.store(t.moved(p, offset), leaf, t.part(v, offset, leaf))
		})
	default:
		t.storeReference(p, s, v)
	}
}

// part is the field or element of an array or struct value at an offset.
func (t *translator) part(whole value, offset *ir.Value, s *shape) value {
	if whole.snapshot.region == nil {
		return t.zero(s)
	}
	return t.view(t.moved(whole.snapshot, offset), s)
}

// Arrays with more leaves than this are walked by a loop.
const maxUnrolledLeaves = 64

// eachLeaf visits the scalars and references in s.
func (t *translator) eachLeaf(s *shape, offset *ir.Value, withBlanks bool, visit func(*shape, *ir.Value)) {
	element := func(k *ir.Value) {
		t.eachLeaf(s.element, t.advance(offset, t.op(ir.Mul, k, t.int64(s.element.size))), withBlanks, visit)
	}
	switch {
	case s.leaves == 0:
	case s.kind == structKind:
		for _, f := range s.fields {
			if withBlanks || !f.blank {
				t.eachLeaf(f.shape, t.advance(offset, t.int64(f.offset)), withBlanks, visit)
			}
		}
	case s.kind != arrayKind:
		visit(s, offset)
	case s.leaves > maxUnrolledLeaves && !s.references:
		t.repeat(t.int64(s.length), element)
	default:
		for k := range s.length {
			element(t.int64(k))
		}
	}
}

// assign translates an assignment.
func (t *translator) assign(store *ssa.Store) {
	pointer, s := t.operand(store.Addr), t.shapeOf(store.Val.Type())
	p := t.deref(pointer)
	t.storeThrough(pointer, p, s, t.operand(store.Val))
	mayRace := p.region.memory.Space == ir.Buffer || t.isOfItem(p.region)
	if mayRace && isUpdate(store) && t.program.IsInOwnModule(store.Pos()) {
		t.statement.Update = t.program.Where(store.Pos())
	}
}

// isUpdate tells x += y and x++ from x = x + y: there the load and the store are of one expression in the source.
func isUpdate(store *ssa.Store) bool {
	operation, ok := store.Val.(*ssa.BinOp)
	if !ok {
		return false
	}
	load, ok := operation.X.(*ssa.UnOp)
	return ok && load.Op == token.MUL && load.Pos() == store.Pos()
}

// storeThrough is a store that the kernel asks for, through a pointer or a slice.
func (t *translator) storeThrough(reference value, p place, s *shape, v value) {
	t.noteWrite(reference)
	if p.region.memory.Space.IsCommon() || t.isOfItem(p.region) {
		t.statement = &ir.Statement{Site: t.line()}
	}
	t.store(p, s, v)
}

// noteWrite refuses a write to what is read-only.
func (t *translator) noteWrite(reference value) {
	switch memory := reference.region.memory; memory.Space {
	case ir.Arguments:
		t.refuse("a kernel cannot write its arguments, which all items share: copy the field to a variable, or write to a backend.Buffer")
	case ir.Table:
		t.refuse("a kernel cannot write the package-level variable %s: write to a backend.Buffer", memory.Name)
	}
	t.noteWrittenByMembers(reference.region)
	t.writes = append(t.writes, access{region: reference.region, path: reference.path})
}

// fixedOffset is an offset at which references lie, or to which one is kept.
func (t *translator) fixedOffset(offset *ir.Value) int64 {
	if offset.Op != ir.Const {
		t.askToUnroll(offset)
		t.refuse(choiceAdvice)
	}
	return offset.Int()
}

// leadsToReferences reports whether a reference of shape s must have a fixed offset.
func (t *translator) leadsToReferences(s *shape) bool {
	return s.pointee != nil && t.shapeOf(s.pointee).references
}

func (t *translator) loadReference(p place, s *shape) value {
	offset := t.fixedOffset(p.offset)
	t.recallTarget(p.region, offset)
	v := value{target: p.region.targets[offset]}
	switch {
	case v.target == target{}:
		p.region.readAsNil[offset] = true
		return t.zero(s)
	case p.region.memory.Space == ir.Arguments:
		v.parts = []*ir.Value{t.f.Bool(true)}
		if s.kind == sliceKind { // it lies there as a buffer does
			return bufferData(t, nil, []value{v})
		}
		return v
	}
	for i, cell := range s.partCells() {
		v.parts = append(v.parts, t.loadCell(t.moved(p, t.int64(int64(i)*partBytes)), cell))
	}
	if t.leadsToReferences(s) {
		v.parts[offsetPart] = t.int64(v.fixed)
	}
	return v
}

func (t *translator) storeReference(p place, s *shape, v value) {
	if v.target != (target{}) {
		if t.leadsToReferences(s) {
			v.fixed = t.fixedOffset(v.offset())
		}
		t.setTarget(p.region, t.fixedOffset(p.offset), v.target)
	}
	for i, cell := range s.partCells() {
		t.storeCell(t.moved(p, t.int64(int64(i)*partBytes)), cell, v.parts[i])
	}
}

// setTarget holds a variable to one target, which must last as long as it does.
func (t *translator) setTarget(holder *region, offset int64, to target) {
	const rule = "a pointer, slice, buffer or function must lead to one thing, known at compile time"
	name := holder.memory.Name
	switch earlier, isSet := holder.targets[offset]; {
	case t.isOfItem(holder) && t.outlives(holder, to.region):
		t.refuse("%s would keep %s past the call of Together that made it: declare that before the call, or keep a copy of its value", name, t.describe(to))
	case t.outlives(holder, to.region):
		t.refuse("%s would keep %s past the iteration that made it: declare that before the loop, or keep a copy of its value", name, t.describe(to))
	case isSet && earlier != to:
		t.refuse("%s may lead to %s or to %s, but %s: use each in a branch of its own, choose between indices of one array, or copy the value, as in *p = *q", name, t.describe(earlier), t.describe(to), rule)
	case holder.readAsNil[offset] && !t.rememberTarget(holder, offset, to):
		t.refuse("%s is used before it first leads to %s, but %s: give it that value where it is declared", name, t.describe(to), rule)
	}
	holder.targets[offset] = to
}

func (t *translator) describe(to target) string {
	if to.function != nil {
		return t.nameOf(to.function)
	}
	return to.region.memory.Name
}

// outlives reports whether holder would still be there when the variable held is
// made again. After its loop has ended, a variable lasts as long as the scope around that.
func (t *translator) outlives(holder, held *region) bool {
	if held == nil || held.lasts == nil {
		return false
	}
	lasts := held.lasts
	for !t.scope.isWithin(lasts) {
		lasts = lasts.outer
	}
	return !holder.keeps.isWithin(lasts)
}
