package passes

import "github.com/lockstep/lockstep/cmd/internal/compiler/ir"

// This is strip mining. A poll costs a round some ten instructions, since the driver prepares its rare side in each.
// So the rounds of a loop that may be long go in strips, whose length is bounded, and only the loop around those polls.
//
//	for ; k+7 < n; k += 8 { ...; poll }     →     again: end = k + 160
//	                                              for ; k < min(n-7, end); k += 8 { ... }
//	                                              if k >= end && k+7 < n { poll; goto again }

// A strip takes about so many instructions. That leaves room for what later passes add, below the work at which a loop must count its own.
const stripWork = maxUnpolledWork * 3 / 8

// roundsInStrip is 0 if the loop has a bound already, or its counter may wrap.
func (u unrolling) roundsInStrip() int {
	const longestStep = 1 << 16 // so that the length of a strip fits any counter
	if u.remainderTrips == 0 || u.loop.Header.MostTrips > 0 || max(u.exit.step, -u.exit.step) > longestStep {
		return 0
	}
	return max(stripWork/(u.copies*ir.Size(u.loop.Blocks)), 2)
}

// startStrip gives where a strip would end, and the nearer of that and the limit.
func (u unrolling) startStrip(f *ir.Func, b *ir.Block, limit *ir.Value) (stop, end *ir.Value) {
	b.IsUnrolled = true
	end = u.moved(f, b, u.counterIn(f, b), u.exit.step*int64(u.stripRounds*u.copies))
	return appendOp(f, b, u.extreme(u.exit.step < 0), limit, end), end
}

// endStrip leads from b to the next strip, if this one was whole and the count allows another. It gives the other side.
func (u unrolling) endStrip(f *ir.Func, b, next *ir.Block, limit, end *ir.Value) (done *ir.Block) {
	wasWhole := appendOp(f, b, ir.Not, u.isShortOf(f, b, end))
	again, done := f.Branch(b, appendOp(f, b, ir.And, wasWhole, u.isShortOf(f, b, limit)))
	again.Jump(next)
	return done
}
