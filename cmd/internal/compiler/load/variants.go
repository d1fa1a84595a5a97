package load

import (
	"bytes"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// A kernel is compiled once, from the files of one build. A variant is a declaration
// that another build, with other tags or for another platform, takes in place of one that the kernel uses.

const variantAdvice = "and a kernel is compiled once for all builds: declare it once, in a file with no build constraint, or pass the choice among the arguments"

// checkVariants refuses a variant with other code. The declarations are those that the kernel uses from the package.
func (p *Program) checkVariants(in *pack, used []*declaration, methods []string) *Refusal {
	if in.isLockstep() {
		return nil // its tests hold all its builds to the same bits
	}
	names := p.packageLevelNames(used)
	replaced := map[*declaration]bool{}
	for _, f := range p.leftOutFiles(in) {
		for _, variant := range provenance.Declarations(f.syntax) {
			for _, name := range in.usedNamesOf(variant, names, methods) {
				d := in.declarationOf(in.receiverOf(variant), name)
				replaced[d] = true
				if d == nil || slices.Contains(used, d) && !p.isHarmless(d, variant, f) {
					return p.Refuse(variant.Pos(), "with other build tags, or on another platform, %s is this and not what the kernel would have, %s", name, variantAdvice)
				}
			}
		}
	}
	for _, d := range used {
		if d.file.isConstrained() && !replaced[d] && p.shadowsAnother(d) {
			return p.Refuse(d.node.Pos(), "%s shadows another of its name only in the builds that have this file, %s", d.names()[0], variantAdvice)
		}
	}
	return nil
}

// usedNamesOf gives those that a declaration has among the package-level names, or among the methods of their types.
func (p *pack) usedNamesOf(declaration ast.Decl, names, methods []string) []string {
	if receiver := p.receiverOf(declaration); slices.Contains(names, receiver) {
		names = methods
	} else if receiver != "" {
		return nil
	}
	return slices.DeleteFunc(provenance.DeclaredNames(declaration), func(name string) bool { return !slices.Contains(names, name) })
}

// declarationOf finds a method, or with no receiver a name at package level. It gives nil if there is none.
func (p *pack) declarationOf(receiver, name string) *declaration {
	candidates := p.byName[name]
	if receiver != "" {
		candidates = p.methods[receiver]
	}
	if i := slices.IndexFunc(candidates, func(d *declaration) bool { return slices.Contains(d.names(), name) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// isHarmless is true of a variant with the same code. It is also true of a package's fast path for
// one platform, which by Go's custom does what the portable function does, and of the switch that selects that.
func (p *Program) isHarmless(d *declaration, variant ast.Decl, in *file) bool {
	if bytes.Equal(provenance.Code(p.Fset, d.file.text, d.file.syntax, d.node), provenance.Code(p.Fset, in.text, in.syntax, variant)) {
		return true
	}
	_, isFunction := d.node.(*ast.FuncDecl)
	return (isFunction || p.isBoolConstant(d)) && in.isFastPath() && !in.hasUsersTag() && !d.file.hasUsersTag()
}

func (p *Program) isBoolConstant(d *declaration) bool {
	return !slices.ContainsFunc(d.names(), func(name string) bool {
		c, isConstant := d.file.pack.types.Scope().Lookup(name).(*types.Const)
		return !isConstant || c.Type().Underlying().(*types.Basic).Info()&types.IsBoolean == 0
	})
}

// shadowsAnother reports whether, without d, its name would mean a promoted method or one of Go's own.
func (p *Program) shadowsAnother(d *declaration) bool {
	receiver := d.file.pack.receiverOf(d.node)
	if receiver == "" {
		return slices.ContainsFunc(d.names(), func(name string) bool { return types.Universe.Lookup(name) != nil })
	}
	in := d.file.pack
	if owner := in.declarationOf("", receiver); owner == nil || owner.file == d.file {
		return false
	}
	promoted, _, _ := types.LookupFieldOrMethod(in.types.Scope().Lookup(receiver).Type().Underlying(), true, in.types, d.names()[0])
	return promoted != nil
}

// leftOutFiles are those of the package that other builds take, and this one does not.
func (p *Program) leftOutFiles(in *pack) []*file {
	if in.leftOut == nil {
		in.leftOut = []*file{}
		for _, path := range in.IgnoredFiles {
			if f := p.readAside(path); f != nil && f.syntax.Name.Name == in.Name && !f.isForOlderGo() {
				in.leftOut = append(in.leftOut, f)
				for _, node := range provenance.Declarations(f.syntax) {
					in.noteAlias(node)
				}
			}
		}
	}
	return in.leftOut
}

// readAside parses a file that is not type-checked. It gives nil for one that no program is built from.
func (p *Program) readAside(path string) *file {
	if !provenance.IsSource(filepath.Base(path)) {
		return nil
	}
	f := &file{path: path}
	if f.read(p.Fset) != nil || provenance.IsNeverBuilt(f.text) {
		return nil
	}
	return f
}

// isFastPath reports whether a file declares assembly, or imports unsafe or C.
func (f *file) isFastPath() bool {
	for node := range ast.Preorder(f.syntax) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body == nil {
				return true
			}
		case *ast.BasicLit:
			if node.Kind == token.STRING && (node.Value == `"unsafe"` || node.Value == `"C"`) {
				return true
			}
		}
	}
	return false
}

// constraint is the file's //go:build line, or nil.
func (f *file) constraint() constraint.Expr {
	for _, group := range f.syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() < f.syntax.Package && constraint.IsGoBuild(comment.Text) {
				line, _ := constraint.Parse(comment.Text) // the go command has judged it
				return line
			}
		}
	}
	return nil
}

var (
	platformSuffix = regexp.MustCompile(`_(linux|amd64)\.go$`)
	releaseTag     = regexp.MustCompile(`^go1\.\d+$`)
	// toolchainTag matches the tags that the go command sets, and those by which a package is told to do without assembly.
	toolchainTag = regexp.MustCompile(`^(go1\.\d+|gc|gccgo|cgo|unix|purego|noasm|safe|appengine|tinygo|` +
		`aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|` +
		`(386|amd64|arm|arm64|loong64|mips|mipsle|mips64|mips64le|ppc64|ppc64le|riscv64|s390x|wasm)(\..+)?)$`)
)

func (f *file) isConstrained() bool {
	return f.constraint() != nil || platformSuffix.MatchString(f.path)
}

func (f *file) hasUsersTag() (found bool) {
	if line := f.constraint(); line != nil {
		line.Eval(func(tag string) bool { // which visits every tag
			found = found || !toolchainTag.MatchString(tag)
			return false
		})
	}
	return found
}

// isForOlderGo reports whether a left-out file has a constraint such as !go1.21, which no later Go meets.
func (f *file) isForOlderGo() bool {
	negation, ok := f.constraint().(*constraint.NotExpr)
	return ok && releaseTag.MatchString(negation.X.String())
}
