package vector

import (
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Control flow becomes masks, which is called predication. A loop goes on while any lane is active.
//
//	for x < n { x = p }     →     m = all lanes
//	                              loop { m = m & (x < n); if any of m { x = select m p x; continue } }

// lanes are those whose items are at some place.
type lanes struct {
	mask *code.Value
	some bool // there is certainly one
}

// arrival gathers the lanes that come to a join or leave a loop.
type arrival struct {
	mask   *code.Variable
	sameAs *ir.Block // if set, no mask is gathered
}

// skipIfNoLanes skips the rest of the subtree in hand if no lane is active. Uniform values mean nothing without one.
func (l *lowering) skipIfNoLanes() {
	if !l.active.some {
		l.If(code.IfAny, code.Immediates{}, l.active.mask)
		l.active.some = true
	}
}

// subtree writes b, for the active lanes, and all that hangs from it.
func (l *lowering) subtree(b *ir.Block) {
	if l.active.mask.Op == code.NoLanes {
		return
	}
	defer l.CloseTo(l.Depth())
	if l.isCold(b) {
		l.If(code.IfRarely, code.Cold, l.active.mask)
		l.active.some = true
		l.followedByMore(func() { l.block(b) })
		return
	}
	// What a loop's lanes go on with is rarely skipped, so its tests wait for costly blocks.
	cost, around := l.of(b).treeCost, l.LoopOf(b)
	if around != nil && around.Header != b && l.Flow.Dominates(b, around.Header.Preds[1]) {
		cost = l.of(b).cost
	}
	if cost >= worthSkipping {
		l.skipIfNoLanes()
	}
	if loop := l.LoopAt(b); loop != nil {
		l.loop(loop)
		return
	}
	l.block(b)
}

func (l *lowering) block(b *ir.Block) {
	l.at = b
	l.limitNesting()
	if l.isOfItem(b) {
		l.skipIfLanesAreMissing()
	}
	l.prepare(l.of(b).children)
	for _, phi := range b.Phis() {
		l.define(phi, l.variableOf(phi).get(l))
	}
	l.instructions(b.Values[len(b.Phis()):])
	if b.Cond != nil && !l.Branches[b] {
		l.skipIfNoLanes()
	}
	var cond *code.Value
	if b.Cond != nil {
		cond = l.value(b.Cond).low
	}
	ending := l.active
	l.endings[b] = ending
	for _, next := range b.Succs {
		switch {
		case l.IsExit(next):
			l.takeSide(b, next, cond, l.leave)
		case l.IsJoin(next):
			l.arrive(b, next)
		case l.Flow.IsBackEdge(b, next):
			l.repeat(l.LoopAt(next))
		}
	}
	l.inTurn(l.of(b).children, func(child *ir.Block) {
		switch {
		case l.IsJoin(child):
			l.gathered(child)
		case cond != nil:
			l.takeSide(b, child, cond, l.subtree)
		default:
			l.subtree(child)
		}
	})
}

// takeSide calls write for the lanes that b's branch sends to next.
func (l *lowering) takeSide(b, next *ir.Block, cond *code.Value, write func(*ir.Block)) {
	if l.isUntaken(next) {
		return
	}
	defer l.CloseTo(l.Depth())
	l.at, l.active = b, l.endings[b]
	if next == b.Succs[1] {
		cond = l.not(cond)
	}
	switch plain, isNegated := l.negated(cond); {
	case l.Branches[b]:
		l.active = lanes{mask: l.both(l.active.mask, cond)}
	case l.takenSide[b] != nil, l.isDefault(b, next):
	case isNegated:
		l.If(code.IfNone, code.Immediates{}, plain)
	default:
		l.If(code.IfAny, code.Immediates{}, cond)
	}
	write(next)
}

// isDefault reports whether the first side of a uniform branch needs no test. It only
// sets the phis of the branch's own join, cheaply, and the other side sets them again.
func (l *lowering) isDefault(b, side *ir.Block) bool {
	if l.IsExit(side) || side != l.of(b).children[0] || l.of(side).cost > worthSkipping/2 || len(side.Succs) != 1 {
		return false
	}
	join := side.Succs[0]
	isArithmetic := !slices.ContainsFunc(side.Values, func(v *ir.Value) bool { return !v.Op.IsArithmetic() })
	return isArithmetic && l.IsJoin(join) && l.arrivalAt(join).sameAs == b && l.Flow.Parent(join) == b
}

// leave takes the active lanes out of their loop.
func (l *lowering) leave(exit *ir.Block) {
	if l.isForwarding(exit) {
		l.arrive(exit, exit.Succs[0])
	} else {
		l.arrive(exit.Preds[0], exit)
	}
}

func (l *lowering) arrivalAt(b *ir.Block) *arrival {
	if l.arrivals[b] == nil {
		l.arrivals[b] = &arrival{mask: &code.Variable{Class: code.Mask}, sameAs: l.sameLanesAs(b)}
	}
	return l.arrivals[b]
}

// arrive leaves the active lanes waiting at next, with their arguments for its phis.
func (l *lowering) arrive(from, next *ir.Block) {
	defer l.CloseTo(l.Depth())
	defer func(before lanes) { l.active = before }(l.active)
	// Where lanes cannot come from two sides or at two times, those that come are all.
	othersMayWait := l.Joins[next] || l.ExitsDivergently(l.at, next)
	for _, phi := range next.Phis() {
		arg := l.value(phi.Args[slices.Index(next.Preds, from)])
		if othersMayWait && l.Varying[phi] {
			l.variableOf(phi).setWhere(l, l.active.mask, arg)
		} else {
			l.skipIfNoLanes()
			l.variableOf(phi).set(l, arg)
		}
	}
	if a := l.arrivalAt(next); a.sameAs == nil {
		l.Set(a.mask, l.either(a.mask.Value, l.active.mask))
	}
}

// prepare clears the masks of those blocks that gather their lanes.
func (l *lowering) prepare(blocks []*ir.Block) {
	for _, b := range blocks {
		if l.IsExit(b) && !l.isForwarding(b) || l.IsJoin(b) {
			l.Set(l.arrivalAt(b).mask, l.truth(false))
		}
	}
}

// gathered writes the subtree of a block at which all its lanes have arrived.
func (l *lowering) gathered(b *ir.Block) {
	if l.isForwarding(b) {
		return
	}
	a := l.arrivalAt(b)
	l.active = lanes{mask: a.mask.Value}
	if a.sameAs != nil {
		l.active = l.endings[a.sameAs]
	}
	l.subtree(b)
}

func (l *lowering) loop(loop *divergence.Loop) {
	if l.isOfItem(loop.Header) {
		l.skipIfLanesAreMissing()
	}
	l.skipIfNoLanes()
	l.prepare(l.of(loop.Header).after)
	var carried []*code.Variable
	for _, phi := range loop.Header.Phis() {
		l.variableOf(phi).set(l, l.value(phi.Args[0]))
		carried = append(carried, l.variableOf(phi).parts...)
	}
	var mask *code.Variable
	if loop.Diverges || !l.isOfItem(loop.Header) && slices.ContainsFunc(loop.Blocks, l.dropsLanes) {
		mask = &code.Variable{Class: code.Mask, Value: l.active.mask}
		l.loopMasks[loop], carried = mask, append(carried, mask)
	}
	if loop.Diverges {
		carried = append(carried, l.heldForExits(loop)...)
	}
	depth := l.Depth()
	l.walks[loop] = &walks{depth: depth}
	region := l.Loop(carried)
	if mask != nil {
		l.active.mask = mask.Value
	}
	l.followedByMore(func() { l.block(loop.Header) })
	if region.Latch == nil { // no lane can come to the latch, but the later stages need a Continue
		l.If(code.IfAny, code.Immediates{}, l.truth(false))
		l.Continue()
	}
	l.CloseTo(depth)
	l.inTurn(l.of(loop.Header).after, l.gathered)
}

// heldForExits lists the variables that hold something for the lanes which have left a loop.
func (l *lowering) heldForExits(loop *divergence.Loop) (variables []*code.Variable) {
	seen := map[*ir.Block]bool{}
	for _, b := range loop.Exits {
		if l.isForwarding(b) {
			b = b.Succs[0]
		}
		if seen[b] {
			continue
		}
		seen[b], variables = true, append(variables, l.arrivalAt(b).mask)
		for _, phi := range b.Phis() {
			variables = append(variables, l.variableOf(phi).parts...)
		}
	}
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if r := l.liveOuts[v]; r.kept != nil {
				variables = append(variables, r.kept.parts...)
			}
		}
	}
	return variables
}

