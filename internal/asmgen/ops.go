package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var (
	plain     = stepForm{lastInMemory: true}
	commuting = stepForm{lastInMemory: true, commutes: true}
	inPlace   = stepForm{lastInMemory: true, inPlace: true}
)

const noImmediate = -1

// op is one instruction, with its inputs in Intel's order.
func (k *kernel) op(opcode string, immediate int, form stepForm, in ...*vec) *vec {
	return k.value(fmt.Sprint(opcode, immediate), form, func(out operand.Op, in []operand.Op) {
		operands := []operand.Op{out}
		if form.inPlace {
			in = in[1:]
		}
		operands = append(operands, in...)
		if immediate != noImmediate {
			operands = append(operands, operand.U8(immediate))
		}
		slices.Reverse(operands)
		k.asm(opcode, operands...)
	}, in...)
}

func (k *kernel) load(opcode string, from operand.Op) *vec {
	return k.value(opcode+from.Asm(), stepForm{}, func(out operand.Op, _ []operand.Op) { k.asm(opcode, from, out) })
}

// Values that are the same in every iteration.

func (k *kernel) u32(x uint32) *vec  { return k.load("VPBROADCASTD", k.constants.place(x)) }
func (k *kernel) f32(x float32) *vec { return k.u32(math.Float32bits(x)) }

// arg broadcasts 32-bit word i of a field.
func (k *kernel) arg(field string, i int) *vec { return k.load("VPBROADCASTD", k.field(field, 4*i)) }

// word broadcasts a half of the uint64 parameter.
func (k *kernel) word(half int) *vec {
	return k.value(fmt.Sprint("word", half), stepForm{}, func(out operand.Op, _ []operand.Op) {
		bounce := k.newSlot()
		k.asm("MOVQ", wordReg, bounce)
		k.asm("VPBROADCASTD", bounce.Offset(4*half), out)
	})
}

func (k *kernel) perLane(value func(lane int) int) *vec {
	words := make([]uint32, k.lanes)
	for lane := range words {
		words[lane] = uint32(value(lane))
	}
	return k.load("VMOVUPS", k.constants.place(words...))
}

// Float arithmetic, each operation rounded once.

func (a *vec) add(b *vec) *vec { return a.k.op("VADDPS", noImmediate, commuting, a, b) }
func (a *vec) sub(b *vec) *vec { return a.k.op("VSUBPS", noImmediate, plain, a, b) }
func (a *vec) mul(b *vec) *vec { return a.k.op("VMULPS", noImmediate, commuting, a, b) }
func (a *vec) div(b *vec) *vec { return a.k.op("VDIVPS", noImmediate, plain, a, b) }
func (a *vec) max(b *vec) *vec { return a.k.op("VMAXPS", noImmediate, plain, a, b) }
func (a *vec) min(b *vec) *vec { return a.k.op("VMINPS", noImmediate, plain, a, b) }
func (a *vec) sqrt() *vec      { return a.k.op("VSQRTPS", noImmediate, plain, a) }
func (a *vec) floor() *vec     { return a.k.op(a.k.pick("VROUNDPS", "VRNDSCALEPS"), 9, plain, a) }
func (a *vec) neg() *vec       { return a.xor(a.k.u32(1 << 31)) }
func (a *vec) abs() *vec       { return a.and(a.k.u32(1<<31 - 1)) }

func fma(a, b, c *vec) *vec {
	switch {
	case !a.isInvariant() && b.isInvariant():
		return a.k.op("VFMADD132PS", noImmediate, inPlace, a, c, b)
	case a.isInvariant() && !b.isInvariant():
		return fma(b, a, c)
	}
	return a.k.op("VFMADD213PS", noImmediate, inPlace, a, b, c)
}

