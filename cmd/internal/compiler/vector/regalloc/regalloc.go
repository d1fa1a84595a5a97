// Package regalloc is the register allocator for vector code, which also selects instructions and writes them as Go assembly.
//
//	w1 = load                     VMOVUPS 0(SI), Y0
//	w2 = fmul32 w1 w1       →     VMULPS Y0, Y0, Y0
//	store w2                      VMOVUPS Y0, 0(SI)
//
// It is a linear scan, in one pass. When it needs a register it spills the value whose next
// use is furthest off, which is Belady's rule. Each region ends by putting back what it
// found, so a path that is rarely taken pays for its own spills.
//
// The code returns to Go every few tens of microseconds, since assembly cannot be preempted, and is
// then resumed. Its spills and its state are in a frame on the heap, so it needs no stack of its own.
package regalloc

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// budget is the work between returns to Go, in instructions of the IR: some tens of microseconds.
const budget = 1 << 15

// Assemble gives the body of a function that takes a frame, and the size of that. The subroutines that it calls go into the file.
func (file *File) Assemble(f *code.Func, machine *code.Machine) (text string, frameBytes int64) {
	var symbols []string
	frameBytes = f.FrameBytes
	for _, routine := range f.Routines { // none calls another, so they can share their slots
		symbol, end := file.routine(routine, machine, f.FrameBytes)
		symbols, frameBytes = append(symbols, symbol), max(frameBytes, end)
	}
	a := file.newAllocator(f, machine, frameBytes)
	a.routines = symbols
	a.writeOp(code.Enter, operands{imm: code.Immediates{budget}, to: "resume"})
	a.region(f.Body, nil)
	a.writeOp(code.Leave, operands{})
	a.out.WriteString(a.outOfLine.String())
	a.writeSuspension()
	return a.out.String(), a.slots.end
}

func (file *File) newAllocator(f *code.Func, machine *code.Machine, slotsFrom int64) *allocator {
	a := &allocator{
		listing:  listing{machine: machine, out: &strings.Builder{}, file: file},
		liveness: analyseLiveness(f),
		slots:    slots{size: machine.Bytes(), end: slotsFrom, of: map[*code.Value]int64{}},
		homes:    map[*code.Value]int{},
	}
	for class, names := range machine.Registers {
		a.registers[class] = make([]register, len(names))
	}
	a.slots.spare = a.slots.take()
	return a
}

type allocator struct {
	listing
	*liveness
	registers state
	slots     slots
	now       int
	homes     map[*code.Value]int // the registers that phis have or are likely to get
	outOfLine strings.Builder     // what is out of the main path's way
	yields    int64
	routines  []string // their symbols
	used      [2]int   // by class: no register from that number up has been named
}

// state is what the registers hold, by class. A value that is in none is in its slot.
type state [2][]register

type register struct {
	value *code.Value
	saved bool // the value is in its slot too
}

func (s state) clone() state { return state{slices.Clone(s[0]), slices.Clone(s[1])} }

// find gives the number of v's register, or -1.
func (a *allocator) find(s state, v *code.Value) int {
	return slices.IndexFunc(s[a.machine.ClassOf(v)], func(r register) bool { return r.value == v })
}

func (a *allocator) region(r *code.Region, loop *header) {
	for _, v := range r.Values {
		a.now++
		switch {
		case v.Op == code.Loop:
			a.loop(v.Body)
		case v.Op == code.Continue:
			a.repeat(loop)
		case v.Op == code.Yield:
			a.yield()
		case v.Op == code.Call:
			a.writeOp(code.Call, operands{to: a.routines[v.Imm[0]]})
		case v.Body != nil:
			a.condition(v, loop)
		default:
			a.instruction(v, v.Op, "")
			a.release(v.Args...)
		}
	}
}

func (a *allocator) isDead(v *code.Value) bool { return a.of[v.ID].dies <= a.now }

// release frees the registers and slots of those values that are no longer needed.
func (a *allocator) release(values ...*code.Value) {
	for _, v := range values {
		if v == nil || !a.isDead(v) {
			continue
		}
		a.slots.free(v)
		if n := a.find(a.registers, v); n >= 0 {
			a.registers[a.machine.ClassOf(v)][n] = register{}
		}
	}
}

