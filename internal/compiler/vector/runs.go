package vector

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// run is loads or stores of neighbouring words in a buffer, at a fixed distance from
// item to item. They are done together, as whole vectors: loads at the first, and stores at the last.
//
// With no stride, each item's words may lie anywhere. It is then stores of a record, or
// loads of the fields of one element, which neighbouring items may well share.
type run struct {
	accesses []*ir.Value // by their offsets
	last     *ir.Value   // in the block
	progression
}

// progression is an offset that is stride·item plus the uniform terms.
type progression struct {
	stride int64
	terms  []term
}

type term struct {
	value  *ir.Value
	factor int64
}

// Past this stride a vector's items have no cache line in common, and a detour takes much room.
const maxStride = 1024

// add takes in factor·v, and reports whether the sum is still a progression.
func (p *progression) add(l *lowering, v *ir.Value, factor int64, depth int) bool {
	const maxDepth = 8
	if v.Op != ir.Const && !l.of(v.Block).loop.holds(l.at) {
		return false
	}
	switch isConstant := len(v.Args) == 2 && v.Args[1].Op == ir.Const; {
	case !l.varying[v]:
		p.terms = append(p.terms, term{v, factor})
		return true
	case v.Op == ir.Item:
		p.stride += factor
		return true
	case depth == maxDepth:
	case v.Op == ir.Index:
		return p.add(l, v.Args[0], factor, depth+1)
	case v.Op == ir.Add:
		return p.add(l, v.Args[0], factor, depth+1) && p.add(l, v.Args[1], factor, depth+1)
	case v.Op == ir.Sub:
		return p.add(l, v.Args[0], factor, depth+1) && p.add(l, v.Args[1], -factor, depth+1)
	case v.Op == ir.Mul && isConstant:
		return p.add(l, v.Args[0], factor*v.Args[1].Int(), depth+1)
	case v.Op == ir.Shl && isConstant:
		return p.add(l, v.Args[0], factor<<v.Args[1].Imm, depth+1)
	}
	return false
}

// findRuns gives the run of each access that has one.
func (l *lowering) findRuns(list []*ir.Value) map[*ir.Value]*run {
	runs := map[*ir.Value]*run{}
	var pending []*ir.Value // since the last instruction that they may not pass
	flush := func() {
		for len(pending) > 0 {
			first := pending[0]
			isAlike := func(v *ir.Value) bool { return v.Mem == first.Mem && v.Args[0] == first.Args[0] }
			l.split(slices.DeleteFunc(slices.Clone(pending), func(v *ir.Value) bool { return !isAlike(v) }), runs)
			pending = slices.DeleteFunc(pending, isAlike)
		}
	}
	for _, v := range list {
		inBuffer := v.Op.IsAccess() && v.Mem.Space == ir.Buffer
		if !inBuffer && v.Op != ir.Check && v.Op != ir.Index {
			continue
		}
		if len(pending) > 0 && !mayJoin(v, pending) {
			flush()
		}
		if inBuffer && !v.Op.IsAtomic() {
			pending = append(pending, v)
		}
	}
	flush()
	return runs
}

// mayJoin reports whether v and the pending accesses may be done in any order. Buffers may overlap.
func mayJoin(v *ir.Value, pending []*ir.Value) bool {
	const mostPending = 1024
	first := pending[0]
	if v.Op != first.Op || len(pending) == mostPending {
		return false
	}
	overlaps := func(other *ir.Value) bool {
		return v.Offset() < other.Offset()+other.Cell.Size() && other.Offset() < v.Offset()+v.Cell.Size()
	}
	return v.Op == ir.Load || v.Mem == first.Mem && v.Args[0] == first.Args[0] && !slices.ContainsFunc(pending, overlaps)
}

// split makes runs of accesses that differ only in the constant part of their offsets.
func (l *lowering) split(accesses []*ir.Value, runs map[*ir.Value]*run) {
	var p progression
	var found []*run
	first := accesses[0]
	wide := slices.DeleteFunc(slices.Clone(accesses), func(v *ir.Value) bool { return v.Cell.Size() < 4 })
	switch {
	case p.add(l, first.Args[0], 1, 0) && 0 < p.stride && p.stride <= maxStride:
		found = neighbours(wide, p, p.stride)
	case first.Op == ir.Store:
		found = slices.DeleteFunc(neighbours(wide, progression{}, maxStride), func(r *run) bool { return r.bytes() < quadBytes })
	case l.varying[first] && 8 < first.Mem.Size && len(wide) > 0 && areNear(wide):
		found = []*run{{accesses: wide}}
	}
	for _, r := range found {
		for _, v := range r.accesses {
			runs[v] = r
		}
	}
}

// neighbours sorts accesses into runs of at most so many bytes.
func neighbours(accesses []*ir.Value, p progression, mostBytes int64) (runs []*run) {
	slices.SortStableFunc(accesses, func(v, w *ir.Value) int { return cmp.Compare(v.Offset(), w.Offset()) })
	var r *run
	for _, v := range accesses {
		if v.Cell.Size() > mostBytes {
			r = nil
			continue
		}
		if r == nil || v.Offset() != r.start()+r.bytes() || r.bytes()+v.Cell.Size() > mostBytes {
			r = &run{progression: p, last: v}
			runs = append(runs, r)
		}
		r.accesses = append(r.accesses, v)
		if v.ID > r.last.ID {
			r.last = v
		}
	}
	return runs
}

func (r *run) start() int64 { return r.accesses[0].Offset() }

func (r *run) bytes() int64 {
	if len(r.accesses) == 0 {
		return 0
	}
	end := r.accesses[len(r.accesses)-1]
	return end.Offset() + end.Cell.Size() - r.start()
}

// areNear reports whether an instruction can reach all the accesses from the first.
func areNear(accesses []*ir.Value) bool {
	return !slices.ContainsFunc(accesses, func(v *ir.Value) bool {
		distance := v.Offset() - accesses[0].Offset()
		return distance < -maxStride || distance > maxStride
	})
}
