package kmath_test

import (
	"go/ast"
	"go/token"
	"go/types"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kmath"
)

func isFloat(t types.Type) bool {
	if _, isParameter := t.(*types.TypeParam); isParameter {
		return true
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsFloat != 0
}

func TestEveryProductQuotientAndArgumentIsRounded(t *testing.T) {
	NeedGo(t)
	const mode = packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	pkg := Must(packages.Load(&packages.Config{Mode: mode, Dir: Root(t)}, "./kmath"))[0]
	info, checked := pkg.TypesInfo, 0
	require := func(at inspector.Cursor, what string) {
		checked++
		call, ok := at.Parent().Node().(*ast.CallExpr)
		if !ok || !info.Types[call.Fun].IsType() && types.ExprString(call.Fun) != "is32" {
			t.Errorf("%v: %s is not converted", pkg.Fset.Position(at.Node().Pos()), what)
		}
	}
	for at := range inspector.New(pkg.Syntax).Root().Preorder() {
		switch node := at.Node().(type) {
		case *ast.BinaryExpr:
			if result := info.Types[node]; (node.Op == token.MUL || node.Op == token.QUO) && result.Value == nil && isFloat(result.Type) {
				require(at, "a product or quotient")
			}
		case *ast.AssignStmt:
			if (node.Tok == token.MUL_ASSIGN || node.Tok == token.QUO_ASSIGN) && isFloat(info.TypeOf(node.Lhs[0])) {
				require(at, "a product or quotient")
			}
		case *ast.Ident:
			variable, ok := info.Uses[node].(*types.Var)
			if !ok || variable.Kind() != types.ParamVar {
				continue
			}
			function := slices.Collect(at.Enclosing((*ast.FuncDecl)(nil)))[0].Node().(*ast.FuncDecl)
			if function.Name.IsExported() {
				require(at, "an argument")
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d places were checked", checked)
	}
}

//go:noinline
func opaque[T any](x T) T { return x }

// Where Go fuses, it would do so here, if a function's last product or first sum were bare.
func fusingAround[T float32 | float64](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		a, b, c := T(rng.Float64()), T(rng.Float64()), T(rng.Float64())
		x := opaque(T(a * b))
		got := []T{kmath.Exp(a*b) + c, kmath.Exp2(a*b) + c, kmath.Log1p(a*b) + c, kmath.Log2(a*b) + c, kmath.Sin(a*b) + c, kmath.Pow(a*b, c) + c, kmath.Abs(a*b) + c, kmath.FMA(c, 1, a*b)}
		want := []T{opaque(kmath.Exp(x)), opaque(kmath.Exp2(x)), opaque(kmath.Log1p(x)), opaque(kmath.Log2(x)), opaque(kmath.Sin(x)), opaque(kmath.Pow(x, c)), x, x}
		for i := range want {
			want[i] += c
		}
		SameBits(t, got, want)
	}
}

func TestNothingIsFusedWithTheCallersArithmetic(t *testing.T) {
	fusingAround[float32](t)
	fusingAround[float64](t)
}
