package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// atomics are the operations on integers, and on the keys of floats, each but for its width.
var atomics = map[ir.Op]string{
	ir.AtomicAdd: "add.u", ir.AtomicAnd: "and.b", ir.AtomicOr: "or.b",
	ir.AtomicMinS: "min.s", ir.AtomicMinU: "min.u", ir.AtomicFMin: "min.s",
	ir.AtomicMaxS: "max.s", ir.AtomicMaxU: "max.u", ir.AtomicFMax: "max.s",
}

func (t target) instruction() string { return fmt.Sprint(atomics[t.op], t.wordType().Bits()) }

// identity is the operand that changes nothing.
func (t target) identity() string {
	word := t.wordType()
	identities := map[string]uint64{"and.b": word.Mask(), "min.u": word.Mask(), "min.s": word.SignBit() - 1, "max.s": word.SignBit()}
	return literal(word, identities[atomics[t.op]])
}

func (k *kernel) writeAtomic(v *ir.Value) {
	t, c := targetOf(v), k.cacheOf[v]
	inMemory := func() { k.updateInMemory(t, k.addressOf(v, v.Offset()), k.operand(v.Args[1])) }
	if t.operand.IsFloat() && v.Mem.Space == ir.Shared && v.Args[0].Op == ir.Const {
		k.updateOnceForWarp(t, k.addressOf(v, v.Offset()), k.inRegister(v.Args[1]))
		return
	}
	if c == nil {
		inMemory()
		return
	}
	gather := func() {
		if h := k.heldOf[v]; h != nil {
			k.updateHeld(h, k.gatheredForm(v))
		} else {
			k.updateCached(c, k.wordOf(v, k.inRegister(v.Args[0])), k.gatheredForm(v))
		}
	}
	if c.isApart == "" || k.isPlain {
		gather()
		return
	}
	k.unlessRarely("!"+c.isApart, gather, inMemory)
}

// updateOnceForWarp is for the extreme of floats, at a place that all threads share. If the whole warp is here, its threads first find
// their own extreme, by exchanges in a butterfly, and the first alone goes on. For integers the driver does the like by itself.
func (k *kernel) updateOnceForWarp(t target, place, x string) {
	apart, done := k.newLabel("apart"), k.newLabel("passed")
	extreme := k.compute(t.operand, move(t.operand), x)
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", k.word32("activemask.b32"), wholeWarp), "bra", "$"+apart)
	for lanes := warpThreads / 2; lanes > 0; lanes /= 2 {
		own := k.compute(t.operand, move(t.operand), extreme)
		k.writeExtreme(t.op.Combiner(), t.operand, extreme, own, k.exchanged(t.operand, own, lanes))
	}
	lane := k.word32("and.b32", k.word32("mov.u32", "%tid.x"), fmt.Sprint(warpThreads-1))
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", lane, "0"), "bra", "$"+done)
	k.label(apart)
	k.updateInMemory(t, place, extreme)
	k.label(done)
}

// exchanged is the float x of the thread whose lane differs from this one's in the given bits.
func (k *kernel) exchanged(t ir.Type, x string, laneBits int) string {
	exchange := func(word string) string {
		return k.word32("shfl.sync.bfly.b32", word, fmt.Sprint(laneBits), fmt.Sprint(warpThreads-1), wholeWarp)
	}
	if t == ir.F32 {
		return k.compute(t, "mov.b32", exchange(k.word32("mov.b32", x)))
	}
	bits := k.word64("mov.b64", x)
	low, high := exchange(k.word32("cvt.u32.u64", bits)), exchange(k.word32("cvt.u32.u64", k.word64("shr.u64", bits, "32")))
	return k.compute(t, "mov.b64", k.word64("or.b64", k.word64("shl.b64", k.word64("cvt.u64.u32", high), "32"), k.word64("cvt.u64.u32", low)))
}

// wordOf is the number of an access's cell. It takes the variable part of the offset.
func (k *kernel) wordOf(access *ir.Value, offset string) string {
	offset = k.word64("add.s64", offset, literal(ir.I64, access.Imm))
	return k.word64("shr.u64", offset, fmt.Sprint(log2(access.Cell.Size())))
}

