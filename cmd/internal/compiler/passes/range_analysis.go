package passes

import (
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// facts are the result of range analysis: a fact for every value. The method is abstract interpretation.
// It starts from the belief that nothing is reached, and weakens that until it is consistent, so it
// sees through loops. Widening makes a counter settle, and a branch narrows what it compares.
//
//	loop: k = phi 0 next        k is from 0 up
//	      if k < 100            k is from 0 to 99 in the loop's body
//	      next = add k 1        next is from 1 to 100
type facts struct {
	flow        *ir.Flow
	of          []fact // by value ID
	changes     []int  // of each phi at a loop's header
	reached     []bool // by block ID
	constraints map[*ir.Value][]constraint
}

// constraint is a comparison of a value with another, which holds in a block and those that it dominates.
type constraint struct {
	block    *ir.Block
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
		flow: f.Flow(), of: make([]fact, f.NumValues()), changes: make([]int, f.NumValues()),
		reached: make([]bool, f.NumBlocks()), constraints: map[*ir.Value][]constraint{},
	}
	for _, b := range f.Blocks {
		if len(b.Preds) == 1 && b.Preds[0].Cond != nil {
			k.constrain(b.Preds[0].Cond, b, b.Preds[0].Succs[0] == b)
		}
	}
	loops := map[*ir.Block]*ir.Loop{}
	for _, loop := range k.flow.Loops() {
		loops[loop.Header] = loop
	}
	k.reached[f.Blocks[0].ID] = true
	k.solve(f.Blocks, loops)
	return k
}

func (k *facts) constrain(cond *ir.Value, b *ir.Block, truth bool) {
	add := func(v *ir.Value, r relation, other *ir.Value) {
		if v.Op != ir.Const {
			k.constraints[v] = append(k.constraints[v], constraint{b, r, other})
		}
	}
	switch args := cond.Args; {
	case cond.Op == ir.Not:
		k.constrain(args[0], b, !truth)
	case cond.Op == ir.And && truth, cond.Op == ir.Or && !truth:
		k.constrain(args[0], b, truth)
		k.constrain(args[1], b, truth)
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
			k.visitRest(b)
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

// A phi that has changed this often is widened, so that a counter settles.
const changesBeforeWidening = 5

func (k *facts) visitPhis(b *ir.Block) (changed bool) {
	isHeader := slices.ContainsFunc(b.Preds, func(previous *ir.Block) bool { return k.flow.IsBackEdge(previous, b) })
	for _, phi := range b.Phis() {
		old := k.of[phi.ID]
		merged := old
		for i, previous := range b.Preds {
			if k.reached[previous.ID] {
				merged = merged.join(k.at(phi.Args[i], previous))
			}
		}
		if merged = merged.asMarked(phi); merged == old {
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
				limits = limits.join(k.constrained(anyOf(phi.Type), phi.Args[i], previous))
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

func (k *facts) visitRest(b *ir.Block) {
	for _, v := range b.Values[len(b.Phis()):] {
		if v.Type != ir.Void && v.Type != ir.Texel {
			k.of[v.ID] = k.evaluate(v).asMarked(v)
		}
	}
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
		args[i] = k.at(arg, v.Block)
	}
	whole := anyOf(v.Type)
	switch {
	case v.Op.IsDivision() && v.Imm != 0:
		return whole.within(0, ir.MaxSmall)
	case v.Op.IsArithmetic():
		return derive(v, args[0], args[1], args[2])
	case v.Op == ir.Item:
		return whole.within(0, math.MaxInt64-1)
	case v.Op == ir.Take:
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

// at is the fact of v where block b uses it.
func (k *facts) at(v *ir.Value, b *ir.Block) fact { return k.constrained(k.anywhere(v), v, b) }

func (k *facts) anywhere(v *ir.Value) fact {
	if v.Op == ir.Const {
		return exactly(v.Type, v.Imm)
	}
	return k.of[v.ID]
}

// constraintsAt gives those that hold in b, from among the last few before it.
func (k *facts) constraintsAt(v *ir.Value, b *ir.Block) (holding []constraint) {
	all := k.constraints[v] // in the order of their blocks
	end := sort.Search(len(all), func(i int) bool { return k.flow.Precedes(b, all[i].block) })
	for _, c := range latest(all[:end]) {
		if k.flow.Dominates(c.block, b) {
			holding = append(holding, c)
		}
	}
	return holding
}

func (k *facts) constrained(a fact, v *ir.Value, b *ir.Block) fact {
	for _, c := range k.constraintsAt(v, b) {
		switch other := k.anywhere(c.other); {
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

// isInRange reports whether an Index cannot fail.
func (k *facts) isInRange(index *ir.Value) bool {
	b, length := index.Block, index.Args[1]
	position := k.at(index.Args[0], b)
	return position.lo >= 0 && (position.hi < k.at(length, b).lo || slices.ContainsFunc(k.constraintsAt(index.Args[0], b), func(c constraint) bool {
		return c.other == length && (c.relation == below || c.relation == belowUnsigned)
	}))
}
