package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// An access that may be to no more cells than this can become selects.
const maxChoices = 8

// promoteAll turns the cells of locals into values. An access may choose among
// so many cells; one that has more keeps them in memory. Each round can make
// constants of offsets that were loaded.
func promoteAll(f *ir.Func, choices int64) {
	tidy(f)
	for promote(f, choices) {
		tidy(f)
	}
}

// reach is the offsets that an access may have: first, first+stride and so on, to last.
type reach struct {
	access              *ir.Value
	first, last, stride int64
}

func (r reach) choices() int64 { return (r.last-r.first)/r.stride + 1 }
func (r reach) end() int64     { return r.last + r.access.Cell.Size() }

func promote(f *ir.Func, choices int64) (changed bool) {
	promoted := map[*ir.Value]reach{}
	for _, reaches := range localReaches(f) {
		for _, r := range promotable(reaches, choices) {
			promoted[r.access] = r
		}
	}
	if len(promoted) == 0 {
		return false
	}
	cells := expandChoices(f, promoted)
	rename(f, cells)
	return true
}

func localReaches(f *ir.Func) map[*ir.Memory][]reach {
	var known *facts
	reaches := map[*ir.Memory][]reach{}
	for v := range f.Values {
		if !v.Op.IsAccess() || v.Mem.Space != ir.Local {
			continue
		}
		r := reach{access: v, stride: v.Cell.Size()}
		if v.Args[0].Op == ir.Const {
			r.first = v.Args[0].Int() + v.Offset()
			r.last = r.first
		} else {
			if known == nil {
				known = findFacts(f)
			}
			r.narrow(known.at(v.Args[0], v.Block))
		}
		reaches[v.Mem] = append(reaches[v.Mem], r)
	}
	return reaches
}

// narrow sets the reach from what is known of the variable part of the offset.
func (r *reach) narrow(offset fact) {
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
func promotable(reaches []reach, choices int64) (chosen []reach) {
	slices.SortFunc(reaches, func(a, b reach) int { return int(a.first - b.first) })
	for len(reaches) > 0 {
		n, end := 1, reaches[0].end()
		for n < len(reaches) && reaches[n].first < end {
			end = max(end, reaches[n].end())
			n++
		}
		if !slices.ContainsFunc(reaches[:n], func(r reach) bool { return r.choices() > choices }) {
			chosen = append(chosen, reaches[:n]...)
		}
		reaches = reaches[n:]
	}
	return chosen
}

// expandChoices rewrites the accesses so that each is to one cell, and gives those cells.
func expandChoices(f *ir.Func, promoted map[*ir.Value]reach) map[*ir.Value]localCell {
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

func (e expander) expand(r reach) {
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
