package load

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

const marker, twinMarker, portableMarker = "//lockstep:kernel", "//lockstep:kernel cpu", "//lockstep:kernel portable"

func isMarker(text string) bool {
	return text == marker || text == twinMarker || text == portableMarker
}

// Kernel is a marked function.
type Kernel struct {
	Name string
	// IsTwin means that it gets no PTX.
	IsTwin bool
	// IsPortable means that it gets no vector code.
	IsPortable bool
	// Fault is why it cannot be compiled. The rest is set only if that is nil.
	Fault    *Refusal
	Function *ssa.Function
	Args     *types.Named
	// Dimensions is the number of its coordinates: 1, or on a grid 2 or 3.
	Dimensions int

	declaration *declaration
}

// Variable is the name of the *backend.Kernel or *backend.Twin that is generated.
func (k *Kernel) Variable() string {
	if k.IsTwin {
		return k.Name + "Twin"
	}
	return k.Name + "Kernel"
}

// findKernels also refuses the markers that would otherwise be passed over in silence.
func (p *Program) findKernels() (err error) {
	for _, f := range p.root.files {
		for _, comment := range markers(f.syntax) {
			err = errors.Join(err, p.addKernel(f, comment))
		}
	}
	tests, _ := filepath.Glob(filepath.Join(p.root.Dir, "*_test.go")) // a folder with an odd name only loses this advice
	for _, path := range slices.Concat(tests, p.root.IgnoredFiles) {
		err = errors.Join(err, p.refuseMarkersIn(path))
	}
	if err != nil || len(p.Kernels) == 0 {
		return err
	}
	for _, f := range p.root.files {
		if spec := f.imports["C"]; spec != nil {
			return p.Refuse(spec.Pos(), "a package that uses cgo cannot hold Go assembly, and so no kernels: move them to a package of their own")
		}
	}
	return nil
}

// markers are the comments that are a marker, or were meant to be.
func markers(syntax *ast.File) (found []*ast.Comment) {
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			unspaced := strings.Replace(strings.TrimSpace(comment.Text), "// ", "//", 1)
			if isMarker(unspaced) || strings.HasPrefix(comment.Text, "//lockstep:") {
				found = append(found, comment)
			}
		}
	}
	return found
}

func (p *Program) addKernel(f *file, comment *ast.Comment) error {
	directive := strings.TrimSpace(comment.Text)
	if !isMarker(directive) {
		return p.Refuse(comment.Pos(), "%q is no directive of lockstep-gen: write exactly %s, %s or %s", comment.Text, marker, portableMarker, twinMarker)
	}
	for _, d := range f.declarations {
		function, ok := d.node.(*ast.FuncDecl)
		if !ok || function.Doc == nil || !slices.Contains(function.Doc.List, comment) {
			continue
		}
		k := &Kernel{Name: function.Name.Name, IsTwin: directive == twinMarker, IsPortable: directive == portableMarker, declaration: d}
		switch {
		case function.Recv != nil || function.Type.TypeParams != nil || k.Name == "_" || k.Name == "init":
			return p.Refuse(function.Name.Pos(), "a kernel is a plain function, not a method or generic: mark a func(i int, a *Args) that calls %s", k.Name)
		case p.Declared(k.Variable()).IsValid():
			return p.Refuse(p.Declared(k.Variable()), "lockstep-gen needs the name %s for the kernel %s: rename one of them", k.Variable(), k.Name)
		case p.isKernel(d):
			return p.Refuse(comment.Pos(), "%s is marked twice: keep one mark", k.Name)
		}
		p.Kernels = append(p.Kernels, k)
		return nil
	}
	return p.Refuse(comment.Pos(), "%s marks nothing here: put it on the line before a func(i int, a *Args) at package level", marker)
}

func (p *Program) isKernel(d *declaration) bool {
	return slices.ContainsFunc(p.Kernels, func(k *Kernel) bool { return k.declaration == d })
}

// refuseMarkersIn looks at a file that is not loaded.
func (p *Program) refuseMarkersIn(path string) error {
	f := &file{path: path}
	if filepath.Ext(path) != ".go" || f.read(p.Fset) != nil {
		return nil //nolint:nilerr // it is not ours to judge
	}
	switch found := markers(f.syntax); {
	case len(found) > 0 && strings.HasSuffix(path, "_test.go"):
		return p.Refuse(found[0].Pos(), "a kernel cannot be in a test file: move it to an ordinary file, in a package of its own if only tests need it")
	case len(found) > 0 && f.syntax.Name.Name == p.root.Name:
		return p.Refuse(found[0].Pos(), "kernels are read as for linux/amd64 with the tag purego, which leaves this file out: move the kernel to a file with no build constraint")
	}
	return nil
}

// checkKernel holds a kernel to the form func(i int, a *A), or its like with two or three coordinates.
func (p *Program) checkKernel(k *Kernel) *Refusal {
	name := k.declaration.node.(*ast.FuncDecl).Name
	if fault := k.declaration.fault; fault != nil && fault.Position.IsValid() {
		return fault
	} else if fault != nil {
		return p.Refuse(name.Pos(), "the kernel %s has no body", k.Name)
	}
	k.Function = p.ssa.FuncValue(p.Info.Defs[name].(*types.Func))
	if k.Args = argumentsOf(k.Function.Signature); k.Args == nil {
		return p.Refuse(name.Pos(), "a kernel has the form func %s(i int, a *A), where A is a named struct type, and has no results; on a grid it takes x, y int or x, y, z int in place of i", k.Name)
	}
	if k.Dimensions = k.Function.Signature.Params().Len() - 1; k.IsTwin && k.Dimensions > 1 {
		return p.Refuse(name.Pos(), "a twin is given a range of items, and so has no grid: write func %s(i int, a *A), and divide i", k.Name)
	}
	return nil
}

func argumentsOf(signature *types.Signature) *types.Named {
	const mostCoordinates = 3
	params := signature.Params()
	coordinates := params.Len() - 1
	if coordinates < 1 || coordinates > mostCoordinates || signature.Results().Len() != 0 {
		return nil
	}
	for k := range coordinates {
		if !types.Identical(params.At(k).Type(), types.Typ[types.Int]) {
			return nil
		}
	}
	pointer, ok := types.Unalias(params.At(coordinates).Type()).(*types.Pointer)
	if !ok {
		return nil
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	if !ok {
		return nil
	}
	if _, isStruct := named.Underlying().(*types.Struct); !isStruct {
		return nil
	}
	return named
}

// Declared is where the kernels' package declares the name, or token.NoPos.
func (p *Program) Declared(name string) token.Pos {
	if found := p.root.byName[name]; found != nil {
		return found[0].node.Pos()
	}
	return token.NoPos
}

// Names lists what the kernels' package declares.
func (p *Program) Names() []string { return slices.Sorted(maps.Keys(p.root.byName)) }
