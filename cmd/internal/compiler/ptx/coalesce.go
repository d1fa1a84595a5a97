package ptx

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// This file coalesces stores. When each item stores a whole element, a warp passes its elements through shared memory, and
// stores them 512 neighbouring bytes at a time. For a photon that is ten times as fast as plain stores.
//
//	st.global.f32 [Out+64*i+0] ...          st.shared.v4 [tile+64*lane] ...         4 times
//	                16 times          →     bar.warp.sync
//	                                        ld.shared.v4, st.global.v4 [Out+16*lane] ...    4 times
const (
	quadBytes      = 16
	maxRecordBytes = 128
)

// findRecords notes, for each store of such an element, all the stores of that element in their order.
func (k *kernel) findRecords() {
	if k.records = (map[*ir.Value][]*ir.Value{}); k.f.Cooperates {
		return
	}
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
			if int64(bits.OnesCount32(written)) == v.Mem.Size/4 && isReachedUniformly(k.f, b) {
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
	if factor, _ := offset.Factor(); factor != size || !isItem(offset.Args[0]) {
		return 0
	}
	return (1<<(v.Cell.Size()/4) - 1) << (v.Offset() / 4)
}

// isItem looks through a check, and through the narrowing of an item that is small.
func isItem(v *ir.Value) bool {
	if v.Op == ir.ZeroExtend && v.Args[0].Op == ir.Index && v.Args[0].Args[0].Op == ir.Low {
		item := v.Args[0].Args[0].Args[0]
		return item.Op == ir.Item && item.Small
	}
	return v.Op == ir.Item || v.Op == ir.Index && v.Args[0].Op == ir.Item
}

// writeRecord falls back on plain stores if a thread of the warp has ended or may have a NaN to fix, or the buffer is not aligned.
func (k *kernel) writeRecord(stores []*ir.Value) {
	buffer := stores[0].Mem
	plain, done := k.newLabel("plain"), k.newLabel("stored")
	isReady := k.compute(ir.Bool, "setp.eq.s64", k.compute(ir.I64, "and.b64", k.bases[buffer], fmt.Sprint(quadBytes-1)), "0")
	words, unfixed := k.wordsOf(stores)
	if len(unfixed) > 0 {
		sum := unfixed[0] // which is a NaN if any is
		for pair := range slices.Chunk(unfixed[1:], 2) {
			sum = k.compute(ir.F32, "fma.rn.f32", pair[0], pair[len(pair)-1], sum)
		}
		isReady = k.compute(ir.Bool, "and.pred", isReady, k.compute(ir.Bool, "setp.eq.f32", sum, sum))
	}
	if k.hasPrivateCopies() { // a thread past the last item has not ended, but waits elsewhere, and so cannot vote
		lastOfWarp := k.word32("or.b32", k.placeOf("%item"), fmt.Sprint(warpThreads-1))
		k.emitIf(k.compute(ir.Bool, "setp.ge.u32", lastOfWarp, k.itemCount()), "bra", "$"+plain)
	}
	ready := k.compute(ir.I32, "vote.sync.ballot.b32", isReady, wholeWarp)
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", ready, wholeWarp), "bra", "$"+plain)
	k.storeCoalesced(buffer, words)
	k.label(done)
	k.inCold(plain, func() {
		clear(k.addresses)
		for _, store := range stores {
			if fix := store.Args[1]; fix.Op == ir.FixNaN { // again, so that the usual path may do without
				again := *store
				again.Args = []*ir.Value{store.Args[0], k.f.NewValue(*fix)}
				store = &again
				k.writeValue(store.Args[1])
			}
			k.writeValue(store)
		}
		clear(k.addresses)
		k.emit("bra", "$"+done)
	})
}

// wordsOf leaves out the fixing of each float32, and lists those.
func (k *kernel) wordsOf(stores []*ir.Value) (words, unfixed []string) {
	words = make([]string, stores[0].Mem.Size/4)
	for _, store := range stores {
		data, first := store.Args[1], store.Offset()/4
		if data.Op == ir.FixNaN && data.Type == ir.F32 {
			data = data.Args[0]
			unfixed = append(unfixed, k.inRegister(data))
		}
		x := k.inRegister(data)
		if store.Cell.Size() == 4 {
			words[first] = k.compute(ir.I32, "mov.b32", x)
			continue
		}
		x = k.compute(ir.I64, "mov.b64", x)
		words[first] = k.compute(ir.I32, "cvt.u32.u64", x)
		words[first+1] = k.compute(ir.I32, "cvt.u32.u64", k.compute(ir.I64, "shr.u64", x, "32"))
	}
	return words, unfixed
}

func braced(registers []string) string { return "{" + strings.Join(registers, ", ") + "}" }

func (k *kernel) storeCoalesced(buffer *ir.Memory, words []string) {
	word := func(instruction, x string, n int64) string { return k.compute(ir.I32, instruction, x, fmt.Sprint(n)) }
	quads, thread := buffer.Size/quadBytes, k.compute(ir.I32, "mov.u32", "%tid.x")
	lane := word("and.b32", thread, warpThreads-1)
	tile := k.compute(ir.I32, "mad.lo.u32", word("shr.u32", thread, 5), fmt.Sprint(k.tileBytes*warpThreads/kernelabi.BlockThreads), k.compute(ir.I32, "mov.u32", "tiles"))
	// place is of the warp's quad with a number. Eight quads span the banks, and the
	// exclusive or makes those of eight neighbouring elements fall in different ones. It repeats after 32 quads.
	place := func(quad string) string {
		if quads%2 == 0 {
			quad = k.compute(ir.I32, "xor.b32", quad, word("and.b32", word("shr.u32", quad, 3), min(quads&-quads, 4)-1))
		}
		return k.compute(ir.I32, "mad.lo.u32", quad, fmt.Sprint(quadBytes), tile)
	}
	ownFirst := word("mul.lo.s32", lane, quads)
	for q := range quads {
		target := word("xor.b32", place(ownFirst), q*quadBytes)
		if bits.OnesCount64(uint64(quads)) > 1 {
			target = place(word("add.s32", ownFirst, q))
		}
		k.emit("st.shared.v4.b32", at(target, 0), braced(words[4*q:][:4]))
	}
	k.emit("bar.warp.sync", wholeWarp)

	own := k.compute(ir.I64, "mov.b64", "%item")
	first := k.compute(ir.I64, "sub.s64", own, k.compute(ir.I64, "cvt.u64.u32", lane))
	start := k.compute(ir.I64, "add.s64", k.bases[buffer], k.compute(ir.I64, "mul.lo.s64", first, fmt.Sprint(buffer.Size)))
	start = k.compute(ir.I64, "mad.wide.u32", lane, fmt.Sprint(quadBytes), start)
	inRow, store := place(lane), "st.global.v4.b32"
	if len(k.f.Used(ir.Memo)) > 0 { // the output should leave the cache before what a Segment searches does
		store = "st.global.cs.v4.b32"
	}
	for row := range quads {
		quad, held := word("add.s32", lane, row*warpThreads), []string{}
		for range 4 {
			held = append(held, k.newRegister(ir.I32))
		}
		k.emit("ld.shared.v4.b32", braced(held), at(inRow, row*warpThreads*quadBytes))
		k.emit("add.s64", "%item", first, k.compute(ir.I64, "cvt.u64.u32", word("div.u32", quad, quads)))
		k.emit(store, at(start, row*warpThreads*quadBytes), braced(held))
	}
	k.emit("mov.b64", "%item", own)
	k.emit("bar.warp.sync", wholeWarp)
}
