// Package ptx is the back end for NVIDIA GPUs. It follows NVIDIA's published
// manual, "Parallel Thread Execution ISA". Each float instruction states its
// rounding, which by that manual keeps the driver from fusing it with another.
//
// The driver compiles PTX again, allocating registers and scheduling, so this package does neither. That compiler
// is tested too, by the random programs on a GPU: value.go works round the two faults that they have found in it.
package ptx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Module is the PTX of a package's kernels.
type Module struct {
	files    []string
	tables   []*ir.Memory
	kernels  strings.Builder
	polls    bool
	claims   bool
	carries  bool
	reserves bool

	readsFailure bool
}

// Entry is what a launch must know of a kernel.
type Entry struct {
	ItemsPerThread int
	// MayTakeFewer means that it works just as well with the blocks for any lower number than that.
	MayTakeFewer bool
	// FitsAnyBlock means that it also works in blocks of fewer threads.
	FitsAnyBlock bool
	// SharesOutItems means that its threads do all the items of a launch, however few its blocks.
	SharesOutItems bool
	// MostResident, unless it is 0, is how many of those blocks a multiprocessor should have.
	MostResident int
}

// Add compiles a kernel that has been through all the passes.
func (m *Module) Add(f *ir.Func, entry string) Entry {
	k := newKernel(m, f, entry)
	k.write(&m.kernels)
	entered := Entry{ItemsPerThread: k.itemsPerThread, MayTakeFewer: k.mayTakeFewer(), FitsAnyBlock: k.fitsAnyBlock(), SharesOutItems: k.refills || k.hasPrivateCopies()}
	if !k.refills && !f.Cooperates && k.hasPrivateCopies() && k.walksRows {
		entered.MostResident = blocksThatWalkRows
	}
	return entered
}

// String is the module's text.
func (m *Module) String() string {
	var text strings.Builder
	text.WriteString(kernelabi.Target + ".address_size 64\n\n")
	for i, file := range m.files {
		fmt.Fprintf(&text, ".file %d \"%s\"\n", i+1, printable(file))
	}
	for i, table := range m.tables {
		writeTable(&text, tableSymbol(i), table)
	}
	if m.polls {
		text.WriteString(isWanted)
	}
	if m.claims {
		text.WriteString(claimFunction)
	}
	if m.carries {
		text.WriteString(carryFunction)
	}
	if m.reserves {
		text.WriteString(reserveElsewhere)
	}
	if m.readsFailure {
		text.WriteString(readFailure)
	}
	return text.String() + m.kernels.String()
}

func (m *Module) fileNumber(name string) int {
	if !slices.Contains(m.files, name) {
		m.files = append(m.files, name)
	}
	return slices.Index(m.files, name) + 1
}

// table names the module's one copy of a table.
func (m *Module) table(table *ir.Memory) string {
	i := slices.IndexFunc(m.tables, func(other *ir.Memory) bool { return slices.Equal(other.Data, table.Data) })
	if i < 0 {
		i, m.tables = len(m.tables), append(m.tables, table)
	}
	return tableSymbol(i)
}

func tableSymbol(i int) string { return "table" + strconv.Itoa(i) }

func writeTable(text *strings.Builder, symbol string, table *ir.Memory) {
	const bytesPerLine = 32
	fmt.Fprintf(text, "\n// %s\n.global .align 16 .b8 %s[%d] = {", printable(table.Name), symbol, len(table.Data))
	for i, b := range table.Data {
		if i > 0 {
			text.WriteByte(',')
		}
		if i%bytesPerLine == 0 {
			text.WriteString("\n\t")
		}
		text.WriteString(strconv.Itoa(int(b)))
	}
	text.WriteString("\n};\n")
}

// printable keeps a name from the source within a comment or a string, and in ASCII, as PTX must be.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '"' || r == '\\' {
			return '_'
		}
		return r
	}, text)
}
