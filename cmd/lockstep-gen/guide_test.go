package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/storch"
)

// A block marked sh is run, and one under a line such as "Save as `main.go`:" is saved.
var guideBlock = regexp.MustCompile("(?s)(?:Save as `([^`]+)`:\n\n)?```(\\w*)\n(.*?)```")

func TestTheGuideFromAnEmptyFolder(t *testing.T) {
	NeedGo(t)
	if runtime.GOOS == "windows" {
		t.Skip("not run: it needs a shell")
	}
	guide, dir := string(Must(os.ReadFile(filepath.Join(Root(t), "docs", "your-kernel.md")))), t.TempDir()
	shell := func(script string) (string, error) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "LOCKSTEP="+Root(t), "CGO_ENABLED=0", "LOCKSTEP_REQUIRE_GPU=")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	script := ""
	for _, block := range guideBlock.FindAllStringSubmatch(guide, -1) {
		if file, language, text := block[1], block[2], block[3]; file != "" {
			script += "cat >" + file + " <<'END_OF_FILE'\n" + text + "END_OF_FILE\n"
		} else if language == "sh" {
			script += text
		}
	}
	output, err := shell(script)
	promised := regexp.MustCompile("The program prints `(.*?)`").FindStringSubmatch(guide)[1]
	if err != nil || !strings.Contains(output, promised) || !strings.Contains(output, "no GPU was used") {
		t.Fatalf("%v; it should print %q:\n%s", err, promised, output)
	}

	kernel, program := filepath.Join(dir, "absorb", "absorb.go"), filepath.Join(dir, "absorb", "main.go")
	edit(program, "dev, n, args", "dev, n+5, args")
	failure := regexp.MustCompile(`(?m)^run "absorb".*`).FindString(guide)
	if output, _ := shell("cd absorb; go run ."); !strings.Contains(output, failure) {
		t.Errorf("it should print %q:\n%s", failure, output)
	}

	edit(kernel, "atomic.AddUint64(&a.Absorbed.Data()[0], 1)", "a.Absorbed.Data()[0]++")
	edit(kernel, `"sync/atomic"`, "")
	if output, err := shell("cd absorb; go generate; go test"); err == nil || !strings.Contains(output, "race for Absorbed[0]") {
		t.Errorf("the race was not found:\n%s", output)
	}
}

func TestAKernelNeedsASeedOfItsOwn(t *testing.T) {
	const seed = 1
	source := storch.DefaultSource()
	source.NumPhoton = 100_000
	photons := Must(storch.Generate(t.Context(), Open(t, "cpu"), source, storch.Options{Seed: seed}))
	for kernelSeed, want := range map[uint64]float64{seed: -0.87, seed ^ 1<<56: 0} {
		var radii, paths []float64
		for i, p := range photons {
			radii = append(radii, math.Hypot(float64(p.Pos[0]-source.Pos[0]), float64(p.Pos[1]-source.Pos[1])))
			paths = append(paths, -math.Log(float64(philox.New(kernelSeed, uint64(i), 0).Uniform())))
		}
		if got := stat.Correlation(radii, paths, nil); math.Abs(got-want) > 0.01 {
			t.Errorf("with the seed %#x the correlation is %.3f, and the guide has %v", kernelSeed, got, want)
		}
	}
}

func TestTheKernelInTheREADME(t *testing.T) {
	NeedGo(t)
	readme := string(Must(os.ReadFile(filepath.Join(Root(t), "README.md"))))
	_, section, _ := strings.Cut(readme, "## A kernel")
	kernel, use, _ := strings.Cut(guideBlock.FindStringSubmatch(section)[3], "\n\n")
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/m", map[string]string{"main.go": fmt.Sprintf(`package main
		import ("context"; "%[1]s"; "%[1]s/backend"; "%[1]s/kmath"; "%[1]s/philox")
		type decayArgs struct { Times backend.Buffer[float32]; Seed uint64; Lifetime float32 }
		`+"\n%[2]s\n"+`
		func main() {
			ctx := context.Background()
			dev, _ := lockstep.Open("cpu")
			times, _ := backend.Alloc[float32](dev, "times", 10)
			%[3]s
			println(err == nil)
		}`, layout.Module, kernel, use)})
	t.Chdir(dir)
	expect(t, 0, "")
	prints(t, "true")
}
