package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Coarse is code in which a GPU's thread does several items side by side. Each is a *turn*, and their numbers are a warp apart.
//
// Its checks do not fail an item. They all come before the first store, so if one does not hold the
// thread can start again with the plain code, which takes the items one by one and names the one that fails.
type Coarse struct {
	*ir.Func
	Turns int
	// RowReciprocal, unless it is 0, is the offset of the reciprocal of a row's length. A warp whose items are not in one row takes the plain code.
	RowReciprocal int64
}

const (
	maxCoarsenedSize = 600
	// The turns must share so much of an item's work.
	leastSharedPart = 0.09
	// threadStart is the instructions that a thread takes to find its item, and to pass the gate.
	threadStart = 25
	// For each number of turns, the most words that are an item's own at one time.
	maxOwnWordsForFour, maxOwnWordsForTwo = 12, 24
	mostTurns                             = 4
)

// Coarsen is thread coarsening, or unroll-and-jam over the items. It gives nil if that would gain too little.
// The turns share their loops and whatever depends only on the arguments or the row, and their loads are in flight together.
//
//	for k := range n {                   for k := range n {
//		s += C[k] * X[i+k]       →           c := C[k]
//	}                                        s0 += c * X[i+k];  s1 += c * X[i+k+32];  ...
func Coarsen(version *ir.Func) *Coarse {
	if !mayCoarsen(version) {
		return nil
	}
	c := &Coarse{Func: version.Clone()}
	distance, lastDistance := c.separateTurns()
	byTurn := divergence.Analyse(c.Func, func(v *ir.Value) bool { return v == distance })
	j := newJam(c.Func, byTurn, distance)
	if j == nil || j.sharedPart() < leastSharedPart || j.walksOwnRows() || j.checksInRegion() || j.loopsInRegion() {
		return nil
	}
	switch words := j.mostOwnWords(); {
	case words <= maxOwnWordsForFour:
		c.Turns = mostTurns
	case words <= maxOwnWordsForTwo:
		c.Turns = 2
	default:
		return nil
	}
	lastDistance.ReplaceWith(c.Int(ir.I64, int64(warpLanes*(c.Turns-1))))
	c.ElideCopies()
	j.build(c.Turns)
	cleanUp(c.Func)
	if checksAfterStoring(c.Func) {
		return nil
	}
	return c
}

// mayCoarsen leaves out the kernels whose threads share memory, or have some of their own.
func mayCoarsen(f *ir.Func) bool {
	hasOwnMemory := len(f.Used(ir.Local))+len(f.Used(ir.Memo)) > 0
	return ir.Size(f.Blocks) <= maxCoarsenedSize && !f.Cooperates && !hasOwnMemory && !sharesOutput(f) && f.Has(ir.Item)
}

// sharesOutput reports whether several items may update one place.
func sharesOutput(f *ir.Func) bool {
	updates := f.HandlesWith(func(op ir.Op) bool { return op.IsAtomic() || op == ir.Tally || op == ir.Reserve })
	return updates != nil || f.Has(ir.Claim)
}

// separateTurns makes the item's number the sum of the thread's first and a distance. The row goes by the first alone,
// behind a check that the last turn is in it too. Both results are stand-ins for constants, which are not yet known.
// They look alike, so no cleanup may run until they have been replaced.
func (c *Coarse) separateTurns() (distance, lastDistance *ir.Value) {
	entry, row := c.Blocks[0], rowOf(c.Func)
	old := slices.Collect(c.Values)
	item := old[slices.IndexFunc(old, func(v *ir.Value) bool { return v.Op == ir.Item })]

	rest := entry.Values
	entry.Values = nil
	add := cursor{c.Func, entry, item.Pos}.op
	c.Sites = append(slices.Clip(c.Sites), "the turns cannot go together")
	require := func(cond *ir.Value) {
		c.Append(entry, ir.Value{Op: ir.Check, Args: []*ir.Value{cond}, Imm: uint64(len(c.Sites) - 1), Pos: item.Pos})
	}
	first := c.Append(entry, *item)
	distance = c.Append(entry, ir.Value{Op: ir.Lane, Type: ir.I64})
	lastDistance = c.Append(entry, ir.Value{Op: ir.Lane, Type: ir.I64})
	own, last := add(ir.Add, first, distance), add(ir.Add, first, lastDistance)
	own.Small, last.Small = item.Small, item.Small

	var quotient, ownRemainder *ir.Value
	if row.length != nil {
		length := c.atEntry(row.length)
		quotient, c.RowReciprocal = add(ir.DivU, first, length), row.reciprocal
		remainder := add(ir.RemU, first, length)
		quotient.Imm, remainder.Imm = uint64(row.reciprocal), uint64(row.reciprocal)
		ownRemainder = add(ir.Add, remainder, distance)
		// The test is of the whole warp, which would else run both codes.
		ofLane0 := add(ir.Sub, remainder, add(ir.And, first, c.Int(ir.I64, warpLanes-1)))
		ofLastItem := add(ir.Add, add(ir.Add, ofLane0, lastDistance), c.Int(ir.I64, warpLanes-1))
		require(add(ir.LessS, c.Int(ir.I64, -1), ofLane0))
		require(add(ir.LessS, ofLastItem, length))
		for _, v := range []*ir.Value{quotient, remainder, ownRemainder} {
			v.Small = row.reciprocal != 0 // as the guard has shown of the item
		}
	}
	for _, v := range old {
		switch dividedBy, isQuotient := rowLengthIn(c.Func, v); {
		case v.Op == ir.Index && v.Args[0] == item && v.Args[1].Op == ir.Length: // it may follow a store, so it is made early
			require(add(ir.LessU, last, c.atEntry(v.Args[1])))
			v.ReplaceWith(own)
		case dividedBy == nil || dividedBy != row.length:
		case isQuotient:
			v.ReplaceWith(quotient)
		default:
			v.ReplaceWith(ownRemainder)
		}
	}
	item.ReplaceWith(own)
	entry.Values = append(entry.Values, rest...)
	c.ElideCopies()
	return distance, lastDistance
}

