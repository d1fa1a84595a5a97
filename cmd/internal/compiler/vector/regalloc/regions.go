package regalloc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// sources are the locations of one argument of each of a region's phis. Those that do not matter are left out.
type sources map[*code.Value]location

func (a *allocator) sourcesOf(r *code.Region, side int) sources {
	s := sources{}
	for _, phi := range r.Phis {
		if arg := phi.Args[side]; arg != nil {
			s[phi] = a.location(a.registers, arg)
		}
	}
	return s
}

func (a *allocator) releaseArgs(r *code.Region, side int) {
	for _, phi := range r.Phis {
		a.release(phi.Args[side])
	}
}

// resolve gives the moves that lead from one state to another, in which the region's phis have their places.
func (a *allocator) resolve(from, to state, r *code.Region, s sources) (list []transfer) {
	add := func(target, source location) {
		if !target.is(source) { // most values stay where they are
			list = append(list, transfer{target, source})
		}
	}
	for class, registers := range to {
		for n, held := range registers {
			if v := held.value; v != nil && (v.Op != code.Phi || v.Region != r) {
				add(location{code.Class(class), n, 0}, a.location(from, v))
			}
		}
	}
	for _, phi := range r.Phis {
		if source, matters := s[phi]; matters {
			add(a.location(to, phi), source)
		}
	}
	return list
}

// placePhis gives registers to the phis that are needed soonest, and if it can those that their arguments are in.
func (a *allocator) placePhis(r *code.Region, to state, preferred ...sources) {
	phis := slices.Clone(r.Phis)
	slices.SortStableFunc(phis, func(p, q *code.Value) int { return cmp.Compare(a.nextUse(p, a.now), a.nextUse(q, a.now)) })
	placed := map[*code.Value]bool{}
	place := func(phi *code.Value, n int) {
		if registers := to[a.machine.ClassOf(phi)]; !placed[phi] && n >= 0 && registers[n].value == nil {
			registers[n], placed[phi], a.homes[phi] = register{value: phi}, true, n
		}
	}
	for _, s := range preferred {
		for _, phi := range phis {
			if source, matters := s[phi]; matters {
				place(phi, source.register)
			}
		}
	}
	for _, phi := range phis {
		place(phi, slices.Index(to[a.machine.ClassOf(phi)], register{}))
		if source, matters := preferred[0][phi]; !placed[phi] && matters && source.register == inMemory {
			a.slots.claim(phi, source.slot)
		}
	}
	for _, phi := range phis {
		a.location(to, phi) // which gives the rest their slots
	}
}

// written gives the lines that write adds, rather than add them.
func (a *allocator) written(write func()) string {
	main := a.out
	a.out = &strings.Builder{}
	defer func() { a.out = main }()
	write()
	return a.out.String()
}

var jumps = map[*code.Op]*code.Op{code.IfAny: code.JumpIfNone, code.IfNone: code.JumpIfAny, code.IfRarely: code.JumpIfAny, code.IfSpent: code.JumpIfSpent}

func isRare(owner *code.Value) bool { return owner.Op == code.IfRarely || owner.Op == code.IfSpent }

// condition writes a region that may be skipped. Whichever of its two paths is the rarer goes out of line.
func (a *allocator) condition(owner *code.Value, loop *header) {
	r, stem := owner.Body, "skip"
	if isRare(owner) {
		stem = "rare"
	}
	target := a.newLabel(stem)
	a.instruction(owner, jumps[owner.Op], target)
	before, skipping := a.registers.clone(), a.sourcesOf(r, 0)
	for phi, source := range skipping {
		if source.register != inMemory {
			a.homes[phi] = source.register
		}
	}
	a.release(owner.Args...)
	a.releaseArgs(r, 0)

	var skip []transfer
	writeBody := func() {
		a.region(r, loop)
		a.now++
		skip = a.join(r, before, skipping)
	}
	var outOfLine string
	if isRare(owner) {
		a.rareDepth++
		outOfLine = a.written(writeBody)
		a.rareDepth--
		a.parallelMove(skip)
	} else {
		writeBody()
		outOfLine = a.written(func() { a.parallelMove(skip) })
	}
	if outOfLine == "" {
		a.label(target)
		return
	}
	end := a.newLabel("join")
	a.label(end)
	a.outOfLine.WriteString(target + ":\n" + outOfLine + a.written(func() { a.writeOp(code.Jump, operands{to: end}) }))
}

// join ends a condition's region, and gives the transfers of the path that skips it.
func (a *allocator) join(r *code.Region, before state, skipping sources) []transfer {
	ending, after := a.sourcesOf(r, 1), before.clone()
	for class, registers := range after {
		for n, held := range registers {
			isLost := held.saved && !isRare(r.Owner) && a.registers[class][n].value != held.value // and not worth loading again
			if held.value != nil && (a.isDead(held.value) || isLost && !r.Continues()) {
				registers[n] = register{}
			}
		}
	}
	a.releaseArgs(r, 1)
	a.placePhis(r, after, skipping, ending)
	if !r.Continues() {
		a.parallelMove(a.resolve(a.registers, after, r, ending))
	}
	a.registers = after
	return a.resolve(before, after, r, skipping)
}

// header is the start of a loop's iteration.
type header struct {
	loop      *code.Region
	label     string
	registers state
	phis      map[*code.Value]location
}

func (a *allocator) loop(r *code.Region) {
	// What lives on is saved now, so that no iteration has to.
	start := a.registers.clone()
	for class, registers := range a.registers {
		for n, held := range registers {
			if held.value != nil && !a.isDead(held.value) {
				a.save(code.Class(class), n)
			}
		}
		clear(start[class])
	}
	entering := a.sourcesOf(r, 0)
	a.releaseArgs(r, 0)
	a.now++
	a.placePhis(r, start, entering)
	a.preload(a.spans[r], start)
	a.parallelMove(a.resolve(a.registers, start, r, entering))

	h := &header{loop: r, label: a.newLabel("loop"), registers: start, phis: map[*code.Value]location{}}
	for _, phi := range r.Phis {
		h.phis[phi] = a.location(start, phi)
	}
	a.registers = start.clone()
	a.label(h.label)
	a.region(r, h)
}

// preload gives the registers that a loop can spare to what it most often takes from outside.
func (a *allocator) preload(loop *span, start state) {
	uses := map[*code.Value]int{}
	var liveIns []*code.Value
	for _, v := range loop.liveIns {
		if uses[v]++; uses[v] == 1 {
			liveIns = append(liveIns, v)
		}
	}
	slices.SortStableFunc(liveIns, func(v, w *code.Value) int { return uses[w] - uses[v] })
	for class, registers := range start {
		const forOperands = 2
		isOfClass := func(v *code.Value) bool { return a.machine.ClassOf(v) == code.Class(class) }
		spare := len(registers) - a.pressure(loop, isOfClass) - forOperands
		for _, v := range liveIns {
			if spare > 0 && isOfClass(v) {
				registers[slices.Index(registers, register{})] = register{v, true}
				spare--
			}
		}
	}
}

// repeat writes a Continue.
func (a *allocator) repeat(h *header) {
	list := a.resolve(a.registers, h.registers, h.loop, nil)
	ending := a.sourcesOf(h.loop, 1)
	for _, phi := range h.loop.Phis {
		if source, matters := ending[phi]; matters {
			list = append(list, transfer{h.phis[phi], source})
		}
	}
	a.parallelMove(list)
	a.writeOp(code.Jump, operands{to: h.label})
	a.releaseArgs(h.loop, 1)
	a.release(a.spans[h.loop].liveIns...)
}