func (a *vec) roundToInt() *vec { return a.k.op("VCVTPS2DQ", noImmediate, plain, a) }
func (a *vec) cutToInt() *vec   { return a.k.op("VCVTTPS2DQ", noImmediate, plain, a) }
func (a *vec) intToFloat() *vec { return a.k.op("VCVTDQ2PS", noImmediate, plain, a) }

func (a *vec) uintToFloat() *vec {
	k := a.k
	if k.wide() {
		return k.op("VCVTUDQ2PS", noImmediate, plain, a)
	}
	// Both halves convert exactly, so the sum is the only rounding.
	return fma(a.shr(16).intToFloat(), k.f32(65536), a.and(k.u32(0xFFFF)).intToFloat())
}

// Integer arithmetic.

func (a *vec) plus(b *vec) *vec  { return a.k.op("VPADDD", noImmediate, commuting, a, b) }
func (a *vec) minus(b *vec) *vec { return a.k.op("VPSUBD", noImmediate, plain, a, b) }
func (a *vec) times(b *vec) *vec { return a.k.op("VPMULLD", noImmediate, commuting, a, b) }
func (a *vec) shl(n int) *vec    { return a.k.op("VPSLLD", n, stepForm{}, a) }
func (a *vec) shr(n int) *vec    { return a.k.op("VPSRLD", n, stepForm{}, a) }
func (a *vec) sar(n int) *vec    { return a.k.op("VPSRAD", n, stepForm{}, a) }
func (a *vec) and(b *vec) *vec {
	return a.k.op(a.k.pick("VPAND", "VPANDD"), noImmediate, commuting, a, b)
}
func (a *vec) or(b *vec) *vec { return a.k.op(a.k.pick("VPOR", "VPORD"), noImmediate, commuting, a, b) }
func (a *vec) xor(b *vec) *vec {
	return a.k.op(a.k.pick("VPXOR", "VPXORD"), noImmediate, commuting, a, b)
}
func (a *vec) not() *vec { return a.xor(a.k.u32(math.MaxUint32)) }

func (a *vec) shrBy(n *vec) *vec  { return a.k.op("VPSRLVD", noImmediate, plain, a, n) }
func (a *vec) intMax(b *vec) *vec { return a.k.op("VPMAXSD", noImmediate, commuting, a, b) }
func (a *vec) intMin(b *vec) *vec { return a.k.op("VPMINSD", noImmediate, commuting, a, b) }

// timesWide multiplies the even lanes into 64-bit products.
func (a *vec) timesWide(b *vec) *vec { return a.k.op("VPMULUDQ", noImmediate, commuting, a, b) }

// swapPairs exchanges each even lane with the odd one above it.
func (a *vec) swapPairs() *vec { return a.k.op("VPSHUFD", 0xB1, plain, a) }

// xor3 keeps a, the input that arrives last, out of the first step.
func xor3(a, b, c *vec) *vec {
	switch {
	case a.isInvariant() && c.isInvariant():
		return b.xor(a.xor(c))
	case !a.k.wide() || b.isInvariant() && c.isInvariant():
		return a.xor(b.xor(c))
	}
	return a.k.op("VPTERNLOGD", 0x96, inPlace, a, b, c)
}

// Masks are vectors whose lanes are all ones or all zeros.

func (k *kernel) compare(opcode string, predicate int, a, b *vec) *vec {
	if !k.wide() {
		return k.op(opcode, predicate, plain, a, b)
	}
	return k.value(fmt.Sprint(opcode, predicate), plain, func(out operand.Op, in []operand.Op) {
		if predicate == noImmediate {
			k.asm(opcode, in[1], in[0], reg.K1)
		} else {
			k.asm(opcode, operand.U8(predicate), in[1], in[0], reg.K1)
		}
		k.asm("VPMOVM2D", reg.K1, out)
	}, a, b)
}

