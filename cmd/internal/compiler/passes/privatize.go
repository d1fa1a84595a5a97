package passes

import (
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
	if offset.Op == ir.Add {
		return slices.ContainsFunc(offset.Args, func(term *ir.Value) bool { return hasOwnRow(term, array) })
	}
	index, rowBytes := offset, int64(1)
	if factor, isScaled := offset.Factor(); isScaled {
		index, rowBytes = offset.Args[0], factor
	}
	return rowBytes == array.Size/array.Rows && index.Op == ir.Index && index.Args[0].Op == ir.Member && index.Args[1].IsConst(uint64(array.Rows))
}

// withoutOwnRow computes the other terms at the end of b.
func withoutOwnRow(f *ir.Func, b *ir.Block, offset *ir.Value, array *ir.Memory) *ir.Value {
	if offset.Op != ir.Add {
		return f.Int(ir.I64, 0)
	}
	with, other := offset.Args[0], offset.Args[1]
	if !hasOwnRow(with, array) {
		with, other = other, with
	}
	return cursor{f, b, offset.Pos}.op(ir.Add, withoutOwnRow(f, b, with, array), other)
}
