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

// goBlocksOf joins the Go of a page of the manual, as far as a heading.
func goBlocksOf(t *testing.T, page, heading string) (code, text string) {
	text, _, _ = strings.Cut(string(Must(os.ReadFile(filepath.Join(Root(t), page)))), heading)
	for _, block := range guideBlock.FindAllStringSubmatch(text, -1) {
		if block[2] == "go" {
			code += "\n" + block[3]
		}
	}
	return code, text
}

func TestTheSimulationInTheREADME(t *testing.T) {
	NeedGo(t)
	code, readme := goBlocksOf(t, "README.md", "## Speed")
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/m", map[string]string{"main.go": fmt.Sprintf(`package main
		import ("context"; "fmt"; "log"; "%[1]s"; "%[1]s/backend"; "%[1]s/philox"; "%[1]s/reduce")`, layout.Module) + code})
	t.Chdir(dir)
	expect(t, 0, "")
	prints(t, regexp.MustCompile("It prints `(.*?)`").FindStringSubmatch(readme)[1])
}

// The PTX runner also looks for races.
func TestTheKernelsForThoseWhoComeFromCUDA(t *testing.T) {
	NeedGo(t)
	code, _ := goBlocksOf(t, "docs/from-cuda.md", "## Libraries")
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/m", map[string]string{"main.go": fmt.Sprintf(`package main
		import ("context"; "errors"; "fmt"; "math"; "%[1]s/backend"; "%[1]s/kerneltest"; "%[1]s/reduce")
		func values[T any](b backend.Buffer[T]) []T { list := make([]T, b.Len()); b.Download(list); return list }
		func main() {
			ctx := context.Background()
			dev, _ := kerneltest.OpenRunner()
			in, _ := backend.AllocFrom(dev, "in", []float32{1, 2, 1, 6, 4, 6})
			turned, _ := backend.Alloc[float32](dev, "turned", 6)
			scaled, _ := backend.Alloc[float32](dev, "scaled", 6)
			places, _ := backend.Alloc[int](dev, "places", 2)
			cells, _ := backend.AllocFrom(dev, "cells", []int32{0, 1, 0, 1, 0, 1})
			dose, _ := reduce.NewTally[float32](dev, "dose", 2)
			hot, _ := reduce.NewList[int](dev, "hot", 6)
			err := errors.Join(
				transposeKernel.Run(ctx, dev, 3, 2, imageArgs{in, turned, 3, 2}), findPeakKernel.Run(ctx, dev, 2, peakArgs{in, places, 3}),
				normalizeKernel.Run(ctx, dev, 2, imageArgs{in, scaled, 3, 2}), depositKernel.Run(ctx, dev, 6, depositArgs{in, cells, dose, hot}))
			sums, _ := dose.Sums(ctx)
			items, _ := hot.Buffer(ctx)
			fmt.Println(err, values(turned), values(places), values(scaled), sums, values(items))
		}`, layout.Module) + code})
	t.Chdir(dir)
	expect(t, 0, "")
	prints(t, "<nil> [1 6 2 4 1 6] [1 0] [0.25 0.5 0.25 0.375 0.25 0.375] [6 14] [1 3 4 5]")
}
