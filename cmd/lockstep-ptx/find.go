package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/lockstep/lockstep/cmd/internal/fromsource"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

const backendPath = layout.Module + "/backend"

// kernel is one call of backend.NewKernel.
type kernel struct {
	name     string
	args     *layout.Type
	position token.Position
	// itemsPerThread is unknownItems unless the source spells it out.
	itemsPerThread int
}

const unknownItems = 0

// findKernels lists the kernels that the package in dir defines.
func findKernels(dir string) ([]kernel, error) {
	pkg, err := loadPackage(dir)
	if err != nil {
		return nil, err
	}
	var kernels []kernel
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			if k, ok := kernelOf(pkg, node); ok {
				kernels = append(kernels, k)
			}
		}
	}
	return kernels, nil
}

func loadPackage(dir string) (*packages.Package, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	const mode = packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: dir}, ".")
	if err != nil {
		return nil, err
	}
	if len(loaded) != 1 {
		return nil, fmt.Errorf("%s holds no Go package: is it in a module?", dir)
	}
	pkg := loaded[0]
	for _, fault := range pkg.Errors {
		// The go command's own complaint may only be that the PTX to embed does not exist yet.
		if fault.Kind != packages.ListError || len(pkg.Syntax) == 0 {
			return nil, withImportAdvice(pkg, fault)
		}
	}
	return pkg, nil
}

func withImportAdvice(pkg *packages.Package, fault error) error {
	for path, imported := range pkg.Imports {
		if len(imported.Errors) > 0 {
			return fmt.Errorf("%w: %s is missing or does not build: run go mod tidy", fault, path)
		}
	}
	return fault
}

// kernelOf knows backend.NewKernel by what it takes and returns, so that it also finds a wrapper of it.
func kernelOf(pkg *packages.Package, node ast.Node) (kernel, bool) {
	const firstOption = 3 // after the name, the PTX and the twin
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) < firstOption {
		return kernel{}, false
	}
	name := pkg.TypesInfo.Types[call.Args[0]].Value
	args := argumentsOf(pkg.TypesInfo.TypeOf(call))
	if name == nil || name.Kind() != constant.String || args == nil {
		return kernel{}, false
	}
	k := kernel{name: constant.StringVal(name), args: fromsource.Describe(args), position: pkg.Fset.Position(call.Pos())}
	if backendFunction(pkg, call) == "NewKernel" {
		k.itemsPerThread = itemsPerThread(pkg, call.Args[firstOption:])
	}
	return k, true
}

// argumentsOf gives the A of a *backend.Kernel[A], and nil for any other type.
func argumentsOf(t types.Type) types.Type {
	pointer, ok := t.(*types.Pointer)
	if !ok {
		return nil
	}
	named, ok := pointer.Elem().(*types.Named)
	if !ok || named.Obj().Name() != "Kernel" || named.Obj().Pkg().Path() != backendPath {
		return nil
	}
	return named.TypeArgs().At(0)
}

// backendFunction names the function of package backend that is called, if one is.
func backendFunction(pkg *packages.Package, call *ast.CallExpr) string {
	callee := typeutil.StaticCallee(pkg.TypesInfo, call)
	if callee == nil || callee.Pkg() == nil || callee.Pkg().Path() != backendPath {
		return ""
	}
	return callee.Name()
}

// itemsPerThread reads options that are calls with constants, given one by one
// or as a package-level slice.
func itemsPerThread(pkg *packages.Package, options []ast.Expr) int {
	if len(options) == 1 {
		if list, ok := initialValue(pkg, options[0]).(*ast.CompositeLit); ok {
			options = list.Elts
		}
	}
	items := 1
	for _, option := range options {
		call, ok := option.(*ast.CallExpr)
		if !ok || backendFunction(pkg, call) == "" {
			return unknownItems
		}
		if backendFunction(pkg, call) != "ItemsPerThread" {
			continue
		}
		value := pkg.TypesInfo.Types[call.Args[0]].Value
		if value == nil {
			return unknownItems
		}
		if n, _ := constant.Int64Val(constant.ToInt(value)); n > 0 {
			items = int(min(n, layout.MaxOptionItems))
		}
	}
	return items
}

// initialValue is the expression that a package-level variable starts as, or nil.
func initialValue(pkg *packages.Package, variable ast.Expr) ast.Expr {
	name, ok := variable.(*ast.Ident)
	if !ok {
		return nil
	}
	for _, initialiser := range pkg.TypesInfo.InitOrder {
		if len(initialiser.Lhs) == 1 && initialiser.Lhs[0] == pkg.TypesInfo.Uses[name] {
			return initialiser.Rhs
		}
	}
	return nil
}
