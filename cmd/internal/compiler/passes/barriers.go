package passes

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// placeBarriers makes a GPU's threads wait for one another, only where they must: before a region or a load of the item's
// own, if other threads may since the last barrier have written what it uses, or read what it writes.
//
//	enter;  store tile[t] x;  join              enter;  store tile[t] x;  join
//	enter;  y = load tile[k];  join      →      barrier
//	                                            enter;  y = load tile[k];  join
//
// A thread that fails just ends. If the others have more to do, a barrier after the region ends them too.
func placeBarriers(f *ir.Func) {
	if !f.Cooperates {
		return
	}
	f.FunnelLoops()
	p := barrierPlacer{f: f, entered: f.Entered(), usesOf: map[*ir.Value]uses{}, ofLoopAfter: map[*ir.Block]uses{}, atStart: map[*ir.Block]uses{}}
	p.surveyRegions()
	p.surveyLoops()
	p.endAfterFailures()
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			pending := p.place(b)
			for _, next := range b.Succs {
				before := maps.Clone(p.atStart[next])
				p.atStart[next] = pending.addedTo(p.atStart[next])
				changed = changed || !maps.Equal(before, p.atStart[next])
			}
		}
	}
	f.Renumber()
}

// uses has the ways in which each shared variable has been used. Buffers may overlap, so they all go by nil.
type uses map[*ir.Memory]use

type use uint8

const (
	readByAny use = 1 << iota
	writtenByAny
	readByLeader // in a region of one member
	writtenByLeader
)

func (u uses) note(access *ir.Value, isOfLeader bool) {
	how, memory := writtenByAny, access.Mem
	if access.Op == ir.Load {
		how = readByAny
	}
	if isOfLeader {
		how *= readByLeader / readByAny
	}
	if memory.Space == ir.Buffer {
		memory = nil
	}
	u[memory] |= how
}

// addedTo may change and give its argument.
func (u uses) addedTo(others uses) uses {
	if others == nil {
		others = uses{}
	}
	for memory, how := range u {
		others[memory] |= how
	}
	return others
}

func (u uses) conflictWith(others uses) bool {
	clash := func(x, y use) bool {
		return x&writtenByAny != 0 && y != 0 || x&writtenByLeader != 0 && y&readByAny != 0
	}
	for memory, how := range u {
		if clash(how, others[memory]) || clash(others[memory], how) {
			return true
		}
	}
	return false
}

type barrierPlacer struct {
	f       *ir.Func
	entered map[*ir.Block]*ir.Value
	// usesOf has those of each region, by its Enter, and of each load outside them.
	usesOf map[*ir.Value]uses
	// ofLoopAfter has those of each loop of the item, by the block that leads into it. A barrier there spares one in each iteration.
	ofLoopAfter map[*ir.Block]uses
	// atStart has, for each block, those that no barrier may have followed.
	atStart map[*ir.Block]uses
}

func startsRegion(v *ir.Value) bool { return v.Op == ir.Enter && v.Imm != ir.NextTurn }

func isCommonAccess(v *ir.Value) bool { return v.Op.IsAccess() && v.Mem.Space.IsCommon() }

// within visits the instructions of the region that an Enter starts. It gives its Join, or nil.
func within(enter *ir.Value, visit func(*ir.Value)) (join *ir.Value) {
	seen := map[*ir.Block]bool{}
	var walk func(b *ir.Block, from int)
	walk = func(b *ir.Block, from int) {
		for _, v := range b.Values[from:] {
			if v.Op == ir.Join {
				join = v
				return
			}
			visit(v)
		}
		for _, next := range b.Succs {
			if !seen[next] {
				seen[next] = true
				walk(next, 0)
			}
		}
	}
	walk(enter.Block, slices.Index(enter.Block.Values, enter))
	return join
}

func (p barrierPlacer) surveyRegions() {
	for _, b := range p.f.Blocks {
		enter := p.entered[b]
		for _, v := range b.Values {
			switch enter = v.EnteredAfter(enter); {
			case startsRegion(v):
				p.usesOf[v] = uses{}
				within(v, func(access *ir.Value) {
					if isCommonAccess(access) {
						p.usesOf[v].note(access, v.Imm == 1)
					}
				})
			case enter == nil && isCommonAccess(v):
				p.usesOf[v] = uses{}
				p.usesOf[v].note(v, false)
			}
		}
	}
}

func (p barrierPlacer) surveyLoops() {
	for _, loop := range p.f.Flow().Loops() {
		if p.entered[loop.Header] != nil {
			continue
		}
		all := uses{}
		for _, b := range loop.Blocks {
			for _, v := range b.Values {
				p.usesOf[v].addedTo(all)
			}
		}
		p.ofLoopAfter[loop.Header.Preds[0]] = all
	}
}

func (p barrierPlacer) endAfterFailures() {
	canFail := func(v *ir.Value) bool { return v.Op == ir.Check || v.Op == ir.Index }
	needsOthers := func(v *ir.Value) bool { return v.Op.HasEffect() && v.Op != ir.Join }
	leadsToOne := map[*ir.Block]bool{} // from its start
	pending := slices.DeleteFunc(slices.Clone(p.f.Blocks), func(b *ir.Block) bool { return !slices.ContainsFunc(b.Values, needsOthers) })
	for ; len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; !leadsToOne[b] {
			leadsToOne[b], pending = true, append(pending, b.Preds...)
		}
	}
	for _, enter := range slices.Collect(p.f.Values) {
		if !startsRegion(enter) {
			continue
		}
		isFallible := false
		join := within(enter, func(v *ir.Value) { isFallible = isFallible || canFail(v) })
		if join == nil || !isFallible {
			continue
		}
		b := join.Block
		if slices.ContainsFunc(b.Values[slices.Index(b.Values, join):], needsOthers) || slices.ContainsFunc(b.Succs, func(next *ir.Block) bool { return leadsToOne[next] }) {
			insertAt(p.f, join, 1, func(c cursor) { c.add(ir.Value{Op: ir.Barrier, Imm: ir.EndsIfFailed}) })
		}
	}
}

// place adds the barriers that a block needs, and gives the uses that are pending at its end.
func (p barrierPlacer) place(b *ir.Block) uses {
	pending, old := p.atStart[b].addedTo(nil), b.Values
	prepareFor := func(next uses) {
		if next.conflictWith(pending) {
			p.f.Append(b, ir.Value{Op: ir.Barrier})
			clear(pending)
		}
	}
	b.Values = nil
	for _, v := range old {
		if v.Op == ir.Barrier {
			clear(pending)
		}
		prepareFor(p.usesOf[v])
		p.usesOf[v].addedTo(pending)
		b.Values = append(b.Values, v)
	}
	prepareFor(p.ofLoopAfter[b])
	return pending
}
