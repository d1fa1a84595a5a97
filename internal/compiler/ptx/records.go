package ptx

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// When each item stores a whole element, a warp passes its elements through shared memory, and
// stores them 512 neighbouring bytes at a time. For a photon that is ten times as fast as plain stores.
const (
	warpThreads    = 32
	wholeWarp      = "0xFFFFFFFF"
	quadBytes      = 16
	maxRecordBytes = 128
)

// findRecords notes, for each store of such an element, all the stores of that element in their order.
func (k *kernel) findRecords() {
	k.records = map[*ir.Value][]*ir.Value{}
	for _, b := range k.f.Blocks {
		var stores []*ir.Value
		var written uint32 // a bit for each word
		for _, v := range b.Values {
			if v.Op != ir.Check && v.Op != ir.Index && (!v.Op.IsAccess() || v.Mem.Space != ir.Buffer) {
				continue
			}
			words := wordsOfOwnElement(v)
			if len(stores) > 0 && (words == 0 || written&words != 0 || v.Mem != stores[0].Mem) {
				stores, written = nil, 0
			}
			if words == 0 {
				continue
			}
			stores, written = append(stores, v), written|words
			if int64(bits.OnesCount32(written)) == v.Mem.Size/4 && isForAllOrNone(k.f, b) {
				for _, store := range stores {
					k.records[store] = stores
				}
				k.tileBytes = max(k.tileBytes, kernelabi.BlockThreads*v.Mem.Size)
			}
		}
	}
}

// wordsOfOwnElement has a bit for each word that v stores, if that is in the element with the item's number.
func wordsOfOwnElement(v *ir.Value) uint32 {
	if v.Op != ir.Store || v.Cell.Size() < 4 {
		return 0
	}
	size, offset := v.Mem.Size, v.Args[0]
	if size <= quadBytes || size > maxRecordBytes || size%quadBytes != 0 || v.Offset() < 0 || v.Offset() >= size {
		return 0
	}
	isScaled := offset.Op == ir.Mul && offset.Args[1].IsConst(uint64(size)) ||
		offset.Op == ir.Shl && offset.Args[1].Op == ir.Const && 1<<offset.Args[1].Imm == size
	if !isScaled || offset.Args[0].Op != ir.Index || offset.Args[0].Args[0].Op != ir.Item {
		return 0
	}
	return (1<<(v.Cell.Size()/4) - 1) << (v.Offset() / 4)
}

// isForAllOrNone reports whether the arguments alone decide if an item that does not fail comes to the block, which is in no loop.
func isForAllOrNone(f *ir.Func, target *ir.Block) bool {
	leadsTo := func(ends ...*ir.Block) map[*ir.Block]bool {
		found := map[*ir.Block]bool{}
		for ; len(ends) > 0; ends = ends[1:] {
			if b := ends[0]; !found[b] {
				found[b], ends = true, append(ends, b.Preds...)
			}
		}
		return found
	}
	before := leadsTo(slices.Clone(target.Preds)...)
	finishes := leadsTo(slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return len(b.Succs) > 0 || alwaysFails(b) })...)
	passesBy := func(b *ir.Block) bool { return b != target && !before[b] && finishes[b] }
	return !before[target] && !slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool {
		return before[b] && slices.ContainsFunc(b.Succs, passesBy) && !isOfArguments(b.Cond, 0)
	})
}

func alwaysFails(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Check && v.Args[0].IsConst(0) })
}

func isOfArguments(v *ir.Value, depth int) bool {
	const maxDepth = 8
	isPure := v.Op == ir.Const || v.Op == ir.Length || v.Op.IsArithmetic() || v.Op == ir.Load && v.Mem.ReadOnly()
	return isPure && depth < maxDepth && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !isOfArguments(arg, depth+1) })
}

