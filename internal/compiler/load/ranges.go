package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

// dropUnevaluatedRanges rewrites `for k := range array` as a range over its
// length. Go does not evaluate the array there, but go/ssa does, which could fail.
func (p *Program) dropUnevaluatedRanges(root ast.Node) {
	for node := range ast.Preorder(root) {
		loop, ok := node.(*ast.RangeStmt)
		if !ok || p.Info.TypeOf(loop.X) == nil {
			continue
		}
		over := p.Info.TypeOf(loop.X).Underlying()
		if pointer, ok := over.(*types.Pointer); ok {
			over = pointer.Elem().Underlying()
		}
		array, isArray := over.(*types.Array)
		if !isArray || loop.Value != nil && types.ExprString(loop.Value) != "_" || p.hasCall(loop.X) {
			continue
		}
		length := &ast.BasicLit{ValuePos: loop.X.Pos(), Kind: token.INT, Value: strconv.FormatInt(array.Len(), 10)}
		if types.CheckExpr(p.Fset, nil, token.NoPos, length, p.Info) == nil {
			loop.X, loop.Value = length, nil
		}
	}
}

// hasCall reports whether the length of an array is kept from being a constant.
func (p *Program) hasCall(array ast.Expr) bool {
	for node := range ast.Preorder(array) {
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
