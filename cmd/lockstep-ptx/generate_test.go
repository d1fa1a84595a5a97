package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func generate(source, nvcc string, check bool) error {
	return process(source, options{nvcc: nvcc, check: check}, io.Discard)
}

func TestCommittedPTXIsWhatItsSourcesGave(t *testing.T) {
	files := HandWrittenPTX(t)
	if len(files) < 8 {
		t.Fatalf("found only %v", files)
	}
	for _, file := range files {
		if err := generate(strings.TrimSuffix(file, ".ptx")+".cu", "", true); err != nil {
			t.Errorf("%v (make ptx)", err)
		}
		if warnings := inexactInstructions(Must(os.ReadFile(file))); warnings != nil {
			t.Errorf("%s: %q", file, warnings)
		}
	}
}

// userModule is another module with one kernel, and a stand-in for nvcc.
func userModule(t *testing.T, fields string, declarations ...string) (source, nvcc string) {
	if runtime.GOOS == "windows" {
		t.Skip("not run: it needs a shell")
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":  fmt.Sprintf("module user\ngo 1.26.0\nrequire %[1]s v0.0.0\nreplace %[1]s => %q\n", layout.Module, Must(filepath.Abs("../.."))),
		"go.sum":  string(Must(os.ReadFile("../../go.sum"))),
		"k.go":    fmt.Sprintf("package user\nimport b %q\ntype args struct{ %s }\nvar K = b.NewKernel(\"k\", \"\", func(b.Range, *args) {}, b.ItemsPerThread(4))\n%s\n", layout.Module+"/backend", fields, strings.Join(declarations, "\n")),
		"k.cu":    "#include \"k_args.cuh\"\n#include \"own.cuh\"\n// LOCKSTEP_KERNEL(gone)\nLOCKSTEP_KERNEL(k) {}\n",
		"own.cuh": "",
		"nvcc":    "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\necho xor >\"$2\"\n",
	} {
		Must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	t.Setenv("GOFLAGS", "-mod=mod")
	return filepath.Join(dir, "k.cu"), filepath.Join(dir, "nvcc")
}

func TestAnyChangeMakesThePTXStale(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"k.go", "By float32", "By uint32", "stale"},
		{"k.go", "Thread(4)", "Thread(8)", "stale"},
		{"k.cu", "{}", "{ }", "stale"},
		{"own.cuh", "", "int x;", "stale"},
		{"k.ptx", "\nxor", "\nor", "has been edited"},
	} {
		source, nvcc := userModule(t, "X b.Buffer[[3]byte]; By float32")
		Must(0, errors.Join(generate(source, nvcc, false), generate(source, "", true)))
		edit(source, c.file, c.old, c.new)
		if err := generate(source, "", true); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("after a change to %s: %v", c.file, err)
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
	if header := string(Must(os.ReadFile(strings.TrimSuffix(source, ".cu") + "_args.cuh"))); !strings.Contains(header, want) || !strings.Contains(header, "sizeof(struct args) == 48") {
		t.Errorf("want %s in\n%s", want, header)
	}
}

func TestUnsupportedArguments(t *testing.T) {
	for fields, advice := range map[string]string{"N int": "int32 or int64", "P *float32": "backend.Buffer", "A byte; B uint32": "3 bytes of hidden padding", "Self b.Buffer[args]": "inside a buffer"} {
		source, nvcc := userModule(t, fields)
		Refused(t, generate(source, nvcc, false), "k.go:4", advice)
	}
}

// edit changes a file beside source.
func edit(source, file, old, new string) {
	path := filepath.Join(filepath.Dir(source), file)
	Must(0, os.WriteFile(path, []byte(strings.Replace(string(Must(os.ReadFile(path))), old, new, 1)), 0o755))
}

func TestRebuildingFindsAnotherCompiler(t *testing.T) {
	source, nvcc := userModule(t, "N uint32")
	rebuild := options{nvcc: nvcc, rebuild: true}
	Must(0, errors.Join(generate(source, nvcc, false), process(source, rebuild, io.Discard)))
	edit(source, "nvcc", "xor", "or")
	if err := process(source, rebuild, io.Discard); !strings.Contains(fmt.Sprint(err), "is not what") {
		t.Errorf("got %v", err)
	}
}

func TestAnNvccWithoutCompute70(t *testing.T) {
	source, nvcc := userModule(t, "N uint32")
	edit(source, "nvcc", "while", `case "$*" in *compute_70*) echo "nvcc fatal   : Unsupported gpu architecture 'compute_70'" >&2; exit 1; esac`+"\nwhile")
	var said strings.Builder
	if err := process(source, options{nvcc: nvcc}, &said); err != nil || !strings.Contains(said.String(), "the PTX is for compute_75") {
		t.Errorf("got %v and %q", err, &said)
	}
	Must(0, generate(source, "", true))
}

