// Package differential holds the compiler to ordinary Go, on random programs.
package differential

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/kernelrt"
	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/differential/harness"
	"github.com/lockstep/lockstep/cmd/internal/compiler/interp"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

var (
	count        = flag.Int("programs", 300, "the number of programs")
	first        = flag.Int("first", 0, "the seed of the first")
	keep         = flag.String("keep", "", "keep the programs and their binaries in this folder; each binary takes device names, such as cuda")
	everyStage   = flag.Bool("stages", false, "interpret the IR after every pass, to find which is at fault")
	devices      = flag.String("devices", "cpu:portable,runner,vectors", "run the programs on these, where vectors is each such path that the CPU has; add cuda on a GPU")
	onlyTogether = flag.Bool("together", false, "make only programs that call Together")
	onlyCoarse   = flag.Bool("coarse", false, "make only programs that may get a coarse version; their seeds are multiples of those that -first counts")
	goarch       = flag.String("goarch", runtime.GOARCH, "build the programs for this architecture; arm64 runs under qemu")
)

const perModule = 100

func TestRandomPrograms(t *testing.T) {
	NeedGo(t)
	debug.SetGCPercent(400)
	for from := *first; from < *first+*count; from += perModule {
		var programs []program
		for seed := from; seed < min(from+perModule, *first+*count); seed++ {
			seed := seed
			if *onlyCoarse {
				seed *= harness.CoarseEvery
			}
			programs = append(programs, generate(uint64(seed), map[string]bool{}))
		}
		t.Run(fmt.Sprint("from", from), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if *keep != "" {
				dir = filepath.Join(*keep, fmt.Sprint("from", from))
			}
			check(t, dir, programs)
		})
	}
}

func TestTheProgramsHaveEveryConstruct(t *testing.T) {
	if *onlyTogether {
		t.Skip("not run: -together leaves some out")
	}
	used := map[string]bool{}
	for seed := range uint64(300) {
		generate(seed, used)
	}
	for _, name := range []string{"streaming", "fork", "ladder", "indexed", "uneven", "switch on an argument", "window", "coarse", "together", "index out of range", "division by zero", "slice out of range", "nil pointer"} {
		known[name] = true
	}
	for name := range known {
		if !used[name] {
			t.Errorf("no program has: %s", name)
		}
	}
}

type stageOutcome struct {
	stage string
	harness.Outcome
}

func check(t *testing.T, dir string, programs []program) {
	stubs := writeModule(t, dir, programs)
	byName, interpreted := map[string]program{}, map[uint64][]stageOutcome{}
	for _, p := range programs {
		byName[p.name()] = p
	}
	dev := Open(t, "cpu:portable")
	guards, guarded, refilling, coarse := map[string]guard.Program{}, map[bool]int{}, 0, 0
	hasOddSeed := func(kernel string) bool { return byName[kernel].seed%2 == 1 }
	noteGuard := func(kernel string, g guard.Program) { guards[kernel] = g }
	files, err := compiler.CompileFor(*goarch, Must(load.List(dir, "./kernels"))[0], compiler.Observer{Guard: noteGuard, ForcesWarps: hasOddSeed, IR: func(stage string, f *ir.Func) {
		if stage == "coarse/nans" {
			coarse++
		}
		if strings.HasPrefix(stage, "coarse/") { // which only the PTX can run
			return
		}
		isLast := strings.HasSuffix(stage, "gpu/nans") || f.Cooperates && strings.HasSuffix(stage, "scalars/nans")
		if !*everyStage && stage != "frontend" && !isLast {
			return
		}
		if f.Lanes > 1 { // which only the back ends can run
			return
		}
		p := byName[f.Name]
		mayRun := true
		outcome, err := harness.Run(dev, interpreter(f, func(args []byte) bool {
			mayRun = !f.IsFast || guard.NewEvaluator(guards[f.Name]).Holds(args, 0, p.items)
			return mayRun
		}), p.seed, p.items)
		if f.IsFast && isLast {
			guarded[mayRun]++
		}
		if stage == "gpu/nans" && f.Has(ir.Take) {
			refilling++
		}
		if !mayRun {
			return
		}
		if err != nil {
			t.Errorf("program %d, after %s: %v", p.seed, stage, err)
		}
		interpreted[p.seed] = append(interpreted[p.seed], stageOutcome{stage, outcome})
	}})
	if err != nil {
		t.Fatal(err)
	}
	// Only the generator, which loads with purego, reads the kernels' source. That halves the time to build.
	// It would refuse the stubs, so they come after it.
	files = append(files, compiler.File{Name: "stubs.go", Text: []byte(stubs)})
	for _, file := range files {
		Must(0, os.WriteFile(filepath.Join(dir, "kernels", file.Name), alwaysCoarse(file.Text), 0o644))
	}

	failing := 0
	for seed, want := range buildAndRun(t, dir) {
		if want.Failed >= 0 {
			failing++
		}
		for _, got := range interpreted[seed] {
			if got.Outcome != want {
				t.Errorf("program %d: after %s the interpreter gives %+v, and ordinary Go %+v", seed, got.stage, got.Outcome, want)
				break
			}
		}
		delete(interpreted, seed)
	}
	t.Logf("in %d of %d programs an item fails; %d refill their lanes; %d have a coarse version; %d run their fast version, and in %d the guard does not hold",
		failing, len(programs), refilling, coarse, guarded[true], guarded[false])
	if len(interpreted) > 0 {
		t.Errorf("%d programs were not run", len(interpreted))
	}
}

