package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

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
