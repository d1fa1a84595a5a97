package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

// rewrite changes the two constructs that go/ssa does not evaluate as Go does, into ones that it does.
func (p *Program) rewrite(root ast.Node) {
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.RangeStmt:
			p.rangeOverLength(node)
		case *ast.IndexExpr:
			p.arrayBeforeIndex(node)
		}
	}
}

func (p *Program) integer(n int64, pos token.Pos) ast.Expr {
	literal := &ast.BasicLit{ValuePos: pos, Kind: token.INT, Value: strconv.FormatInt(n, 10)}
	_ = types.CheckExpr(p.Fset, nil, token.NoPos, literal, p.Info) // digits are always right
	return literal
}

// rangeOverLength is for `for k := range array`. Go does not evaluate the array there, but go/ssa does, which could fail.
func (p *Program) rangeOverLength(loop *ast.RangeStmt) {
	over := p.Info.TypeOf(loop.X)
	if over == nil {
		return
	}
	if pointer, ok := over.Underlying().(*types.Pointer); ok {
		over = pointer.Elem()
	}
	array, isArray := over.Underlying().(*types.Array)
	keysOnly := loop.Value == nil || types.ExprString(loop.Value) == "_"
	if isArray && keysOnly && !p.hasCall(loop.X) {
		loop.X, loop.Value = p.integer(array.Len(), loop.X.Pos()), nil
	}
}

// arrayBeforeIndex is for f()[g()], where f gives an array, and go/ssa would call g first. It makes that []A{f()}[0][g()].
func (p *Program) arrayBeforeIndex(element *ast.IndexExpr) {
	if p.Info.Types[element].Addressable() || !p.hasCall(element.X) || !p.hasCall(element.Index) {
		return
	}
	array, first, last := p.Info.TypeOf(element.X), element.X.Pos(), element.X.End()-1
	switch array.Underlying().(type) {
	case *types.Array, *types.Interface: // the latter is a type parameter's
		slice := &ast.CompositeLit{Lbrace: first, Elts: []ast.Expr{element.X}, Rbrace: last}
		element.X = &ast.IndexExpr{X: slice, Lbrack: last, Index: p.integer(0, last+1), Rbrack: last}
		p.Info.Types[slice] = types.TypeAndValue{Type: types.NewSlice(array)}
		p.Info.Types[element.X], p.Info.Types[element] = addressable(array), addressable(p.Info.TypeOf(element))
	}
}

// addressable describes a variable of the type. Only the type checker can make such a description.
func addressable(typ types.Type) types.TypeAndValue {
	variable, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, "*new(int)") // which is always right
	variable.Type = typ
	return variable
}

// hasCall reports whether an expression has a call that is not constant, or receives from a channel.
func (p *Program) hasCall(expr ast.Expr) bool {
	for node := range ast.Preorder(expr) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if p.Info.Types[node].Value == nil && !p.Info.Types[node.Fun].IsType() {
				return true
			}
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				return true
			}
		}
	}
	return false
}
