package ptx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// In a kernel that cooperates, an item is a block and a member is a thread, unless it goes by warps. The passes have put in the barriers.
// The item's Shared variables come first in the block's shared memory, before any private copies.

// placeSharedVariables puts the most aligned first, so that they leave no gaps.
func (k *kernel) placeSharedVariables() {
	k.sharedVariables, k.offsetOf = k.f.Used(ir.Shared), map[*ir.Memory]int64{}
	alignment := func(m *ir.Memory) int64 { return ir.CommonPeriod(m.WordBytes(), quadBytes) }
	slices.SortStableFunc(k.sharedVariables, func(a, b *ir.Memory) int { return cmp.Compare(alignment(b), alignment(a)) })
	for _, m := range k.sharedVariables {
		k.offsetOf[m] = k.takeShared(m.WordBytes())
	}
	k.privateBytes += -k.privateBytes & (quadBytes - 1)
}

// startOfVariables is the address of the item's first.
func (k *kernel) startOfVariables() string {
	start := k.word64("mov.u64", "private")
	if k.byWarps {
		return k.word64("mad.wide.u32", k.warpNumber, fmt.Sprint(k.privateBytes), start)
	}
	return start
}

// lane is the thread's number among those of its item.
func (k *kernel) lane() string {
	thread := k.word32("mov.u32", "%tid.x")
	if k.byWarps {
		return k.word32("and.b32", thread, fmt.Sprint(warpThreads-1))
	}
	return thread
}

// noteMember keeps a member's number for its failures, if that is not the thread's own.
func (k *kernel) noteMember(member *ir.Value) {
	if k.byWarps {
		k.emit("cvt.u32.u64", "%member", k.inRegister(member))
	}
}

// noteSharedVariables tells the runner in package kerneltest where members may race.
func (k *kernel) noteSharedVariables(text *strings.Builder) {
	for _, m := range k.sharedVariables {
		fmt.Fprintf(text, "\t// variable %s at %d has %d bytes in %d elements\n", strings.ReplaceAll(printable(m.Name), " ", "_"), k.offsetOf[m], m.Size, max(m.Rows, 1))
	}
}

// writeBarrier may count the threads that come to it. One that has failed has ended, and so is missing.
func (k *kernel) writeBarrier(v *ir.Value) {
	endUnless := func(present, all string) { k.emitIf(k.compute(ir.Bool, "setp.ne.u32", present, all), "ret") }
	switch counts := v.Imm == ir.EndsIfFailed; {
	case k.byWarps:
		if counts {
			endUnless(k.word32("vote.sync.ballot.b32", k.compute(ir.Bool, "mov.pred", "1"), wholeWarp), wholeWarp)
		}
		k.emit("bar.warp.sync", wholeWarp)
	case counts:
		endUnless(k.word32("bar.red.popc.u32", "0", k.compute(ir.Bool, "mov.pred", "1")), fmt.Sprint(k.threads))
	default:
		k.emit("bar.sync", "0")
	}
}

// zeroLocal is for a private array that has stayed in memory. Its room is whole words.
func (k *kernel) zeroLocal(m *ir.Memory) {
	again := k.newLabel("zero")
	place, end := k.word64("mov.b64", k.bases[m]), k.word64("add.s64", k.bases[m], fmt.Sprint(m.WordBytes()))
	k.label(again)
	k.emit("st.local.u32", at(place, 0), "0")
	k.emit("add.s64", place, place, "4")
	k.emitIf(k.compute(ir.Bool, "setp.lt.u64", place, end), "bra", "$"+again)
}

// withMember makes a cause of a site, as kernelabi.CauseOf does.
func (k *kernel) withMember(site string) string {
	member := "%member"
	if !k.byWarps {
		member = k.lane()
	}
	rank := k.word32("sub.s32", fmt.Sprint(kernelabi.MaxMembers-1), member)
	return k.word32("mad.lo.u32", rank, fmt.Sprint(1<<kernelabi.SiteBits), site)
}

// endIfLowerMemberFailed follows a poll. As sequential Go would never have come to this member, it must not keep the run from ending.
func (k *kernel) endIfLowerMemberFailed(record string) {
	rank := k.word64("shl.b64", k.word64("cvt.u64.u32", k.rank()), "32")
	greatest := k.word64("or.b64", rank, k.word64("cvt.u64.u32", k.withMember(fmt.Sprint(1<<kernelabi.SiteBits-1))))
	failure := k.newRegister(ir.I64)
	k.emit("call", "("+failure+")", "read_failure", "("+record+")")
	k.emitIf(k.compute(ir.Bool, "setp.gt.u64", failure, greatest), "ret")
	k.readsFailure = true
}

// readFailure is a function for the reason that isWanted is.
var readFailure = withLayout(`
.func (.reg .b64 %m_failure) read_failure(.reg .b64 %m_record)
{
	ld.volatile.global.u64 %m_failure, [%m_record+FAILURE_AT];
	ret;
}
`)
