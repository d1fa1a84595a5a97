package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// AddCoarse compiles an entry in which a thread does its items side by side, as passes.Coarsen describes. It takes that code and
// the plain code, each after all the passes. The plain code follows, for the end of a launch and for a thread whose checks do not all hold.
func (m *Module) AddCoarse(coarse *passes.Coarse, plain *ir.Func, entry string) {
	k := newKernel(m, plain, entry)
	k.itemsPerThread, k.turnStride = coarse.Turns, warpThreads
	k.coarse = newKernel(m, coarse.Func, entry)
	k.coarse.listing, k.coarse.bases, k.coarse.isCoarse = k.listing, k.bases, true
	k.coarse.itemsPerThread, k.coarse.records = 1, nil // its code ends the thread, and has no shared memory
	k.write(&m.kernels)
}

// writeCoarse takes the end of the launch. %item stays the thread's first, which is the one to ask for in a poll.
func (k *kernel) writeCoarse(hi string) {
	lastPlace := k.word32("add.s32", k.placeOf("%item"), fmt.Sprint((k.itemsPerThread-1)*k.turnStride))
	k.emitIf(k.compute(ir.Bool, "setp.ge.u32", lastPlace, k.placeOf(hi)), "bra", "$item")
	k.coarse.writeBlocks(k.coarse.f.Blocks)
}

// AddByWarps compiles an entry in which an item has one warp, as passes.ByWarps describes. Each warp has its own part of the shared memory.
func (m *Module) AddByWarps(f *ir.Func, entry string) {
	k := newKernel(m, f, entry)
	k.byWarps, k.threads = true, kernelabi.BlockThreadsByWarps
	k.write(&m.kernels)
}

// startWarp gives the place of the warp's item. The exchange changes nothing, but shows the driver that all the warp's threads have one number.
func (k *kernel) startWarp() string {
	warpsOf := func(threads string) string {
		return k.word32("shr.u32", k.word32("mov.u32", threads), fmt.Sprint(log2(warpThreads)))
	}
	k.warpNumber = k.word32("shfl.sync.idx.b32", warpsOf("%tid.x"), "0", fmt.Sprint(warpThreads-1), wholeWarp)
	k.emit("mov.u32", "%member", k.lane())
	return k.word32("mad.lo.u32", k.tileNumber(), warpsOf("%ntid.x"), k.warpNumber)
}
