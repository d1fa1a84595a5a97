package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// This file adds terms to the digits of a tally, as package digits does on the host.

func formOf(t target) digits.Form {
	if t.operand == ir.F32 {
		return digits.OfFloat32
	}
	return digits.OfFloat64
}

func (k *kernel) cellsOf(t target) string {
	return k.word64("ld.param.u64", at(k.args(), t.memory.At+digits.CellsAt))
}

// isExact is the predicate that a tally has no quantum.
func (k *kernel) isExact(t target) string {
	return k.compute(ir.Bool, "setp.eq.u64", k.word64("ld.param.u64", at(k.args(), t.memory.At+digits.ScalesAt)), "0")
}

// wordFor is the number of a cell's word in a plane, which is given in 32 bits.
func (k *kernel) wordFor(t target, plane, cell string) string {
	return k.word64("mad.lo.s64", k.word64("cvt.u64.u32", plane), k.cellsOf(t), cell)
}

func (k *kernel) writeTally(v *ir.Value) {
	t, cell, x := targetOf(v), k.inRegister(v.Args[0]), k.inRegister(v.Args[1])
	add := func(word, amount string) {
		if c := k.cacheOf[v]; c != nil {
			k.updateCached(c, word, amount)
			return
		}
		done := k.newLabel("added")
		k.skipZero(t, amount, done)
		k.updateWord(t, word, amount)
		k.label(done)
	}
	if c := k.columnsOf[v]; c != nil {
		exactly := func() {
			term := k.fieldsOf(t, x)
			k.rarely(k.compute(ir.Bool, "setp.eq.u32", term.exponent, term.notFinite()), func() { k.noteInfinities(t, cell, x) })
			k.addToColumns(c, k.split(term))
		}
		if k.isPlain {
			exactly()
		} else {
			k.unlessRarely("!"+k.isExact(t), exactly, func() { add(cell, k.quanta(t, x)) })
		}
		return
	}

	// One test sets aside both what is not finite and every term of a tally with a quantum.
	term := k.fieldsOf(t, x)
	isUnusual := k.compute(ir.Bool, "setp.ge.u32", term.exponent, k.word32("selp.b32", term.notFinite(), "0", k.isExact(t)))
	// Either way gives a word and an amount. An exact float64 first adds to the digit below that word.
	word, amount := k.newRegister(ir.I64), k.newRegister(ir.I64)
	k.unlessRarely(isUnusual, func() {
		split, spacing := k.split(term), formOf(t).Spacing
		shift := k.word32("and.b32", split.position, fmt.Sprint(spacing-1))
		k.emit("mov.b64", word, k.wordFor(t, k.word32("shr.u32", split.position, fmt.Sprint(log2(int64(spacing)))), cell))
		if t.operand == ir.F32 {
			k.emit("mul.wide.s32", amount, split.significand, k.word32("shl.b32", "1", shift))
			return
		}
		add(word, k.word64("and.b64", k.word64("shl.b64", split.significand, shift), "0xFFFFFFFF"))
		k.emit("add.s64", word, word, k.cellsOf(t))
		k.emit("shr.s64", amount, split.significand, k.word32("sub.s32", fmt.Sprint(spacing), shift))
	}, func() {
		isExact, noted := k.isExact(t), k.newLabel("noted")
		k.emit("mov.b64", word, cell)
		k.emit("selp.b64", amount, "0", k.quanta(t, x), isExact)
		k.emitIf("!"+isExact, "bra", "$"+noted)
		k.noteInfinities(t, cell, x)
		k.label(noted)
	})
	add(word, amount)
}

// skipZero goes to a label if the amount for a tally's word is zero, which is common enough to spare the memory.
func (k *kernel) skipZero(t target, amount, label string) {
	if t.op == ir.Tally {
		k.emitIf(k.compute(ir.Bool, "setp.eq.s64", amount, "0"), "bra", "$"+label)
	}
}

// termFields has the registers of a term's bits, of those without the sign, and of its exponent's field in 32 bits.
type termFields struct {
	word                      ir.Type
	fractionBits              int
	bits, magnitude, exponent string
}

func (k *kernel) fieldsOf(t target, x string) termFields {
	f := termFields{word: t.operand.Integer(), fractionBits: map[ir.Type]int{ir.F32: 23, ir.F64: 52}[t.operand]}
	f.bits = k.compute(f.word, move(f.word), x)
	f.magnitude = k.integer(f.word, "and.b", f.bits, literal(f.word, f.word.SignBit()-1))
	f.exponent = k.integer(f.word, "shr.u", f.magnitude, fmt.Sprint(f.fractionBits))
	if f.word == ir.I64 {
		f.exponent = k.word32("cvt.u32.u64", f.exponent)
	}
	return f
}

