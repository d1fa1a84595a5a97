// Package texttest runs the compiler's tests that are text files. Each shows what one stage makes of a few lines:
//
//	A sentence that says what the case shows.
//	-- before --
//	the stage's input
//	-- after --
//	its output
//
// With -update, a test writes the part after the last line of dashes. Read the change before you commit it.
package texttest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "write each text case's output into its file")

// Run has a subtest for each .txt file in a folder, of which there must be one.
func Run(t *testing.T, folder string, stage func(t *testing.T, before string) (after string)) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no case: add a .txt file there, as package texttest describes", folder)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { runCase(t, path, stage) })
	}
}

func runCase(t *testing.T, path string, stage func(*testing.T, string) string) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string]string{}
	for _, file := range archive.Files {
		parts[file.Name] = string(file.Data)
	}
	if parts["before"] == "" {
		t.Fatalf("%s lacks a part that starts with the line -- before --", path)
	}
	got := stage(t, parts["before"])
	switch {
	case t.Failed() || got == parts["after"]:
	case *update:
		archive.Files = []txtar.File{{Name: "before", Data: []byte(parts["before"])}, {Name: "after", Data: []byte(got)}}
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	case parts["after"] == "":
		t.Errorf("%s has no output yet; run this test with -update, which writes:\n%s", path, got)
	default:
		t.Errorf("%s: the output has changed (-file +now); if that is right, run this test with -update:\n%s", path, cmp.Diff(parts["after"], got))
	}
}
