// Package load finds a package's kernels, and gives the Go code that they reach
// in typed form. It type-checks only that code, which is quick, and leaves
// errors elsewhere to the Go compiler.
//
// Declarations are selected by name before there are types, so a run takes well under a second.
package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// Listing is a package as the go command describes it, with all that it imports.
type Listing struct{ root *packages.Package }

// List describes the packages that the patterns name, from the folder dir. It
// lists them for one platform, so that the output is the same on every host.
func List(dir string, patterns ...string) ([]Listing, error) {
	roots, err := packages.Load(&packages.Config{
		Mode:       packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule,
		Dir:        dir,
		Env:        append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "GOAMD64=v1", "CGO_ENABLED=1"),
		BuildFlags: []string{"-tags=purego"},
	}, patterns...)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s names no Go package", strings.Join(patterns, " "))
	}
	var listings []Listing
	for _, root := range roots {
		// With a name, the go command's complaint may only be of old output.
		if root.Name == "" && len(root.Errors) > 0 {
			return nil, errors.New(root.Errors[0].Msg)
		}
		listings = append(listings, Listing{root})
	}
	return listings, nil
}

// Dir is the package's folder.
func (l Listing) Dir() string { return l.root.Dir }

// Path is the package's import path.
func (l Listing) Path() string { return l.root.PkgPath }

// Name is the name in the package clause.
func (l Listing) Name() string { return l.root.Name }

// Program is a package's kernels and the code that they reach.
type Program struct {
	Fset    *token.FileSet
	Info    *types.Info
	Kernels []*Kernel

	root     *pack
	packages map[*packages.Package]*pack
	checked  []*pack // each after its imports
	files    map[*token.File]*file
	selection
	usesByDeclaration func() map[token.Pos][]inspector.Cursor
	writers           map[*types.Var]token.Pos
	ssa               *ssa.Program
	scanner           provenance.Scanner
}

// Load reads the package. Its error is a *Refusal, or several joined, if the fault is in the source.
func (l Listing) Load() (*Program, error) {
	p := &Program{Fset: token.NewFileSet(), packages: map[*packages.Package]*pack{}, files: map[*token.File]*file{}}
	p.root = p.parse(l.root)
	if p.root.err != nil {
		return nil, p.root.err
	}
	if err := p.findKernels(); err != nil || len(p.Kernels) == 0 {
		return p, err
	}
	p.selectDeclarations()
	p.checkTypes()
	if err := p.buildSSA(); err != nil {
		return nil, err
	}
	for _, k := range p.Kernels {
		k.Fault = p.checkKernel(k)
	}
	return p, nil
}

// Refusal is something in the source that cannot be compiled.
type Refusal struct {
	Position token.Position
	Reason   string
	// Calls lead back to the kernel, the innermost first.
	Calls []Call
}

// Call is a step on the way from a kernel to a refusal.
type Call struct {
	Callee   string
	Position token.Position // of the call, or of the kernel itself
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("%s: %s", nearby(r.Position), r.Reason)
	for i, call := range r.Calls {
		if i < len(r.Calls)-1 {
			text += fmt.Sprintf("\n\tin %s, called at %s", call.Callee, nearby(call.Position))
		} else {
			text += fmt.Sprintf("\n\tin the kernel %s, at %s", call.Callee, nearby(call.Position))
		}
	}
	return text
}

// Nearby writes a path as the go command does, relative to the working folder if it is inside.
func Nearby(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

func nearby(position token.Position) string {
	position.Filename = Nearby(position.Filename)
	return position.String()
}

// Refuse makes a Refusal at pos.
func (p *Program) Refuse(pos token.Pos, format string, args ...any) *Refusal {
	return &Refusal{Position: p.Fset.Position(pos), Reason: fmt.Sprintf(format, args...)}
}

// Where is a position for a message.
func (p *Program) Where(pos token.Pos) string { return nearby(p.Fset.Position(pos)) }

// FileName names the file at pos in the same way on every host: by itself in
// the kernels' package, and else after its package's path. It is "" in Go's own
// library, whose lines move between versions.
func (p *Program) FileName(pos token.Pos) string {
	switch f := p.files[p.Fset.File(pos)]; {
	case f == nil || f.pack.isStandard():
		return ""
	case f.pack == p.root:
		return f.name()
	default:
		return f.pack.PkgPath + "/" + f.name()
	}
}

// IsInOwnModule reports whether pos is in the module of the kernels' package.
func (p *Program) IsInOwnModule(pos token.Pos) bool {
	f := p.files[p.Fset.File(pos)]
	return f != nil && p.isOwn(f.pack)
}

func (p *Program) isOwn(other *pack) bool {
	return other == p.root || other.Module != nil && p.root.Module != nil && other.Module.Path == p.root.Module.Path
}

// Body gives the reason why a function's body cannot be compiled, or nil.
func (p *Program) Body(fn *ssa.Function) *Refusal {
	syntax, ok := fn.Syntax().(*ast.FuncDecl)
	if !ok {
		return nil // a literal, or a wrapper
	}
	return p.declarationAt(syntax.Name.Pos()).fault
}
