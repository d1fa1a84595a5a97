package compiler

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/frontend"
	"github.com/lockstep/lockstep/cmd/internal/compiler/portable"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// NoSourceTag is the build tag that leaves the embedded files out of a program.
const NoSourceTag = "lockstep_nosource"

const embeddedFunction = portable.Prefix + "Embedded"

type lineWriter func(format string, args ...any)

// checks writes what a run needs, to tell whether a kernel's code is stale.
type checks struct {
	home     string   // the path of the kernels' package
	embedded []string // the names of its files that programs carry
	imports  []string // the paths of other packages, for their tables
}

// numberIn gives the place of an item in a list, and adds it if it is new.
func numberIn(list *[]string, item string) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

// write gives the fields of a kernel's definition.
func (c *checks) write(line lineWriter, k *frontend.Kernel) {
	line("Sources: []%s.Source{", rt)
	for _, source := range k.Sources.Files {
		line("{Name: %q, Text: %s(%d), Digest: %q},", source.Name, embeddedFunction, numberIn(&c.embedded, source.Name), kernelabi.Digest(source.Text))
	}
	line("},\nOrigins: []%s.Origin{", rt)
	for _, origin := range k.Sources.Origins {
		writeOrigin(line, origin)
	}
	line("},")
	if len(k.Tables) == 0 {
		return
	}
	line("Tables: []*%s.Table{", rt)
	for _, table := range k.Tables {
		name := table.Variable.Pkg().Name() + "." + table.Variable.Name()
		line("%s.NewTable(%q, &%s, %q),", rt, name, c.reference(table.Variable), table.Digest)
	}
	line("},")
}

func writeOrigin(line lineWriter, origin provenance.Origin) {
	line("{")
	for _, field := range [][2]string{{"Module", origin.Module}, {"Package", origin.Package}, {"Names", origin.Names}, {"Methods", origin.Methods}, {"Watched", origin.Watched}} {
		if field[1] != "" {
			line("%s: %q,", field[0], field[1])
		}
	}
	line("Files: map[string]string{")
	for _, name := range slices.Sorted(maps.Keys(origin.Files)) {
		line("%q: %q,", name, origin.Files[name])
	}
	line("},\n},")
}

func importName(i int) string { return fmt.Sprint(portable.Prefix, "Package", i) }

func (c *checks) reference(variable *types.Var) string {
	if variable.Pkg().Path() == c.home {
		return variable.Name()
	}
	return importName(numberIn(&c.imports, variable.Pkg().Path())) + "." + variable.Name()
}

func (c *checks) writeImports(line lineWriter) {
	for i, path := range c.imports {
		line("%s %q", importName(i), path)
	}
}

// writeEmbedding reaches the files only under a constant condition, so that the linker drops them when that is false.
func (c *checks) writeEmbedding(line lineWriter) {
	var variables []string
	for i, name := range c.embedded {
		variables = append(variables, fmt.Sprint(portable.Prefix, "Source", i))
		line("\n//go:embed %s\nvar %s string", embedPattern(name), variables[i])
	}
	line("\n// %s is the text of a source file. Programs carry it unless they are built with -tags %s.", embeddedFunction, NoSourceTag)
	line("func %s(file int) string {\nif %s.EmbedsSources {", embeddedFunction, rt)
	line("return [...]string{%s}[file]\n}\nreturn \"\"\n}", strings.Join(variables, ", "))
}

// embedPattern matches just the file of that name.
func embedPattern(name string) string {
	name = strings.NewReplacer("[", `\[`, "*", `\*`, "?", `\?`).Replace(name)
	if strings.ContainsAny(name, " \\\"`") {
		return strconv.Quote(name)
	}
	return name
}
