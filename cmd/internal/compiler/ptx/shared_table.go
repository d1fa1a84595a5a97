package ptx

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// In a loop over a small buffer, such as the centres of k-means, all the threads of a warp load the same bytes. Shared memory
// hands those out in half the time that the cache takes, and private copies already keep that path busy. So a block that has
// such copies, and thus lasts for many items, also copies that buffer there, if it fits.
//
// Each such loop is written twice, on the same registers. A generic address could serve both, but its loads are as slow as the cache's.
//
//	for k := range n { load C[k] }     →     if C was copied { for k := range n { load shared[k] } } else the loop as it was
type sharedTable struct {
	original *ir.Memory
	// inShared stands for the copy among the kernel's bases.
	inShared *ir.Memory
	at       int64
	isCopied string // a predicate
	loops    []*ir.Loop
	// inHand is the loop whose second form is being written, or nil.
	inHand *ir.Loop
}

const (
	maxSharedTableBytes = 8 << 10
	maxTableLoop        = 1000 // instructions
)

// planSharedTable chooses the first buffer that is only read, and that an innermost loop reads at the same place in all items.
func (k *kernel) planSharedTable(items *divergence.Analysis) {
	if !k.hasPrivateCopies() || k.f.Cooperates || k.tileBytes+k.privateBytes+maxSharedTableBytes > maxSharedBytes {
		return
	}
	notOnlyRead := k.f.HandlesWith(func(op ir.Op) bool { return op != ir.Load && op != ir.Length })
	t := &k.sharedTable
	for v := range k.f.Values {
		loop := k.loopOf[v.Block]
		switch {
		case v.Op != ir.Load || loop == nil || slices.Contains(t.loops, loop):
		case v.Mem.Space != ir.Buffer || v.Mem.Size%4 != 0 || slices.Contains(notOnlyRead, k.f.Handle(v.Mem)):
		case t.original != nil && t.original != v.Mem:
		case !k.invariants.IsFixed(v.Args[0]) && !items.VariesAt(v.Args[0], v.Block) && canBeWrittenTwice(loop):
			t.original, t.loops = v.Mem, append(t.loops, loop)
		}
	}
	if t.original != nil {
		t.inShared, t.at = &ir.Memory{Size: t.original.Size}, k.takeShared(maxSharedTableBytes)
	}
}

// canBeWrittenTwice leaves out the loop of lanes that refill, and a texture's sample, which takes new registers each time.
func canBeWrittenTwice(loop *ir.Loop) bool {
	isInTheWay := func(v *ir.Value) bool { return v.Op == ir.Take || v.Type == ir.Texel }
	hasObstacle := func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, isInTheWay) }
	return len(loop.Inner) == 0 && ir.Size(loop.Blocks) <= maxTableLoop && !slices.ContainsFunc(loop.Blocks, hasObstacle)
}

// copySharedTable comes before the first barrier. The buffer is not copied if an item might write it through another.
func (k *kernel) copySharedTable() {
	t, done := &k.sharedTable, k.newLabel("copied")
	words := k.word64("mul.lo.s64", k.length(t.original), fmt.Sprint(t.original.Size/4))
	fits := k.compute(ir.Bool, "setp.lt.u64", words, fmt.Sprint(maxSharedTableBytes/4+1))
	t.isCopied = k.both(fits, k.isApart(t.original))
	k.bases[t.inShared] = k.word64("add.s64", k.word64("mov.u64", "private"), fmt.Sprint(t.at))
	k.emitIf("!"+t.isCopied, "bra", "$"+done)
	k.forRows(k.word32("cvt.u32.u64", words), func(word, _ string) {
		value := k.word32("ld.global.b32", at(k.word64("mad.wide.u32", word, "4", k.bases[t.original]), 0))
		k.emit("st.shared.b32", at(k.sharedAt(word, 4), t.at), value)
	})
	k.label(done)
}

// enterSharedLoop is for a jump. If that leads into one of the loops, it takes the second form where it can.
func (k *kernel) enterSharedLoop(from, to *ir.Block) {
	if loop := k.loopOf[to]; slices.Contains(k.sharedTable.loops, loop) && !loop.Has[from] {
		k.emitIf(k.sharedTable.isCopied, "bra", "$"+secondLabel(to))
	}
}

// writeSharedLoops follows the kernel's blocks.
func (k *kernel) writeSharedLoops() {
	for _, loop := range k.sharedTable.loops {
		k.sharedTable.inHand = loop
		k.writeBlocks(loop.Blocks)
	}
	k.sharedTable.inHand = nil
}

func secondLabel(b *ir.Block) string { return b.String() + "_shared" }

// labelOf is that of a block, as seen from the code in hand.
func (k *kernel) labelOf(b *ir.Block) string {
	if loop := k.sharedTable.inHand; loop != nil && loop.Has[b] {
		return secondLabel(b)
	}
	if k.isCoarse {
		return b.String() + "_coarse"
	}
	return b.String()
}

// memoryOf gives the memory that an access reaches from the code in hand, and PTX's name for its space.
func (k *kernel) memoryOf(v *ir.Value) (memory *ir.Memory, space string) {
	if t := &k.sharedTable; t.inHand != nil && v.Mem == t.original {
		return t.inShared, "shared"
	}
	return v.Mem, spaces[v.Mem.Space]
}
