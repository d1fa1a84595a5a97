package lockstep_test

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/layout"
	. "github.com/lockstep/lockstep/internal/testdev"
)

// floors reads the table in docs/architecture.md. The top floor is 0.
func floors(t *testing.T) map[string]int {
	page := string(Must(os.ReadFile(filepath.Join(Root(t), "docs", "architecture.md"))))
	floors, _, _ := strings.Cut(page, "\n## ")
	byPackage := map[string]int{}
	for floor, row := range regexp.MustCompile(`(?m)^\|.*`).FindAllString(floors, -1)[2:] {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row, -1) {
			byPackage[name[1]] = floor
		}
	}
	return byPackage
}

func TestEveryPackageHasAFloorAndNoImportGoesUpward(t *testing.T) {
	floorOf, found := floors(t), map[string]bool{}
	nameOf := func(folder string) string {
		if folder = strings.Trim(filepath.ToSlash(folder), "/."); folder == "" {
			return "lockstep"
		}
		return folder
	}
	for _, file := range SourceFiles(t, ".go") {
		name := nameOf(Must(filepath.Rel(Root(t), filepath.Dir(file))))
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		if _, listed := floorOf[name]; !listed && !found[name] {
			t.Errorf("docs/architecture.md lacks %s", name)
		}
		found[name] = true
		for _, spec := range Must(parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)).Imports {
			rest, ours := strings.CutPrefix(Must(strconv.Unquote(spec.Path.Value)), layout.Module)
			if ours && floorOf[nameOf(rest)] < floorOf[name] {
				t.Errorf("%s imports %s, from a floor above its own", file, nameOf(rest))
			}
		}
	}
	for name := range floorOf {
		if !found[name] {
			t.Errorf("docs/architecture.md names %s, which is no package", name)
		}
	}
}
