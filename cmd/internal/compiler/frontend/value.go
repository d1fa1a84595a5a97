package frontend

import (
	"go/constant"
	"math"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// value is a Go value while it is being translated. A scalar has one part. A
// reference has a target and several parts. An array or struct is a place that
// never changes while the value is in use, or has no region if it is all zero.
type value struct {
	parts []*ir.Value
	target
	snapshot place
	path     []step // of a pointer or slice
	tuple    []value
}

// target is what is known of a reference at compile time. The zero target is that of nil.
type target struct {
	region   *region // pointed into; of a function literal, what it has captured
	function *ssa.Function
	// fixed is the offset, if what is pointed to holds references itself: their targets go by offset.
	fixed int64
}

// region is a memory, with the targets of the references in it.
type region struct {
	memory *ir.Memory
	number int
	origin origin
	// A local lasts for one scope, and keeps its contents for one. The two differ
	// for the variable of a for clause, which is copied to the next iteration's.
	lasts, keeps *scope

	targets map[int64]target
	// readAsNil has the offsets of references that were loaded before they had a target.
	readAsNil map[int64]bool
	// hasShiftedArrays means that two arrays of one type may overlap in it, as a slice was converted to one.
	hasShiftedArrays bool
}

// scope is one iteration of a loop, one member of a call of Together, or the whole item.
type scope struct{ outer *scope }

func (s *scope) isWithin(other *scope) bool {
	for s != nil && s != other {
		s = s.outer
	}
	return s == other
}

// place is somewhere in a region.
type place struct {
	region *region
	offset *ir.Value
}

func number(v *ir.Value) value { return value{parts: []*ir.Value{v}} }

func (v value) number() *ir.Value   { return v.parts[0] }
func (v value) valid() *ir.Value    { return v.parts[validPart] }
func (v value) offset() *ir.Value   { return v.parts[offsetPart] }
func (v value) length() *ir.Value   { return v.parts[lengthPart] }
func (v value) capacity() *ir.Value { return v.parts[capacityPart] }
func (v value) place() place        { return place{v.region, v.offset()} }

func (t *translator) newRegion(memory ir.Memory) *region {
	r := &region{memory: t.f.NewMemory(memory), number: len(t.regions) + 1, origin: t.origin, targets: map[int64]target{}, readAsNil: map[int64]bool{}}
	for t.regions[r.origin] != nil {
		r.origin.ordinal++
	}
	t.regions[r.origin] = r
	return r
}

func (t *translator) newLocal(name string, size int64) *region {
	r := t.newRegion(ir.Memory{Space: ir.Local, Name: name, Size: size, Pos: t.pos})
	r.lasts, r.keeps = t.scope, t.scope
	if t.sharing.variables[r.origin] {
		r.memory.Space = ir.Shared
	} else if size > MaxLocalBytes && t.oversized == nil {
		const reason = "%s takes %d bytes, and a kernel's variables may take %d: put it in a backend.Buffer, or use a pointer rather than a copy"
		t.oversized = t.withCalls(t.program.Refuse(t.at, reason, name, size, MaxLocalBytes))
	}
	return r
}

func (t *translator) start(r *region) place { return place{r, t.int64(0)} }

func (t *translator) moved(p place, bytes *ir.Value) place {
	return place{p.region, t.advance(p.offset, bytes)}
}

func (t *translator) pointerTo(r *region) value { return t.pointerAt(t.start(r), nil) }

func (t *translator) pointerAt(p place, path []step) value {
	return value{parts: []*ir.Value{t.f.Bool(true), p.offset}, target: target{region: p.region}, path: path}
}

func (t *translator) zero(s *shape) (v value) {
	if !s.isAggregate() {
		for _, cell := range s.partCells() {
			v.parts = append(v.parts, t.f.Const(cell.Type(), 0))
		}
	}
	return v
}

// operand gives the value of v in the frame in hand.
func (t *translator) operand(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		s := t.shapeOf(v.Type())
		if v.Value == nil {
			return t.zero(s)
		}
		if s.isComplex {
			part := s.fields[0].shape
			re, im := constantBits(constant.Real(v.Value), part), constantBits(constant.Imag(v.Value), part)
			return t.makeComplex(parts{t.f.Const(part.irType(), re), t.f.Const(part.irType(), im)}, s)
		}
		return number(t.f.Const(s.irType(), constantBits(v.Value, s)))
	case *ssa.Function:
		return value{parts: []*ir.Value{t.f.Bool(true)}, target: target{function: v}}
	case *ssa.Global:
		return t.pointerTo(t.table(v))
	}
	if kept, isLiveOut := t.frame.liveOuts[v]; isLiveOut && !t.frame.isWithin(t.frame.block, kept.header) {
		return t.load(kept.place, t.shapeOf(v.Type()))
	}
	return t.frame.values[v]
}

func constantBits(c constant.Value, s *shape) uint64 {
	switch {
	case s.cell == ir.Flag && constant.BoolVal(c):
		return 1
	case s.cell == ir.Flag:
		return 0
	case s.cell == ir.Float32:
		x, _ := constant.Float32Val(constant.ToFloat(c))
		return uint64(math.Float32bits(x + 0)) // no constant is -0
	case s.cell == ir.Float64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return math.Float64bits(x + 0)
	case s.signed:
		n, _ := constant.Int64Val(constant.ToInt(c))
		return uint64(n)
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return n
}
