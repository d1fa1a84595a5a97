package vector

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// run is loads or stores of neighbouring cells in a buffer. They are done together: loads at the first, and stores at the last.
type run struct {
	kind     runKind
	accesses []*ir.Value // by their offsets, unless they are shared fields
	last     *ir.Value   // of the stores, in the block
	progression
}

type runKind uint8

const (
	evenlySpaced runKind = iota // words, at a fixed distance from item to item
	narrowCells                 // a cell of 8 or 16 bits, which the next item's follows
	recordsApart                // stores of words that for each item may lie anywhere
	sharedFields                // loads from one element, which neighbouring items may well share
)

// progression is an offset that is stride·item plus the uniform terms.
type progression struct {
	stride int64
	terms  []term
}

// term is a uniform value, or what a conversion to 32 bits takes from the item's number.
type term struct {
	value  *ir.Value
	factor int64
}

// Past this stride a vector's items have no cache line in common, and a detour takes much room.
const maxStride = 1024

// add takes in factor·v, and reports whether the sum is still a progression.
func (p *progression) add(l *lowering, v *ir.Value, factor int64, depth int) bool {
	const maxDepth = 8
	if v.Op != ir.Const && !l.LoopOf(v.Block).Holds(l.at) {
		return false
	}
	switch isConstant := len(v.Args) == 2 && v.Args[1].Op == ir.Const; {
	case !l.Varying[v]:
		p.terms = append(p.terms, term{v, factor})
		return true
	case v.Op == ir.Item:
		p.stride += factor
		return true
	case isItemIn32Bits(v):
		p.stride, p.terms = p.stride+factor, append(p.terms, term{v, factor})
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

// isItemIn32Bits reports whether v is as in int(uint32(i)). The items of one call never wrap around.
func isItemIn32Bits(v *ir.Value) bool {
	isExtended := (v.Op == ir.ZeroExtend || v.Op == ir.SignExtend) && v.Args[0].Op == ir.Low && v.Args[0].Args[0].Op == ir.Item
	return isExtended || v.Op == ir.And && v.Args[0].Op == ir.Item && v.Args[1].IsConst(allOnes)
}

func countsItems(v *ir.Value) bool { return v.Op == ir.Item || isItemIn32Bits(v) }

// ofFirstItem is what a value that counts items has for the call's first.
func (l *lowering) ofFirstItem(v *ir.Value) value {
	switch first := l.firstItem(); v.Op {
	case ir.Item:
		return first
	case ir.SignExtend:
		return value{first.low, l.sar(first.low, 31)}
	default:
		return l.extend(first.low)
	}
}

func (l *lowering) valueOfTerm(t term) value {
	if isItemIn32Bits(t.value) {
		return l.sub64(l.ofFirstItem(t.value), l.firstItem())
	}
	return l.value(t.value)
}

// findRuns gives the run of each access that has one.
func (l *lowering) findRuns(list []*ir.Value) map[*ir.Value]*run {
	runs := map[*ir.Value]*run{}
	var pending []*ir.Value // since the last instruction that they may not pass
	flush := func() {
		for len(pending) > 0 {
			first := pending[0]
			isAlike := func(v *ir.Value) bool { return v.Op == first.Op && haveOneBase(v, first) }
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

func haveOneBase(v, w *ir.Value) bool { return v.Mem == w.Mem && v.Args[0] == w.Args[0] }

// mayJoin reports whether v and each pending store may change places. Buffers may overlap.
// A pending load needs no such test, since loads are only done earlier, and stores later.
func mayJoin(v *ir.Value, pending []*ir.Value) bool {
	const mostPending = 1024
	if v.Op != ir.Load && v.Op != ir.Store || len(pending) == mostPending {
		return false
	}
	return !slices.ContainsFunc(pending, func(other *ir.Value) bool {
		overlaps := v.Offset() < other.Offset()+other.Cell.Size() && other.Offset() < v.Offset()+v.Cell.Size()
		return other.Op == ir.Store && (overlaps || !haveOneBase(v, other))
	})
}

// split makes runs of accesses that differ only in the constant part of their offsets.
func (l *lowering) split(accesses []*ir.Value, runs map[*ir.Value]*run) {
	var p progression
	var found []*run
	first := accesses[0]
	wide := slices.DeleteFunc(slices.Clone(accesses), func(v *ir.Value) bool { return v.Cell.Size() < 4 })
	switch {
	case p.add(l, first.Args[0], 1, 0) && 0 < p.stride && p.stride <= maxStride:
		found = neighbours(wide, run{kind: evenlySpaced, progression: p}, p.stride)
		for _, v := range accesses {
			if v.Cell.Size() < 4 && v.Cell.Size() == p.stride {
				found = append(found, &run{narrowCells, []*ir.Value{v}, v, p})
			}
		}
	case first.Op == ir.Store:
		found = slices.DeleteFunc(neighbours(wide, run{kind: recordsApart}, maxStride), func(r *run) bool { return r.bytes() < quadBytes })
	case l.Varying[first] && 8 < first.Mem.Size && len(wide) > 0 && areNear(wide):
		found = []*run{{kind: sharedFields, accesses: wide}}
	}
	for _, r := range found {
		for _, v := range r.accesses {
			runs[v] = r
		}
	}
}

// neighbours sorts accesses into runs like the given one, of at most so many bytes.
func neighbours(accesses []*ir.Value, like run, mostBytes int64) (runs []*run) {
	slices.SortStableFunc(accesses, func(v, w *ir.Value) int { return cmp.Compare(v.Offset(), w.Offset()) })
	var r *run
	for _, v := range accesses {
		if v.Cell.Size() > mostBytes {
			r = nil
			continue
		}
		if r == nil || v.Offset() != r.start()+r.bytes() || r.bytes()+v.Cell.Size() > mostBytes {
			r = &run{kind: like.kind, progression: like.progression, last: v}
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