// notFinite is the exponent of an infinity or a NaN.
func (f termFields) notFinite() string { return fmt.Sprint(f.word.Mask() >> 1 >> f.fractionBits) }

// splitTerm is a term as significand·2^position, in the tally's units. The significand has the term's sign and width.
type splitTerm struct{ significand, position string }

// split may be given a term that is not finite. What that adds to the digits does not matter.
func (k *kernel) split(f termFields) splitTerm {
	word := f.word
	position := k.word32("max.u32", f.exponent, "1")
	excess := k.word32("sub.s32", position, "1") // which leaves the leading 1 of a normal number
	if word == ir.I64 {
		excess = k.word64("cvt.u64.u32", excess)
	}
	magnitude := k.integer(word, "sub.s", f.magnitude, k.integer(word, "shl.b", excess, fmt.Sprint(f.fractionBits)))
	isNegative := k.compute(ir.Bool, fmt.Sprint("setp.lt.s", word.Bits()), f.bits, "0")
	return splitTerm{k.integer(word, "selp.b", k.integer(word, "sub.s", "0", magnitude), magnitude, isNegative), position}
}

func (k *kernel) noteInfinities(t target, cell, x string) {
	less, zero := fmt.Sprint("setp.lt.f", t.operand.Bits()), literal(t.operand, 0)
	met := k.word64("selp.b64", fmt.Sprint(digits.MinusInfinity), fmt.Sprint(digits.PlusInfinity|digits.MinusInfinity), k.compute(ir.Bool, less, x, zero))
	met = k.word64("selp.b64", fmt.Sprint(digits.PlusInfinity), met, k.compute(ir.Bool, less, zero, x))
	word := k.word64("mad.lo.s64", k.cellsOf(t), fmt.Sprint(formOf(t).Count), cell)
	k.emit("red.global.or.b64", at(k.wordAddress(t, word), 0), met)
}

// quanta is digits.Shape.Quanta.
func (k *kernel) quanta(t target, x string) string {
	if t.operand == ir.F32 {
		x = k.compute(ir.F64, "cvt.f64.f32", x)
	}
	for scale := range int64(2) {
		x = k.compute(ir.F64, "mul.rn.f64", x, k.compute(ir.F64, "ld.param.f64", at(k.args(), t.memory.At+digits.ScalesAt+8*scale)))
	}
	return k.word64("cvt.rni.s64.f64", x)
}

// wraps is the predicate that the signed sum of x and y overflows.
func (k *kernel) wraps(word ir.Type, x, y string) string {
	sum := k.integer(word, "add.s", x, y)
	signs := k.integer(word, "and.b", k.integer(word, "xor.b", x, sum), k.integer(word, "xor.b", y, sum))
	return k.compute(ir.Bool, fmt.Sprint("setp.lt.s", word.Bits()), signs, "0")
}

// carryIfWrapped follows the addition of an amount to a word.
func (k *kernel) carryIfWrapped(t target, word, amount, hasWrapped string) {
	k.rarely(hasWrapped, func() {
		planes := k.word64("selp.b64", fmt.Sprint(formOf(t).CarryStep()), fmt.Sprint(digits.OfQuantum.CarryStep()), k.isExact(t))
		stride := k.word64("mul.lo.s64", k.word64("shl.b64", planes, "3"), k.cellsOf(t))
		k.emit("call", "carry", fmt.Sprintf("(%s, %s, %s)", k.wordAddress(t, word), stride, amount))
		k.carries = true
	})
}

// carryFunction adds 1, or −1 if the amount is negative, to the digit that is a stride on from a place, and further on while that wraps too.
const carryFunction = `
.func carry(.reg .b64 %k_place, .reg .b64 %k_stride, .reg .b64 %k_amount)
{
	.reg .pred %k_so;
	.reg .b64 %k_at, %k_one, %k_edge, %k_old;

	setp.lt.s64 %k_so, %k_amount, 0;
	selp.b64 %k_one, -1, 1, %k_so;
	selp.b64 %k_edge, 0x8000000000000000, 0x7FFFFFFFFFFFFFFF, %k_so;
	mov.b64 %k_at, %k_place;
$carry_on:
	add.s64 %k_at, %k_at, %k_stride;
	atom.global.add.u64 %k_old, [%k_at], %k_one;
	setp.eq.u64 %k_so, %k_old, %k_edge;
	@%k_so bra $carry_on;
	ret;
}
`
