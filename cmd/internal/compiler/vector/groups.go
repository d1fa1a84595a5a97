package vector

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// This file finds access groups, so that the fields of a record move as whole vectors and not by a gather each.
//
//	x = load P[8*i]                 two vector loads from P[8*first item],
//	y = load P[8*i + 4]       →     and two shuffles that part the xs from the ys

// group is loads or stores of neighbouring cells in a buffer. They are done together: loads at the first, and stores at the last.
type group struct {
	kind     groupKind
	accesses []*ir.Value // by their offsets, unless they are shared fields or permuted
	last     *ir.Value   // of the stores, in the block
	affine
	// predicted is set if the stride is known only for the low word of the offset, and perhaps only as likely.
	predicted   *prediction
	permutation *permutation
}

type groupKind uint8

const (
	strided      groupKind = iota // words, at a fixed distance from item to item
	narrowCells                   // a cell of 8 or 16 bits, which the next item's follows
	scattered                     // stores of words that for each item may lie anywhere
	sharedFields                  // loads from one element, which neighbouring items may well share
	gathered                      // loads that for each item may lie anywhere
	permuted                      // words in a pattern that is the same for every vector
)

// affine is an offset that is linear in the item: stride·item plus the uniform terms.
type affine struct {
	stride int64
	terms  []term
}

// term is a uniform value, or what a conversion to 32 bits takes from the item's number.
type term struct {
	value  *ir.Value
	factor int64
}

// Past this stride a vector's items have no cache line in common, and a bounce buffer takes much room.
const maxStride = 1024

