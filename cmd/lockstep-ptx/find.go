package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/layout"
)

// kernel is one call of backend.NewKernel.
type kernel struct {
	name     string
	args     *layout.Type
	position token.Position
}

type listedPackage struct {
	ImportPath, Export string
	GoFiles, CgoFiles  []string
	DepOnly            bool
}

// listPackage gives the package in dir, and where its imports' compiled types are.
func listPackage(dir string) (own listedPackage, exports map[string]string, err error) {
	// -e, since the package does not build until its PTX exists.
	cmd := exec.Command("go", "list", "-e", "-export", "-deps", "-json=ImportPath,Export,GoFiles,CgoFiles,DepOnly", ".")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return own, nil, fmt.Errorf("go list: %w", err)
	}
	exports = map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return own, nil, fmt.Errorf("go list: %w", err)
		}
		if exports[p.ImportPath] = p.Export; !p.DepOnly {
			own = p
		}
	}
	return own, exports, nil
}

func findKernels(dir string) ([]kernel, error) {
	own, exports, err := listPackage(dir)
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range slices.Concat(own.GoFiles, own.CgoFiles) {
		file, err := parser.ParseFile(positions, filepath.Join(dir, name), nil, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	config := types.Config{FakeImportC: true, Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			return nil, errors.New("it is missing or does not build: run go mod tidy")
		}
		return os.Open(exports[path])
	})}
	info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	if _, err := config.Check(own.ImportPath, positions, files, &info); err != nil {
		return nil, err
	}

	var kernels []kernel
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if name, args := kernelCall(node, &info); args != nil {
				kernels = append(kernels, kernel{name, describe(args, false), positions.Position(node.Pos())})
			}
		}
	}
	return kernels, nil
}

// kernelCall knows backend.NewKernel by what it takes and returns.
func kernelCall(node ast.Node, info *types.Info) (name string, args types.Type) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) < 3 {
		return "", nil
	}
	pointer, ok := info.TypeOf(call).(*types.Pointer)
	value := info.Types[call.Args[0]].Value
	if !ok || value == nil || value.Kind() != constant.String {
		return "", nil
	}
	result, ok := pointer.Elem().(*types.Named)
	if !ok || result.Obj().Name() != "Kernel" || result.Obj().Pkg().Path() != layout.Module+"/backend" {
		return "", nil
	}
	return constant.StringVal(value), result.TypeArgs().At(0)
}

// describe is layout.Of for a type that is known from source.
func describe(t types.Type, inBuffer bool) *layout.Type {
	out := &layout.Type{}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		out.Name, out.Package = named.Obj().Name(), named.Obj().Pkg().Path()
		if kind, ok := layout.Handle(out.Package, out.Name); ok {
			if out.Kind = kind; !inBuffer {
				out.Elem = describe(named.TypeArgs().At(0), true)
			}
			return out
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return layout.Basic(types.Typ[t.Kind()].String())
	case *types.Array:
		return &layout.Type{Kind: layout.Array, Len: int(t.Len()), Elem: describe(t.Elem(), inBuffer)}
	case *types.Struct:
		out.Kind = layout.Struct
		for f := range t.Fields() {
			out.Fields = append(out.Fields, layout.Field{Name: f.Name(), Type: describe(f.Type(), inBuffer)})
		}
		return out
	case *types.Pointer:
		return layout.Basic("pointer")
	case *types.Slice:
		return layout.Basic("slice")
	default:
		return layout.Basic(t.String())
	}
}
