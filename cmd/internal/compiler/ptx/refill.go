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
// A lane for which no item is left stays idle, and the warp ends when all its lanes are.
func (k *kernel) writeTake(v *ir.Value) {
	ballot := func(predicate string) string { return k.word32("vote.sync.ballot.b32", predicate, wholeWarp) }
	isIdle, taken, done := k.operand(v.Args[0]), k.operand(v), k.newLabel("taken")
	idle := ballot(isIdle)
	k.emit("mov.b64", taken, "-1")
	k.emit("add.s32", k.waste, k.waste, k.word32("popc.b32", idle))
	k.emitIf(k.compute(ir.Bool, "setp.lt.u32", k.waste, fmt.Sprint(v.Imm)), "bra", "$"+done)

	turn := k.word32("add.s32", k.dealt, k.word32("popc.b32", k.word32("and.b32", idle, k.word32("mov.u32", "%lanemask_lt"))))
	threads := k.word32("mul.lo.s32", k.word32("mov.u32", "%nctaid.x"), fmt.Sprint(kernelabi.BlockThreads))
	firstRow := k.word32("and.b32", k.firstPlace(), fmt.Sprint(-warpThreads))
	inFirstRow := k.word32("add.s32", firstRow, k.word32("and.b32", turn, fmt.Sprint(warpThreads-1)))
	place := k.word32("mad.lo.u32", k.word32("shr.u32", turn, "5"), threads, inFirstRow)
	starts := k.both(isIdle, k.compute(ir.Bool, "setp.lt.u32", place, k.itemCount()))
	k.emit("add.s32", k.dealt, k.dealt, k.word32("popc.b32", ballot(starts)))
	k.emit("mov.u32", k.waste, "0")
	busy := ballot(k.compute(ir.Bool, "or.pred", starts, k.compute(ir.Bool, "not.pred", isIdle)))
	k.leaveTile(k.compute(ir.Bool, "setp.eq.u32", busy, "0"))
	k.emitIf("!"+starts, "bra", "$"+done)

	k.emit("add.s64", "%item", k.word64("ld.param.u64", at(k.items(), 0)), k.word64("cvt.u64.u32", place))
	k.emit("mov.b64", taken, "%item")
	k.label(done)
}
