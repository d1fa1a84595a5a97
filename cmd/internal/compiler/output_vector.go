package compiler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/cmd/internal/compiler/portable"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/neon"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/regalloc"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/x86"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

var allMachines = []*code.Machine{x86.AVX2(), x86.AVX512(), neon.NEON()}

// maxVectorSize keeps a kernel's assembly to some tens of megabytes. docs/kernel-language.md states it.
const maxVectorSize = 100_000

func archFile(arch, extension string) string { return "lockstep_gen_" + arch + extension }
func vectorsVariable(kernel string) string   { return portable.Prefix + "Vectors_" + kernel }

// vectorFiles gathers the vector code of a package's kernels, by architecture.
type vectorFiles map[string]*archText

type archText struct {
	assembly, declarations, additions strings.Builder
	macros                            string
	shared                            regalloc.File
	kernels                           []string
}

func (files vectorFiles) add(both versions, machines []*code.Machine, tables *portable.File, observe Observer) {
	addVersion := func(version *ir.Func) (refills bool) {
		var kernel *vector.Kernel
		for _, machine := range machines {
			if kernel == nil || version.Cooperates { // only members make the IR depend on the lanes
				pipeline := append([]passes.Pass{passes.SpreadOverLanes(machine.Lanes)}, passes.ForVectors...)
				kernel = vector.Analyse(both.lowered(version, "vectors", pipeline))
				kernel.IsFallback = both.fast != nil && !version.IsFast
			}
			files.addCode(kernel, version, machine, tables, observe)
		}
		return kernel != nil && kernel.Refills
	}
	addVersion(both.checked)
	if both.fast == nil {
		return
	}
	if refills := addVersion(both.fast); refills {
		return // such lanes are not neighbours, and would only wait for one another at the end of each row
	}
	if byRows := passes.ByRows(both.fast); byRows != nil {
		addVersion(byRows)
	}
}

func (files vectorFiles) addCode(kernel *vector.Kernel, f *ir.Func, machine *code.Machine, tables *portable.File, observe Observer) {
	traits := ""
	for _, trait := range []struct {
		name string
		has  bool
	}{{"IsFast", f.IsFast}, {"UsesSpecialUnit", kernel.UsesSpecialUnit}, {"Refills", kernel.Refills}, {"HasLog", kernel.HasLog}, {"Cooperates", f.Cooperates}} {
		if trait.has {
			traits += trait.name + ": true, "
		}
	}
	if f.RowsBy != 0 {
		traits += fmt.Sprintf("RowsBy: %d, ", f.RowsBy)
	}
	if f.RowsBy != 0 && len(f.Flow().Loops()) > 0 {
		traits += "HasLoops: true, "
	}
	addresses := ""
	for _, table := range kernel.Tables {
		addresses += ", &" + tables.Table(table) + "[0]"
	}
	lowered := kernel.Lower(machine)
	form := machine.Name + portable.Suffix(f)
	if observe.Vector != nil {
		observe.Vector(f.Name, form, lowered)
	}
	if files[machine.Arch] == nil {
		files[machine.Arch] = &archText{macros: machine.Macros}
	}
	text, name := files[machine.Arch], portable.Prefix+form+"_"+f.Name
	numberIn(&text.kernels, f.Name)
	body, frameBytes := text.shared.Assemble(lowered, machine)
	fmt.Fprintf(&text.assembly, "\n// The kernel %s, for %s.\nTEXT ·%s(SB), NOSPLIT, $0-8\n%s", f.Name, machine.Name, name, body)
	fmt.Fprintf(&text.declarations, "\n//go:noescape\nfunc %s(frame *%s.Frame)\n", name, rt)
	fmt.Fprintf(&text.additions, "%s.AddCode(%s.VectorCode{Path: %q, Function: %s, %sFrameBytes: %d, ArgBytes: %d}%s)\n",
		vectorsVariable(f.Name), rt, strings.ToLower(machine.Name), name, traits, frameBytes, f.Args.Size, addresses)
}

// files stamps each with the generation. The assembly gives its stamp as the value of a variable.
func (files vectorFiles) files(packageName string, generation uint64) (list []File) {
	const top, stamp = Header + "\n//go:build !purego\n\n", portable.Prefix + "AssemblyGeneration"
	for _, arch := range slices.Sorted(maps.Keys(files)) {
		text, stamping := files[arch], ""
		for _, kernel := range text.kernels {
			stamping += fmt.Sprintf("%s.SetGenerations(%#016x, %s)\n", vectorsVariable(kernel), generation, stamp)
		}
		declarations := fmt.Sprintf("package %s\n\nimport %s %q\n\n", packageName, rt, layout.Module+"/backend/kernelrt") +
			fmt.Sprintf("// %s is set by the assembly.\nvar %[1]s uint64\n\n", stamp) +
			fmt.Sprintf("func init() {\n%s%s}\n%s", stamping, &text.additions, &text.declarations)
		assembly := "#include \"textflag.h\"\n\n" + text.macros + text.shared.Macros() +
			fmt.Sprintf("\nDATA ·%s(SB)/8, $%#016x\nGLOBL ·%[1]s(SB), NOPTR, $8\n", stamp, generation) +
			withoutSpaces(text.assembly.String()+text.shared.Subroutines())
		list = append(list, File{archFile(arch, ".go"), []byte(top + declarations)}, File{archFile(arch, ".s"), []byte(top + assembly)})
	}
	return list
}
