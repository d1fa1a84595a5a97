package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// writeReserve takes a slot of the block's own stripe. The driver makes one atomic operation of those of a warp, since they have one address.
func (k *kernel) writeReserve(v *ir.Value) {
	counts := k.globalAddress(v.Mem.At + (kernelabi.ListCounts-kernelabi.ListStaged)*kernelabi.BufferBytes)
	stripe := k.word32("and.b32", k.word32("mov.u32", "%ctaid.x"), fmt.Sprint(kernelabi.Stripes-1))
	counter := k.word64("mad.wide.u32", stripe, fmt.Sprint(kernelabi.StripeCountBytes), counts)
	taken := k.word64("atom.global.add.u64", at(counter, kernelabi.StripeCountBytes), "1")
	slots := k.word64("shr.u64", k.length(v.Mem), fmt.Sprint(log2(kernelabi.Stripes)))
	k.emit("mad.lo.s64", k.operand(v), k.word64("cvt.u64.u32", stripe), slots, taken)
	k.rarely(k.compute(ir.Bool, "setp.ge.u64", taken, slots), func() {
		k.emit("call", "("+k.operand(v)+")", "reserve_elsewhere", fmt.Sprintf("(%s, %s)", counts, slots))
		k.reserves = true
	})
}

// reserveElsewhere tries each stripe that is not yet full. If all are, it counts the record, and gives −1.
var reserveElsewhere = withLayout(`
.func (.reg .b64 %e_slot) reserve_elsewhere(.reg .b64 %e_counts, .reg .b64 %e_slots)
{
	.reg .pred %e_so;
	.reg .b32 %e_stripe;
	.reg .b64 %e_counter, %e_taken;

	mov.u32 %e_stripe, STRIPES;
$next_stripe:
	setp.eq.u32 %e_so, %e_stripe, 0;
	@%e_so bra $no_stripe;
	mad.wide.u32 %e_counter, %e_stripe, STRIPE_COUNT_BYTES, %e_counts;
	sub.s32 %e_stripe, %e_stripe, 1;
	ld.volatile.global.u64 %e_taken, [%e_counter];
	setp.ge.u64 %e_so, %e_taken, %e_slots;
	@%e_so bra $next_stripe;
	atom.global.add.u64 %e_taken, [%e_counter], 1;
	setp.ge.u64 %e_so, %e_taken, %e_slots;
	@%e_so bra $next_stripe;
	cvt.u64.u32 %e_slot, %e_stripe;
	mad.lo.s64 %e_slot, %e_slot, %e_slots, %e_taken;
	ret;
$no_stripe:
	red.global.add.u64 [%e_counts+APPENDED_AT], 1;
	mov.b64 %e_slot, -1;
	ret;
}
`)
