package compiler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/portable"
	"github.com/lockstep/lockstep/internal/compiler/vector"
	"github.com/lockstep/lockstep/internal/compiler/vector/allocate"
	"github.com/lockstep/lockstep/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/compiler/vector/neon"
	"github.com/lockstep/lockstep/internal/compiler/vector/x86"
	"github.com/lockstep/lockstep/internal/layout"
)

var machines = []*code.Machine{x86.AVX2(), x86.AVX512(), neon.NEON()}

// maxVectorSize keeps a kernel's assembly to some tens of megabytes. docs/kernel-language.md states it.
const maxVectorSize = 100_000

func archFile(arch, extension string) string { return "lockstep_gen_" + arch + extension }
func vectorsVariable(kernel string) string   { return portable.Prefix + "Vectors_" + kernel }

// vectorFiles gathers the vector code of a package's kernels, by architecture.
type vectorFiles map[string]*archText

type archText struct{ assembly, declarations, additions strings.Builder }

// add changes f, so it comes after the other back ends.
func (files vectorFiles) add(f *ir.Func, tables *portable.File, observe Observer) {
	kernel := vector.Analyse(f)
	addresses := ""
	for _, table := range kernel.Tables {
		addresses += ", &" + tables.Table(table) + "[0]"
	}
	for _, machine := range machines {
		lowered := kernel.Lower(machine)
		if observe.Vector != nil {
			observe.Vector(f.Name, machine.Name, lowered)
		}
		if files[machine.Arch] == nil {
			files[machine.Arch] = &archText{}
		}
		text, name := files[machine.Arch], portable.Prefix+machine.Name+"_"+f.Name
		body, frameBytes := allocate.Assemble(lowered, machine)
		fmt.Fprintf(&text.assembly, "\n// The kernel %s, for %s.\nTEXT ·%s(SB), NOSPLIT, $0-8\n%s", f.Name, machine.Name, name, body)
		fmt.Fprintf(&text.declarations, "\n//go:noescape\nfunc %s(frame *%s.Frame)\n", name, rt)
		fmt.Fprintf(&text.additions, "%s.Add(%q, %s, %d, %t%s)\n", vectorsVariable(f.Name), strings.ToLower(machine.Name), name, frameBytes, kernel.UsesSpecialUnit, addresses)
	}
}

func (files vectorFiles) files(packageName string) (list []File) {
	const top = Header + "\n//go:build !purego\n\n"
	for _, arch := range slices.Sorted(maps.Keys(files)) {
		text := files[arch]
		declarations := fmt.Sprintf("package %s\n\nimport %s %q\n\nfunc init() {\n%s}\n%s", packageName, rt, layout.Module+"/backend/kernelrt", &text.additions, &text.declarations)
		list = append(list, File{archFile(arch, ".go"), []byte(top + declarations)})
		list = append(list, File{archFile(arch, ".s"), []byte(top + "#include \"textflag.h\"\n" + text.assembly.String())})
	}
	return list
}