// gatheredForm is an operand as the private copies have it. For a float that is its key: an integer of the same order, in which a NaN wins.
func (k *kernel) gatheredForm(v *ir.Value) string {
	t, x := targetOf(v), k.inRegister(v.Args[1])
	if !t.operand.IsFloat() {
		return x
	}
	word, ofNaN := t.wordType(), t.wordType().SignBit()
	if v.Op == ir.AtomicFMax {
		ofNaN--
	}
	isNaN := k.compute(ir.Bool, fmt.Sprint("setp.nan.f", word.Bits()), x, x)
	return k.compute(word, fmt.Sprint("selp.b", word.Bits()), literal(word, ofNaN), k.flipIfNegative(word, k.compute(word, move(word), x)), isNaN)
}

// flipIfNegative turns a float's bits into its key, and back.
func (k *kernel) flipIfNegative(word ir.Type, x string) string {
	sign := k.integer(word, "shr.s", x, fmt.Sprint(word.Bits()-1))
	return k.integer(word, "xor.b", x, k.integer(word, "shr.u", sign, "1"))
}

// updateInMemory is an atomic operation in device memory, or on a shared variable. PTX has none for the extremes of floats, which take a loop of
// compare-and-swap. The comment tells the PTX runner what that is for.
func (k *kernel) updateInMemory(t target, place, x string) {
	space, scope := spaces[t.memory.Space], "gpu"
	if t.memory.Space == ir.Shared {
		scope = "cta"
	}
	if !t.operand.IsFloat() {
		k.emit("red."+space+"."+t.instruction(), place, x)
		return
	}
	word, again, done := t.wordType(), k.newLabel("swap"), k.newLabel("swapped")
	fmt.Fprintf(k.out, "\t// atomically takes the %v\n", t.op.Combiner())
	old := k.integer(word, "ld.relaxed."+scope+"."+space+".b", place)
	k.label(again)
	oldFloat := k.compute(t.operand, move(word), old)
	extreme := k.compute(t.operand, fmt.Sprintf("%.3s.f%d", atomics[t.op], word.Bits()), oldFloat, x)
	isNaN := k.compute(ir.Bool, fmt.Sprint("setp.nan.f", word.Bits()), oldFloat, x)
	updated := k.integer(word, "selp.b", literal(word, t.operand.NaN()), k.compute(word, move(word), extreme), isNaN)
	k.emitIf(k.compute(ir.Bool, fmt.Sprint("setp.eq.u", word.Bits()), updated, old), "bra", "$"+done)
	seen := k.integer(word, "atom."+space+".cas.b", place, old, updated)
	isLate := k.compute(ir.Bool, fmt.Sprint("setp.ne.u", word.Bits()), seen, old)
	k.emit(move(word), old, seen)
	k.emitIf(isLate, "bra", "$"+again)
	k.label(done)
}

// held gathers a thread's atomic operations on one fixed cell.
type held struct {
	first           *ir.Value // of those operations
	value, hasValue string
}

func (k *kernel) planHeld(v *ir.Value) bool {
	for _, h := range k.held {
		if targetOf(h.first) == targetOf(v) && h.first.Args[0] == v.Args[0] && h.first.Imm == v.Imm {
			k.heldOf[v] = h
		}
	}
	if k.heldOf[v] == nil && len(k.held) < maxHeld {
		k.heldOf[v] = &held{first: v}
		k.held = append(k.held, k.heldOf[v])
	}
	return k.heldOf[v] != nil
}

func (k *kernel) clearHeld(h *held) {
	t := targetOf(h.first)
	h.value, h.hasValue = k.compute(t.wordType(), move(t.wordType()), t.identity()), k.compute(ir.Bool, "mov.pred", "0")
}

func (k *kernel) updateHeld(h *held, x string) {
	t := targetOf(h.first)
	if test, isSigned := map[string]string{"min.s32": "setp.lt.s32", "max.s32": "setp.gt.s32"}[t.instruction()]; isSigned { // see writeArithmetic
		k.emit("selp.b32", h.value, x, h.value, k.compute(ir.Bool, test, x, h.value))
	} else {
		k.emit(t.instruction(), h.value, h.value, x)
	}
	k.emit("mov.pred", h.hasValue, "1")
}

func (k *kernel) emptyHeld(h *held) {
	done := k.newLabel("emptied")
	k.emitIf("!"+h.hasValue, "bra", "$"+done)
	k.updateCached(k.cacheOf[h.first], k.wordOf(h.first, k.again(h.first.Args[0])), h.value)
	k.label(done)
}
