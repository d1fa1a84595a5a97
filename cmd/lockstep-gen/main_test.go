package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

const (
	kernelFile = `package main

import (
	"example.com/m/other"
	"github.com/lockstep/lockstep/backend"
)

//lockstep:kernel
func fill(i int, a *fillArgs) { a.Out.Data()[i] = other.Twice(int32(i)) + offset }

type fillArgs struct{ Out backend.Buffer[int32] }
`
	mainFile = `package main

import (
	"context"
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
)

func main() {
	dev, _ := cpu.Open(cpu.Options{})
	out, _ := backend.Alloc[int32](dev, "out", 3)
	err := fillKernel.Run(context.Background(), dev, 3, fillArgs{out})
	got := make([]int32, 3)
	out.Download(got)
	fmt.Print(got, err)
}
`
)

// inModule makes a user's module the working folder.
func inModule(t *testing.T) {
	NeedGo(t)
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/m", map[string]string{
		"fill.go": kernelFile, "main.go": mainFile, "the offset.go": "package main\nconst offset = 1\n",
		"other/other.go": "package other\nfunc Twice(x int32) int32 { return 2 * x }\n",
	})
	t.Chdir(dir)
}

func expect(t *testing.T, status int, says string, args ...string) {
	t.Helper()
	var output bytes.Buffer
	if got := run(args, &output, &output); got != status || !strings.Contains(output.String(), says) {
		t.Fatalf("%q exits with %d, want %d saying %q:\n%s", args, got, status, says, &output)
	}
}

func prints(t *testing.T, want string) {
	t.Helper()
	if output, _ := exec.Command("go", "run", ".").CombinedOutput(); !strings.Contains(string(output), want) {
		t.Fatalf("the program prints %s, want %s", output, want)
	}
}

func edit(name, old, new string) {
	Must(0, os.WriteFile(name, bytes.ReplaceAll(Must(os.ReadFile(name)), []byte(old), []byte(new)), 0o644))
}

func generated() string {
	return string(Must(os.ReadFile("lockstep_gen.go"))) + string(Must(os.ReadFile("lockstep_gen.ptx")))
}

func TestAnEditedKernelNeverRunsItsOldCode(t *testing.T) {
	inModule(t)
	expect(t, exitStale, "lockstep_gen.go is missing", "-check")
	expect(t, 0, "")
	prints(t, "[1 3 5] <nil>")

	// Neither other line ends nor a file that the kernel does not use matter.
	for _, name := range []string{"fill.go", "lockstep_gen.go", "lockstep_gen.ptx"} {
		edit(name, "\n", "\r\n")
	}
	edit("main.go", "got", "values")
	expect(t, 0, "", "-check")
	prints(t, "[1 3 5] <nil>")

	edit("the offset.go", "1", "2")
	prints(t, "the offset.go has changed since the kernel was generated: run go generate")
	expect(t, exitStale, "run go generate", "-check")
	expect(t, 0, "")

	edit("other/other.go", "2 *", "3 *")
	expect(t, exitStale, "is not what the kernels and their callees now give", "-check")
	Must(0, os.Rename("fill.go", "moved.go"))
	expect(t, 0, "")
	prints(t, "[2 5 8] <nil>")

	edit("moved.go", "//lockstep:kernel", "")
	expect(t, exitStale, "left from kernels that are gone", "-check")
	expect(t, 0, "")
	expect(t, exitRefused, "no function is marked as a kernel")
}

func TestNothingIsWrittenOnARefusal(t *testing.T) {
	inModule(t)
	expect(t, 0, "")
	before := generated()
	edit("other/other.go", "2 * x", "Twice(x)")
	for _, args := range [][]string{nil, {"-check"}} {
		expect(t, exitRefused, filepath.Join("other", "other.go")+":2:41: other.Twice calls itself", args...)
	}
	if generated() != before {
		t.Error("the files changed")
	}

	edit("other/other.go", "Twice(x)", "x")
	Must(0, os.WriteFile("lockstep_gen.go", []byte("package main // my own"), 0o644))
	expect(t, exitRefused, "was not written by lockstep-gen")
	expect(t, exitRefused, "nowhere", "./nowhere")
	expect(t, exitRefused, "usage:", "-unknown")
}

func TestTheIRIsShownAfterEachStage(t *testing.T) {
	inModule(t)
	for _, stage := range []string{"frontend", "mem2reg", "gpu/nans"} {
		expect(t, 0, "=== after "+stage+"\nkernel fill\n", "-ir", "fill")
	}
	expect(t, exitRefused, "there is no kernel full", "-ir", "full")
	if _, err := os.Stat("lockstep_gen.go"); err == nil {
		t.Error("-ir wrote a file")
	}
}

func TestTheOutputIsTheSameOnEveryHost(t *testing.T) {
	root := Root(t)
	inModule(t)
	expect(t, 0, "")
	first, here := generated(), Must(os.Getwd())
	t.Chdir(root)
	inModule(t)
	t.Setenv("GOOS", "windows")
	t.Setenv("GOARCH", "arm64")
	t.Setenv("CGO_ENABLED", "0")
	expect(t, 0, "")
	if generated() != first || strings.Contains(first, here) || strings.Contains(first, root) {
		t.Error("it depends on the host or the folder")
	}
}

func TestTheCommittedKernelsAreUpToDate(t *testing.T) {
	NeedGo(t)
	t.Chdir(Root(t))
	args := []string{"-check"}
	for _, file := range SourceFiles(t, load.OutputFile) {
		if bytes.HasPrefix(Must(os.ReadFile(file)), []byte(compiler.Header)) { // the others are placeholders
			args = append(args, filepath.Dir(file))
		}
	}
	expect(t, 0, "", args...)
}

func TestProgramsLinkNeitherTheCompilerNorTheRunner(t *testing.T) {
	NeedGo(t)
	list := exec.Command("go", "list", "-deps", "./examples/...", "./cmd/lockstep", "./conformance")
	list.Dir = Root(t)
	packages := string(Must(list.Output()))
	for _, part := range []string{"cmd/internal/compiler", "kerneltest", "golang.org/x/tools", "go/types"} {
		if strings.Contains(packages, part) || !strings.Contains(packages, "kernelrt") {
			t.Errorf("%s is linked", part)
		}
	}
}

func TestAKernelsTestBuildsNoPhysics(t *testing.T) {
	NeedGo(t)
	list := exec.Command("go", "list", "-deps", "./kerneltest")
	list.Dir = Root(t)
	packages := strings.Fields(string(Must(list.Output())))
	for _, name := range []string{"sphoton", "storch", "qcerenkov", "qscint", "event", "pytorch", "philox", "xorwow", "conformance/cases"} {
		if slices.Contains(packages, layout.Module+"/"+name) || !slices.Contains(packages, layout.Module+"/conformance") {
			t.Errorf("%s is built", name)
		}
	}
}
