package ptx

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Staging. In a loop over a small table, such as the centres of k-means, all the threads of a warp load the same bytes. Shared
// memory hands those out in half the time that the cache takes, and private copies already keep that path busy. So a block that
// has such copies, and thus lasts for many items, also copies the table there, if it fits. Its loads take generic addresses, which may be in either place.

const maxStagedBytes = 8 << 10

// planStaging chooses the first buffer that is only read, and that a loop reads at the same place in all items.
func (k *kernel) planStaging(items *divergence.Analysis) {
	if !k.hasPrivateCopies() || k.tileBytes+k.privateBytes+maxStagedBytes > maxSharedBytes {
		return
	}
	notOnlyRead := k.f.HandlesWith(func(op ir.Op) bool { return op != ir.Load && op != ir.Length })
	for v := range k.f.Values {
		isCandidate := v.Op == ir.Load && v.Mem.Space == ir.Buffer && v.Mem.Size%4 == 0 && !slices.Contains(notOnlyRead, k.f.Handle(v.Mem))
		if isCandidate && k.loopOf[v.Block] != nil && !k.invariants.IsFixed(v.Args[0]) && !items.VariesAt(v.Args[0], v.Block) {
			k.staged, k.stagedAt = v.Mem, k.takeShared(maxStagedBytes)
			return
		}
	}
}

// stage comes before the first barrier. The table stays where it is if an item might write it through another buffer.
func (k *kernel) stage() {
	table, done := k.staged, k.newLabel("staged")
	words := k.word64("mul.lo.s64", k.length(table), fmt.Sprint(table.Size/4))
	fits := k.both(k.compute(ir.Bool, "setp.lt.u64", words, fmt.Sprint(maxStagedBytes/4+1)), k.isApart(table))
	generic := k.word64("ld.param.u64", at(k.args(), table.At))
	k.emitIf("!"+fits, "bra", "$"+done)
	k.forRows(k.word32("cvt.u32.u64", words), func(word, _ string) {
		value := k.word32("ld.global.b32", at(k.word64("mad.wide.u32", word, "4", k.bases[table]), 0))
		k.emit("st.shared.b32", at(k.sharedAt(word, 4), k.stagedAt), value)
	})
	k.emit("add.s64", generic, k.word64("cvta.shared.u64", k.word64("mov.u64", "private")), fmt.Sprint(k.stagedAt))
	k.label(done)
	k.bases[table] = generic
}

// spaceOf is the part of an access's instruction that says where a memory is.
func (k *kernel) spaceOf(m *ir.Memory) string {
	if m == k.staged {
		return ""
	}
	return "." + spaces[m.Space]
}
