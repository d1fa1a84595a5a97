package main

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

const (
	isRight = "[1 3 5] <nil>"
	isStale = "has changed since the kernel was generated: run go generate"
)

func write(name, text string) {
	Must(0, os.MkdirAll(filepath.Dir(name), 0o755))
	Must(0, os.WriteFile(name, []byte(text), 0o644))
}

func says(t *testing.T, want, dir string, words ...string) {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); !strings.Contains(string(output), want) || want == "" && err != nil {
		t.Fatalf("%q in %q prints %s, want %s", words, dir, output, want)
	}
}

// withLaw has the kernel call a package with that text.
func withLaw(t *testing.T, text string) {
	inModule(t)
	write("other/other.go", "package other\n"+text)
	expect(t, 0, "")
}

func TestATableThatTheProgramWrites(t *testing.T) {
	const differs = "the table other.Rates holds other values"
	withLaw(t, `type rate struct{ on bool; _ int8; x int32; end struct{} }
		var Rates = [...]rate{{on: true, x: 2}, {x: 7}}
		func Twice(x int32) int32 { return Rates[x/8].x * x }`)
	prints(t, isRight)

	write("other/fast.go", "//go:build !purego\n\npackage other\nfunc init() { Rates[1].x++ }")
	prints(t, differs)
	Must(0, os.Remove("other/fast.go"))

	// By an importer, and after a run that went well.
	edit("main.go", `"fmt"`, `"fmt"; "example.com/m/other"`)
	edit("main.go", "fmt.Print(got, err)", `fmt.Print(got, err); first := other.Rates[0]; other.Rates[0] = other.Rates[1]
		fmt.Print(fillKernel.Run(context.Background(), dev, 3, fillArgs{out})); other.Rates[0] = first
		fmt.Print("; then ", fillKernel.Run(context.Background(), dev, 3, fillArgs{out}))`)
	for _, want := range []string{isRight + `run "fill": `, differs, "; then <nil>"} {
		prints(t, want)
	}
}

func TestATableThatGeneratedCodeCannotName(t *testing.T) {
	const law = "type rate int32\nfunc (r *rate) Reset() { *r = 0 }\nvar rates = [...]rate{2}\nfunc Twice(x int32) int32 { return int32(rates[x/8]) * x }\n"
	withLaw(t, law)
	write("other/more.go", "package other\nfunc init() { rates[0] = 3 }")
	prints(t, "more.go "+isStale)

	for _, writer := range []string{
		"package other\nfunc init() { rates[0] = 3 }",
		"//go:build !purego\n\npackage other\nfunc init() { rates[0] = 3 }",
		"package other\nfunc reset[T interface{ Reset() }](x T) { x.Reset() }\nfunc init() { reset(&rates[0]) }",
		"//go:build big\n\npackage other\nfunc init() { reset := rates[0].Reset; reset() }",
		"package other\nfunc Rates() []rate { return rates[:] }",
	} {
		write("other/more.go", writer)
		expect(t, exitRefused, "rates may be written at other")
	}
	write("other/more.go", "//go:build !purego\n\npackage other\nfunc First() rate { return rates[0] }\nfunc Own() { rates := [1]int{}; rates[0]++ }")
	write("other/export_test.go", "package other\nfunc init() { rates[0] = 3 }")
	expect(t, 0, "")
	prints(t, isRight)
	write("other/kernel_test.go", "package other_test\nimport _ \"example.com/m\"")
	expect(t, exitRefused, "rates may be written at "+filepath.Join("other", "export_test.go"))
}

func TestWhatOtherTagsCouldChangeIsRefused(t *testing.T) {
	inModule(t)
	const promoted = "type inner struct{}\nfunc (inner) factor() int32 { return 2 }\ntype outer struct{ inner }\nfunc Twice(x int32) int32 { return outer{}.factor() * x }"
	write("two/two.go", "package two\nconst Factor = 2")
	const twice = "func Twice(x int32) int32 { return factor * x }"
	for _, c := range []struct{ common, tag, without, with, refusal string }{
		{twice, "big", "const factor = 2", "const factor = 3", "factor is this and not"},
		{twice, "big", `import law "example.com/m/two"; const factor = law.Factor`, `import law "example.com/m/three"; const factor = law.Factor`, "factor is this and not"},
		{promoted, "big", "", "type alias = outer\nfunc (alias) factor() int32 { return 3 }", "factor is this and not"},
		{twice, "windows", "const factor = 2", "const factor = 3", "factor is this and not"},
		{"", "big", "func Twice(x int32) int32 { return 2 * x }", "func Twice(x int32) int32 { return 3 * x }", "Twice is this and not"},
		{promoted, "big", "", "func (outer) factor() int32 { return 3 }", "factor is this and not"},
		{promoted, "big", "func (outer) factor() int32 { return 3 }", "", "factor shadows another"},
		{twice, "big", "const factor = 2\nconst unused = 1", "const factor = 2 // too\nconst unused = 2", ""},
		{"", "arm64", "func Twice(x int32) int32 { return 2 * x }", "func Twice(x int32) int32", ""},
	} {
		write("other/other.go", "package other\n"+c.common)
		write("other/without.go", "//go:build !"+c.tag+"\n\npackage other\n"+c.without)
		write("other/with.go", "//go:build "+c.tag+"\n\npackage other\n"+c.with)
		if c.refusal == "" {
			expect(t, 0, "")
		} else {
			expect(t, exitRefused, c.refusal)
		}
	}
}

