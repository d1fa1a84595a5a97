package load

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// Sources is where a kernel came from, so that a run can tell whether that has changed.
type Sources struct {
	// Files are those of the kernels' package, in the order of their names. Programs embed them.
	Files []Source
	// Origins start with the kernels' package.
	Origins []provenance.Origin
}

// Source is a file of the kernels' package.
type Source struct {
	Name string
	Text []byte
}

// Sources follows the code at these positions, and all that it names. Its error
// is a *Refusal if a build with other tags could give that another meaning.
func (p *Program) Sources(positions []token.Pos) (sources Sources, err error) {
	used := p.usedFrom(positions)
	files := map[string][]byte{}
	for _, d := range used {
		if d.file.pack == p.root {
			files[d.file.name()] = d.file.text
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sources.Files = append(sources.Files, Source{name, files[name]})
	}
	methods := p.methodNames(used)
	for _, in := range p.packagesOf(used) {
		own := slices.DeleteFunc(slices.Clone(used), func(d *declaration) bool { return d.file.pack != in })
		if refusal := p.checkVariants(in, own, methods); refusal != nil {
			return Sources{}, refusal
		}
		origin := p.origin(in, own, methods)
		if origin.Files, err = p.scanner.Scan(&origin, in.Dir, p.isOwn(in)); err != nil {
			return Sources{}, err
		}
		sources.Origins = append(sources.Origins, origin)
	}
	return sources, nil
}

// isSteady reports whether a package gives kernels the same bits in all its versions and under all tags.
// That is so of Go's library and of lockstep, whose own kernels follow their callees all the same.
func (p *Program) isSteady(in *pack) bool {
	return in != p.root && (in.isStandard() || in.isLockstep() && (!p.isOwn(in) || in.PkgPath == layout.Module+"/backend"))
}

func (p *pack) isLockstep() bool { return p.Module != nil && p.Module.Path == layout.Module }

// usedFrom lists the declarations at these positions and all that they name, but for those of steady packages.
func (p *Program) usedFrom(positions []token.Pos) (used []*declaration) {
	seen := map[*declaration]bool{}
	var visit func(*declaration)
	visit = func(d *declaration) {
		if d == nil || seen[d] || p.isSteady(d.file.pack) {
			return
		}
		seen[d], used = true, append(used, d)
		for _, named := range p.named(d) {
			visit(named.declaration)
		}
	}
	for _, pos := range positions {
		visit(p.declarationAt(pos))
	}
	return used
}

// packagesOf gives the kernels' package first.
func (p *Program) packagesOf(used []*declaration) []*pack {
	others := map[*pack]bool{}
	for _, d := range used {
		others[d.file.pack] = true
	}
	delete(others, p.root)
	byPath := func(a, b *pack) int { return cmp.Compare(a.PkgPath, b.PkgPath) }
	return append([]*pack{p.root}, slices.SortedFunc(maps.Keys(others), byPath)...)
}

// origin lacks its Files. The declarations are those that the kernel uses from the package.
func (p *Program) origin(in *pack, used []*declaration, methods []string) provenance.Origin {
	var watched []string
	if slices.ContainsFunc(used, p.isPrivateTable) {
		watched = p.watchedNames(in)
	}
	names := p.packageLevelNames(used)
	for alias := range in.aliases {
		if d := in.declarationOf("", in.unaliased(alias)); slices.Contains(used, d) {
			names = append(names, alias)
		}
	}
	origin := provenance.Origin{Package: in.PkgPath, Names: words(names), Watched: words(watched)}
	if in.Module != nil {
		origin.Module = in.Module.Path
	}
	if slices.ContainsFunc(used, (*declaration).isType) {
		origin.Methods = words(methods)
	}
	return origin
}

func words(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

// packageLevelNames lists what the declarations declare, and the predeclared names that they use.
func (p *Program) packageLevelNames(used []*declaration) (names []string) {
	for _, d := range used {
		if provenance.ReceiverName(d.node) == "" {
			names = append(names, d.names()...)
		}
		for node := range ast.Preorder(d.node) {
			if name, ok := node.(*ast.Ident); ok && p.Info.Uses[name] != nil && p.Info.Uses[name].Parent() == types.Universe {
				names = append(names, name.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}

// methodNames lists the methods among the declarations, and those that they call.
// A method of a steady package counts too, since a type that embeds its type can shadow it.
func (p *Program) methodNames(used []*declaration) (names []string) {
	for _, d := range used {
		if provenance.ReceiverName(d.node) != "" {
			names = append(names, d.names()...)
		}
		for node := range ast.Preorder(d.node) {
			selector, _ := node.(*ast.SelectorExpr)
			if selection := p.Info.Selections[selector]; selection != nil && selection.Kind() != types.FieldVal {
				names = append(names, selector.Sel.Name)
			}
		}
	}
	return names
}
