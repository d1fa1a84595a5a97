package passes

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// privatizeArrays is array privatization. Of a shared array whose first index is always the member's own number,
// each member gets its own element, which a GPU can keep in registers.
//
//	shared sums 4096 rows 256                    private sums 16
//	k = index t 256                       →      k = index t 256
//	x = load sums[16*k + 4*j]                    x = load sums[4*j]
//
// It comes before any bounds check is dropped, for it is the check against the whole length that shows an index to be the first.
func privatizeArrays(f *ir.Func) {
	if !f.Cooperates {
		return
	}
	rowOf := map[*ir.Memory]*ir.Memory{}
	for _, m := range f.Used(ir.Shared) {
		if m.Rows > 0 && m.Size > 0 {
			rowOf[m] = f.NewMemory(ir.Memory{Space: ir.Private, Name: m.Name, Size: m.Size / m.Rows, Pos: m.Pos})
		}
	}
	for v := range f.Values {
		if rowOf[v.Mem] != nil && v.Op != ir.Zero && (v.Op.IsAtomic() || !hasOwnRow(v.Args[0], v.Mem)) {
			delete(rowOf, v.Mem)
		}
	}
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if row := rowOf[v.Mem]; row != nil {
				if v.Op != ir.Zero {
					v.Args[0] = withoutOwnRow(f, b, v.Args[0], v.Mem)
				}
				v.Mem = row
			}
			b.Values = append(b.Values, v)
		}
	}
	cleanUp(f)
}

// hasOwnRow reports whether one of an offset's terms is the start of the member's element of an array.
func hasOwnRow(offset *ir.Value, array *ir.Memory) bool {
	return ownerOf(offset, array, map[*ir.Value]*ir.Value{}) != nil
}

// ownerOf gives that member, or nil. A pointer or a slice that moves within the element is a
// choice between such offsets. Within a loop's phi, the phi itself is taken to be as its first operand is.
func ownerOf(offset *ir.Value, array *ir.Memory, known map[*ir.Value]*ir.Value) (member *ir.Value) {
	if member, isKnown := known[offset]; isKnown {
		return member
	}
	known[offset] = nil
	switch offset.Op {
	case ir.Add:
		member = cmp.Or(ownerOf(offset.Args[0], array, known), ownerOf(offset.Args[1], array, known))
	case ir.Phi, ir.Select:
		choices := offset.Args
		if offset.Op == ir.Select {
			choices = choices[1:]
		}
		member = ownerOf(choices[0], array, known)
		known[offset] = member
		if slices.ContainsFunc(choices, func(choice *ir.Value) bool { return ownerOf(choice, array, known) != member }) {
			member = nil
			clear(known) // which may rest on what was assumed
		}
	default:
		index, rowBytes := offset, int64(1)
		if factor, isScaled := offset.Factor(); isScaled {
			index, rowBytes = offset.Args[0], factor
		}
		if rowBytes == array.Size/array.Rows && index.Op == ir.Index && index.Args[0].Op == ir.Member && index.Args[1].IsConst(uint64(array.Rows)) {
			member = index.Args[0]
		}
	}
	known[offset] = member
	return member
}

// withoutOwnRow computes the other terms at the end of b.
func withoutOwnRow(f *ir.Func, b *ir.Block, offset *ir.Value, array *ir.Memory) *ir.Value {
	c := cursor{f, b, offset.Pos}
	switch offset.Op {
	case ir.Phi, ir.Select:
		member := ownerOf(offset, array, map[*ir.Value]*ir.Value{})
		return c.op(ir.Sub, offset, c.op(ir.Mul, member, f.Int(ir.I64, array.Size/array.Rows)))
	case ir.Add:
		with, other := offset.Args[0], offset.Args[1]
		if !hasOwnRow(with, array) {
			with, other = other, with
		}
		return c.op(ir.Add, withoutOwnRow(f, b, with, array), other)
	}
	return f.Int(ir.I64, 0)
}