func TestAFastPathWithoutThePortableCodesTable(t *testing.T) {
	inModule(t)
	write("other/other.go", "//go:build purego\n\npackage other\nvar Rates = [1]int32{2}\nfunc Twice(x int32) int32 { return Rates[x/8] * x }")
	write("other/fast.go", "//go:build !purego\n\npackage other\nimport \"unsafe\"\nfunc Twice(x int32) int32 { return x * int32(unsafe.Sizeof(x)/2) }")
	expect(t, 0, "")
	prints(t, isRight)

	// No run can compare that table, so the generator looks for a writer in the whole module.
	write("tool/main.go", "package main\nimport \"example.com/m/other\"\nfunc main() { other.Rates[0] = 3 }")
	expect(t, exitRefused, "Rates may be written at "+filepath.Join("tool", "main.go"))
}

func TestAnEditedCalleeFailsWhereverItsSourceIsAtHand(t *testing.T) {
	withLaw(t, "func Twice(x int32) int32 { return 2 * x }")
	write("main_test.go", "package main\nimport \"testing\"\nfunc TestMainRuns(*testing.T) { main() }")
	write("other/unused.go", "package other\nconst Unused = 1")
	far := t.TempDir()
	says(t, "", "", "go", "build", "-o", "older")
	prints(t, isRight)

	edit("other/other.go", "2 *", "3 *")
	says(t, isRight, "", "./older")
	for range 2 { // the second comes from the go command's cache
		prints(t, filepath.Join("other", "other.go")+" "+isStale)
	}
	says(t, isStale, "", "go", "test", "-v", "-trimpath")
	says(t, "", "", "go", "build", "-o", "newer")
	says(t, isStale, far, Must(filepath.Abs("newer")))
	says(t, "", "", "go", "build", "-trimpath", "-o", filepath.Join(far, "newer"))
	says(t, isStale, "other", filepath.Join(far, "newer"))
	says(t, isRight, far, "./newer")

	// A copy of an older binary has a new date.
	expect(t, 0, "")
	Must(0, os.Chtimes("older", time.Time{}, time.Now().Add(time.Second)))
	says(t, isRight, "", "./older")
	prints(t, "[1 4 7] <nil>")
}

func TestANewFileThatHidesAName(t *testing.T) {
	withLaw(t, `type inner struct{}
		func (inner) factor() int32 { return min(2, 5) }
		type outer struct{ inner }
		func Twice(x int32) int32 { return outer{}.factor() * x }`)
	for text, want := range map[string]string{
		"func (outer) factor() int32 { return 3 }":                     "new.go " + isStale,
		"type alias = outer\nfunc (alias) factor() int32 { return 3 }": "new.go " + isStale,
		"func min(_, y int32) int32 { return y }":                      "new.go " + isStale,
		"func (outer) other() int32 { return 3 }":                      isRight,
	} {
		write("other/new.go", "package other\n"+text)
		prints(t, want)
	}
	write("other/new.go", "package other\ntype alias = outer\ntype second = alias\nfunc (second) factor() int32 { return 3 }")
	expect(t, 0, "")
	prints(t, "[1 4 7] <nil>")
}

