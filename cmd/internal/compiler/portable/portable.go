// Package portable is the back end for any CPU: it writes plain Go, with a
// variable for each value and a label for each block.
package portable

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Prefix starts every package-level name in the generated code, but for the kernels' variables.
const Prefix = "lockstep"

// The names by which the generated code imports packages. They cannot clash with the user's own.
const (
	Runtime = Prefix + "RT"
	Math    = Prefix + "Math"
	Bits    = Prefix + "Bits"
	Unsafe  = Prefix + "Unsafe"
)

// File is the functions and tables of a package's kernels.
type File struct {
	tables    []*ir.Memory
	functions strings.Builder
}

// Add compiles a kernel that has been through all the passes, and gives the name of its function.
func (file *File) Add(f *ir.Func) (name string) {
	name = NameOf(f)
	w := writer{File: file, f: f, out: &file.functions, deferrable: passes.DeferrableAtomics(f)}
	w.function(name)
	return name
}

// NameOf is that of the function for a version of a kernel.
func NameOf(f *ir.Func) string { return Prefix + "Portable" + Suffix(f) + "_" + f.Name }

// Suffix sets the functions of a kernel's fast version apart from those of its checked one.
func Suffix(f *ir.Func) string {
	switch {
	case f.RowsBy != 0:
		return "Rows"
	case f.IsFast:
		return "Fast"
	}
	return ""
}

// String is the declarations.
func (file *File) String() string {
	const wordsPerLine = 4
	var text strings.Builder
	for i, table := range file.tables {
		fmt.Fprintf(&text, "\n// The table %s.\nvar %s = [...]uint64{", table.Name, tableName(i))
		padded := append(slices.Clone(table.Data), make([]byte, -len(table.Data)&7)...)
		for k := range len(padded) / 8 {
			if k%wordsPerLine == 0 {
				text.WriteString("\n")
			}
			fmt.Fprintf(&text, "0x%016X, ", binary.LittleEndian.Uint64(padded[8*k:]))
		}
		text.WriteString("\n}\n")
	}
	return file.functions.String() + text.String()
}

func tableName(i int) string { return fmt.Sprint(Prefix, "Table", i) }

// Table names the file's one copy of a table.
func (file *File) Table(table *ir.Memory) string {
	i := slices.IndexFunc(file.tables, func(other *ir.Memory) bool { return slices.Equal(other.Data, table.Data) })
	if i < 0 {
		i, file.tables = len(file.tables), append(file.tables, table)
	}
	return tableName(i)
}

type writer struct {
	*File
	f   *ir.Func
	out *strings.Builder

	deferrable map[*ir.Value]bool
	member     string // the variable that has the member in hand, for a failure
	failure    string // the call that reports one, less its site
	used       map[*ir.Value]bool
	jumpsTo    map[*ir.Block]bool
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w.out, format+"\n", args...) }

// isInvariant reports whether v is read from the launch, and so can be read once for all items.
func isInvariant(v *ir.Value) bool {
	return v.Op == ir.Length || v.Op == ir.Address || v.Op == ir.Load && v.Mem.Space == ir.Arguments && v.Args[0].Op == ir.Const
}

func (w *writer) function(name string) {
	w.survey()
	w.member, w.failure = "_", "c.Fail(item, "
	w.line("\n// %s is the kernel %s, for items lo to hi-1.", name, w.f.Name)
	w.line("func %s(c %s.Call, lo, hi int) {", name, Runtime)
	w.memories()
	w.variables()
	if w.f.Cooperates && w.f.Has(ir.Check, ir.Index) {
		w.line("var member uint64")
		w.member, w.failure = "member", "c.FailMember(item, member, "
	}
	for v := range w.f.Values {
		if isInvariant(v) {
			w.statement(v)
		}
	}
	w.reciprocals()
	w.line("for item := uint64(lo); item < uint64(hi); item++ {")
	if kernelabi.PollsOnCPU(w.f.Work) {
		w.poll()
	}
	for i, b := range w.f.Blocks {
		w.block(b, w.after(i))
	}
	w.line("}\n}")
}