// add takes in factor·v, and reports whether the sum is still affine.
func (p *affine) add(l *lowering, v *ir.Value, factor int64, depth int) bool {
	const maxDepth = 8
	if v.Op != ir.Const && !l.LoopOf(v.Block).Holds(l.at) {
		return false
	}
	switch isConstant := len(v.Args) == 2 && v.Args[1].Op == ir.Const; {
	case !l.Varying[v]:
		p.terms = append(p.terms, term{v, factor})
		return true
	case v.Op == ir.Item || v.Op == ir.Lane:
		p.stride += factor
		return true
	case isItemIn32Bits(v) && !l.f.Cooperates: // members share their item, even where the analysis cannot tell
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
	if isItemIn32Bits(t.value) && l.Varying[t.value] {
		return l.sub64(l.ofFirstItem(t.value), l.firstItem())
	}
	return l.value(t.value)
}

// findGroups gives the group of each access that has one.
func (l *lowering) findGroups(list []*ir.Value) map[*ir.Value]*group {
	groups := map[*ir.Value]*group{}
	var pending []*ir.Value // since the last instruction that they may not pass
	flush := func() {
		for len(pending) > 0 {
			first := pending[0]
			isAlike := func(v *ir.Value) bool { return v.Op == first.Op && haveOneBase(v, first) }
			l.split(slices.DeleteFunc(slices.Clone(pending), func(v *ir.Value) bool { return !isAlike(v) }), groups)
			pending = slices.DeleteFunc(pending, isAlike)
		}
	}
	for _, v := range list {
		inBuffer := v.Op.IsAccess() && (v.Mem.Space.IsCommon() || l.isGatheredFromTable(v))
		if !inBuffer && v.Op != ir.Check && v.Op != ir.Index && v.Op != ir.Join {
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
	return groups
}

func (l *lowering) isGatheredFromTable(v *ir.Value) bool {
	return v.Mem.Space == ir.Table && v.Cell.Size() >= 4 && l.Varying[v] && l.machine.Has(code.Gather)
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
		return other.Op == ir.Store && other.Mem.MayOverlap(v.Mem) && (overlaps || !haveOneBase(v, other))
	})
}

// split makes groups of accesses that differ only in the constant part of their offsets.
func (l *lowering) split(accesses []*ir.Value, groups map[*ir.Value]*group) {
	var found []*group
	first := accesses[0]
	wide := slices.DeleteFunc(slices.Clone(accesses), func(v *ir.Value) bool { return v.Cell.Size() < 4 })
	inOrder := slices.Clone(wide)
	switch like, isLinear := l.strideOf(first); {
	case first.Mem.Space == ir.Table:
		inOrder = nil
	case isLinear && like.stride > 0:
		found = neighbours(wide, like, like.stride)
		for _, v := range accesses {
			if v.Cell.Size() < 4 && v.Cell.Size() == like.stride {
				found = append(found, &group{kind: narrowCells, accesses: []*ir.Value{v}, last: v, affine: like.affine, predicted: like.predicted})
			}
		}
		if like.predicted != nil {
			found = slices.DeleteFunc(found, func(g *group) bool { return g.kind == strided && g.isSparse() })
		}
	case first.Op == ir.Store:
		found = slices.DeleteFunc(neighbours(wide, group{kind: scattered}, maxStride), func(g *group) bool { return g.bytes() < quadBytes })
	case !l.Varying[first] || len(wide) == 0 || !areNear(wide):
	case isLinear || 8 < first.Mem.Size:
		found = []*group{{kind: sharedFields, accesses: wide, predicted: like.predicted}}
	}
	hasPlainWay := slices.ContainsFunc(found, func(g *group) bool { return g.kind == strided && g.isWhole() })
	if g := l.permutedGroup(inOrder); g != nil && !hasPlainWay {
		found = append(slices.DeleteFunc(found, func(g *group) bool { return g.kind != narrowCells }), g)
	}
	for _, g := range found {
		for _, v := range g.accesses {
			groups[v] = g
		}
	}
	if rest := slices.DeleteFunc(slices.Clone(accesses), func(v *ir.Value) bool { return groups[v] != nil }); len(rest) > 1 && first.Op == ir.Load && l.Varying[first] {
		g := &group{kind: gathered, accesses: rest}
		for _, v := range rest {
			groups[v] = g
		}
	}
}

// strideOf gives a strided group without its accesses, if the offsets of neighbouring items differ by a constant, or are likely to.
func (l *lowering) strideOf(access *ir.Value) (like group, isLinear bool) {
	offset := access.Args[0]
	isExact := like.add(l, offset, 1, 0) && 0 < like.stride && like.stride <= maxStride
	// The members of an item have uniform terms that change in every loop, and those are cheaper in 32 bits.
	if l.isShort(access.Mem) && l.VariesAt(offset, l.at) && (!isExact || access.Cell.Size() < 4 || l.f.Cooperates) {
		if p := l.predict(offset); p != nil && 0 <= p.stride && p.stride <= maxStride {
			return group{affine: affine{stride: p.stride}, predicted: p}, true
		}
	}
	return like, isExact
}

// neighbours sorts accesses into groups like the given one, of at most so many bytes.
func neighbours(accesses []*ir.Value, like group, mostBytes int64) (groups []*group) {
	slices.SortStableFunc(accesses, byOffset)
	var g *group
	for _, v := range accesses {
		if v.Cell.Size() > mostBytes {
			g = nil
			continue
		}
		if g == nil || v.Offset() != g.start()+g.bytes() || g.bytes()+v.Cell.Size() > mostBytes {
			g = &group{kind: like.kind, affine: like.affine, predicted: like.predicted, last: v}
			groups = append(groups, g)
		}
		g.accesses = append(g.accesses, v)
		if v.ID > g.last.ID {
			g.last = v
		}
	}
	return groups
}

func byOffset(v, w *ir.Value) int { return cmp.Compare(v.Offset(), w.Offset()) }

func (g *group) start() int64 { return g.accesses[0].Offset() }

func (g *group) bytes() int64 {
	end := g.accesses[len(g.accesses)-1]
	return end.Offset() + end.Cell.Size() - g.start()
}

// areNear reports whether an instruction can reach all the accesses from the first.
func areNear(accesses []*ir.Value) bool {
	return !slices.ContainsFunc(accesses, func(v *ir.Value) bool {
		distance := v.Offset() - accesses[0].Offset()
		return distance < -maxStride || distance > maxStride
	})
}