func (a *vec) greater(b *vec) *vec    { return a.k.compare("VCMPPS", 0x1E, a, b) }
func (a *vec) equals(b *vec) *vec     { return a.k.compare("VPCMPEQD", noImmediate, a, b) }
func (a *vec) intGreater(b *vec) *vec { return a.k.compare("VPCMPGTD", noImmediate, a, b) }

// uintGreater flips the top bits, which turns unsigned order into signed.
func (a *vec) uintGreater(b *vec) *vec { return a.neg().intGreater(b.neg()) }

// bit is the mask of the lanes that have bit i set.
func (a *vec) bit(i int) *vec { return a.shl(31 - i).sar(31) }

// choose is yes in the lanes of the mask and no in the others.
func (mask *vec) choose(yes, no *vec) *vec {
	k := mask.k
	if k.wide() {
		return k.op("VPTERNLOGD", 0xCA, inPlace, mask, yes, no)
	}
	return k.value("blend", plain, func(out operand.Op, in []operand.Op) { k.asm("VBLENDVPS", in[0], in[2], in[1], out) }, mask, no, yes)
}

// gather reads the word at table + scale·index + offset, where table is a pointer field.
func (index *vec) gather(table string, scale uint8, offset int) *vec {
	k := index.k
	return k.value("", stepForm{fresh: true, impure: true}, func(out operand.Op, in []operand.Op) {
		from := operand.Mem{Base: scratchReg, Index: in[0].(reg.Register), Scale: scale, Disp: offset}
		k.asm("MOVQ", k.field(table, 0), scratchReg)
		k.asm(k.pick("VPXOR", "VPXORD"), out, out, out) // or it waits for the register's old value
		if k.wide() {
			k.asm("KXNORW", reg.K0, reg.K0, reg.K1)
			k.asm("VPGATHERDD", from, reg.K1, out)
		} else {
			k.asm("VPCMPEQD", reg.Y15, reg.Y15, reg.Y15)
			k.asm("VPGATHERDD", reg.Y15, from, out)
		}
	}, index)
}

// Shuffles. The first four work within each 128-bit quad of lanes.

func zipLow(a, b *vec) *vec  { return a.k.op("VUNPCKLPS", noImmediate, plain, a, b) }
func zipHigh(a, b *vec) *vec { return a.k.op("VUNPCKHPS", noImmediate, plain, a, b) }
func evens(a, b *vec) *vec   { return a.k.op("VSHUFPS", 0x88, plain, a, b) }
func odds(a, b *vec) *vec    { return a.k.op("VSHUFPS", 0xDD, plain, a, b) }

// transpose turns a square of vectors, so that result i holds lane i of each.
func transpose(rows []*vec) []*vec {
	k := rows[0].k
	// First within quads: quad q of within[j][g] holds lane 4q+j of rows 4g to 4g+3.
	var within [4][]*vec
	for r := range slices.Chunk(rows, 4) {
		for half, zip := range []func(a, b *vec) *vec{zipLow, zipHigh} {
			a, b := zip(r[0], r[1]), zip(r[2], r[3])
			within[2*half] = append(within[2*half], k.op("VUNPCKLPD", noImmediate, plain, a, b))
			within[2*half+1] = append(within[2*half+1], k.op("VUNPCKHPD", noImmediate, plain, a, b))
		}
	}
	out := make([]*vec, k.lanes)
	for j, t := range within {
		if !k.wide() {
			out[j], out[4+j] = k.op("VPERM2F128", 0x20, plain, t[0], t[1]), k.op("VPERM2F128", 0x31, plain, t[0], t[1])
			continue
		}
		for q, quads := range []int{0x88, 0xDD} {
			a, b := k.op("VSHUFF32X4", quads, plain, t[0], t[1]), k.op("VSHUFF32X4", quads, plain, t[2], t[3])
			out[4*q+j], out[4*(q+2)+j] = k.op("VSHUFF32X4", 0x88, plain, a, b), k.op("VSHUFF32X4", 0xDD, plain, a, b)
		}
	}
	return out
}