// repeat ends the latch, which is the last block of its loop.
func (l *lowering) repeat(loop *divergence.Loop) {
	if l.isOfItem(loop.Header) {
		l.skipIfLanesAreMissing()
	}
	if !loop.Diverges && !l.active.some { // only a failure can have taken the lanes
		l.If(code.IfAny, code.Usually, l.active.mask)
		l.active.some = true
	}
	l.skipIfNoLanes()
	for _, phi := range loop.Header.Phis() {
		l.variableOf(phi).set(l, l.value(phi.Args[1]))
	}
	if mask := l.loopMasks[loop]; mask != nil {
		l.Set(mask, l.active.mask)
	}
	l.stepWalks(loop)
	l.Continue()
}

// check fails the active lanes that are not ok. The others go on, for their items may be lower.
func (l *lowering) check(ok *code.Value, site uint64) {
	failing := l.butNot(l.active.mask, ok)
	left := &code.Variable{Class: code.Mask, Value: l.active.mask}
	depth := l.Depth()
	l.If(code.IfRarely, code.Immediates{}, failing)
	l.emitAt(code.Fail, int64(site), failing)
	l.emit(code.Yield)
	l.Set(left, l.butNot(l.active.mask, failing))
	l.CloseTo(depth)
	l.narrowTo(left.Value)
}

// claim reports the active lanes that come for the first time as if they had failed. The caller knows the site for a claim's.
func (l *lowering) claim(isFirst *code.Value, site uint64) {
	claiming := l.both(l.active.mask, isFirst)
	defer l.CloseTo(l.Depth())
	l.If(code.IfRarely, code.Immediates{}, claiming)
	l.emitAt(code.Fail, int64(site), claiming)
	l.emit(code.Yield)
}

// poll ends the items, or the members, above one that has failed.
func (l *lowering) poll(work int) {
	left := &code.Variable{Class: code.Mask, Value: l.active.mask}
	l.whenSpent(work, func() {
		if l.canFail {
			wanted := l.emitAt(code.ReadFrameWord, int64(unsafe.Offsetof(kernelabi.Frame{}.Wanted)))
			l.Set(left, l.both(left.Value, l.lessS(l.places(), wanted)))
		}
	})
	l.narrowTo(left.Value)
}

func (l *lowering) narrowTo(mask *code.Value) {
	if l.active.mask == l.wholeVector {
		l.wholeVector = mask
	}
	l.active = lanes{mask, l.active.some && mask == l.active.mask}
}

func (l *lowering) whenSpent(work int, afterYield func()) {
	defer l.CloseTo(l.Depth())
	l.If(code.IfSpent, code.Immediates{int64(work)})
	l.emit(code.Yield)
	afterYield()
}
