package provenance

import (
	"go/ast"
	"go/token"
	"slices"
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
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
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