// reciprocals reads each as one multiplier: the high word of its product with twice a dividend is the quotient.
func (w *writer) reciprocals() {
	isRead := map[uint64]bool{}
	for v := range w.f.Values {
		if v.Op.IsDivision() && v.Imm != 0 && !isRead[v.Imm] {
			isRead[v.Imm] = true
			w.line("%s := c.Reciprocal(%d)", reciprocal(v), v.Imm)
		}
	}
}

func reciprocal(division *ir.Value) string { return fmt.Sprint("reciprocal", division.Imm) }

func (w *writer) after(i int) *ir.Block {
	if i+1 < len(w.f.Blocks) {
		return w.f.Blocks[i+1]
	}
	return nil
}

// survey finds the variables and labels that are needed, since Go allows no others.
func (w *writer) survey() {
	w.used, w.jumpsTo = map[*ir.Value]bool{}, map[*ir.Block]bool{}
	for i, b := range w.f.Blocks {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				w.used[arg] = true
			}
		}
		w.used[b.Cond] = true
		for k, next := range b.Succs {
			w.jumpsTo[next] = w.jumpsTo[next] || next != w.after(i) || k == 1
		}
	}
}

func base(memory *ir.Memory) string { return fmt.Sprint("m", memory.ID) }

func (w *writer) memories() {
	var names []string
	declare := func(memory *ir.Memory, address string) {
		w.line("%s := %s // %s", base(memory), address, memory.Name)
		names = append(names, base(memory))
	}
	declare(w.f.Args, "c.Args()")
	for _, buffer := range w.f.Used(ir.Buffer) {
		declare(buffer, fmt.Sprintf("c.Buffer(%d)", w.f.Handle(buffer)))
	}
	for _, table := range w.f.Used(ir.Table) {
		declare(table, fmt.Sprintf("%s.Pointer(&%s)", Unsafe, w.Table(table)))
	}
	for _, local := range slices.Concat(w.f.Used(ir.Local), w.f.Used(ir.Memo), w.f.Used(ir.Shared)) {
		declare(local, fmt.Sprintf("%s.Pointer(&[%d]uint64{})", Unsafe, (local.Size+7)/8))
	}
	w.line("%s_ = %s", strings.Repeat("_, ", len(names)-1), strings.Join(names, ", "))
}

// variables come first, since a goto may not jump over a declaration.
func (w *writer) variables() {
	const perLine = 16
	byType := make([][]string, ir.Texel+1)
	for v := range w.f.Values {
		if w.used[v] {
			byType[v.Type] = append(byType[v.Type], v.String())
		}
	}
	for t, names := range byType {
		for line := range slices.Chunk(names, perLine) {
			w.line("var %s %s", strings.Join(line, ", "), goTypes[t])
		}
	}
}

func (w *writer) block(b, next *ir.Block) {
	if w.jumpsTo[b] {
		w.line("%v:", b)
	}
	for _, v := range b.Values[len(b.Phis()):] {
		if !isInvariant(v) {
			w.statement(v)
		}
	}
	switch len(b.Succs) {
	case 0:
		w.line("continue")
		return
	case 1:
		w.phis(b, b.Succs[0])
	default:
		w.line("if !%v {\ngoto %v\n}", b.Cond, b.Succs[1])
	}
	if b.Succs[0] != next {
		w.line("goto %v", b.Succs[0])
	}
}

func (w *writer) phis(from, to *ir.Block) {
	var targets, sources []string
	for _, phi := range to.Phis() {
		if arg := phi.Args[slices.Index(to.Preds, from)]; arg != phi {
			targets, sources = append(targets, phi.String()), append(sources, operand(arg))
		}
	}
	if len(targets) > 0 {
		w.line("%s = %s", strings.Join(targets, ", "), strings.Join(sources, ", "))
	}
}

// poll only reads a number. Go can preempt this code, and would spill its variables around a call.
func (w *writer) poll() { w.line("if !c.Wants(item) {\nreturn\n}") }
