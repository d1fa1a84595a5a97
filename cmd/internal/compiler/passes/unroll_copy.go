package passes

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// unrolling is a loop that is to become copies of its body, each leading to the next and the last to the first.
type unrolling struct {
	loop   *ir.Loop
	copies int
	// isPartial means that the copies are made for their own sake, and not to make something constant in each.
	isPartial bool
	// If there is an exit, the copies are entered only when the count allows a whole
	// round, and so need not test it. The old loop stays, as the remainder loop.
	exit *countedExit
	// testsFirst means that the exit comes before the work of an iteration.
	testsFirst bool
	// reserved is how many more iterations the rounds leave to the remainder loop.
	reserved int
	// remainderTrips bounds the remainder loop, if it is known that every iteration comes to the exit.
	remainderTrips int
	// stripRounds, unless it is 0, is how many rounds make a strip: see unroll_strips.go.
	stripRounds int
	// hoisted are the checks that are made once for a round, with its count. If one fails, the remainder loop names it.
	hoisted []countedIndex
}

// testsCovered is the number of copies that need not test the exit. A test at the end of the last copy is for the next round.
func (u unrolling) testsCovered() int {
	if u.testsFirst {
		return u.copies
	}
	return u.copies - u.exit.lead
}

// build is for a loop whose phis and live-out values have been demoted.
func (u unrolling) build(f *ir.Func) {
	header := u.loop.Header
	bodies := make([]map[*ir.Block]*ir.Block, u.copies)
	for k := range bodies {
		bodies[k] = f.CopyBlocks(u.loop.Blocks)
		bodies[k][header].MostTrips = 0
	}
	start := f.NewBlock()
	start.IsUnrolled = u.isPartial
	entry := start
	if u.stripRounds > 0 {
		entry = f.NewBlock()
	}
	for _, previous := range slices.Clone(header.Preds) {
		if !u.loop.Has[previous] {
			previous.Unlink(header)
			previous.Jump(entry)
		}
	}
	for k, body := range bodies {
		next := start
		if k+1 < len(bodies) {
			next = bodies[k+1][header]
		}
		u.link(f, body, next)
	}
	if u.exit == nil {
		start.Jump(bodies[0][header])
		return
	}
	limit := u.limitOfRounds(f, entry)
	stop, stripEnd := limit, limit
	if u.stripRounds > 0 {
		stop, stripEnd = u.startStrip(f, entry, limit)
		entry.Jump(start)
	}
	isWhole := u.isShortOf(f, start, stop)
	for _, index := range u.hoisted {
		isWhole = f.Append(start, ir.Value{Op: ir.And, Type: ir.Bool, Args: []*ir.Value{isWhole, u.hoistCheck(f, index, start, bodies)}})
	}
	whole, rest := f.Branch(start, isWhole)
	whole.Jump(bodies[0][header])
	if u.stripRounds > 0 {
		rest, start.MostTrips = u.endStrip(f, rest, entry, limit, stripEnd), u.stripRounds+1
	}
	rest.Jump(header)
	for _, body := range bodies[:u.testsCovered()] {
		body[u.exit.block].Cond = f.Bool(u.exit.stays)
	}
	if header.MostTrips > 0 {
		start.MostTrips = header.MostTrips/u.copies + 1
	}
	header.MostTrips = cmp.Or(u.remainderTrips, header.MostTrips)
	u.splitExits(f)
}

// link gives a copy of the body its edges.
func (u unrolling) link(f *ir.Func, copyOf map[*ir.Block]*ir.Block, nextIteration *ir.Block) {
	for _, b := range u.loop.Blocks {
		for _, next := range b.Succs {
			switch {
			case next == u.loop.Header:
				copyOf[b].Jump(nextIteration)
			case u.loop.Has[next]:
				copyOf[b].Succs = append(copyOf[b].Succs, copyOf[next])
			default:
				exit := f.NewBlock()
				copyOf[b].Jump(exit)
				exit.Jump(next)
			}
		}
	}
	for _, b := range u.loop.Blocks[1:] { // in their old order, which is that of their phis' arguments
		for _, previous := range b.Preds {
			copyOf[b].Preds = append(copyOf[b].Preds, copyOf[previous])
		}
	}
}

// splitExits keeps the old loop from branching straight to what are now joins.
func (u unrolling) splitExits(f *ir.Func) {
	for _, b := range u.loop.Blocks {
		for i, next := range b.Succs {
			if !u.loop.Has[next] {
				exit := f.NewBlock()
				exit.Preds, exit.Succs = []*ir.Block{b}, []*ir.Block{next}
				b.Succs[i], next.Preds[slices.Index(next.Preds, b)] = exit, exit
			}
		}
	}
}

// limitOfRounds is what the counter must be short of, for the last of the covered copies to pass the exit's test.
// The steps until then are taken from the bound, and not added to the counter, so that nothing can overflow.
func (u unrolling) limitOfRounds(f *ir.Func, b *ir.Block) *ir.Value {
	exit := u.exit
	ahead := exit.step * int64(u.testsCovered()-1+exit.lead+u.reserved)
	if isInclusive := !exit.stays; isInclusive { // k <= n is k - 1 < n, and k >= n is k + 1 > n
		ahead -= max(min(ahead, 1), -1)
	}
	return u.moved(f, b, u.invariantIn(f, b, exit.bound()), -ahead)
}

// moved adds a constant to x, but stops at the end of the numbers that the exit compares.
func (u unrolling) moved(f *ir.Func, b *ir.Block, x *ir.Value, by int64) *ir.Value {
	t, clamp := x.Type, u.extreme(by < 0)
	end := map[ir.Op]uint64{ir.MaxS: t.SignBit(), ir.MinS: t.SignBit() - 1, ir.MaxU: 0, ir.MinU: t.Mask()}[clamp]
	return appendOp(f, b, ir.Add, appendOp(f, b, clamp, x, f.Const(t, end-uint64(by))), f.Int(t, by))
}

// extreme is the maximum or the minimum of numbers as the exit compares them.
func (u unrolling) extreme(isMaximum bool) ir.Op {
	if u.exit.block.Cond.Op == ir.LessU {
		return map[bool]ir.Op{true: ir.MaxU, false: ir.MinU}[isMaximum]
	}
	return map[bool]ir.Op{true: ir.MaxS, false: ir.MinS}[isMaximum]
}

// isShortOf tests that the counter has yet to reach a limit, in its own direction.
func (u unrolling) isShortOf(f *ir.Func, b *ir.Block, limit *ir.Value) *ir.Value {
	if u.exit.step > 0 {
		return appendOp(f, b, u.exit.block.Cond.Op, u.counterIn(f, b), limit)
	}
	return appendOp(f, b, u.exit.block.Cond.Op, limit, u.counterIn(f, b))
}

// counterIn loads the counter, whose phi has been demoted.
func (u unrolling) counterIn(f *ir.Func, b *ir.Block) *ir.Value {
	counter := f.Append(b, loadOf(f, u.exit.counter.Mem, u.exit.counter.Type))
	counter.Small = u.exit.counter.Small
	return counter
}

// invariantIn is for an operand from before the loop. That has become a load within it if it is another unrolled loop's result.
func (u unrolling) invariantIn(f *ir.Func, b *ir.Block, v *ir.Value) *ir.Value {
	if u.loop.Has[v.Block] {
		return f.Append(b, *v)
	}
	return v
}