// selectForm gives the form that needs the fewest loads and copies, and the operands in its order.
func (a *allocator) selectForm(op *code.Op, args []*code.Value) (best *form, bestArgs []*code.Value) {
	if !a.machine.Has(op) {
		panic(a.machine.Name + " lacks " + op.Name)
	}
	orders := [][]*code.Value{args}
	if op.Commutes {
		orders = append(orders, append([]*code.Value{args[1], args[0]}, args[2:]...))
	}
	least := 0
	for _, text := range a.machine.Forms[op] {
		for _, order := range orders {
			f := parseForm(text)
			if cost := a.cost(f, order); best == nil || cost < least {
				best, bestArgs, least = f, order, cost
			}
		}
	}
	return best, bestArgs
}

func (a *allocator) cost(f *form, args []*code.Value) (cost int) {
	const copying, loading = 2, 3
	for i, arg := range args {
		switch loaded := a.find(a.registers, arg) >= 0; {
		case !loaded && f.needs[i] >= inRegister:
			cost += loading
		case f.needs[i] == inResult && !a.isDead(arg):
			cost += copying
		}
	}
	return cost
}

// instruction writes v as op, which may jump to a label.
func (a *allocator) instruction(v *code.Value, op *code.Op, to string) {
	f, args := a.selectForm(op, v.Args)
	for i, arg := range args {
		if f.needs[i] == inRegister && a.find(a.registers, arg) < 0 {
			a.load(arg, args)
		}
	}
	o, result := operands{imm: v.Imm, to: to}, -1
	if v.Class != code.NoResult {
		result = a.resultRegister(v, f, args)
		o.result = a.name(v, result)
	}
	for i, arg := range args {
		switch at := a.location(a.registers, arg); f.needs[i] {
		case unused:
		case inResult:
			a.move(location{a.machine.ClassOf(v), result, 0}, at)
			o.args[i] = o.result
		default:
			o.args[i] = a.spell(at)
		}
	}
	a.write(op, f, o)
	if result >= 0 {
		a.registers[a.machine.ClassOf(v)][result] = register{value: v}
	}
}

func (a *allocator) name(v *code.Value, n int) string {
	return a.spell(location{a.machine.ClassOf(v), n, 0})
}

// resultRegister is free, or holds an operand that is not needed afterwards.
func (a *allocator) resultRegister(v *code.Value, f *form, args []*code.Value) int {
	class, tied := a.machine.ClassOf(v), slices.Index(f.needs[:], inResult)
	isReusable := func(arg *code.Value) bool {
		return a.machine.ClassOf(arg) == class && a.isDead(arg) && a.find(a.registers, arg) >= 0
	}
	if tied >= 0 && isReusable(args[tied]) {
		return a.find(a.registers, args[tied])
	}
	mayShare := tied < 0 && !f.hasSeveralLines
	if n, known := a.hint(v); known {
		if held := a.registers[class][n].value; held == nil || mayShare && slices.Contains(args, held) && a.isDead(held) {
			return n
		}
	}
	if i := slices.IndexFunc(args, isReusable); mayShare && i >= 0 {
		return a.find(a.registers, args[i])
	}
	return a.evict(class, args)
}

// hint is the register of a phi that v leads to.
func (a *allocator) hint(v *code.Value) (n int, known bool) {
	const farthest = 4
	for range farthest {
		if v = a.of[v.ID].feeds; v == nil {
			break
		}
		if n, known = a.homes[v]; known {
			break
		}
	}
	return n, known
}

// evict gives a free register, by a spill if it must, but of none of the values that are in use.
func (a *allocator) evict(class code.Class, inUse []*code.Value) int {
	victim, furthest := -1, -1
	for n, r := range a.registers[class] {
		if r.value == nil {
			return n
		}
		distance := min(a.nextUse(r.value, a.now)-a.now, a.clock)
		if r.saved { // and so cheaper to lose
			distance *= 2
		}
		if distance > furthest && !slices.Contains(inUse, r.value) {
			victim, furthest = n, distance
		}
	}
	a.save(class, victim)
	a.registers[class][victim] = register{}
	return victim
}

func (a *allocator) save(class code.Class, n int) {
	if r := &a.registers[class][n]; !r.saved {
		a.move(a.slotOf(r.value), location{class, n, 0})
		r.saved = true
	}
}

func (a *allocator) load(v *code.Value, inUse []*code.Value) {
	class := a.machine.ClassOf(v)
	n := a.evict(class, inUse)
	a.move(location{class, n, 0}, a.slotOf(v))
	a.registers[class][n] = register{v, true}
}
