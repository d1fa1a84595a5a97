package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The general registers have fixed jobs.
var (
	argsReg    = reg.RAX
	frameReg   = reg.RBX // the spill slots, aligned to a cache line
	countReg   = reg.RCX
	scratchReg = reg.RDX
	wordReg    = reg.RSI
	dstReg     = reg.RDI
)

// kernel records a routine for one vector width.
type kernel struct {
	ctx       *build.Context
	constants *pool
	routine   routine
	lanes     int

	setup     *block // invariant values, computed once before everything else
	blocks    []*block
	invariant map[string]*vec
	slots     int
	labels    int
}

// block is straight-line code, after which no vector register is live.
type block struct {
	steps []*step
	then  func() // labels and jumps
}

// step is one operation. With no result it is kept for its effect.
type step struct {
	out *vec
	in  []*vec
	stepForm
	write func(out operand.Op, in []operand.Op)
}

type stepForm struct {
	lastInMemory bool // the last input may be a memory operand
	commutes     bool
	inPlace      bool // the result overwrites the first input
	fresh        bool // the result may not share a register with an input
	impure       bool // reads memory that changes
}

// vec is a vector of 32-bit lanes, assigned once.
type vec struct {
	k     *kernel
	block *block
	home  operand.Op // its spill slot, once written
	// shared means that another block reads it.
	live, shared bool
}

func newKernel(ctx *build.Context, constants *pool, r routine, lanes int) *kernel {
	k := &kernel{ctx: ctx, constants: constants, routine: r, lanes: lanes, setup: &block{}, invariant: map[string]*vec{}}
	k.blocks = []*block{k.setup, {}}
	return k
}

func (k *kernel) wide() bool { return k.lanes == 16 }
func (k *kernel) bytes() int { return 4 * k.lanes }

// pick chooses between the AVX2 and the AVX-512 spelling.
func (k *kernel) pick(avx2, avx512 string) string {
	if k.wide() {
		return avx512
	}
	return avx2
}

func (k *kernel) asm(opcode string, operands ...operand.Op) {
	k.ctx.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands})
}

func (v *vec) isInvariant() bool { return v.block == v.k.setup }

// value adds a step with a result. A pure step on invariant inputs moves to the
// setup, where key tells it from others on the same inputs.
func (k *kernel) value(key string, form stepForm, write func(operand.Op, []operand.Op), in ...*vec) *vec {
	out := &vec{k: k, block: k.blocks[len(k.blocks)-1]}
	if !form.impure && !slices.ContainsFunc(in, func(v *vec) bool { return !v.isInvariant() }) {
		for _, v := range in {
			key += fmt.Sprintf(" %p", v)
		}
		if known := k.invariant[key]; known != nil {
			return known
		}
		out.block, k.invariant[key] = k.setup, out
	}
	out.block.steps = append(out.block.steps, &step{out, in, form, write})
	return out
}

func (k *kernel) effect(write func(in []operand.Op), in ...*vec) {
	last := k.blocks[len(k.blocks)-1]
	last.steps = append(last.steps, &step{in: in, write: func(_ operand.Op, in []operand.Op) { write(in) }})
}

func (k *kernel) endBlock(then func()) {
	k.blocks[len(k.blocks)-1].then = then
	k.blocks = append(k.blocks, &block{})
}

func (k *kernel) newLabel() string {
	k.labels++
	return fmt.Sprintf("label%d", k.labels)
}

func (k *kernel) newSlot() operand.Mem {
	k.slots++
	return operand.Mem{Base: frameReg, Disp: (k.slots - 1) * k.bytes()}
}

// backward runs body and then jumps back to its start unless the zero flag is set.
func (k *kernel) backward(body func()) {
	top := k.newLabel()
	k.endBlock(func() { k.ctx.Label(top) })
	body()
	k.endBlock(func() { k.asm("JNZ", operand.LabelRef(top)) })
}

// loop runs body n times, moving dst on by stride bytes each time.
func (k *kernel) loop(stride operand.Op, body func()) {
	k.backward(func() {
		body()
		k.effect(func([]operand.Op) {
			k.asm("ADDQ", stride, dstReg)
			k.asm("DECQ", countReg)
		})
	})
}

// stream is loop for a body that writes the next n vectors. It asks for the
// memory of later turns early, so that the wait for it overlaps the arithmetic.
func (k *kernel) stream(n int, body func()) {
	const ahead = 4096
	k.loop(operand.U32(n*k.bytes()), func() {
		k.effect(func([]operand.Op) {
			for line := 0; line < n*k.bytes(); line += 64 {
				k.asm("PREFETCHT0", operand.Mem{Base: dstReg, Disp: ahead + line})
			}
		})
		body()
	})
}

// vectors is the stride of n vectors.
func (k *kernel) vectors(n int) operand.Op { return operand.U32(n * k.bytes()) }

// repeat runs body until the mask that it returns is empty.
func (k *kernel) repeat(body func() *vec) { k.backward(func() { k.test(body()) }) }

// ifAny runs body unless mask is empty. Results must leave it through variables.
func (k *kernel) ifAny(mask *vec, body func()) {
	end := k.newLabel()
	k.test(mask)
	k.endBlock(func() { k.asm("JZ", operand.LabelRef(end)) })
	body()
	k.endBlock(func() { k.ctx.Label(end) })
}

func (k *kernel) test(mask *vec) {
	k.effect(func(in []operand.Op) {
		if k.wide() {
			k.asm("VPTESTMD", in[0], in[0], reg.K1)
			k.asm("KORTESTW", reg.K1, reg.K1)
		} else {
			k.asm("VPTEST", in[0], in[0])
		}
	}, mask)
}

// cell is a vector in memory, which may be assigned many times.
type cell struct {
	k  *kernel
	at operand.Mem
}

func (k *kernel) variable(initial *vec) cell {
	c := cell{k, k.newSlot()}
	c.set(initial)
	return c
}

// dst is vector i from the current destination.
func (k *kernel) dst(i int) cell { return cell{k, operand.Mem{Base: dstReg, Disp: i * k.bytes()}} }

// field addresses a field of the argument struct, plus offset bytes.
func (k *kernel) field(name string, offset int) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: k.routine.args + "_" + name}, Base: argsReg, Disp: offset}
}

func (c cell) get() *vec {
	return c.k.value("", stepForm{impure: true}, func(out operand.Op, _ []operand.Op) { c.k.asm("VMOVUPS", c.at, out) })
}

func (c cell) set(v *vec) { c.k.effect(func(in []operand.Op) { c.k.asm("VMOVUPS", in[0], c.at) }, v) }

// setWhere assigns only the lanes of mask.
func (c cell) setWhere(mask, v *vec) { c.set(mask.choose(v, c.get())) }
