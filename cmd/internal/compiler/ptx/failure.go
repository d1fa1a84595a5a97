package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// PTX never traps, since that would end the use of the GPU. A failing item takes an atomic maximum on a record in
// device memory, which long loops poll. The host's stop flag is in pinned memory, and the threads pass it on to the
// record: a copy could wait for ever behind another goroutine's cuMemFree, which waits for the kernel.

const (
	// pollInterval is the instructions between polls. The first comes sooner, since
	// after a stop every item of a launch that has yet to start must get that far.
	pollInterval, firstPoll = 1 << 15, 1 << 12
	// The stop flag may be in host memory, so a multiprocessor reads it about once in 2^tickBits cycles.
	tickBits = 25
)

// inCold writes code that is seldom run, after the rest.
func (k *kernel) inCold(label string, write func()) {
	k.out = &k.cold
	k.label(label)
	write()
	k.out = &k.hot
}

// failIf ends the item. Its own code only names the site, and the rest is shared.
func (k *kernel) failIf(predicate string, site uint64) {
	label := k.newLabel("fail")
	k.emitIf(predicate, "bra", "$"+label)
	k.inCold(label, func() {
		k.emit("mov.u32", "%site", fmt.Sprint(site))
		k.emit("bra", "$failed")
	})
	k.fails = true
}

// record gives the address of the record.
func (k *kernel) record() string {
	return k.globalAddress(int64(k.hiddenAt() + kernelabi.RecordAddressAt))
}

func (k *kernel) rank() string {
	return k.compute(ir.I32, "sub.s32", fmt.Sprint(kernelabi.FirstRank), k.placeOf("%item"))
}

func (k *kernel) writeFailure() {
	k.inCold("failed", func() {
		record := k.record()
		rank := k.compute(ir.I64, "shl.b64", k.compute(ir.I64, "cvt.u64.u32", k.rank()), "32")
		failure := k.compute(ir.I64, "or.b64", rank, k.compute(ir.I64, "cvt.u64.u32", k.compute(ir.I32, "and.b32", "%site", fmt.Sprint(1<<siteBits-1))))
		earlier := k.compute(ir.I64, "atom.global.max.u64", at(record, kernelabi.FailureAt), failure)
		k.emitIf(k.compute(ir.Bool, "setp.ne.u64", earlier, "0"), "ret")
		k.emit("st.volatile.global.u64", at(record, kernelabi.LoAt), k.compute(ir.I64, "ld.param.u64", "["+k.items()+"]"))
		flags := k.compute(ir.I64, "cvta.to.global.u64", k.compute(ir.I64, "ld.volatile.global.u64", at(record, kernelabi.FlagsAddressAt)))
		k.emit("st.volatile.global.u32", at(flags, kernelabi.FailedAt), "1")
		k.emit("ret")
	})
}

// writePoll spends the budget, and goes on at resume. When the budget is gone, the item ends if it is no longer
// wanted. The threads that are here together poll together, since a warp that parts at a back edge stays apart.
func (k *kernel) writePoll(work uint64, resume string) {
	k.emit("sub.s32", "%budget", "%budget", fmt.Sprint(min(work, pollInterval)))
	hasMore := k.compute(ir.Bool, "setp.ge.s32", "%budget", "0")
	if !k.pollsInStep {
		hasMore = k.compute(ir.Bool, "vote.sync.all.pred", hasMore, k.compute(ir.I32, "activemask.b32"))
	}
	k.emitIf(hasMore, "bra", resume)

	record := k.record()
	wanted := k.newRegister(ir.I32)
	k.emit("call", "("+wanted+")", "is_wanted", fmt.Sprintf("(%s, %s)", record, k.rank()))
	k.emit("mov.u32", "%budget", fmt.Sprint(pollInterval))
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", wanted, "0"), "bra", resume)
	k.emit("ret")
	k.polls = true
}

// pollsInStep reports whether threads that come to a poll together have spent the same. So it is if there is one poll, in an outermost loop.
func pollsInStep(f *ir.Func) bool {
	polls, loops := 0, f.Flow().Loops()
	for _, loop := range loops {
		if slices.ContainsFunc(loop.Header.Preds[1].Values, func(v *ir.Value) bool { return v.Op == ir.Poll }) {
			polls++
			if slices.ContainsFunc(loops, func(outer *ir.Loop) bool { return outer != loop && outer.Has[loop.Header] }) {
				return false
			}
		}
		if polls > 1 {
			return false
		}
	}
	return true
}

// withLayout puts the numbers of package kernelabi in place of their names.
var withLayout = strings.NewReplacer(
	"FAILURE_AT", fmt.Sprint(kernelabi.FailureAt), "RANK_AT", fmt.Sprint(kernelabi.RankAt), "LO_AT", fmt.Sprint(kernelabi.LoAt),
	"FLAGS_ADDRESS_AT", fmt.Sprint(kernelabi.FlagsAddressAt), "STOP_AT", fmt.Sprint(kernelabi.StopAt), "FAILED_AT", fmt.Sprint(kernelabi.FailedAt),
	"TICKS_AT", fmt.Sprint(kernelabi.TicksAt), "TICK_MASK", fmt.Sprint(kernelabi.Ticks-1), "TICK_BITS", fmt.Sprint(tickBits),
	"FIRST_RANK", fmt.Sprint(kernelabi.FirstRank), "STOP_FAILURE", literal(ir.I64, kernelabi.StopRank<<32),
).Replace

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
