package regalloc

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// slots are the places in the frame for values that are spilled.
type slots struct {
	size, end int64
	of        map[*code.Value]int64
	vacant    []int64
	spare     int64 // for the length of one set of transfers
}

func (s *slots) grow() int64 {
	s.end += s.size
	return s.end - s.size
}

func (s *slots) take() int64 {
	if len(s.vacant) == 0 {
		return s.grow()
	}
	slot := s.vacant[len(s.vacant)-1]
	s.vacant = s.vacant[:len(s.vacant)-1]
	return slot
}

// claim gives v a certain slot, if that is vacant.
func (s *slots) claim(v *code.Value, slot int64) {
	if i := slices.Index(s.vacant, slot); i >= 0 {
		s.vacant, s.of[v] = slices.Delete(s.vacant, i, i+1), slot
	}
}

func (s *slots) free(v *code.Value) {
	if slot, has := s.of[v]; has {
		s.vacant = append(s.vacant, slot)
		delete(s.of, v)
	}
}

// location is a register or a slot.
type location struct {
	class    code.Class
	register int
	slot     int64
}

const inMemory = -1

// is ignores a slot's class, since a vacant slot may pass from one to the other.
func (l location) is(other location) bool {
	return l == other || l.register == inMemory && other.register == inMemory && l.slot == other.slot
}

func (a *allocator) slotOf(v *code.Value) location {
	if _, has := a.slots.of[v]; !has {
		a.slots.of[v] = a.slots.take()
	}
	return location{a.machine.ClassOf(v), inMemory, a.slots.of[v]}
}

func (a *allocator) location(s state, v *code.Value) location {
	if n := a.find(s, v); n >= 0 {
		return location{a.machine.ClassOf(v), n, 0}
	}
	return a.slotOf(v)
}

func (a *allocator) spell(l location) string {
	if l.register == inMemory {
		return fmt.Sprintf("%d(%s)", l.slot, a.machine.Frame)
	}
	a.used[l.class] = max(a.used[l.class], l.register+1)
	return a.machine.Registers[l.class][l.register]
}

func (a *allocator) move(to, from location) {
	spill := func(register string) {
		a.writeOp(code.Spill[to.class], operands{args: [3]string{register}, imm: code.Immediates{to.slot}})
	}
	reload := func(register string) {
		a.writeOp(code.Reload[to.class], operands{result: register, imm: code.Immediates{from.slot}})
	}
	switch {
	case to.is(from):
	case to.register == inMemory && from.register == inMemory:
		reload(a.machine.Spare[to.class])
		spill(a.machine.Spare[to.class])
	case to.register == inMemory:
		spill(a.spell(from))
	case from.register == inMemory:
		reload(a.spell(to))
	default:
		a.writeOp(code.Move[to.class], operands{args: [3]string{a.spell(from)}, result: a.spell(to)})
	}
}

type transfer struct{ to, from location }

func withoutNoOps(transfers []transfer) []transfer {
	return slices.DeleteFunc(transfers, func(t transfer) bool { return t.to.is(t.from) })
}

// parallelMove makes the moves as if all at once. A cycle among them is opened through the spare slot.
func (a *allocator) parallelMove(pending []transfer) {
	for pending = withoutNoOps(pending); len(pending) > 0; {
		next := slices.IndexFunc(pending, func(t transfer) bool {
			return !slices.ContainsFunc(pending, func(other transfer) bool { return other.from.is(t.to) })
		})
		if next >= 0 {
			a.move(pending[next].to, pending[next].from)
			pending = slices.Delete(pending, next, next+1)
			continue
		}
		from := pending[0].from
		pending[0].from = location{from.class, inMemory, a.slots.spare}
		a.move(pending[0].from, from)
	}
}
