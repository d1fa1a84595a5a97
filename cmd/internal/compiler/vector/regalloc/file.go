package regalloc

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// File is what the kernels of one assembly file share: macros and subroutines, each written once.
type File struct {
	symbols     map[string]string // by the subroutine's text
	subroutines strings.Builder
	macros      map[string]*form // their uses, by name
	definitions strings.Builder
}

// Macros is their definitions, which must come before the kernels.
func (file *File) Macros() string { return file.definitions.String() }

// Subroutines is their text.
func (file *File) Subroutines() string { return file.subroutines.String() }

// subroutine gives the symbol of one with that body. It has no stack frame, and uses the caller's registers.
func (file *File) subroutine(stem, body string) (symbol string) {
	if file.symbols == nil {
		file.symbols = map[string]string{}
	}
	if file.symbols[body] == "" {
		file.symbols[body] = fmt.Sprintf("%s_%d<>(SB)", stem, len(file.symbols))
		fmt.Fprintf(&file.subroutines, "\nTEXT %s, NOSPLIT|NOFRAME, $0\n%s\tRET\n", file.symbols[body], body)
	}
	return file.symbols[body]
}

// routine assembles an outlined region, whose slots start at an offset in the frame. It saves the
// registers that it uses, so its callers need to save none.
func (file *File) routine(f *code.Func, machine *code.Machine, slotsFrom int64) (symbol string, frameBytes int64) {
	a := file.newAllocator(f, machine, slotsFrom)
	a.rareDepth++
	body := a.written(func() { a.region(f.Body, nil) })
	saves := savesOf(a.used, &a.slots)
	a.saveAll(saves)
	a.out.WriteString(body)
	a.restoreAll(saves)
	if a.outOfLine.Len() > 0 {
		a.out.WriteString("\tRET\n" + a.outOfLine.String())
	}
	return file.subroutine("cold", a.out.String()), a.slots.end
}
