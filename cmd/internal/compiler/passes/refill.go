package passes

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// A shorter loop would spend too much of its time on looking for idle lanes.
const minRefilledSize = 100

const warpLanes = kernelabi.WarpThreads

// refillLanes is for a kernel that spends its time in one loop, whose length differs widely between items. Lanes
// would idle until the longest of their items had ended. So a lane that is done takes another item, and joins in again.
// This is loop flattening, and on a GPU is known as persistent threads.
//
//	start(item)                      loop: if idle { item = take; if there is one { start(item); idle = false } }
//	for goesOn { step }       →            if !idle { if goesOn { step } else { finish; idle = true } }
//	finish
//
// The start and the finish are then done by few lanes at a time, so they must be short beside the loop.
func refillLanes(f *ir.Func) {
	items := WithinRow(f)
	loop := unevenLoop(f, items)
	if loop == nil {
		return
	}
	start := blocksBefore(f, loop.Header)
	worth := uint64(max(warpLanes*items.Flow.HotSize(start)/items.Flow.HotSize(loop.Blocks), 1))
	r := refill{f: f, entry: f.NewBlock(), idle: newSlot(f, f.Bool(true))}
	top := f.NewBlock()
	taken := f.Append(top, ir.Value{Op: ir.Take, Type: ir.I64, Imm: worth, Args: []*ir.Value{r.isIdle(top)}})
	r.prepareStart(start, taken)
	demotePhis(f, loop.Header)
	group, groupOf := &ir.Loop{}, map[*ir.Block]*ir.Loop{}
	for _, b := range start {
		groupOf[b] = group
	}
	demoteLiveOuts(f, groupOf)
	r.link(top, taken, loop.Header)
	mem2reg(f, 1)
}

// unevenLoop is nil if the kernel would not gain.
func unevenLoop(f *ir.Func, items *divergence.Analysis) *divergence.Loop {
	var outermost []*divergence.Loop
	for _, b := range f.Blocks {
		if loop := items.LoopAt(b); loop != nil && loop.Outer == nil {
			outermost = append(outermost, loop)
		}
	}
	if len(outermost) != 1 || f.Cooperates || f.Has(ir.Claim) || len(f.Used(ir.Memo)) > 0 {
		return nil
	}
	loop := outermost[0]
	size := items.Flow.HotSize(loop.Blocks)
	isCounted := len(loop.Exits) == 1 && findCountedExit(loop.Loop) != nil
	if !loop.Diverges || isCounted || size < minRefilledSize || items.Flow.HotSize(f.Blocks)-size > size {
		return nil
	}
	for _, b := range loop.Blocks {
		if slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op.IsAccess() && FollowsItem(v.Args[0]) }) {
			return nil // its lanes gain by having neighbouring items
		}
	}
	return loop
}

// FollowsItem reports whether an offset has a multiple of the item's number among its terms.
func FollowsItem(offset *ir.Value) bool {
	const maxDepth = 8
	linear := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Index, ir.Low, ir.SignExtend, ir.ZeroExtend}
	var follows func(v *ir.Value, depth int) bool
	follows = func(v *ir.Value, depth int) bool {
		isLinear := slices.Contains(linear, v.Op) || v.Op == ir.And && v.Args[1].IsConst(math.MaxUint32)
		return v.Op == ir.Item || isLinear && depth < maxDepth && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return follows(arg, depth+1) })
	}
	return follows(offset, 0)
}

// blocksBefore lists those that cannot be reached from the header.
func blocksBefore(f *ir.Func, header *ir.Block) (before []*ir.Block) {
	later := map[*ir.Block]bool{header: true}
	for _, b := range f.Blocks {
		later[b] = later[b] || slices.ContainsFunc(b.Preds, func(previous *ir.Block) bool { return later[previous] })
		if !later[b] {
			before = append(before, b)
		}
	}
	return before
}

type refill struct {
	f     *ir.Func
	entry *ir.Block  // the new one
	idle  *ir.Memory // the slot of a lane's state
}

func (r refill) isIdle(b *ir.Block) *ir.Value { return r.f.Append(b, loadOf(r.f, r.idle, ir.Bool)) }

func (r refill) setIdle(b *ir.Block, truth bool) {
	r.f.Append(b, storeOf(r.f, r.idle, r.f.Bool(truth)))
}

// prepareStart moves what depends on the arguments alone to the new entry, and gives the start the item that was taken.
func (r refill) prepareStart(start []*ir.Block, taken *ir.Value) {
	invariants := Invariants{}
	for _, b := range start {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			if !invariants.Has(v) {
				return false
			}
			v.Block, v.Speculated = r.entry, v.Speculated || b != start[0]
			r.entry.Values = append(r.entry.Values, v)
			return true
		})
	}
	for _, v := range start[0].Values {
		if v.Op == ir.Item { // Take gives −1 for none, and the maximum tells range analysis that this is not that
			v.Op, v.Args = ir.MaxS, []*ir.Value{taken, r.f.Int(ir.I64, 0)}
		}
	}
}

// link makes the one loop, whose iterations each run the start, the old loop's body or both.
func (r refill) link(top *ir.Block, taken *ir.Value, header *ir.Block) {
	f := r.f
	oldEntry, ends := f.Blocks[0], slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return len(b.Succs) > 0 || b == r.entry || b == top })
	started, latch := f.NewBlock(), f.NewBlock()
	r.setIdle(r.entry, true)
	r.entry.Jump(top)

	without, with := f.Branch(top, f.Append(top, ir.Value{Op: ir.LessS, Type: ir.Bool, Args: []*ir.Value{taken, f.Int(ir.I64, 0)}}))
	with.Jump(oldEntry)
	without.Jump(started)
	before, oldLatch := header.Preds[0], header.Preds[1]
	before.Unlink(header)
	r.setIdle(before, false)
	before.Jump(started)

	waits, steps := f.Branch(started, r.isIdle(started))
	waits.Jump(latch)
	oldLatch.Unlink(header)
	steps.Jump(header)
	oldLatch.Jump(latch)
	for _, b := range ends {
		r.keepPanicInLoop(b, taken)
		r.setIdle(b, true)
		b.Jump(latch)
	}
	latch.Jump(top)
	f.SetEntry(r.entry)
}

// keepPanicInLoop gives a check that always fails a condition which no cleanup knows to be false. Else its block would
// become an exit from the loop, and in vector code the failure would wait there until every other item was done.
func (r refill) keepPanicInLoop(b *ir.Block, taken *ir.Value) {
	at := slices.IndexFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Check && v.Args[0].IsConst(0) })
	if at < 0 {
		return
	}
	check := b.Values[at]
	const neverTaken = -2
	never := r.f.NewValue(ir.Value{Op: ir.Equal, Type: ir.Bool, Args: []*ir.Value{taken, r.f.Int(ir.I64, neverTaken)}, Pos: check.Pos})
	never.Block, check.Args = b, []*ir.Value{never}
	b.Values = slices.Insert(b.Values, at, never)
}
