package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// checkSyntax refuses the statements that go/ssa would lower beyond recognition, or blame on something else.
func (t *translator) checkSyntax(function *ssa.Function) {
	root := function.Syntax()
	if root == nil {
		return
	}
	ast.Inspect(root, func(node ast.Node) bool {
		if _, isLiteral := node.(*ast.FuncLit); isLiteral && node != root {
			return false // it is checked if it is called
		}
		if advice := t.syntaxAdvice(node); advice != "" {
			t.moveTo(node.Pos())
			t.refuse("%s", advice)
		}
		return true
	})
}

func (t *translator) syntaxAdvice(node ast.Node) string {
	info := t.program.Info
	switch node := node.(type) {
	case *ast.GoStmt:
		return "a kernel cannot start a goroutine: its items already run in parallel, so call the function"
	case *ast.DeferStmt:
		return "a kernel cannot defer: make the call before each return"
	case *ast.SelectStmt, *ast.SendStmt:
		return typeAdvice(types.NewChan(types.SendRecv, nil))
	case *ast.TypeSwitchStmt, *ast.TypeAssertExpr:
		return typeAdvice(types.NewInterfaceType(nil, nil))
	case *ast.BranchStmt:
		if node.Tok == token.GOTO {
			return "a kernel cannot use goto: use a loop, with a label on break or continue"
		}
	case *ast.RangeStmt:
		if _, isFunction := info.TypeOf(node.X).Underlying().(*types.Signature); isFunction {
			return "a kernel cannot range over a function: range over an integer, an array or a slice"
		}
	case *ast.CallExpr:
		builtin, ok := typeutil.Callee(info, node).(*types.Builtin)
		if ok && builtin.Name() == "panic" && t.program.FileName(node.Pos()) != "" {
			if text := info.Types[node.Args[0]].Value; text == nil || text.Kind() != constant.String {
				return panicAdvice
			}
		}
	}
	return ""
}
