package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// An access that may be to no more cells than this can become selects.
const maxChoices = 8

// mem2reg promotes the cells of local variables from memory to SSA values. It treats each field and
// element apart, which is also called scalar replacement of aggregates.
//
//	store v[0] x                y = fadd x x
//	a = load v[0]         →
//	y = fadd a a
//
// An access with a variable index becomes selects, if the index can reach no more than so many cells:
//
//	a = load v[k]         →     a = select (k == 1) v1 v0
//
// Cells that a wider access can reach stay in memory. Each round can make constants of offsets that were loaded.
func mem2reg(f *ir.Func, choices int64) {
	cleanUp(f)
	for promoteLocals(f, choices) {
		cleanUp(f)
	}
}

// footprint is the offsets that an access may have: first, first+stride and so on, to last.
type footprint struct {
	access              *ir.Value
	first, last, stride int64
}

func (r footprint) choices() int64 { return (r.last-r.first)/r.stride + 1 }
func (r footprint) end() int64     { return r.last + r.access.Cell.Size() }

func promoteLocals(f *ir.Func, choices int64) (changed bool) {
	promoted := map[*ir.Value]footprint{}
	for _, footprints := range localFootprints(f) {
		for _, r := range promotable(footprints, choices) {
			promoted[r.access] = r
		}
	}
	if len(promoted) == 0 {
		return false
	}
	cells := expandToSelects(f, promoted)
	zeroPromotedCells(f, cells)
	buildSSA(f, cells)
	return true
}

// zeroPromotedCells follows each Zero with a store to every cell of its variable that is leaving memory.
func zeroPromotedCells(f *ir.Func, cells map[*ir.Value]localCell) {
	var zeros []*ir.Value
	cellsOf, isListed := map[*ir.Memory][]localCell{}, map[localCell]bool{}
	for v := range f.Values {
		if cell, isPromoted := cells[v]; isPromoted && f.Cooperates && !isListed[cell] {
			isListed[cell], cellsOf[cell.memory] = true, append(cellsOf[cell.memory], cell)
		} else if v.Op == ir.Zero {
			zeros = append(zeros, v)
		}
	}
	for _, zero := range zeros {
		insertAt(f, zero, 1, func(c cursor) {
			for _, cell := range cellsOf[zero.Mem] {
				cells[c.add(ir.Value{Op: ir.Store, Args: []*ir.Value{c.int64(cell.offset), f.Const(cell.cell.Type(), 0)}})] = cell
			}
		})
	}
}

func localFootprints(f *ir.Func) map[*ir.Memory][]footprint {
	var known *facts
	footprints := map[*ir.Memory][]footprint{}
	for v := range f.Values {
		if !v.Op.IsAccess() || v.Mem.Space != ir.Local {
			continue
		}
		r := footprint{access: v, stride: v.Cell.Size()}
		if v.Args[0].Op == ir.Const {
			r.first = v.Args[0].Int() + v.Offset()
			r.last = r.first
		} else {
			if known == nil {
				known = analyseRanges(f)
			}
			r.narrow(known.at(v.Args[0], v.Block))
		}
		footprints[v.Mem] = append(footprints[v.Mem], r)
	}
	return footprints
}

// narrow sets the footprint from what is known of the variable part of the offset.
func (r *footprint) narrow(offset fact) {
	v := r.access
	const maxStrideBits = 16
	r.first, r.last = 0, v.Mem.Size-v.Cell.Size()
	if !offset.isReached() {
		return
	}
	if isSmallOffset(offset.lo) {
		r.first = max(r.first, offset.lo+v.Offset())
	}
	if isSmallOffset(offset.hi) {
		r.last = min(r.last, offset.hi+v.Offset())
	}
	phase := int64(0)
	if stride := int64(1) << min(offset.knownLow(), maxStrideBits); stride > r.stride {
		r.stride, phase = stride, int64(offset.ones)+v.Offset()
	}
	r.first += (phase - r.first) & (r.stride - 1)
	r.last = r.first + max(r.last-r.first, 0)/r.stride*r.stride
}

// promotable leaves out each run of overlapping accesses in which one has too many choices.
func promotable(footprints []footprint, choices int64) (chosen []footprint) {
	slices.SortFunc(footprints, func(a, b footprint) int { return int(a.first - b.first) })
	for len(footprints) > 0 {
		n, end := 1, footprints[0].end()
		for n < len(footprints) && footprints[n].first < end {
			end = max(end, footprints[n].end())
			n++
		}
		if !slices.ContainsFunc(footprints[:n], func(r footprint) bool { return r.choices() > choices }) {
			chosen = append(chosen, footprints[:n]...)
		}
		footprints = footprints[n:]
	}
	return chosen
}

// expandToSelects rewrites the accesses so that each is to one cell, and gives those cells.
func expandToSelects(f *ir.Func, promoted map[*ir.Value]footprint) map[*ir.Value]localCell {
	e := expander{f: f, cells: map[*ir.Value]localCell{}}
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			r, isPromoted := promoted[v]
			if isPromoted && r.choices() > 1 {
				e.expand(r)
				continue
			}
			if isPromoted {
				e.cells[v] = localCell{v.Mem, r.first, v.Cell}
			}
			b.Values = append(b.Values, v)
		}
	}
	return e.cells
}

type expander struct {
	f     *ir.Func
	cells map[*ir.Value]localCell
}

func (e expander) expand(r footprint) {
	v := r.access
	add := func(op ir.Op, args ...*ir.Value) *ir.Value {
		return e.f.Append(v.Block, ir.Value{Op: op, Type: op.ResultType(args), Args: args, Pos: v.Pos})
	}
	access := func(op ir.Op, typ ir.Type, offset int64, args ...*ir.Value) *ir.Value {
		added := e.f.Append(v.Block, ir.Value{Op: op, Type: typ, Args: append([]*ir.Value{e.f.Int(ir.I64, offset)}, args...)})
		e.cells[added] = localCell{v.Mem, offset, v.Cell}
		return added
	}
	position := add(ir.Low, v.Args[0])
	var chosen *ir.Value
	for offset := r.first; offset <= r.last; offset += r.stride {
		held := access(ir.Load, v.Cell.Type(), offset)
		isHere := add(ir.Equal, position, e.f.Int(ir.I32, offset-v.Offset()))
		switch {
		case v.Op == ir.Store:
			access(ir.Store, ir.Void, offset, add(ir.Select, isHere, v.Args[1], held))
		case chosen == nil:
			chosen = held
		default:
			chosen = add(ir.Select, isHere, held, chosen)
		}
	}
	if v.Op == ir.Load {
		v.ReplaceWith(chosen)
	}
}