// interpreter is a kernel for the CPU that interprets f, if it may with those arguments.
func interpreter(f *ir.Func, mayRun func(args []byte) bool) *backend.Kernel[harness.Args] {
	var alone sync.Mutex // the interpreter's atomics are plain updates
	return harness.Wrap(nil, f.Sites, func(c kernelrt.Call, lo, hi int) {
		alone.Lock()
		defer alone.Unlock()
		args := make([]byte, f.Args.Size)
		if copy(args, unsafe.Slice((*byte)(c.Args()), layout.Of[harness.Args]().Size())); !mayRun(args) {
			return
		}
		in := interp.Inputs{Args: args, Buffers: map[*ir.Memory][]byte{}, Textures: map[*ir.Memory]func(x, y float32) [4]float32{}}
		in.Reserve = func(staged *ir.Memory) uint64 { return c.Reserve(slices.Index(f.Handles, staged)) }
		for k, handle := range f.Handles {
			switch {
			case handle.Space == ir.Buffer:
				in.Buffers[handle] = unsafe.Slice((*byte)(c.Buffer(k)), int64(ir.Word64.Read(in.Args[handle.At+8:]))*handle.Size)
			case handle.Size == 4:
				in.Textures[handle] = func(x, y float32) [4]float32 { return c.Sample(k, x, y) }
			default:
				in.Textures[handle] = func(x, y float32) [4]float32 { return c.Sample4(k, x, y) }
			}
		}
		for _, staged := range f.HandlesWith(func(op ir.Op) bool { return op == ir.Reserve }) {
			slots := int64(kernelabi.StagedOnHost(int(f.Handles[staged].Size)))
			for _, k := range []int{staged, staged - kernelabi.ListStaged + kernelabi.ListKeys} {
				in.Buffers[f.Handles[k]] = unsafe.Slice((*byte)(c.Buffer(k)), slots*f.Handles[k].Size)
			}
		}
		if fault := interp.Run(f, lo, hi, in); fault != nil {
			c.FailMember(uint64(fault.Item), uint64(fault.Member), fault.Site)
		}
	})
}

// The module's path lets it import the harness.
const (
	module      = layout.Module + "/cmd/internal/compiler/programs"
	harnessPath = layout.Module + "/cmd/internal/compiler/differential/harness"
)

// writeModule gives the text of a file with the tables, and an empty function for each kernel.
func writeModule(t *testing.T, dir string, programs []program) string {
	var text, list, stubs strings.Builder
	prelude := string(Must(os.ReadFile("testdata/prelude.txt")))
	text.WriteString(prelude)
	for _, p := range programs {
		text.WriteString("\n" + p.text)
		fmt.Fprintf(&stubs, "func %s(int, *harness.Args) {}\n", p.name())
		fmt.Fprintf(&list, "{%d, %d, kernels.%sKernel, plain.%[3]s},\n", p.seed, p.items, p.name())
	}
	formatted := func(text string) string { return string(Must(format.Source([]byte(text)))) }
	WriteModule(t, dir, module, map[string]string{
		"kernels/programs.go": formatted("//go:build purego\n\npackage kernels\n" + asKernel(text.String())),
		"plain/programs.go":   formatted("package plain\n" + asPlainGo(text.String())),
		"main.go": formatted(fmt.Sprintf(`package main
			import ("log"; "os"; "%s/kernels"; "%[1]s/plain"; %q)
			func main() {
				if err := harness.Check([]harness.Program{%s}, os.Args[1:], os.Stdout); err != nil { log.Fatal(err) }
			}`, module, harnessPath, "\n"+list.String())),
	})
	return "//go:build !purego\n\npackage kernels\n" + asKernel(prelude) + stubs.String()
}

func buildAndRun(t *testing.T, dir string) (outcomes map[uint64]harness.Outcome) {
	binary := filepath.Join(dir, "programs")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-gcflags="+module+"/plain=-N -l", "-gcflags="+module+"/kernels=-dwarf=false", "-o", binary)
	build.Dir, build.Env = dir, append(os.Environ(), "GOARCH="+*goarch, "GOGC=400")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	Must(0, os.Remove(filepath.Join(dir, "kernels", "stubs.go"))) // which a run would take for a change
	words := append([]string{binary}, strings.Split(*devices, ",")...)
	if *goarch != runtime.GOARCH {
		words = append([]string{"qemu-aarch64-static"}, words...)
	}
	var complaints bytes.Buffer
	run := exec.Command(words[0], words[1:]...)
	run.Stderr = &complaints
	output, err := run.Output()
	if err != nil {
		t.Errorf("%v\n%s", err, &complaints)
	}
	if len(output) == 0 { // it has crashed, which should not end the other modules' tests
		t.FailNow()
	}
	Must(0, json.Unmarshal(output, &outcomes))
	return outcomes
}
