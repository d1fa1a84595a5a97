package ptx

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// A nest of loops starts with a budget of instructions, from which each iteration pays. When that is gone, the
// thread asks whether its item is still wanted, and gets another.

const (
	// pollInterval is the instructions between polls. The first comes sooner, since
	// after a stop every item of a launch that has yet to start must get that far.
	pollInterval, firstPoll = 1 << 15, kernelabi.FirstPoll
	// The stop flag may be in host memory, so a multiprocessor reads it about once in 2^tickBits cycles.
	tickBits = 25
)

// polling is where a kernel's polls need more than their own code.
type polling struct {
	startsNest map[*ir.Block]bool // the blocks that lead into an outermost loop with a poll in it
	// isUneven has the latches to which threads may come together with different budgets.
	isUneven map[*ir.Block]bool
}

func findPolling(f *ir.Func, items *divergence.Analysis) polling {
	p := polling{startsNest: map[*ir.Block]bool{}, isUneven: map[*ir.Block]bool{}}
	if !f.Has(ir.Poll) {
		return p
	}
	nests, unevenNests := map[*ir.Block]*divergence.Loop{}, map[*divergence.Loop]bool{}
	for _, b := range f.Blocks {
		if !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Poll || v.Op == ir.Spend }) {
			continue
		}
		loop, isEven := items.LoopOf(b), true
		for ; loop.Outer != nil; loop = loop.Outer {
			isAlwaysEntered := items.Flow.Dominates(loop.Header, loop.Outer.Header.Preds[1])
			isEven = isEven && isAlwaysEntered && !loop.Diverges
		}
		nests[b], unevenNests[loop] = loop, unevenNests[loop] || !isEven
		p.startsNest[loop.Header.Preds[0]] = true
	}
	for latch, nest := range nests {
		p.isUneven[latch] = unevenNests[nest]
	}
	return p
}

func (k *kernel) spend(v *ir.Value) {
	k.emit("sub.s32", "%budget", "%budget", fmt.Sprint(min(v.Imm, pollInterval)))
}

// writePoll spends the budget, and goes on at resume. When the budget is gone, the item ends if it is no longer
// wanted. The threads that are here together poll together, since a warp that parts at a back edge stays apart.
func (k *kernel) writePoll(poll *ir.Value, resume string) {
	k.spend(poll)
	hasMore := k.compute(ir.Bool, "setp.ge.s32", "%budget", "0")
	if k.isUneven[poll.Block] {
		hasMore = k.compute(ir.Bool, "vote.sync.all.pred", hasMore, k.compute(ir.I32, "activemask.b32"))
	}
	k.emitIf(hasMore, "bra", resume)

	record := k.record()
	if k.f.Cooperates {
		k.endIfLowerMemberFailed(record)
	}
	wanted := k.newRegister(ir.I32)
	k.emit("call", "("+wanted+")", "is_wanted", fmt.Sprintf("(%s, %s)", record, k.rank()))
	k.emit("mov.u32", "%budget", fmt.Sprint(pollInterval))
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", wanted, "0"), "bra", resume)
	k.closeGate(record)
	k.emit("ret")
	k.polls = true
}

// isWanted gives 0 for an item that is outranked. The first thread of a multiprocessor to call it in each tick of that one's
// cycle counter also passes the stop flag on to the record. It claims the tick by an exchange, since warps that run in step
// would else all read the host's memory, one after another. Multiprocessors that share a tick's place only read the flag more often.
// It is a function since the driver takes a loop with a volatile load for one that waits on other threads, and then does not gather the warp after it.
var isWanted = withLayout(`
.func (.reg .b32 %wanted) is_wanted(.reg .b64 %record, .reg .b32 %rank)
{
	.reg .pred %so;
	.reg .b32 %word, %tick;
	.reg .b64 %cycles, %place;

	mov.u32 %wanted, 0;
	ld.volatile.global.u32 %word, [%record+RANK_AT];
	setp.gt.u32 %so, %word, %rank;
	@%so ret;
	mov.u32 %wanted, 1;
	mov.u32 %word, %smid;
	and.b32 %word, %word, TICK_MASK;
	mad.wide.u32 %place, %word, 4, %record;
	ld.volatile.global.u32 %word, [%place+TICKS_AT];
	mov.u64 %cycles, %clock64;
	shr.u64 %cycles, %cycles, TICK_BITS;
	cvt.u32.u64 %tick, %cycles;
	setp.eq.u32 %so, %tick, %word;
	@%so ret;
	atom.global.exch.b32 %word, [%place+TICKS_AT], %tick;
	setp.eq.u32 %so, %tick, %word;
	@%so ret;
	ld.volatile.global.u64 %place, [%record+FLAGS_ADDRESS_AT];
	cvta.to.global.u64 %place, %place;
	ld.volatile.global.u32 %word, [%place+STOP_AT];
	setp.eq.u32 %so, %word, 0;
	@%so ret;
	red.global.max.u64 [%record+FAILURE_AT], STOP_FAILURE;
	mov.u32 %wanted, 0;
	ret;
}
`)
