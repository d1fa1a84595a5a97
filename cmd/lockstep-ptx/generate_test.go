package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/layout"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func TestCommittedPTXIsFresh(t *testing.T) {
	var sources []string
	for _, pattern := range []string{"../../*/*_args.cuh", "../../*/*/*_args.cuh"} {
		sources = append(sources, Must(filepath.Glob(pattern))...)
	}
	if len(sources) < 9 {
		t.Fatalf("found only %v", sources)
	}
	for _, header := range sources {
		if err := generate(strings.TrimSuffix(header, "_args.cuh")+".cu", "", true); err != nil {
			t.Errorf("%v (make ptx)", err)
		}
	}
}

// userModule is another module with one kernel, and a stand-in for nvcc.
func userModule(t *testing.T, fields string) (source, nvcc string) {
	if runtime.GOOS == "windows" {
		t.Skip("not run: it needs a shell")
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":  fmt.Sprintf("module user\ngo 1.26.0\nrequire %[1]s v0.0.0\nreplace %[1]s => %q\n", layout.Module, Must(filepath.Abs("../.."))),
		"go.sum":  string(Must(os.ReadFile("../../go.sum"))),
		"k.go":    fmt.Sprintf("package user\nimport b %q\ntype args struct{ %s }\nvar K = b.NewKernel(\"k\", \"\", func(b.Range, *args) {})\n", layout.Module+"/backend", fields),
		"k.cu":    "#include \"k_args.cuh\"\n#include \"own.cuh\"\n// LOCKSTEP_KERNEL(gone)\nLOCKSTEP_KERNEL(k) {}\n",
		"own.cuh": "",
		"nvcc":    "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\necho ptx >\"$2\"\n",
	} {
		Must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	t.Setenv("GOFLAGS", "-mod=mod")
	return filepath.Join(dir, "k.cu"), filepath.Join(dir, "nvcc")
}

func TestAnyChangeMakesThePTXStale(t *testing.T) {
	for file, change := range map[string][2]string{"k.go": {"By float32", "By uint32"}, "k.cu": {"{}", "{ }"}, "own.cuh": {"", "int x;"}} {
		source, nvcc := userModule(t, "X b.Buffer[[3]byte]; By float32")
		Must(0, errors.Join(generate(source, nvcc, false), generate(source, "", true)))
		path := filepath.Join(filepath.Dir(source), file)
		Must(0, os.WriteFile(path, []byte(strings.Replace(string(Must(os.ReadFile(path))), change[0], change[1], 1)), 0o644))
		if err := generate(source, "", true); !strings.Contains(fmt.Sprint(err), "stale") {
			t.Errorf("after a change to %s: %v", file, err)
		}
	}
}

func TestSourceAndReflectionAgreeOnTheLayout(t *testing.T) {
	source, nvcc := userModule(t, "T b.Texture[[4]float32]; R [2]struct{ A rune; _ [4]byte; B float64 }")
	Must(0, generate(source, nvcc, false))
	want := layout.Entry("k", layout.Of[struct {
		T backend.Texture[[4]float32]
		R [2]struct {
			A rune
			_ [4]byte
			B float64
		}
	}]())
	if header := string(Must(os.ReadFile(strings.TrimSuffix(source, ".cu") + "_args.cuh"))); !strings.Contains(header, want) || !strings.Contains(header, "sizeof(args) == 48") {
		t.Errorf("want %s in\n%s", want, header)
	}
}

func TestUnsupportedArguments(t *testing.T) {
	for fields, advice := range map[string]string{"N int": "int32 or int64", "P *float32": "backend.Buffer", "A byte; B uint32": "3 bytes of hidden padding", "Self b.Buffer[args]": "inside a buffer"} {
		source, nvcc := userModule(t, fields)
		Refused(t, generate(source, nvcc, false), "k.go:4", advice)
	}
}