func TestItemsPerThreadComesFromTheGoSource(t *testing.T) {
	define := func(name, options string) string {
		return fmt.Sprintf("var _ = b.NewKernel(%q, \"\", func(b.Range, *args) {}, %s)", name, options)
	}
	source, _ := userModule(t, "N uint32", "var n = 3", "var list = []b.Option{b.Grain(n), b.ItemsPerThread(2 * 8)}", "var one = b.ItemsPerThread(5)",
		define("none", ""), define("listed", "list..."), define("variable", "b.ItemsPerThread(n)"), define("hidden", "one"))
	got := map[string]int{}
	for _, k := range Must(findKernels(filepath.Dir(source))) {
		got[k.name] = k.itemsPerThread
	}
	if !maps.Equal(got, map[string]int{"k": 4, "none": 1, "listed": 16, "variable": unknownItems, "hidden": unknownItems}) {
		t.Errorf("got %v", got)
	}
}

func TestAPackageThatDoesNotBuild(t *testing.T) {
	source, nvcc := userModule(t, "N undefined")
	if err := generate(source, nvcc, false); !strings.Contains(fmt.Sprint(err), "k.go:3") {
		t.Errorf("got %v", err)
	}
}

func realNvcc(t *testing.T) string {
	nvcc, err := exec.LookPath(cmp.Or(os.Getenv("NVCC"), "nvcc"))
	if err != nil {
		t.Skip("not run: no nvcc")
	}
	return nvcc
}

func TestGoNamesThatAreCppWords(t *testing.T) {
	source, nvcc := userModule(t, "X b.Buffer[gamma]; gamma; float3; long, long_, class, NAN, uint32_t, std float32",
		"type gamma struct{ new float32 }", "type float3 struct{ lockstep float32 }")
	Must(0, generate(source, nvcc, false))
	header := string(Must(os.ReadFile(strings.TrimSuffix(source, ".cu") + "_args.cuh")))
	for _, want := range []string{"struct gamma gamma;", "struct float3_ float3;", "float long__;", "float long_;", "float NAN_;", "float std;"} {
		if !strings.Contains(header, want) {
			t.Errorf("want %s in\n%s", want, header)
		}
	}
	t.Run("nvcc", func(t *testing.T) {
		edit(source, "k.cu", "{}", "{ a.X[0].new_ = a.gamma.new_ + a.class_ + a.float3.lockstep; }")
		var said strings.Builder
		if err := process(source, options{nvcc: realNvcc(t)}, &said); err != nil {
			t.Errorf("%v\n%s", err, &said)
		}
	})
}

func TestWarningsOfWhatNoTwinCanMatch(t *testing.T) {
	ptx := `.func  (.param .b32 r) helper(
	rcp.approx.ftz.f64 %fd1, %fd2;
.visible .entry k_layout0123456789ab(
	ex2.approx.ftz.f32 %f1, %f2;
	ex2.approx.ftz.f32 %f3, %f4;
	sin.approx.f32 %f1, %f2; // not rsqrt.approx.f32
	rsqrt.approx.ftz.f32 %f1, %f2; // has a twin
	div.rn.f32 %f1, %f2, %f3;
	@%p1 div.full.f32 %f1, %f2, %f3;
	atom.global.add.u64 %rd1, [%rd2], 1;
	atom.global.exch.b32 %r1, [%rd2], 1;
	red.global.add.f64 [%rd2], %fd1;`
	var got []string
	for _, warning := range inexactInstructions([]byte(ptx)) {
		what, _, _ := strings.Cut(warning, ",")
		got = append(got, what)
	}
	if !slices.Equal(got, []string{"helper uses rcp.approx.ftz.f64", "k uses ex2.approx.ftz.f32", "k uses div.full.f32", "k uses red.global.add.f64"}) {
		t.Errorf("got %q", got)
	}
	t.Run("nvcc", func(t *testing.T) {
		nvcc := realNvcc(t)
		source, _ := userModule(t, "X b.Buffer[float32]")
		edit(source, "k.cu", "{}", "{ atomicAdd(a.X.data, expf(a.X[1])); }")
		var said strings.Builder
		Must(0, process(source, options{nvcc: nvcc}, &said))
		if !strings.Contains(said.String(), "k uses ex2.approx") || !strings.Contains(said.String(), "a float atomic") {
			t.Errorf("got %q", &said)
		}
	})
}

func TestASourceMayAskForALaterArchitecture(t *testing.T) {
	if got := architecturesFor([]byte("// A kernel.\r\n// lockstep-ptx: needs compute_90\r\n")); len(got) != 1 || got[0] != "compute_90" {
		t.Error(got)
	}
	if got := architecturesFor([]byte("// It never needs compute_90\n")); got[0] != "compute_70" {
		t.Error(got)
	}
}
