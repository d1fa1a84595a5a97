package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// A kernel that refills its lanes is launched with only as many blocks as the card holds. Its warps take the items in rows
// of 32, by turns, so each has an even share and needs no atomic counter. A warp deals its own out to its lanes in rising order.

// refilling is the registers of a warp's state, which are the same in all its threads.
type refilling struct {
	dealt string // items so far
	waste string // turns that lanes have been idle since
}

func (k *kernel) startRefilling() {
	k.refilling = refilling{dealt: k.compute(ir.I32, "mov.u32", "0"), waste: k.compute(ir.I32, "mov.u32", "0")}
}

// writeTake waits until the idle lanes have lost as much as it costs the others to watch them start.
func (k *kernel) writeTake(v *ir.Value) {
	word := func(instruction string, operands ...string) string {
		return k.compute(ir.I32, instruction, operands...)
	}
	isIdle, taken, done := k.operand(v.Args[0]), k.operand(v), k.newLabel("taken")
	idle := word("vote.sync.ballot.b32", isIdle, wholeWarp)
	count := word("popc.b32", idle)
	k.emit("mov.b64", taken, "-1")
	k.emit("add.s32", k.waste, k.waste, count)
	k.emitIf(k.compute(ir.Bool, "setp.lt.u32", k.waste, fmt.Sprint(v.Imm)), "bra", "$"+done)

	turn := word("add.s32", k.dealt, word("popc.b32", word("and.b32", idle, word("mov.u32", "%lanemask_lt"))))
	k.emit("add.s32", k.dealt, k.dealt, count)
	k.emit("mov.u32", k.waste, "0")
	k.emitIf("!"+isIdle, "bra", "$"+done)

	threads := word("mul.lo.s32", word("mov.u32", "%nctaid.x"), fmt.Sprint(kernelabi.BlockThreads))
	firstRow := word("and.b32", k.firstPlace(), fmt.Sprint(-warpThreads))
	place := word("mad.lo.u32", word("shr.u32", turn, "5"), threads, word("add.s32", firstRow, word("and.b32", turn, fmt.Sprint(warpThreads-1))))
	k.emitIf(k.compute(ir.Bool, "setp.ge.u32", place, k.placeOf(k.compute(ir.I64, "ld.param.u64", at(k.items(), 8)))), "ret")
	k.emit("add.s64", "%item", k.compute(ir.I64, "ld.param.u64", at(k.items(), 0)), k.compute(ir.I64, "cvt.u64.u32", place))
	k.emit("mov.b64", taken, "%item")
	k.label(done)
}
