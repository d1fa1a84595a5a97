package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// checkTypes type-checks the selected declarations, and notes which have faults.
func (p *Program) checkTypes() {
	p.Info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
	}
	var files []*ast.File
	for listed := range packages.Postorder([]*packages.Package{p.root.Package}) {
		if parsed := p.packages[listed]; parsed != nil && listed.PkgPath != "unsafe" {
			files = append(files, p.checkPackage(parsed)...)
			p.checked = append(p.checked, parsed)
		}
	}
	p.spreadFaults()
	p.usesByDeclaration = sync.OnceValue(func() map[token.Pos][]inspector.Cursor { return p.indexUses(files) })
	p.writers = map[*types.Var]token.Pos{}
}

func (p *Program) checkPackage(parsed *pack) (files []*ast.File) {
	for _, f := range parsed.files {
		if f.err == nil {
			f.selected = p.selectedPart(f)
			files = append(files, f.selected)
		}
	}
	config := types.Config{
		Importer: importer{p, parsed},
		Sizes:    types.SizesFor("gc", "amd64"),
		Error:    p.noteFault,
	}
	if parsed.Module != nil && parsed.Module.GoVersion != "" {
		config.GoVersion = "go" + parsed.Module.GoVersion
	}
	parsed.types, _ = config.Check(parsed.PkgPath, p.Fset, files, p.Info) // noteFault has had each error
	return files
}

func (p *Program) selectedPart(f *file) *ast.File {
	part := *f.syntax
	part.Decls, part.Imports = nil, nil
	for _, spec := range f.syntax.Imports {
		if f.used[spec] {
			part.Decls = append(part.Decls, &ast.GenDecl{Tok: token.IMPORT, TokPos: spec.Pos(), Specs: []ast.Spec{spec}})
		}
	}
	for _, d := range f.declarations {
		if d.need == unneeded {
			continue
		}
		if function, ok := d.node.(*ast.FuncDecl); ok && (d.need == signatureOnly || function.Body == nil) {
			d.fault = &Refusal{Reason: "it is assembly, or needs Go's runtime or the system"}
			d.node = withEmptyBody(function)
		}
		part.Decls = append(part.Decls, d.node)
	}
	return &part
}

// withEmptyBody gives a function the body `for {}`, which suits any results.
func withEmptyBody(function *ast.FuncDecl) *ast.FuncDecl {
	start, last := function.Type.End(), function.End()-1
	empty := *function
	empty.Body = &ast.BlockStmt{Lbrace: start, Rbrace: last, List: []ast.Stmt{&ast.ForStmt{For: start, Body: &ast.BlockStmt{Lbrace: start, Rbrace: last}}}}
	return &empty
}

type importer struct {
	program *Program
	from    *pack
}

func (i importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	imported := i.program.packages[i.from.Imports[path]]
	switch {
	case imported == nil || imported.types == nil:
		return nil, errors.New("it is missing, or imports this package: run go mod tidy")
	case imported.err != nil:
		return nil, imported.err
	}
	return imported.types, nil
}

// noteFault gives a type error to the declaration that it is in, or to those that use a failed import.
func (p *Program) noteFault(err error) {
	fault, ok := errors.AsType[types.Error](err)
	if !ok {
		return
	}
	refusal := p.Refuse(fault.Pos, "%s", fault.Msg)
	if d := p.declarationAt(fault.Pos); d != nil {
		d.faultSpreads = d.faultSpreads || !d.hasInBody(fault.Pos)
		d.fault = cmp.Or(d.fault, refusal)
		return
	}
	f := p.files[p.Fset.File(fault.Pos)]
	if f == nil || fault.Soft {
		return
	}
	for _, spec := range f.syntax.Imports {
		if spec.Pos() <= fault.Pos && fault.Pos < spec.End() {
			f.pack.failImport(spec.Path.Value, refusal)
		}
	}
}

// failImport goes through all the files, since the type checker reports a failed import, such as "C", only in the first that has it.
func (p *pack) failImport(quotedPath string, refusal *Refusal) {
	for _, f := range p.files {
		for name, spec := range f.imports {
			for _, d := range f.declarations {
				if spec.Path.Value == quotedPath && d.mentions([]string{name}) {
					d.fault, d.faultSpreads = refusal, true
				}
			}
		}
	}
}

// spreadFaults follows the faults of types, constants and signatures, after
// which the type checker keeps quiet about code that it cannot understand.
func (p *Program) spreadFaults() {
	var selected []*declaration
	anySpreads := false
	for _, parsed := range p.checked {
		for _, f := range parsed.files {
			for _, d := range f.declarations {
				if d.need != unneeded {
					selected = append(selected, d)
					anySpreads = anySpreads || d.faultSpreads
				}
			}
		}
	}
	for changed := anySpreads; changed; {
		changed = false
		for _, d := range selected {
			for _, used := range p.named(d) {
				if used.faultSpreads && !d.faultSpreads {
					d.fault, d.faultSpreads = used.fault, !d.hasInBody(used.at)
					changed = changed || d.faultSpreads
				}
			}
		}
	}
}

// hasInBody reports whether d is a function with a place in its body. A fault there leaves its callers sound.
func (d *declaration) hasInBody(pos token.Pos) bool {
	function, isFunction := d.node.(*ast.FuncDecl)
	return isFunction && pos >= function.Body.Pos()
}

// mention is a place that names a declaration.
type mention struct {
	*declaration
	at token.Pos
}

// named lists the declarations that d names.
func (p *Program) named(d *declaration) (used []mention) {
	for node := range ast.Preorder(d.node) {
		if name, ok := node.(*ast.Ident); ok && p.Info.Uses[name] != nil {
			pos := p.Info.Uses[name].Pos()
			if isInside := d.node.Pos() <= pos && pos < d.node.End(); isInside {
				continue
			}
			if other := p.declarationAt(pos); other != nil {
				used = append(used, mention{other, name.Pos()})
			}
		}
	}
	return used
}

// buildSSA lowers the functions that kernels may run, and that have no faults.
func (p *Program) buildSSA() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the package could not be read, which is a bug in lockstep-gen if go vet passes: %v", cause)
		}
	}()
	p.Info.InitOrder = nil // tables are read from their syntax
	p.ssa = ssa.NewProgram(p.Fset, ssa.InstantiateGenerics|ssa.BareInits|ssa.BuildSerially)
	p.ssa.CreatePackage(types.Unsafe, nil, nil, true)
	for _, parsed := range p.checked {
		var files []*ast.File
		for _, f := range parsed.files {
			if f.err == nil {
				files = append(files, p.runnablePart(f))
			}
		}
		p.ssa.CreatePackage(parsed.types, files, p.Info, true)
	}
	p.ssa.Build()
	return nil
}

// isRedeclared reports whether the type checker has dropped one of the names that d declares.
func (p *Program) isRedeclared(d *declaration) bool {
	return slices.ContainsFunc(provenance.DeclaredIdentifiers(d.node), func(name *ast.Ident) bool { return p.Info.Defs[name] == nil })
}

func (p *Program) runnablePart(f *file) *ast.File {
	part := *f.selected
	part.Decls = nil
	p.Info.FileVersions[&part] = p.Info.FileVersions[f.selected]
	for _, d := range f.declarations {
		function, isFunction := d.node.(*ast.FuncDecl)
		switch {
		case d.need == unneeded || p.isRedeclared(d):
		case isFunction && (d.fault != nil || d.need != reached):
			part.Decls = append(part.Decls, withEmptyBody(function))
		default:
			p.rewrite(d.node)
			part.Decls = append(part.Decls, d.node)
		}
	}
	return &part
}
