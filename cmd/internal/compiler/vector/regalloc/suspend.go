package regalloc

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// A Yield notes its number and jumps to code that all of them share, which saves
// the registers and returns to Go. The next call restores them, and finds its place by that number.

func resumeLabel(place int64) string { return fmt.Sprint("resume", place) }

func (a *allocator) yield() {
	a.yields++
	a.writeOp(code.Suspend, operands{imm: code.Immediates{a.yields}, to: "suspend"})
	a.label(resumeLabel(a.yields))
}

func (a *allocator) writeSuspension() {
	// The frame's register is moved to where the registers are kept, so that one subroutine serves every kernel.
	keptAt, kept := a.slots.end, slots{size: a.slots.size}
	saves := savesOf([2]int{len(a.registers[0]), len(a.registers[1])}, &kept)
	a.slots.end += kept.end
	callMoved := func(stem string, write func([]transfer)) {
		a.writeOp(code.MoveFrame, operands{imm: code.Immediates{keptAt}})
		a.writeOp(code.Call, operands{to: a.file.subroutine(stem, a.written(func() { write(saves) }))})
		a.writeOp(code.MoveFrame, operands{imm: code.Immediates{-keptAt}})
	}
	a.label("suspend")
	callMoved("save", a.saveAll)
	a.writeOp(code.Return, operands{})
	a.label("resume")
	callMoved("restore", a.restoreAll)
	for place := int64(1); place < a.yields; place++ {
		a.writeOp(code.JumpIfPlace, operands{imm: code.Immediates{place}, to: resumeLabel(place)})
	}
	a.writeOp(code.Jump, operands{to: resumeLabel(a.yields)})
}

// savesOf gives a new slot to the first so many registers of each class.
func savesOf(counts [2]int, room *slots) (saves []transfer) {
	for class, count := range counts {
		for n := range count {
			slot := location{code.Class(class), inMemory, room.grow()}
			saves = append(saves, transfer{to: slot, from: location{code.Class(class), n, 0}})
		}
	}
	return saves
}

func (a *allocator) saveAll(saves []transfer) {
	for _, t := range saves {
		a.move(t.to, t.from)
	}
}

func (a *allocator) restoreAll(saves []transfer) {
	for _, t := range saves {
		a.move(t.from, t.to)
	}
}