func TestAWorkspaceAndAVendorFolder(t *testing.T) {
	withLaw(t, "func Twice(x int32) int32 { return 2 * x }")
	for _, folder := range []string{"law", "older"} {
		write(folder+"/go.mod", "module example.com/law\n")
		write(folder+"/law.go", "package law\nimport data \"example.com/law/two\"\nconst Factor = data.N // "+folder)
		write(folder+"/two/n.go", "package two\nconst N = 2")
		write(folder+"/three/n.go", "package three\nconst N = 3")
	}
	edit("go.mod", "\nreplace", "\nrequire example.com/law v0.0.0\n// replace example.com/law => ./older\nreplace (\n\texample.com/law => ./law\n)\nreplace")
	write("other/other.go", "package other\nimport \"example.com/law\"\nfunc Twice(x int32) int32 { return law.Factor * x }")
	expect(t, 0, "")
	workspace := filepath.Dir(Must(os.Getwd()))
	member := filepath.Base(Must(os.Getwd()))
	write("../go.work", "go 1.26.0\nuse (\n\t"+member+" // with no dot\n)\n")
	t.Setenv("GOFLAGS", "")
	edit("older/law.go", "law/two", "law/three")
	says(t, isRight, workspace, "go", "run", "./"+member)
	edit("law/law.go", "law/two", "law/three")
	says(t, "law.go "+isStale, workspace, "go", "run", "-trimpath", "./"+member)

	Must(0, os.Remove("../go.work"))
	says(t, "", "", "go", "mod", "vendor")
	prints(t, filepath.Join("vendor", "example.com", "law", "law.go")+" "+isStale)
}

func TestADependencyThatIsUpgradedOrEdited(t *testing.T) {
	inModule(t)
	const module, proxy = "module example.com/law\n", "proxy/example.com/law/@v/"
	law := func(factor string) string {
		return "package law\nfunc Twice(x int32) int32 { return " + factor + " * x }\n"
	}
	for version, text := range map[string]string{"v1.0.0": law("2"), "v1.1.0": law("(1 + 1)")} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		Must(Must(archive.Create("example.com/law@" + version + "/go.mod")).Write([]byte(module)))
		Must(Must(archive.Create("example.com/law@" + version + "/law.go")).Write([]byte(text)))
		Must(0, archive.Close())
		write(proxy+version+".zip", packed.String())
		write(proxy+version+".mod", module)
		write(proxy+version+".info", `{"Version":"`+version+`"}`)
	}
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(Must(filepath.Abs("proxy"))))
	t.Setenv("GONOSUMDB", "example.com")
	t.Setenv("GOFLAGS", "-mod=mod")
	write("other/other.go", "package other\nimport \"example.com/law\"\nfunc Twice(x int32) int32 { return law.Twice(x) }")
	says(t, "", "", "go", "mod", "edit", "-require=example.com/law@v1.0.0")
	expect(t, 0, "")
	says(t, "", "", "go", "mod", "edit", "-require=example.com/law@v1.1.0")
	prints(t, isRight)

	write("law/go.mod", module)
	write("law/law.go", "// Package law has a comment now.\n"+law("2")+"func More() {}")
	says(t, "", "", "go", "mod", "edit", "-replace=example.com/law=./law")
	prints(t, isRight)
	write("law/law.go", law("3"))
	prints(t, "law.go "+isStale)
}

func TestFilesOfDifferentGenerations(t *testing.T) {
	inModule(t)
	expect(t, 0, "")
	older := map[string]string{"lockstep_gen.ptx": ""}
	if len(cpu.Paths()) > 1 {
		older["lockstep_gen_"+runtime.GOARCH+".s"], older["lockstep_gen_"+runtime.GOARCH+".go"] = "", ""
	}
	for name := range older {
		older[name] = string(Must(os.ReadFile(name)))
	}
	edit("the offset.go", "1", "2")
	expect(t, 0, "")
	for name, text := range older {
		newer := string(Must(os.ReadFile(name)))
		write(name, text)
		prints(t, "are of different generations: run go generate")
		write(name, newer)
	}
	prints(t, "[2 4 6] <nil>")
}

func TestATagLeavesTheSourceOut(t *testing.T) {
	inModule(t)
	const secret = "a trade secret"
	edit("fill.go", "type fillArgs", "// "+secret+"\ntype fillArgs")
	expect(t, 0, "the text of fill.go, the offset.go, comments and all")
	for tags, carries := range map[string]bool{"": true, "lockstep_nosource": false} {
		says(t, "", "", "go", "build", "-tags="+tags, "-o", "program")
		says(t, isRight, "", "./program")
		if bytes.Contains(Must(os.ReadFile("program")), []byte(secret)) != carries {
			t.Errorf("with the tags %q, the comment is in the program: %t", tags, !carries)
		}
	}
	edit("the offset.go", "1", "2")
	says(t, isStale, "", "go", "run", "-tags=lockstep_nosource", ".")
}
