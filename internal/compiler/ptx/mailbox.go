package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

const (
	// pollInterval is the instructions between polls. The first comes sooner, since
	// after a stop every item of a launch that has yet to start must get that far.
	pollInterval, firstPoll = 1 << 15, 1 << 12
	// The stop flag may be in host memory, so it is read about once in 2^tickBits nanoseconds.
	tickBits = 22
)

// inCold writes code that is seldom run, after the rest.
func (k *kernel) inCold(label string, write func()) {
	k.out = &k.cold
	k.label(label)
	write()
	k.out = &k.hot
}

// failIf ends the item, without a trap, which would end the GPU's use.
func (k *kernel) failIf(predicate string, site uint64) {
	label := k.newLabel("fail")
	k.emitIf(predicate, "bra", "$"+label)
	k.inCold(label, func() {
		k.emit("mov.u32", "%site", fmt.Sprint(site))
		k.emit("bra", "$failed")
	})
	k.fails = true
}

// hidden gives the addresses of the record and of the flags.
func (k *kernel) hidden() (record, flags string) {
	return k.globalAddress(int64(k.hiddenAt())), k.globalAddress(int64(k.hiddenAt()) + 8)
}

func (k *kernel) rank() string {
	return k.compute(ir.I32, "sub.s32", fmt.Sprint(kernelabi.FirstRank), k.placeInLaunch())
}

func (k *kernel) writeFailure() {
	k.inCold("failed", func() {
		record, flags := k.hidden()
		rank := k.compute(ir.I64, "shl.b64", k.compute(ir.I64, "cvt.u64.u32", k.rank()), "32")
		failure := k.compute(ir.I64, "or.b64", rank, k.compute(ir.I64, "cvt.u64.u32", "%site"))
		earlier := k.compute(ir.I64, "atom.global.max.u64", at(record, kernelabi.FailureAt), failure)
		k.emitIf(k.compute(ir.Bool, "setp.ne.u64", earlier, "0"), "ret")
		k.emit("st.volatile.global.u64", at(record, kernelabi.LoAt), k.compute(ir.I64, "ld.param.u64", "["+k.items()+"]"))
		k.emit("st.volatile.global.u32", at(flags, kernelabi.FailedAt), "1")
		k.emit("ret")
	})
}

// writePoll spends the budget, and goes on at resume. When the budget is gone, the item ends if it is no longer wanted.
func (k *kernel) writePoll(work uint64, resume string) {
	k.emit("sub.s32", "%budget", "%budget", fmt.Sprint(min(work, pollInterval)))
	k.emitIf(k.compute(ir.Bool, "setp.ge.s32", "%budget", "0"), "bra", resume)

	record, flags := k.hidden()
	wanted := k.newRegister(ir.I32)
	k.emit("call", "("+wanted+")", "is_wanted", fmt.Sprintf("(%s, %s, %s)", record, flags, k.rank()))
	k.emit("mov.u32", "%budget", fmt.Sprint(pollInterval))
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", wanted, "0"), "bra", resume)
	k.emit("ret")
	k.polls = true
}

// isWanted gives 0 for an item that is outranked. The first threads to call it in each tick of the clock also pass the
// stop flag on to the record. It is a function since the driver takes a loop with a volatile load for one that waits on
// other threads, and then does not gather the warp after it.
var isWanted = fmt.Sprintf(`
.func (.reg .b32 %%wanted) is_wanted(.reg .b64 %%record, .reg .b64 %%flags, .reg .b32 %%rank)
{
	.reg .pred %%so;
	.reg .b32 %%word, %%tick;
	.reg .b64 %%time;

	mov.u32 %%wanted, 0;
	ld.volatile.global.u32 %%word, [%%record+%[1]d];
	setp.gt.u32 %%so, %%word, %%rank;
	@%%so ret;
	mov.u32 %%wanted, 1;
	ld.volatile.global.u32 %%word, [%%record+%[2]d];
	mov.u64 %%time, %%globaltimer;
	shr.u64 %%time, %%time, %[3]d;
	cvt.u32.u64 %%tick, %%time;
	setp.eq.u32 %%so, %%tick, %%word;
	@%%so ret;
	st.volatile.global.u32 [%%record+%[2]d], %%tick;
	ld.volatile.global.u32 %%word, [%%flags+%[4]d];
	setp.eq.u32 %%so, %%word, 0;
	@%%so ret;
	red.global.max.u64 [%%record+%[5]d], %[6]s;
	mov.u32 %%wanted, 0;
	ret;
}
`, kernelabi.RankAt, kernelabi.TickAt, tickBits, kernelabi.StopAt, kernelabi.FailureAt, literal(ir.I64, kernelabi.StopRank<<32))