// writeRecord falls back on plain stores if a thread of the warp has ended, or the buffer is not aligned.
func (k *kernel) writeRecord(stores []*ir.Value) {
	buffer := stores[0].Mem
	apart, done := k.newLabel("apart"), k.newLabel("stored")
	isAligned := k.compute(ir.Bool, "setp.eq.s64", k.compute(ir.I64, "and.b64", k.bases[buffer], fmt.Sprint(quadBytes-1)), "0")
	ready := k.compute(ir.I32, "vote.sync.ballot.b32", isAligned, wholeWarp)
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", ready, wholeWarp), "bra", "$"+apart)
	k.storeTogether(buffer, k.wordsOf(stores))
	k.label(done)
	k.inCold(apart, func() {
		clear(k.addresses)
		for _, store := range stores {
			k.writeValue(store)
		}
		clear(k.addresses)
		k.emit("bra", "$"+done)
	})
}

func (k *kernel) wordsOf(stores []*ir.Value) []string {
	words := make([]string, stores[0].Mem.Size/4)
	for _, store := range stores {
		x, first := k.inRegister(store.Args[1]), store.Offset()/4
		if store.Cell.Size() == 4 {
			words[first] = k.compute(ir.I32, "mov.b32", x)
			continue
		}
		x = k.compute(ir.I64, "mov.b64", x)
		words[first] = k.compute(ir.I32, "cvt.u32.u64", x)
		words[first+1] = k.compute(ir.I32, "cvt.u32.u64", k.compute(ir.I64, "shr.u64", x, "32"))
	}
	return words
}

func braced(registers []string) string { return "{" + strings.Join(registers, ", ") + "}" }

func (k *kernel) storeTogether(buffer *ir.Memory, words []string) {
	word := func(instruction, x string, n int64) string { return k.compute(ir.I32, instruction, x, fmt.Sprint(n)) }
	quads, thread := buffer.Size/quadBytes, k.compute(ir.I32, "mov.u32", "%tid.x")
	lane := word("and.b32", thread, warpThreads-1)
	tile := k.compute(ir.I32, "mad.lo.u32", word("shr.u32", thread, 5), fmt.Sprint(k.tileBytes*warpThreads/kernelabi.BlockThreads), k.compute(ir.I32, "mov.u32", "tiles"))
	// place is of the warp's quad with a number. Eight quads span the banks, and the
	// exclusive or makes those of eight neighbouring elements fall in different ones.
	place := func(quad string) string {
		if quads%2 == 0 {
			quad = k.compute(ir.I32, "xor.b32", quad, word("and.b32", word("shr.u32", quad, 3), quads&-quads-1))
		}
		return k.compute(ir.I32, "mad.lo.u32", quad, fmt.Sprint(quadBytes), tile)
	}
	for q := range quads {
		k.emit("st.shared.v4.b32", at(place(word("add.s32", word("mul.lo.s32", lane, quads), q)), 0), braced(words[4*q:][:4]))
	}
	k.emit("bar.warp.sync", wholeWarp)

	own := k.compute(ir.I64, "mov.b64", "%item")
	first := k.compute(ir.I64, "sub.s64", own, k.compute(ir.I64, "cvt.u64.u32", lane))
	start := k.compute(ir.I64, "add.s64", k.bases[buffer], k.compute(ir.I64, "mul.lo.s64", first, fmt.Sprint(buffer.Size)))
	start = k.compute(ir.I64, "mad.wide.u32", lane, fmt.Sprint(quadBytes), start)
	for row := range quads {
		quad, held := word("add.s32", lane, row*warpThreads), []string{}
		for range 4 {
			held = append(held, k.newRegister(ir.I32))
		}
		k.emit("ld.shared.v4.b32", braced(held), at(place(quad), 0))
		k.emit("add.s64", "%item", first, k.compute(ir.I64, "cvt.u64.u32", word("div.u32", quad, quads)))
		k.emit("st.global.v4.b32", at(start, row*warpThreads*quadBytes), braced(held))
	}
	k.emit("mov.b64", "%item", own)
	k.emit("bar.warp.sync", wholeWarp)
}
