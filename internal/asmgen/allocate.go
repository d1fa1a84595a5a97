package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avo's allocator cannot spill, and the photon kernels need more than AVX2's
// 16 registers, so registers are assigned here.

// emit writes the recorded routine.
func (k *kernel) emit() {
	k.dropDeadSteps()
	for i, r := range []reg.Register{argsReg, dstReg, wordReg, countReg} {
		k.asm("MOVQ", operand.NewParamAddr([]string{"args", "dst", k.routine.word, "n"}[i], 8*i), r)
	}
	k.asm("LEAQ", operand.NewStackAddr(63), frameReg)
	k.asm("ANDQ", operand.I8(-64), frameReg)
	for _, b := range k.blocks {
		// AVX2 keeps its last register for the mask of a gather.
		a := allocator{k: k, steps: b.steps, held: make([]*vec, map[int]int{8: 15, 16: 32}[k.lanes])}
		for a.now = range b.steps {
			a.emitStep()
		}
		if b.then != nil {
			b.then()
		}
	}
	k.asm("VZEROUPPER")
	k.asm("RET")
	k.ctx.AllocLocal(k.slots*k.bytes() + 64)
}

func (k *kernel) dropDeadSteps() {
	for _, b := range slices.Backward(k.blocks) {
		for _, s := range slices.Backward(b.steps) {
			if s.out == nil || s.out.live {
				for _, v := range s.in {
					v.live, v.shared = true, v.shared || v.block != b
				}
			}
		}
		b.steps = slices.DeleteFunc(b.steps, func(s *step) bool { return s.out != nil && !s.out.live })
	}
}

func (k *kernel) register(i int) operand.Op {
	return reg.LookupPhysical(reg.KindVector, reg.Index(i), map[int]reg.Spec{8: reg.S256, 16: reg.S512}[k.lanes])
}

type allocator struct {
	k     *kernel
	steps []*step
	now   int
	held  []*vec
}

// nextUse is the first later step that reads v.
func (a *allocator) nextUse(v *vec) int {
	for i := a.now + 1; i < len(a.steps); i++ {
		if slices.Contains(a.steps[i].in, v) {
			return i
		}
	}
	return math.MaxInt
}

func (a *allocator) spill(v *vec, r int) {
	if v.home == nil {
		v.home = a.k.newSlot()
		a.k.asm("VMOVUPS", a.k.register(r), v.home)
	}
}

// take frees the register whose value is needed last, sparing those of keep.
func (a *allocator) take(keep []*vec) int {
	best, latest := -1, -1
	for r, v := range a.held {
		if v == nil {
			return r
		}
		if use := a.nextUse(v); use > latest && !slices.Contains(keep, v) {
			best, latest = r, use
		}
	}
	if latest != math.MaxInt {
		a.spill(a.held[best], best)
	}
	a.held[best] = nil
	return best
}

func (a *allocator) emitStep() {
	s := a.steps[a.now]
	if s.commutes && !slices.Contains(a.held, s.in[0]) {
		s.in[0], s.in[1] = s.in[1], s.in[0]
	}
	in := make([]operand.Op, len(s.in))
	for i, v := range s.in {
		r := slices.Index(a.held, v)
		if r < 0 && (s.lastInMemory && i == len(s.in)-1 || s.inPlace && i == 0) {
			in[i] = v.home
			continue
		}
		if r < 0 {
			r = a.take(s.in)
			a.held[r] = v
			a.k.asm("VMOVUPS", v.home, a.k.register(r))
		}
		in[i] = a.k.register(r)
	}
	if s.out == nil {
		s.write(nil, in)
		return
	}

	r := -1
	for i, v := range s.in {
		if r < 0 && !s.fresh && (i == 0 || !s.inPlace) && a.nextUse(v) == math.MaxInt {
			r = slices.Index(a.held, v)
		}
	}
	if r < 0 {
		r = a.take(s.in)
	}
	a.held[r] = s.out
	out := a.k.register(r)
	if s.inPlace && in[0] != out {
		a.k.asm("VMOVUPS", in[0], out)
	}
	s.write(out, in)
	if s.out.shared {
		a.spill(s.out, r)
	}
}