// atEntry computes again, at the end of the entry block, a value that depends on the arguments alone.
func (c *Coarse) atEntry(v *ir.Value) *ir.Value {
	if v.Op == ir.Const {
		return v
	}
	copied := *v
	copied.Args = nil
	for _, arg := range v.Args {
		copied.Args = append(copied.Args, c.atEntry(arg))
	}
	copied.Speculated = true
	return c.Append(c.Blocks[0], copied)
}

// row is a length by which a kernel divides its item's number. It is a constant, or has a reciprocal at that offset.
type row struct {
	length     *ir.Value
	reciprocal int64
}

// rowOf looks only at what every item does before it can fail, since the guard finds no reciprocal for a division that none reaches.
func rowOf(f *ir.Func) row {
	for _, v := range f.Blocks[0].Values {
		length, _ := rowLengthIn(f, v)
		switch {
		case v.Op.HasEffect():
			return row{}
		case length == nil:
		case length.Op == ir.Const && kernelabi.HoldsCoarseWarps(int(length.Int()), mostTurns):
			return row{length: length}
		case length.Op != ir.Const && v.Imm != 0 && (Invariants{}).Has(length):
			return row{length, v.Offset()}
		}
	}
	return row{}
}

// rowLengthIn is nil unless v is a quotient or a remainder of the item's number, which is never negative.
func rowLengthIn(f *ir.Func, v *ir.Value) (length *ir.Value, isQuotient bool) {
	if len(v.Args) != 2 || v.Args[0].Op != ir.Item {
		return nil, false
	}
	switch by := v.Args[1]; {
	case v.Op.IsDivision():
		return by, v.Op == ir.DivS || v.Op == ir.DivU
	case by.Op != ir.Const || by.Imm >= 1<<30:
	case (v.Op == ir.ShrS || v.Op == ir.ShrU) && by.Imm < 30:
		return f.Int(ir.I64, 1<<by.Imm), true
	case v.Op == ir.And && by.Imm&(by.Imm+1) == 0:
		return f.Int(ir.I64, by.Int()+1), false
	}
	return nil, false
}

// checksInRegion reports whether a way to the plain code starts where threads may have parted. The driver would then not gather them again.
func (j *jam) checksInRegion() bool {
	for v := range j.f.Values {
		if v.Op.HasSite() && j.regionOf[v.Block] != nil {
			return true
		}
	}
	return false
}

// loopsInRegion reports whether one turn may loop without the others. If an earlier item had failed, nothing would end that loop, since a poll asks for the thread's first.
func (j *jam) loopsInRegion() bool {
	return slices.ContainsFunc(j.byTurn.Flow.Loops(), func(loop *ir.Loop) bool { return j.regionOf[loop.Header] != nil })
}

func checksAfterStoring(f *ir.Func) bool {
	var pending []*ir.Block
	hasSite := func(v *ir.Value) bool { return v.Op.HasSite() }
	for _, b := range f.Blocks {
		if at := slices.IndexFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Store }); at >= 0 {
			if slices.ContainsFunc(b.Values[at:], hasSite) {
				return true
			}
			pending = append(pending, b.Succs...)
		}
	}
	for seen := map[*ir.Block]bool{}; len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; !seen[b] {
			if slices.ContainsFunc(b.Values, hasSite) {
				return true
			}
			seen[b], pending = true, append(pending, b.Succs...)
		}
	}
	return false
}
