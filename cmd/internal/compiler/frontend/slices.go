package frontend

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const indexReason = "index out of range"

// integer is an index or a bound, as an I64.
func (t *translator) integer(v ssa.Value) *ir.Value {
	return t.widen(t.operand(v).number(), t.shapeOf(v.Type()))
}

// elementOffset checks an index, and gives its offset in bytes.
func (t *translator) elementOffset(index ssa.Value, length *ir.Value, element *shape) *ir.Value {
	k := t.integer(index)
	switch {
	case length.IsConst(0):
		t.fail(indexReason)
	case k.Op == ir.Const:
		t.check(t.op(ir.LessU, k, length), indexReason)
	default:
		k = t.emit(ir.Value{Op: ir.Index, Type: ir.I64, Args: []*ir.Value{k, length}, Imm: t.site(indexReason)})
	}
	return t.op(ir.Mul, k, t.int64(element.size))
}

// asSlice gives a slice, or a pointer to an array as a slice of all of it.
func (t *translator) asSlice(v ssa.Value) (whole value, element *shape) {
	whole = t.operand(v)
	if t.shapeOf(v.Type()).kind == sliceKind {
		return whole, t.pointee(v)
	}
	array := t.pointee(v)
	t.deref(whole)
	whole.parts = []*ir.Value{t.f.Bool(true), whole.offset(), t.int64(array.length), t.int64(array.length)}
	return whole, array.element
}

func (t *translator) elementAddress(v *ssa.IndexAddr) value {
	whole, element := t.asSlice(v.X)
	p := t.moved(whole.place(), t.elementOffset(v.Index, whole.length(), element))
	if k, ok := v.Index.(*ssa.Const); ok && t.shapeOf(v.X.Type()).kind == pointerKind {
		return t.pointerAt(p, extend(whole.path, t.pointee(v.X), k.Int64()))
	}
	return t.pointerAt(p, whole.path)
}

func (t *translator) slice(v *ssa.Slice) value {
	whole, element := t.asSlice(v.X)
	low, high, limit := t.int64(0), whole.length(), whole.capacity()
	atMost := func(x, y *ir.Value) {
		t.check(t.op(ir.Not, t.op(ir.LessU, y, x)), "slice bounds out of range")
	}
	if v.Max != nil {
		limit = t.integer(v.Max)
		atMost(limit, whole.capacity())
	}
	if v.High != nil {
		high = t.integer(v.High)
		atMost(high, limit)
	}
	if v.Low != nil {
		low = t.integer(v.Low)
		atMost(low, high)
	}
	offset := t.advance(whole.offset(), t.op(ir.Mul, low, t.int64(element.size)))
	whole.parts = []*ir.Value{whole.valid(), offset, t.op(ir.Sub, high, low), t.op(ir.Sub, limit, low)}
	return whole
}

func (t *translator) sliceToArrayPointer(v *ssa.SliceToArrayPointer) value {
	slice, length := t.operand(v.X), t.pointee(v).length
	t.check(t.op(ir.Not, t.op(ir.LessS, slice.length(), t.int64(length))), "the slice is shorter than the array")
	if slice.region != nil {
		slice.region.hasShiftedArrays = true
	}
	slice.parts = slice.parts[:offsetPart+1]
	return slice
}

func (t *translator) elementAt(slice value, k *ir.Value, element *shape) place {
	return t.moved(slice.place(), t.op(ir.Mul, k, t.int64(element.size)))
}

// copySlice goes backward if it would otherwise overwrite what it has yet to read.
func (t *translator) copySlice(dst, src value, element *shape) *ir.Value {
	n := t.op(ir.MinS, dst.length(), src.length())
	if dst.region == nil || src.region == nil {
		return n
	}
	backward := t.f.Bool(false)
	if mayOverlap(dst.region, src.region) {
		backward = t.op(ir.LessU, t.address(src.place()), t.address(dst.place()))
	}
	last := t.op(ir.Sub, n, t.int64(1))
	t.repeat(n, func(k *ir.Value) {
		k = t.choose(backward, t.op(ir.Sub, last, k), k)
		t.storeThrough(dst, t.elementAt(dst, k, element), element, t.load(t.elementAt(src, k, element), element))
	})
	return n
}

func (t *translator) clearSlice(slice value, element *shape) {
	if slice.region != nil {
		t.repeat(slice.length(), func(k *ir.Value) {
			t.storeThrough(slice, t.elementAt(slice, k, element), element, t.zero(element))
		})
	}
}
