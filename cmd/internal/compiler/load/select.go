package load

import (
	"bytes"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Declarations are selected by name, before there are types. That takes some
// which are not needed, such as a function that a local variable hides, but
// never misses one.

// need is how much of a declaration is type-checked.
type need int

const (
	unneeded      need = iota
	signatureOnly      // of a method that only an interface names
	watched            // all of it, to see whether it writes a table
	reached            // all of it, as a kernel may run it
)

type selection struct {
	pending     []*declaration
	selectors   map[string]need           // the most that is needed of the methods with that name
	candidates  map[string][]*declaration // methods of the selected types, by name
	watchedUses map[*declaration]bool     // every mention of these has been selected
}

func (p *Program) selectDeclarations() {
	p.selection = selection{selectors: map[string]need{}, candidates: map[string][]*declaration{}, watchedUses: map[*declaration]bool{}}
	for _, k := range p.Kernels {
		p.require(k.declaration, reached)
	}
	for len(p.pending) > 0 {
		d := p.pending[0]
		p.pending = p.pending[1:]
		p.requireNamesIn(d)
		if d.mayBeTable() || d.mayReturnAlias() && d.mentionsAny(p.watchedUses) {
			p.watchUses(d)
		}
	}
}

func (p *Program) require(d *declaration, n need) {
	if _, isFunction := d.node.(*ast.FuncDecl); isFunction && !d.file.pack.mayRun(n) {
		n = signatureOnly
	}
	if n > d.need {
		d.need = n
		p.pending = append(p.pending, d)
	}
}

// mayRun is false for the parts of Go's library that talk to the system or the runtime.
func (p *pack) mayRun(n need) bool {
	if !p.isStandard() {
		return true
	}
	top, _, _ := strings.Cut(p.PkgPath, "/")
	system := []string{"context", "errors", "fmt", "io", "log", "net", "os", "reflect", "runtime", "sync", "syscall", "testing", "time"}
	return n == reached && !slices.Contains(system, top)
}

// requireNamesIn selects all that d may name.
func (p *Program) requireNamesIn(d *declaration) {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv != nil {
				ast.Inspect(node.Recv, visit)
			}
			ast.Inspect(node.Type, visit)
			if node.Body != nil && d.need > signatureOnly {
				ast.Inspect(node.Body, visit)
			}
			return false
		case *ast.Field: // its names are not uses
			ast.Inspect(node.Type, visit)
			return false
		case *ast.SelectorExpr:
			p.requireSelector(d, node)
			ast.Inspect(node.X, visit)
			return false
		case *ast.InterfaceType:
			for _, method := range node.Methods.List {
				for _, name := range method.Names {
					p.requireMethods(name.Name, signatureOnly)
				}
			}
		case *ast.Ident:
			p.requireName(d.file.pack, node.Name, d.need)
			for _, spec := range d.file.dotImports {
				p.requireImported(d, spec, node.Name)
			}
		}
		return true
	}
	ast.Inspect(d.node, visit)
}

func (p *Program) requireSelector(d *declaration, selector *ast.SelectorExpr) {
	if name, ok := selector.X.(*ast.Ident); ok && d.file.imports[name.Name] != nil {
		p.requireImported(d, d.file.imports[name.Name], selector.Sel.Name)
	}
	p.requireMethods(selector.Sel.Name, d.need)
}

func (p *Program) requireImported(d *declaration, spec *ast.ImportSpec, name string) {
	d.file.used[spec] = true
	if imported := d.file.imported(spec); imported != nil {
		p.requireName(p.parse(imported), name, d.need)
	}
}

func (p *Program) requireName(in *pack, name string, n need) {
	for _, d := range in.byName[name] {
		if d.need == unneeded {
			p.offerMethods(in.methods[name])
		}
		p.require(d, n)
	}
}

// offerMethods notes the methods of a type that has just been selected.
func (p *Program) offerMethods(methods []*declaration) {
	for _, method := range methods {
		name := method.names()[0]
		p.candidates[name] = append(p.candidates[name], method)
		if n := p.selectors[name]; n != unneeded {
			p.require(method, n)
		}
	}
}

func (p *Program) requireMethods(name string, n need) {
	if n > p.selectors[name] {
		p.selectors[name] = n
		for _, method := range p.candidates[name] {
			p.require(method, n)
		}
	}
}

// mayBeTable reports whether d is a variable that a kernel may read, and that may be an array.
func (d *declaration) mayBeTable() bool {
	group, ok := d.node.(*ast.GenDecl)
	if !ok || group.Tok != token.VAR || d.need != reached {
		return false
	}
	spec := group.Specs[0].(*ast.ValueSpec)
	return len(spec.Values) == 0 || slices.ContainsFunc(spec.Values, func(value ast.Expr) bool {
		_, isLiteral := ast.Unparen(value).(*ast.CompositeLit)
		return isLiteral
	})
}

// mayReturnAlias reports whether d is a function whose one result is written as a pointer or a slice.
func (d *declaration) mayReturnAlias() bool {
	function, ok := d.node.(*ast.FuncDecl)
	if !ok || d.need < watched || function.Type.Results.NumFields() != 1 {
		return false
	}
	switch result := function.Type.Results.List[0].Type.(type) {
	case *ast.StarExpr:
		return true
	case *ast.ArrayType:
		return result.Len == nil
	}
	return false
}

func (d *declaration) mentionsAny(others map[*declaration]bool) bool {
	for other := range others {
		if d.mentions(other.names()) {
			return true
		}
	}
	return false
}

// watchUses selects every declaration that may name d, in any package that can.
func (p *Program) watchUses(d *declaration) {
	if p.watchedUses[d] {
		return
	}
	p.watchedUses[d] = true
	names, users := d.names(), []*pack{d.file.pack}
	if slices.ContainsFunc(names, token.IsExported) {
		for listed := range packages.Postorder([]*packages.Package{p.root.Package}) {
			if listed.Module != nil && listed.Imports[d.file.pack.PkgPath] != nil {
				users = append(users, p.parse(listed))
			}
		}
	}
	for _, user := range users {
		for _, f := range user.files {
			if slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(f.text, []byte(name)) }) {
				p.watchMentions(f, names)
			}
		}
	}
}

func (p *Program) watchMentions(f *file, names []string) {
	for _, d := range f.declarations {
		if !d.mentions(names) {
			continue
		}
		if f.pack.isStandard() {
			p.require(d, reached)
		} else {
			p.require(d, watched)
		}
		if d.mayReturnAlias() {
			p.watchUses(d)
		}
	}
}
