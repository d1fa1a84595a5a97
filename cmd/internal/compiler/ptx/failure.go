package ptx

import (
	"fmt"
	"maps"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// PTX never traps, since that would end the use of the GPU. A failing item takes an atomic maximum on a record in
// device memory, which long loops poll. The host's stop flag is in pinned memory, and the threads pass it on to the
// record: a copy could wait for ever behind another goroutine's cuMemFree, which waits for the kernel.

// inCold writes code that is seldom run, after the rest.
func (k *kernel) inCold(label string, write func()) {
	outer := k.out
	k.out = &strings.Builder{}
	k.label(label)
	write()
	k.cold.WriteString(k.out.String())
	k.out = outer
}

// unlessRarely writes a choice, whose rare side is cold. Neither side leaves an address for later code to use.
func (k *kernel) unlessRarely(predicate string, usual, rare func()) {
	label, done, known := k.newLabel("rare"), k.newLabel("usual"), k.addresses
	k.emitIf(predicate, "bra", "$"+label)
	k.addresses = maps.Clone(known)
	usual()
	k.label(done)
	k.inCold(label, func() {
		k.addresses = maps.Clone(known)
		rare()
		k.emit("bra", "$"+done)
	})
	k.addresses = known
}

func (k *kernel) rarely(predicate string, write func()) { k.unlessRarely(predicate, func() {}, write) }

// failIf ends the item, at a site that is a number or a register. Its own code only names the site, and the rest is shared within its loop.
// If the failures of a loop met those of others, the driver would gather the warp's threads there, and not at the loop's end.
func (k *kernel) failIf(predicate, site string) {
	if k.isCoarse {
		k.emitIf(predicate, "bra", "$item")
		return
	}
	label := k.newLabel("fail")
	k.emitIf(predicate, "bra", "$"+label)
	k.inCold(label, func() {
		k.emit("mov.u32", "%site", site)
		if shared := k.failures[k.loop]; shared != "" {
			k.emit("bra", "$"+shared)
			return
		}
		k.failures[k.loop] = k.newLabel("failed")
		k.label(k.failures[k.loop])
		k.writeFailure()
	})
}

// writeFailure puts the item's rank and cause in the record. The first item to do so also tells the host.
func (k *kernel) writeFailure() {
	record := k.record()
	rank := k.compute(ir.I64, "shl.b64", k.compute(ir.I64, "cvt.u64.u32", k.rank()), "32")
	cause := k.compute(ir.I32, "and.b32", "%site", fmt.Sprint(1<<siteBits-1))
	if k.f.Cooperates {
		cause = k.withMember(cause)
	}
	cause = k.compute(ir.I64, "cvt.u64.u32", cause)
	earlier := k.compute(ir.I64, "atom.global.max.u64", at(record, kernelabi.FailureAt), k.compute(ir.I64, "or.b64", rank, cause))
	k.emitIf(k.compute(ir.Bool, "setp.ne.u64", earlier, "0"), "ret")
	k.emit("st.volatile.global.u64", at(record, kernelabi.LoAt), k.compute(ir.I64, "ld.param.u64", at(k.items(), 0)))
	k.closeGate(record)
	flagsAddress := k.compute(ir.I64, "ld.volatile.global.u64", at(record, kernelabi.FlagsAddressAt))
	k.emit("st.volatile.global.u32", at(k.compute(ir.I64, "cvta.to.global.u64", flagsAddress), kernelabi.FailedAt), "1")
	k.emit("ret")
}

// passGate ends the thread if an earlier run of its queue has failed or been stopped. While a launch runs,
// only its own ticket can be put in the gate. So all its threads decide alike, and may use a cached copy.
func (k *kernel) passGate() {
	passed := k.newLabel("passed")
	isQueued := k.word32("and.b32", k.word32("cvt.u32.u64", k.topTicket()), fmt.Sprint(kernelabi.QueuedBit))
	k.emitIf(k.compute(ir.Bool, "setp.eq.u32", isQueued, "0"), "bra", "$"+passed)
	k.out.WriteString("\t" + kernelabi.AwaitNote + "\n")
	lastWanted := k.word64("ld.global.ca.u64", at(k.record(), kernelabi.GateAt))
	k.emitIf(k.compute(ir.Bool, "setp.lt.u64", lastWanted, k.topTicket()), "ret")
	k.label(passed)
}

func (k *kernel) closeGate(record string) {
	k.emit("st.volatile.global.u64", at(record, kernelabi.GateAt), k.topTicket())
}

func (k *kernel) topTicket() string {
	return k.word64("ld.param.u64", at(k.args(), int64(k.hiddenAt()+kernelabi.TopTicketAt)))
}

func (k *kernel) rank() string {
	return k.compute(ir.I32, "sub.s32", fmt.Sprint(kernelabi.FirstRank), k.placeOf("%item"))
}

// record gives the address of the record.
func (k *kernel) record() string {
	return k.globalAddress(int64(k.hiddenAt() + kernelabi.RecordAddressAt))
}

// withLayout puts the numbers of package kernelabi in place of their names.
var withLayout = strings.NewReplacer(
	"FAILURE_AT", fmt.Sprint(kernelabi.FailureAt), "RANK_AT", fmt.Sprint(kernelabi.RankAt), "LO_AT", fmt.Sprint(kernelabi.LoAt), "GATE_AT", fmt.Sprint(kernelabi.GateAt),
	"FLAGS_ADDRESS_AT", fmt.Sprint(kernelabi.FlagsAddressAt), "STOP_AT", fmt.Sprint(kernelabi.StopAt), "FAILED_AT", fmt.Sprint(kernelabi.FailedAt),
	"TICKS_AT", fmt.Sprint(kernelabi.TicksAt), "TICK_MASK", fmt.Sprint(kernelabi.Ticks-1), "TICK_BITS", fmt.Sprint(tickBits),
	"FIRST_RANK", fmt.Sprint(kernelabi.FirstRank), "STOP_FAILURE", literal(ir.I64, kernelabi.StopRank<<32),
	"STRIPES", fmt.Sprint(kernelabi.Stripes), "STRIPE_COUNT_BYTES", fmt.Sprint(kernelabi.StripeCountBytes), "APPENDED_AT", fmt.Sprint(8*kernelabi.ListAppended),
).Replace
