// Package provenance ties generated code to the Go files that it came from. The generator
// records an Origin for each package that a kernel draws on, and a program that is
// run beside its sources reads those packages again, to see whether they still agree.
//
// Generated code carries digests of its source files and tables, the names that a new file could shadow, and a
// number that its six files share. The files on disk are believed only if they are near the binary, are older than
// it, and hold the same generated code.
package provenance

import (
	"go/ast"
	"go/parser"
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
	// Names are those at package level that the kernel uses, and their aliases. Go's own, such as min, are among them, since a declaration could shadow one.
	Names string
	// Methods are those that the kernel calls. If Ball is in Names and gets Drag from an embedded type, a new method Ball.Drag would shadow that.
	Methods string
	// Watched are the tables that generated code cannot name, and so cannot compare, and the functions that
	// return pointers into them. Any new mention, such as rates[0] = 1 in an init function, could be a write.
	Watched string
	// Files has a digest for each file that declares one of the names or methods, or mentions a watched name.
	Files map[string]string
}

// Scanner reads packages. It parses each text once, however many kernels draw on it. Its zero value is ready.
type Scanner struct {
	positions token.FileSet
	parsed    map[string]*ast.File // by its text
}

// Scan gives an origin's Files for the package in dir as it is now, under any build tags. In the kernel's own
// module a digest covers the whole file. In others it covers just the declarations that
// matter, so that a new version of the module with the same code needs no new generation.
func (s *Scanner) Scan(o *Origin, dir string, isOwnModule bool) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !IsSource(name) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		digest := kernelabi.Digest(text)
		if digest != o.Files[name] {
			code := o.codeThatMatters(&s.positions, text, s.parse(text))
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

var generatedName = regexp.MustCompile(`^lockstep_gen(_amd64|_arm64)?\.go$`)

// IsSource reports whether a file of that name is Go that people write, and that a program may be built from.
func IsSource(name string) bool {
	isHidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !isHidden && !generatedName.MatchString(name)
}

var ignoreLine = regexp.MustCompile(`(?m)^//go:build ignore\s*$`)

// IsNeverBuilt reports whether a file has the tag that by custom keeps it out of every build.
func IsNeverBuilt(text []byte) bool { return ignoreLine.Match(text) }

// parse gives nil for a file that is never built.
func (s *Scanner) parse(text []byte) *ast.File {
	file, isKnown := s.parsed[string(text)]
	if isKnown || IsNeverBuilt(text) {
		return file
	}
	if s.parsed == nil {
		s.parsed = map[string]*ast.File{}
	}
	file, _ = parser.ParseFile(&s.positions, "", text, parser.SkipObjectResolution) // what does not parse is in no build
	s.parsed[string(text)] = file
	return file
}

// codeThatMatters gives the tokens of a file's declarations that bear on the kernel, or nil if it has none.
func (o *Origin) codeThatMatters(fset *token.FileSet, text []byte, file *ast.File) (code []byte) {
	if file == nil {
		return nil
	}
	names, methods, watched := strings.Fields(o.Names), strings.Fields(o.Methods), strings.Fields(o.Watched)
	for _, declaration := range Declarations(file) {
		matters := slices.ContainsFunc(DeclaredNames(declaration), func(name string) bool { return slices.Contains(names, name) })
		if receiver := ReceiverName(declaration); receiver != "" {
			matters = slices.Contains(names, receiver) && slices.Contains(methods, DeclaredNames(declaration)[0])
		}
		if matters || slices.Contains(names, AliasTarget(declaration)) || Mentions(declaration, watched) {
			code = append(code, Code(fset, text, file, declaration)...)
		}
	}
	return code
}
