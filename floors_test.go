package lockstep_test

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// floors are those of docs/architecture.md, from the top down. A package is on the floor of the nearest folder around it that is listed.
var floors = []struct {
	name    string
	folders []string
}{
	{"front doors", []string{"cmd", "examples", "benchmarks"}},
	{"the compiler", []string{"cmd/internal/compiler", "cmd/internal/fromsource"}},
	{"our own cases", []string{"conformance/cases"}},
	{"programs replayed", []string{"event", "pytorch", "internal/random/pytorchcall"}},
	{"sources", []string{"storch", "qcerenkov", "qscint", "sphoton", "internal/photons"}},
	{"proof", []string{"conformance", "kerneltest", "internal/testsupport", "kmath/internal/probe"}},
	{"primitives", []string{"philox", "xorwow", "variate", "ranges", "reduce", "linalg", "internal/random"}},
	{"devices", []string{".", "backend", "texture", "internal/fillkernel", "internal/backstage"}},
	{"arithmetic", []string{"kmath", "cumath", "internal/gpumodel"}},
	{"plumbing", []string{"internal/bitdiff", "internal/files", "internal/inputerr", "internal/kernelabi", "internal/memory", "internal/queued"}},
}

// floorOf gives -1 for a folder that has none. The root's floor is that of the root package alone.
func floorOf(folder string) int {
	for {
		for floor := range floors {
			if slices.Contains(floors[floor].folders, folder) {
				return floor
			}
		}
		if !strings.Contains(folder, "/") {
			return -1
		}
		folder = folder[:strings.LastIndex(folder, "/")]
	}
}

func TestEveryPackageHasAFloorAndNoImportGoesUpward(t *testing.T) {
	for _, file := range SourceFiles(t, ".go") {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		folder := filepath.ToSlash(Must(filepath.Rel(Root(t), filepath.Dir(file))))
		if floorOf(folder) < 0 {
			t.Fatalf("%s is on no floor: add it to floors_test.go", folder)
		}
		for _, spec := range Must(parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)).Imports {
			rest, ours := strings.CutPrefix(Must(strconv.Unquote(spec.Path.Value)), layout.Module)
			imported := filepath.ToSlash(filepath.Clean("." + rest))
			if floor := floorOf(imported); ours && 0 <= floor && floor < floorOf(folder) {
				t.Errorf("%s, on the floor %q, imports %s from the floor %q", file, floors[floorOf(folder)].name, imported, floors[floor].name)
			}
		}
	}
}

func TestEveryFloorsFoldersExist(t *testing.T) {
	for _, floor := range floors {
		for _, folder := range floor.folders {
			if _, err := os.Stat(filepath.Join(Root(t), folder)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTheTopInternalHasAtMostADozenFolders(t *testing.T) {
	if folders := Must(os.ReadDir(filepath.Join(Root(t), "internal"))); len(folders) > 12 {
		t.Errorf("there are %d: put a new package beneath the folder for its role", len(folders))
	}
}

func TestTheCommittedGeneratedCodeStaysSmall(t *testing.T) {
	const mostBytes = 20_000_000
	var total int64
	for _, file := range SourceFiles(t, "") {
		if strings.HasPrefix(filepath.Base(file), "lockstep_gen") || filepath.Ext(file) == ".ptx" {
			total += Must(os.Stat(file)).Size()
		}
	}
	if total == 0 || total > mostBytes {
		t.Errorf("it has %d bytes, and may have %d", total, mostBytes)
	}
}
