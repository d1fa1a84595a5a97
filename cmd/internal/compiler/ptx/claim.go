package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

func (k *kernel) writeClaim(v *ir.Value) {
	done := k.newLabel("claimed")
	k.emitIf("!"+k.operand(v.Args[0]), "bra", "$"+done)
	record := k.record()
	claim := int(v.Imm) - (len(k.f.Sites) - k.f.Claims)
	place := k.compute(ir.I64, "add.s64", record, fmt.Sprint(kernelabi.ClaimAt(claim)))
	cause := v.Imm
	if k.f.Cooperates { // in any other kernel the claims' sites are enough to outrank the rest
		cause |= kernelabi.ClaimBit
	}
	site := k.compute(ir.I64, "mov.u64", fmt.Sprint(cause))
	top := k.topTicket()
	lo, hi := k.compute(ir.I64, "ld.param.u64", at(k.items(), 0)), k.compute(ir.I64, "ld.param.u64", at(k.items(), 8))
	k.emit("call", "claim", fmt.Sprintf("(%s, %s, %s, %s, %%item, %s, %s)", record, place, site, top, lo, hi))
	k.label(done)
	k.claims = true
}

// claimFunction leaves the lowest item's ticket in a claim's place. If it meets that of another item of this run, it reports
// the higher of the two as failed. So the second lowest is reported, in whatever order they come. That one is in this launch.
// An item above one that has failed can change nothing, and keeps away from the atomics.
var claimFunction = withLayout(`
.func claim(.reg .b64 %c_record, .reg .b64 %c_place, .reg .b64 %c_site, .reg .b64 %c_top, .reg .b64 %c_item, .reg .b64 %c_lo, .reg .b64 %c_hi)
{
	.reg .pred %c_so;
	.reg .b32 %c_word;
	.reg .b64 %c_end, %c_rank, %c_other;

	add.s64 %c_end, %c_lo, FIRST_RANK;
	sub.s64 %c_rank, %c_end, %c_item;
	ld.volatile.global.u32 %c_word, [%c_record+RANK_AT];
	cvt.u64.u32 %c_other, %c_word;
	setp.gt.u64 %c_so, %c_other, %c_rank;
	@%c_so ret;
	sub.s64 %c_other, %c_top, %c_item;
	atom.global.max.u64 %c_other, [%c_place], %c_other;
	sub.s64 %c_other, %c_top, %c_other;
	setp.ge.u64 %c_so, %c_other, %c_hi;
	@%c_so ret;
	max.u64 %c_other, %c_other, %c_item;
	sub.s64 %c_rank, %c_end, %c_other;
	shl.b64 %c_rank, %c_rank, 32;
	or.b64 %c_rank, %c_rank, %c_site;
	atom.global.max.u64 %c_other, [%c_record+FAILURE_AT], %c_rank;
	setp.ne.u64 %c_so, %c_other, 0;
	@%c_so ret;
	st.volatile.global.u64 [%c_record+LO_AT], %c_lo;
	st.volatile.global.u64 [%c_record+GATE_AT], %c_top;
	ld.volatile.global.u64 %c_other, [%c_record+FLAGS_ADDRESS_AT];
	cvta.to.global.u64 %c_other, %c_other;
	st.volatile.global.u32 [%c_other+FAILED_AT], 1;
	ret;
}
`)
