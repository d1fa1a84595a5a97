// Package provenance ties generated code to the Go files that it came from. The generator
// records an Origin for each package that a kernel draws on, and a program that is
// run beside its sources reads those packages again, to see whether they still agree.
package provenance

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// GeneratedFile is the Go file that holds a package's origins.
const GeneratedFile = "lockstep_gen.go"

// Origin is what a kernel takes from one package. Lists of names are separated by spaces.
type Origin struct {
	Module, Package string // their paths
	// Names are those at package level that the kernel uses, with Go's own that a declaration could hide.
	Names string
	// Methods are those that the kernel calls. On any of the types in Names, one could hide a promoted method.
	Methods string
	// Watched are the names through which a table can be written that generated code cannot see.
	Watched string
	// Files has a digest for each file that declares one of the names or methods, or mentions a watched name.
	Files map[string]string
}

// Scan gives the Files of the package in dir as they are now, under any build tags. In the kernel's own
// module a digest covers the whole file. In others it covers just the declarations that
// matter, so that a new version of the module with the same code needs no new generation.
func (o *Origin) Scan(dir string, isOwnModule bool) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !isSource(name) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		digest := kernelabi.Digest(text)
		if digest != o.Files[name] {
			code := o.codeThatMatters(text)
			if code == nil {
				continue
			}
			if !isOwnModule {
				digest = kernelabi.Digest(code)
			}
		}
		digests[name] = digest
	}
	return digests, nil
}

func isSource(name string) bool {
	isHidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	isGenerated := strings.HasPrefix(name, strings.TrimSuffix(GeneratedFile, ".go"))
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !isHidden && !isGenerated
}

var ignoreLine = regexp.MustCompile(`(?m)^//go:build ignore\s*$`)

// IsNeverBuilt reports whether a file has the tag that by custom keeps it out of every build.
func IsNeverBuilt(text []byte) bool { return ignoreLine.Match(text) }

// codeThatMatters gives the tokens of a file's declarations that bear on the kernel, or nil if it has none.
func (o *Origin) codeThatMatters(text []byte) (code []byte) {
	if IsNeverBuilt(text) {
		return nil
	}
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", text, parser.SkipObjectResolution) // what does not parse is in no build
	names, methods, watched := strings.Fields(o.Names), strings.Fields(o.Methods), strings.Fields(o.Watched)
	for _, declaration := range Declarations(file) {
		matters := slices.ContainsFunc(DeclaredNames(declaration), func(name string) bool { return slices.Contains(names, name) })
		if receiver := ReceiverName(declaration); receiver != "" {
			matters = slices.Contains(names, receiver) && slices.Contains(methods, DeclaredNames(declaration)[0])
		}
		if matters || Mentions(declaration, watched) {
			code = append(code, Tokens(fset, text, declaration)...)
		}
	}
	return code
}

// Tokens is the text of a declaration without its comments and layout.
func Tokens(fset *token.FileSet, text []byte, declaration ast.Decl) []byte {
	file := fset.File(declaration.Pos())
	text = text[file.Offset(declaration.Pos()):file.Offset(declaration.End())]
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var tokens bytes.Buffer
	for {
		_, kind, literal := words.Scan()
		switch {
		case kind == token.EOF:
			return tokens.Bytes()
		case kind.IsLiteral():
			tokens.WriteString(literal + " ")
		default:
			tokens.WriteString(kind.String() + " ")
		}
	}
}
