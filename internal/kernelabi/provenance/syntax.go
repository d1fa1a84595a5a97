package provenance

import (
	"bytes"
	"go/ast"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"
)

// Declarations gives each function, each type and each line of variables in a file. A
// group of constants stays together, since one may repeat the expression before it.
func Declarations(file *ast.File) (found []ast.Decl) {
	for _, node := range file.Decls {
		switch node := node.(type) {
		case *ast.FuncDecl:
			found = append(found, node)
		case *ast.GenDecl:
			found = append(found, splitGroup(node)...)
		}
	}
	return found
}

func splitGroup(group *ast.GenDecl) (parts []ast.Decl) {
	switch group.Tok {
	case token.CONST:
		parts = append(parts, group)
	case token.TYPE, token.VAR:
		for _, spec := range group.Specs {
			parts = append(parts, &ast.GenDecl{Tok: group.Tok, TokPos: spec.Pos(), Specs: []ast.Spec{spec}})
		}
	}
	return parts
}

// DeclaredIdentifiers lists what one of Declarations declares.
func DeclaredIdentifiers(declaration ast.Decl) (names []*ast.Ident) {
	if function, ok := declaration.(*ast.FuncDecl); ok {
		return []*ast.Ident{function.Name}
	}
	for _, spec := range declaration.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name)
		case *ast.ValueSpec:
			names = append(names, spec.Names...)
		}
	}
	return names
}

// DeclaredNames is DeclaredIdentifiers as text.
func DeclaredNames(declaration ast.Decl) (names []string) {
	for _, name := range DeclaredIdentifiers(declaration) {
		names = append(names, name.Name)
	}
	return names
}

// ReceiverName is the first identifier in a method's receiver type, such as T in *T[E]. It is "" for other declarations.
func ReceiverName(declaration ast.Decl) string {
	if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv.NumFields() > 0 {
		return firstName(function.Recv.List[0].Type)
	}
	return ""
}

// AliasTarget is T for a declaration such as type A = T or type A = *T, through which T may be given methods. It is "" for others.
func AliasTarget(declaration ast.Decl) string {
	group, ok := declaration.(*ast.GenDecl)
	if !ok || group.Tok != token.TYPE || !group.Specs[0].(*ast.TypeSpec).Assign.IsValid() {
		return ""
	}
	target := ast.Unparen(group.Specs[0].(*ast.TypeSpec).Type)
	if pointer, ok := target.(*ast.StarExpr); ok {
		target = ast.Unparen(pointer.X)
	}
	if name, ok := target.(*ast.Ident); ok {
		return name.Name
	}
	return ""
}

func firstName(root ast.Node) string {
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// Code is a declaration without its comments and layout, and with the imports that it may use.
func Code(fset *token.FileSet, text []byte, file *ast.File, declaration ast.Decl) []byte {
	var code bytes.Buffer
	for _, spec := range file.Imports {
		if mayUse(declaration, spec, file) {
			code.WriteString(spec.Path.Value + " ")
		}
	}
	positions := fset.File(declaration.Pos())
	text = text[positions.Offset(declaration.Pos()):positions.Offset(declaration.End())]
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	for {
		_, kind, literal := words.Scan()
		switch {
		case kind == token.EOF:
			return code.Bytes()
		case kind.IsLiteral():
			code.WriteString(literal + " ")
		default:
			code.WriteString(kind.String() + " ")
		}
	}
}

// mayUse takes a package's name to be the end of its path. If the file has no such name, the guess is wrong, and any declaration may use it.
func mayUse(declaration ast.Decl, spec *ast.ImportSpec, file *ast.File) bool {
	if spec.Name != nil {
		return spec.Name.Name == "." || spec.Name.Name != "_" && Mentions(declaration, []string{spec.Name.Name})
	}
	guess := []string{path.Base(strings.Trim(spec.Path.Value, "\"`"))}
	return Mentions(declaration, guess) || !Mentions(file, guess)
}

// Mentions reports whether any identifier under root has one of the names.
func Mentions(root ast.Node, names []string) bool {
	if len(names) == 0 {
		return false
	}
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains(names, name.Name) {
			return true
		}
	}
	return false
}
