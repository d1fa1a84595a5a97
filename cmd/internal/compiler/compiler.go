// Package compiler turns a package's kernels into the files that lockstep-gen writes.
// README.md follows one kernel through its stages, and says how to add a pass.
package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/frontend"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/cmd/internal/compiler/portable"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// Observer follows the work. Any of its functions may be nil, and none may change what it is shown.
type Observer struct {
	// IR is shown a kernel after each stage, such as "vrp" or "fast/gpu/narrow". Guard
	// is shown the guard of its fast version, before that, and Vector its code for each machine.
	IR     func(stage string, f *ir.Func)
	Guard  func(kernel string, guard guard.Program)
	Vector func(kernel, machine string, f *code.Func)
	// Note is told what a kernel's author should know.
	Note func(text string)
	// Embeds is told the files of a package whose text programs will carry.
	Embeds func(dir string, names []string)
	// ForcesWarps chooses the kernels that are to go by warps on a GPU if they can, even at a loss. It is for tests.
	ForcesWarps func(kernel string) bool
}

// Compile gives the files for a package, or none if it has no kernels. If
// kernels are refused, its error joins a *load.Refusal for each.
func Compile(listing load.Listing, observe Observer) ([]File, error) {
	return compile(listing, allMachines, observe)
}

// CompileFor is Compile for code that is built at once and then thrown away. It makes vector code for one GOARCH alone.
func CompileFor(arch string, listing load.Listing, observe Observer) ([]File, error) {
	isForeign := func(machine *code.Machine) bool { return machine.Arch != arch }
	return compile(listing, slices.DeleteFunc(slices.Clone(allMachines), isForeign), observe)
}

func compile(listing load.Listing, machines []*code.Machine, observe Observer) ([]File, error) {
	program, err := listing.Load()
	if err != nil || len(program.Kernels) == 0 {
		return nil, err
	}
	if err := checkNames(program); err != nil {
		return nil, err
	}
	out := newOutput(listing.Name(), listing.Path(), machines)
	var refusals []error
	for _, kernel := range program.Kernels {
		if err := out.compile(program, kernel, observe); err != nil {
			refusals = append(refusals, err)
		}
	}
	if refusals != nil {
		return nil, errors.Join(refusals...)
	}
	if observe.Embeds != nil {
		observe.Embeds(listing.Dir(), out.checks.embedded)
	}
	return out.files()
}

func (out *output) compile(program *load.Program, kernel *load.Kernel, observe Observer) (err error) {
	if kernel.Fault != nil {
		return kernel.Fault
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = program.Refuse(kernel.Function.Pos(), "lockstep-gen has a bug, which this kernel shows: %v", cause)
		}
	}()
	translated, err := frontend.Translate(program, kernel)
	if err != nil {
		return err
	}
	observe.run("", translated.Func, append([]passes.Pass{{Name: "frontend", Run: (*ir.Func).Renumber}}, passes.Shared...))
	if err := cmp.Or(checkLocals(program, kernel, translated.Func), checkShared(program, kernel, translated.Func)); err != nil {
		return err
	}
	for _, warning := range translated.Warnings {
		out.note(observe, warning)
	}
	translated.NumberSites()
	both := observe.versionsOf(translated.Func)
	out.add(kernel, translated, both)
	if kernel.IsPortable {
		return nil
	}
	if size := ir.Size(translated.Blocks); size <= maxVectorSize {
		out.vectors.add(both, out.machines, &out.functions, observe)
	} else {
		out.note(observe, fmt.Sprintf("%s: %s will run as scalar code on every CPU: it has %d instructions, and vector code is made for up to %d; call in a loop rather than many times, or split the kernel",
			program.Where(kernel.Function.Pos()), kernel.Name, size, maxVectorSize))
	}
	return nil
}

// note tells each thing once, though several kernels or calls may share its line.
func (out *output) note(observe Observer, text string) {
	if observe.Note != nil && !out.noted[text] {
		out.noted[text] = true
		observe.Note(text)
	}
}

var generatedName = regexp.MustCompile("^" + portable.Prefix + `(RT|Math|Bits|Unsafe|PTX|Generation|AssemblyGeneration|Embedded|(Source|Table|Package)\d+|(Portable|Vectors|AVX2|AVX512|NEON)(Fast|Rows)?_.+)$`)

// checkNames refuses a package that takes or hides a name which the generated code needs.
func checkNames(program *load.Program) error {
	for _, name := range program.Names() {
		_, isType := types.Universe.Lookup(name).(*types.TypeName)
		switch {
		case isType && name != "any" && name != "comparable" || name == "true" || name == "false":
			return program.Refuse(program.Declared(name), "this hides Go's own %s, which generated code needs: rename it", name)
		case generatedName.MatchString(name):
			return program.Refuse(program.Declared(name), "generated code needs the name %s: rename this", name)
		}
	}
	return nil
}
