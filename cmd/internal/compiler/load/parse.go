package load

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/tools/go/packages"

	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// OutputFile is the Go file that the generator writes, and so never reads.
const OutputFile = provenance.GeneratedFile

// pack is a package whose files have been parsed.
type pack struct {
	*packages.Package
	files   []*file
	leftOut []*file                   // of this build; nil until they are needed
	byName  map[string][]*declaration // what is declared at package level
	methods map[string][]*declaration // by the name of the receiver's type
	aliases map[string]string         // the name that each stands for
	err     error                     // of reading or parsing
	types   *types.Package
}

func (p *pack) isStandard() bool { return p.Module == nil }

type file struct {
	pack         *pack
	path         string
	text         []byte
	syntax       *ast.File
	err          error
	imports      map[string]*ast.ImportSpec // by the name that the file uses
	dotImports   []*ast.ImportSpec
	used         map[*ast.ImportSpec]bool
	declarations []*declaration
	selected     *ast.File // the part that is type-checked
}

func (f *file) name() string { return filepath.Base(f.path) }

// imported is the package that spec names, and nil if the go command did not find it.
func (f *file) imported(spec *ast.ImportSpec) *packages.Package {
	path, _ := strconv.Unquote(spec.Path.Value)
	if found := f.pack.Imports[path]; found != nil && found.Name != "" {
		return found
	}
	return nil
}

// declaration is a function, a type, one line of variables, or a group of constants.
type declaration struct {
	file  *file
	node  ast.Decl
	need  need
	fault *Refusal // why it cannot be compiled
	// faultSpreads means that the code which names it cannot be trusted either.
	faultSpreads bool
}

// parse reads a package once.
func (p *Program) parse(listed *packages.Package) *pack {
	if known := p.packages[listed]; known != nil {
		return known
	}
	parsed := &pack{Package: listed, byName: map[string][]*declaration{}, methods: map[string][]*declaration{}, aliases: map[string]string{}}
	p.packages[listed] = parsed
	var readers sync.WaitGroup
	for _, path := range listed.GoFiles {
		if filepath.Base(path) != OutputFile && listed.PkgPath != "unsafe" {
			f := &file{pack: parsed, path: path, imports: map[string]*ast.ImportSpec{}, used: map[*ast.ImportSpec]bool{}}
			parsed.files = append(parsed.files, f)
			readers.Go(func() { f.err = f.read(p.Fset) })
		}
	}
	readers.Wait()
	for _, f := range parsed.files {
		if f.err != nil {
			parsed.err = cmp.Or(parsed.err, f.err)
			continue
		}
		p.files[p.Fset.File(f.syntax.FileStart)] = f
		f.index()
	}
	parsed.indexMethods()
	return parsed
}

// indexMethods comes after all the files, since a receiver may be an alias that another declares.
func (p *pack) indexMethods() {
	for _, f := range p.files {
		for _, d := range f.declarations {
			if receiver := p.receiverOf(d.node); receiver != "" {
				p.methods[receiver] = append(p.methods[receiver], d)
			}
		}
	}
}

func (p *pack) noteAlias(node ast.Decl) {
	if target := provenance.AliasTarget(node); target != "" {
		name := provenance.DeclaredNames(node)[0]
		p.aliases[name] = cmp.Or(p.aliases[name], target)
	}
}

// receiverOf is the name of the type that has a method, or "" for other declarations.
func (p *pack) receiverOf(node ast.Decl) string { return p.unaliased(provenance.ReceiverName(node)) }

func (p *pack) unaliased(name string) string {
	for range len(p.aliases) { // which ends a cycle
		if p.aliases[name] == "" {
			break
		}
		name = p.aliases[name]
	}
	return name
}

func (f *file) read(fset *token.FileSet) (err error) {
	if f.text, err = os.ReadFile(f.path); err != nil {
		return err
	}
	f.syntax, err = parser.ParseFile(fset, f.path, f.text, parser.ParseComments|parser.SkipObjectResolution)
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
		return &Refusal{Position: faults[0].Pos, Reason: faults[0].Msg}
	}
	return err
}

func (f *file) index() {
	for _, spec := range f.syntax.Imports {
		switch imported := f.imported(spec); {
		case spec.Name != nil && spec.Name.Name == ".":
			f.dotImports = append(f.dotImports, spec)
		case spec.Name != nil:
			f.imports[spec.Name.Name] = spec
		case imported != nil:
			f.imports[imported.Name] = spec
		default:
			path, _ := strconv.Unquote(spec.Path.Value)
			f.imports[filepath.Base(path)] = spec
		}
	}
	for _, node := range provenance.Declarations(f.syntax) {
		f.declare(node)
	}
}

func (f *file) declare(node ast.Decl) {
	d := &declaration{file: f, node: node}
	f.declarations = append(f.declarations, d)
	f.pack.noteAlias(node)
	if provenance.ReceiverName(node) != "" {
		return
	}
	for _, name := range d.names() {
		if name != "_" {
			f.pack.byName[name] = append(f.pack.byName[name], d)
		}
	}
}

func (d *declaration) names() []string { return provenance.DeclaredNames(d.node) }

func (d *declaration) mentions(names []string) bool { return provenance.Mentions(d.node, names) }

func (d *declaration) isType() bool {
	group, ok := d.node.(*ast.GenDecl)
	return ok && group.Tok == token.TYPE
}

// declarationAt is the declaration around pos, or nil.
func (p *Program) declarationAt(pos token.Pos) *declaration {
	if f := p.files[p.Fset.File(pos)]; f != nil {
		for _, d := range f.declarations {
			if d.node.Pos() <= pos && pos < d.node.End() {
				return d
			}
		}
	}
	return nil
}
