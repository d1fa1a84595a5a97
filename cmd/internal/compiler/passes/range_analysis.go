package passes

import (
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// facts are the result of range analysis: a fact for every value. The method is abstract interpretation.
// It starts from the belief that nothing is reached, and weakens that until it is consistent, so it
// sees through loops. Widening makes a counter settle, and a branch or a check narrows what it compares.
//
//	loop: k = phi 0 next        k is from 0 up
//	      if k < 100            k is from 0 to 99 in the loop's body
//	      next = add k 1        next is from 1 to 100
type facts struct {
	flow        *ir.Flow
	of          []fact // by value ID
	changes     []int  // of each phi at a loop's header
	place       []int  // of each value in its block
	reached     []bool // by block ID
	constraints map[*ir.Value][]constraint
}

// constraint is a comparison of a value with another, which holds in a block and those that it dominates.
type constraint struct {
	block    *ir.Block
	from     int // the first place in the block at which it holds
	relation relation
	other    *ir.Value
}

type relation int

const (
	below relation = iota
	atMost
	above
	atLeast
	belowUnsigned
	atMostUnsigned
)

func analyseRanges(f *ir.Func) *facts {
	k := &facts{
		flow: f.Flow(), of: make([]fact, f.NumValues()), changes: make([]int, f.NumValues()), place: make([]int, f.NumValues()),
		reached: make([]bool, f.NumBlocks()), constraints: map[*ir.Value][]constraint{},
	}
	for _, b := range f.Blocks {
		if len(b.Preds) == 1 && b.Preds[0].Cond != nil {
			k.constrain(b.Preds[0].Cond, b.Preds[0].Succs[0] == b, b, 0)
		}
		// An Index narrows only its own result. The GPU's back end may put it off, and holds back only the loads that use that.
		for place, v := range b.Values {
			if k.place[v.ID] = place; v.Op == ir.Check {
				k.constrain(v.Args[0], true, b, place+1)
			}
		}
	}
	loops := map[*ir.Block]*ir.Loop{}
	for _, loop := range k.flow.Loops() {
		loops[loop.Header] = loop
	}
	k.reached[f.Blocks[0].ID] = true
	k.solve(f.Blocks, loops)
	if len(loops) > 0 {
		k.tighten(f.Blocks)
	}
	return k
}

func (k *facts) constrain(cond *ir.Value, truth bool, b *ir.Block, from int) {
	add := func(v *ir.Value, r relation, other *ir.Value) {
		if v.Op != ir.Const {
			k.constraints[v] = append(k.constraints[v], constraint{b, from, r, other})
		}
	}
	switch args := cond.Args; {
	case cond.Op == ir.Not:
		k.constrain(args[0], !truth, b, from)
	case cond.Op == ir.And && truth, cond.Op == ir.Or && !truth:
		k.constrain(args[0], truth, b, from)
		k.constrain(args[1], truth, b, from)
	case cond.Op == ir.LessS && truth:
		add(args[0], below, args[1])
		add(args[1], above, args[0])
	case cond.Op == ir.LessS:
		add(args[0], atLeast, args[1])
		add(args[1], atMost, args[0])
	case cond.Op == ir.LessU && truth:
		add(args[0], belowUnsigned, args[1])
	case cond.Op == ir.LessU:
		add(args[1], atMostUnsigned, args[0])
	}
}

// solve visits the blocks in order, and goes round each loop until its header settles.
func (k *facts) solve(blocks []*ir.Block, loops map[*ir.Block]*ir.Loop) {
	done := map[*ir.Block]bool{}
	for _, b := range blocks {
		if done[b] || !k.reached[b.ID] {
			continue
		}
		k.visitPhis(b)
		loop := loops[b]
		for again := true; again; again = loop != nil && k.visitPhis(b) {
			k.visitValues(b)
			k.reachSuccessors(b)
			if loop != nil {
				k.solve(loop.Blocks[1:], loops)
			}
		}
		if loop != nil {
			for _, inside := range loop.Blocks {
				done[inside] = true
			}
		}
	}
}

// tighten takes back some of what widening gave away, by one more sweep in which each phi is just what comes to it.
func (k *facts) tighten(blocks []*ir.Block) {
	for _, b := range blocks {
		if !k.reached[b.ID] {
			continue
		}
		for _, phi := range b.Phis() {
			if incoming := k.incoming(phi); !phi.Type.IsFloat() {
				k.of[phi.ID] = k.of[phi.ID].within(incoming.lo, incoming.hi)
			}
		}
		k.visitValues(b)
	}
}

func (k *facts) incoming(phi *ir.Value) (merged fact) {
	for i, previous := range phi.Block.Preds {
		if k.reached[previous.ID] {
			merged = merged.join(k.at(phi.Args[i], previous))
		}
	}
	return merged
}

// A phi that has changed this often is widened, so that a counter settles.
const changesBeforeWidening = 5

func (k *facts) visitPhis(b *ir.Block) (changed bool) {
	isHeader := slices.ContainsFunc(b.Preds, func(previous *ir.Block) bool { return k.flow.IsBackEdge(previous, b) })
	for _, phi := range b.Phis() {
		old := k.of[phi.ID]
		merged := old.join(k.incoming(phi)).asMarked(phi)
		if merged == old {
			continue
		}
		if k.changes[phi.ID]++; isHeader && k.changes[phi.ID] > changesBeforeWidening {
			merged = k.boundCounter(phi, k.widen(phi, old, merged)).asMarked(phi).join(old)
		}
		k.of[phi.ID], changed = merged, changed || merged != old
	}
	return changed
}

// widen moves the ends of a range that have grown as far as the loop's own tests let them go.
func (k *facts) widen(phi *ir.Value, old, grown fact) fact {
	limits := anyOf(phi.Type)
	if phi.Type.IsFloat() {
		return limits
	}
	if k.changes[phi.ID] < 2*changesBeforeWidening {
		limits = grown
		for i, previous := range phi.Block.Preds {
			if k.flow.IsBackEdge(previous, phi.Block) {
				limits = limits.join(k.constrained(anyOf(phi.Type), k.constraintsAt(phi.Args[i], previous, 0)))
			}
		}
	}
	if grown.lo < old.lo {
		grown.lo = limits.lo
	}
	if grown.hi > old.hi {
		grown.hi = limits.hi
	}
	low := uint64(1)<<grown.knownLow() - 1
	return withBits(phi.Type, grown.zeros&low, grown.ones&low).within(grown.lo, grown.hi).join(grown)
}

func (k *facts) visitValues(b *ir.Block) {
	for _, v := range b.Values[len(b.Phis()):] {
		if v.Type != ir.Void && v.Type != ir.Texel {
			k.of[v.ID] = k.evaluate(v).asMarked(v)
		}
	}
}

func (k *facts) reachSuccessors(b *ir.Block) {
	for i, next := range b.Succs {
		if b.Cond == nil || k.at(b.Cond, b) != exactly(ir.Bool, uint64(i)) {
			k.reached[next.ID] = true
		}
	}
}

// asMarked narrows a fact to what the guard has shown of v.
func (a fact) asMarked(v *ir.Value) fact {
	if !v.Small || !a.isReached() {
		return a
	}
	return a.within(-ir.MaxSmall, ir.MaxSmall)
}

// No buffer has more elements than an address space has bytes.
const maxLength = 1 << 48

func (k *facts) evaluate(v *ir.Value) fact {
	var args [3]fact
	for i, arg := range v.Args {
		args[i] = k.asOperand(arg, v)
	}
	whole := anyOf(v.Type)
	switch {
	case v.Op.IsDivision() && v.Imm != 0:
		return whole.within(0, ir.MaxSmall)
	case v.Op == ir.Sub && args[1].lo >= 0 && k.isAtMost(v.Args[1], v.Args[0], v): // such as the length of a slice
		return derive(v, args[0], args[1], args[2]).within(0, args[0].hi)
	case v.Op.IsArithmetic():
		return derive(v, args[0], args[1], args[2])
	case v.Op == ir.Item:
		return whole.within(0, math.MaxInt64-1)
	case v.Op == ir.Member || v.Op == ir.Lane:
		return whole.within(0, int64(v.Imm)-1)
	case v.Op == ir.Take || v.Op == ir.Reserve:
		return whole.within(-1, math.MaxInt64-1)
	case v.Op == ir.Length:
		return whole.within(0, maxLength)
	case v.Op == ir.Index && args[1].lo >= 0:
		return args[0].within(0, args[1].hi-1)
	case v.Op == ir.Index:
		return args[0]
	case v.Cell == ir.Uint8 || v.Cell == ir.Uint16:
		return whole.within(0, 1<<(8*v.Cell.Size())-1)
	}
	return whole
}

// at is the fact of v throughout block b.
func (k *facts) at(v *ir.Value, b *ir.Block) fact {
	return k.constrained(k.anywhere(v), k.constraintsAt(v, b, 0))
}

// asOperand is the fact of v where an instruction uses it, after the checks that come before that in its block.
func (k *facts) asOperand(v, user *ir.Value) fact {
	return k.constrained(k.anywhere(v), k.constraintsAt(v, user.Block, k.place[user.ID]))
}

func (k *facts) anywhere(v *ir.Value) fact {
	if v.Op == ir.Const {
		return exactly(v.Type, v.Imm)
	}
	return k.of[v.ID]
}

// constraintsAt gives those that hold at a place in b, from among the last few before it.
func (k *facts) constraintsAt(v *ir.Value, b *ir.Block, place int) (holding []constraint) {
	all := k.constraints[v] // in the order of their blocks
	end := sort.Search(len(all), func(i int) bool { return k.flow.Precedes(b, all[i].block) || all[i].block == b && all[i].from > place })
	for _, c := range latest(all[:end]) {
		if k.flow.Dominates(c.block, b) {
			holding = append(holding, c)
		}
	}
	return holding
}

func (k *facts) constrained(a fact, constraints []constraint) fact {
	for _, c := range constraints {
		switch other := k.bounding(c); {
		case !a.isReached() || !other.isReached():
		case c.relation == below && other.hi > math.MinInt64:
			a = a.within(a.lo, other.hi-1)
		case c.relation == atMost:
			a = a.within(a.lo, other.hi)
		case c.relation == above && other.lo < math.MaxInt64:
			a = a.within(other.lo+1, a.hi)
		case c.relation == atLeast:
			a = a.within(other.lo, a.hi)
		case c.relation == belowUnsigned && other.lo >= 0:
			a = a.within(0, other.hi-1)
		case c.relation == atMostUnsigned && other.lo >= 0:
			a = a.within(0, other.hi)
		}
	}
	return a
}

// bounding is the fact of a constraint's other value. That may have an unsigned limit of its own there, as hi has in s[lo:hi].
func (k *facts) bounding(c constraint) fact {
	other := k.anywhere(c.other)
	if other.lo >= 0 || !other.isReached() || c.relation < belowUnsigned {
		return other
	}
	for _, outer := range k.constraintsAt(c.other, c.block, c.from) {
		if limit := k.anywhere(outer.other); outer.relation >= belowUnsigned && limit.isReached() && limit.lo >= 0 {
			other = other.within(0, limit.hi)
		}
	}
	return other
}

// isAtMost reports whether x has been compared with y and found no greater, where an instruction uses them. x must not be negative.
func (k *facts) isAtMost(x, y, user *ir.Value) bool {
	return k.asOperand(y, user).lo >= 0 && slices.ContainsFunc(k.constraintsAt(x, user.Block, k.place[user.ID]), func(c constraint) bool {
		return c.other == y && c.relation != above && c.relation != atLeast
	})
}

// isInRange reports whether an Index cannot fail.
func (k *facts) isInRange(index *ir.Value) bool {
	length := index.Args[1]
	position := k.asOperand(index.Args[0], index)
	isBelowLength := func(c constraint) bool {
		return c.other == length && (c.relation == below || c.relation == belowUnsigned)
	}
	return position.lo >= 0 && (position.hi < k.asOperand(length, index).lo ||
		slices.ContainsFunc(k.constraintsAt(index.Args[0], index.Block, k.place[index.ID]), isBelowLength))
}
