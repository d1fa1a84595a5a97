package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// Each run compares the tables that generated code can name. The others are private, and
// for those the search for writers goes further, into files that the kernels' build does not load.

// CanName reports whether code in the kernels' package can refer to a package-level variable, in every build.
func (p *Program) CanName(variable *types.Var) bool {
	// The portable file that a fast path stands in for may take its tables with it.
	if f := p.declarationAt(variable.Pos()).file; f.isConstrained() && slices.ContainsFunc(p.leftOutFiles(f.pack), (*file).isFastPath) {
		return false
	}
	if variable.Pkg() == p.root.types {
		return true
	}
	parent, isInternal := internalTo(variable.Pkg().Path())
	return variable.Exported() && (!isInternal || parent != "" && strings.HasPrefix(p.root.PkgPath+"/", parent+"/"))
}

// internalTo gives the path under which a package may be imported, if it is internal.
func internalTo(path string) (parent string, isInternal bool) {
	at := strings.LastIndex("/"+path+"/", "/internal/")
	return path[:max(at-1, 0)], at >= 0
}

func (p *Program) isPrivateTable(d *declaration) bool {
	return d.mayBeTable() && slices.ContainsFunc(d.names(), func(name string) bool {
		variable, ok := d.file.pack.types.Scope().Lookup(name).(*types.Var)
		return ok && !p.CanName(variable)
	})
}

// watchedNames lists a package's private tables, and its functions that may return a pointer into one.
func (p *Program) watchedNames(in *pack) (names []string) {
	for d := range p.watchedUses {
		if d.file.pack == in && (p.isPrivateTable(d) || d.mayReturnAlias()) {
			names = append(names, d.names()...)
		}
	}
	return names
}

// writerElsewhere looks in the files that are not loaded. Those have no types, so it
// takes any use for a write but an indexing or a copy. aliases are the functions that return a pointer into the table.
func (p *Program) writerElsewhere(table *types.Var, aliases []string) token.Pos {
	in := p.declarationAt(table.Pos()).file.pack
	files := slices.Concat(p.leftOutFiles(in), p.testsWithKernels(in))
	if table.Exported() {
		files = slices.Concat(files, p.unloadedImporters(in))
	}
	for _, f := range files {
		for use := range inspector.New([]*ast.File{f.syntax}).Root().Preorder((*ast.Ident)(nil)) {
			name := use.Node().(*ast.Ident).Name
			if (name == table.Name() && in.mayWrite(use) || slices.Contains(aliases, name)) && !isLocal(use) {
				return use.Node().Pos()
			}
		}
	}
	return token.NoPos
}

// testsWithKernels gives a package's test files, if one imports the kernels' package. Otherwise what they write reaches no kernel.
func (p *Program) testsWithKernels(in *pack) (files []*file) {
	entries, _ := os.ReadDir(in.Dir) // the go command has just read it
	for _, entry := range entries {
		f := &file{path: filepath.Join(in.Dir, entry.Name())}
		if strings.HasSuffix(f.path, "_test.go") && f.read(p.Fset) == nil {
			files = append(files, f)
		}
	}
	if !slices.ContainsFunc(files, func(f *file) bool { return f.importsPath(p.root.PkgPath) }) {
		return nil
	}
	return files
}

func (f *file) importsPath(path string) bool {
	return slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == strconv.Quote(path) })
}

// unloadedImporters gives the files that are not loaded and that import a package: all
// that may, if it is internal, and otherwise those of the kernels' module.
func (p *Program) unloadedImporters(in *pack) (files []*file) {
	top := p.root.Module.Dir
	if parent, isInternal := internalTo(in.PkgPath); isInternal {
		top = strings.TrimSuffix(filepath.ToSlash(in.Dir), strings.TrimPrefix(in.PkgPath, parent))
	}
	loaded := map[string]bool{}
	for _, f := range p.files {
		loaded[f.path] = true
	}
	_ = filepath.WalkDir(filepath.FromSlash(top), func(path string, _ fs.DirEntry, _ error) error { // what cannot be read is not built
		if !loaded[path] {
			if f := p.readAside(path); f != nil && f.importsPath(in.PkgPath) {
				files = append(files, f)
			}
		}
		return nil
	})
	return files
}

// isLocal reports whether an identifier means a variable that a block around it declares with :=.
func isLocal(use inspector.Cursor) bool {
	name := use.Node().(*ast.Ident)
	for block := range use.Enclosing((*ast.BlockStmt)(nil)) {
		for _, statement := range block.Node().(*ast.BlockStmt).List {
			definition, ok := statement.(*ast.AssignStmt)
			if ok && definition.Tok == token.DEFINE && slices.ContainsFunc(definition.Lhs, func(defined ast.Expr) bool {
				return defined == name || definition.End() < name.Pos() && types.ExprString(defined) == name.Name
			}) {
				return true
			}
		}
	}
	return false
}

func (p *pack) hasMethod(name string) bool {
	for receiver := range p.methods {
		if p.declarationOf(receiver, name) != nil {
			return true
		}
	}
	return false
}

func (p *pack) mayWrite(place inspector.Cursor) bool {
	switch parent := place.Parent(); place.ParentEdgeKind() {
	case edge.SelectorExpr_X:
		return p.hasMethod(parent.Node().(*ast.SelectorExpr).Sel.Name) || p.mayWrite(parent)
	case edge.ParenExpr_X, edge.IndexExpr_X, edge.SelectorExpr_Sel:
		return p.mayWrite(parent)
	case edge.UnaryExpr_X:
		return parent.Node().(*ast.UnaryExpr).Op == token.AND
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value, edge.SliceExpr_X, edge.CallExpr_Fun:
		return true
	}
	return false
}
