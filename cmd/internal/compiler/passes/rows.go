package passes

import (
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

const (
	// Another version of a longer kernel would be much code.
	maxSizeByRows = 1500
	// One with more instructions for each access loses little at the ends of its rows.
	maxWorkPerAccess = 40
)

// ByRows gives a version of a fast kernel for vector code that is called for one row at a time, or nil if that would gain nothing.
// A row is the items that share a quotient by a size among the arguments, as those of a grid with one y do.
//
//	y = divu item w               y = the row's number
//	x = remu item w       →       x = sub item (the row's first item)
//
// The caller puts those two in a kernelabi.Row, which ends the arguments. So y is the same in every lane, and x counts the lanes.
// An access such as In[y*w + x] is then sure to move whole vectors, with no test, and no gather where a row ends.
func ByRows(fast *ir.Func) *ir.Func {
	var offsets []*ir.Value
	for v := range fast.Values {
		if (v.Op == ir.Load || v.Op == ir.Store) && v.Mem.Space == ir.Buffer {
			offsets = append(offsets, v.Args[0])
		}
	}
	size := fast.Flow().HotSize(fast.Blocks)
	if fast.Cooperates || size > maxSizeByRows || size > maxWorkPerAccess*len(offsets) && !rowsShareALoop(fast) {
		return nil
	}
	reciprocalAt := rowReciprocal(fast, offsets)
	if reciprocalAt == 0 {
		return nil
	}
	f := fast.Clone()
	f.ResizeArgs(int64(kernelabi.HiddenAt(int(f.Args.Size)) + kernelabi.RowBytes))
	f.RowsBy = reciprocalAt
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if dividesItem(v) && v.Offset() == reciprocalAt {
				readFromRow(f, b, v)
			}
			b.Values = append(b.Values, v)
		}
	}
	cleanUp(f)
	return f
}

// rowsShareALoop reports whether a loop has one length for all the items of a row, but not for all rows. Going by rows
// then spares it its masks and its gathers, and pays even if a row is only one vector.
func rowsShareALoop(fast *ir.Func) bool {
	copied := fast.Clone()
	inRow := WithinRow(copied)
	differs := func(v *ir.Value) bool { return v.Op == ir.Item || v.Op == ir.Load && v.Mem.Space == ir.Local }
	inRun := divergence.Analyse(copied, differs)
	return slices.ContainsFunc(copied.Blocks, func(b *ir.Block) bool {
		return inRun.LoopAt(b) != nil && inRun.LoopAt(b).Diverges && !inRow.LoopAt(b).Diverges
	})
}

// readFromRow rewrites a division, after what it appends to b.
func readFromRow(f *ir.Func, b *ir.Block, v *ir.Value) {
	field := func(offset uintptr, t ir.Type) *ir.Value {
		at := f.Int(ir.I64, int64(kernelabi.RowAt(int(f.Args.Size)))+int64(offset))
		return f.Append(b, ir.Value{Op: ir.Load, Type: t, Cell: t.Cell(), Mem: f.Args, Args: []*ir.Value{at}, Pos: v.Pos})
	}
	if v.Op == ir.DivS || v.Op == ir.DivU {
		v.Op, v.Args = ir.ZeroExtend, []*ir.Value{field(unsafe.Offsetof(kernelabi.Row{}.Number), ir.I32)}
	} else {
		v.Op, v.Args = ir.Sub, []*ir.Value{v.Args[0], field(unsafe.Offsetof(kernelabi.Row{}.FirstItem), ir.I64)}
	}
	v.Imm, v.Small = 0, true // as the guard has shown of the dividend
}

// FollowsRow reports whether a value that the arguments alone give may differ from row to row.
func FollowsRow(f *ir.Func, v *ir.Value) bool {
	seen := map[*ir.Value]bool{}
	var follows func(v *ir.Value) bool
	follows = func(v *ir.Value) bool {
		if seen[v] {
			return false
		}
		seen[v] = true
		if isArgument(v) {
			return v.Args[0].Int()+v.Offset() >= int64(kernelabi.RowAt(int(f.Args.Size)))
		}
		return slices.ContainsFunc(v.Args, follows)
	}
	return f.RowsBy != 0 && follows(v)
}

// dividesItem is true only where the guard has found the divisor's reciprocal.
func dividesItem(v *ir.Value) bool { return v.Op.IsDivision() && v.Imm != 0 && v.Args[0].Op == ir.Item }

// rowReciprocal gives the offset of the reciprocal in the first division of the item on which a branch or one of the offsets depends, or 0.
func rowReciprocal(f *ir.Func, offsets []*ir.Value) int64 {
	pending := slices.Clone(offsets)
	for _, b := range f.Blocks {
		if b.Cond != nil {
			pending = append(pending, b.Cond)
		}
	}
	for seen := map[*ir.Value]bool{}; len(pending) > 0; pending = pending[1:] {
		v := pending[0]
		if dividesItem(v) {
			return v.Offset()
		}
		isFloat := func(arg *ir.Value) bool { return arg.Type.IsFloat() }
		if !seen[v] && !slices.ContainsFunc(v.Args, isFloat) {
			seen[v], pending = true, append(pending, v.Args...)
		}
	}
	return 0
}
