package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
)

// AddCoarse compiles an entry in which a thread does its items side by side, as passes.Coarsen describes. It takes that code and
// the plain code, each after all the passes. The plain code follows, for the end of a launch and for a thread whose checks do not all hold.
// Only the plain code's start is written, so the coarse code may have nothing that needs one of its own: no local memory, private copy or refilling.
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
