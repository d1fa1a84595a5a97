//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend/cuda"
	. "github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/xorwow/statefile"
)

// process runs a shell line in which lockstep is the command.
func process(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", `lockstep() { exec "$0" "$@"; }; `+line, Must(os.Executable()))
	cmd.Env = append(os.Environ(), "LOCKSTEP_TEST_MAIN=1")
	return cmd
}

func partials(dir string) []string { return Must(filepath.Glob(dir + "/.*.partial")) }

// signalWhileWriting returns the exit status.
func signalWhileWriting(t *testing.T, line, dir string, signal os.Signal) int {
	cmd := process(line)
	Must(0, cmd.Start())
	for start := time.Now(); len(partials(dir)) == 0 && time.Since(start) < time.Minute; {
		time.Sleep(time.Millisecond)
	}
	Must(0, cmd.Process.Signal(signal))
	if cmd.Wait() == nil {
		t.Error("it ended before the signal")
	}
	return cmd.ProcessState.ExitCode()
}

func TestInterruptionAndAFullDiskKeepTheOlderFile(t *testing.T) {
	scratch(t)
	write("out.npy", "older")
	if status := signalWhileWriting(t, "lockstep torch -n 1G --device cpu:portable -o out.npy", ".", os.Interrupt); status != exitInterrupted {
		t.Errorf("after Ctrl-C the status is %d", status)
	}
	limited := process("ulimit -f 100; lockstep torch -n 1M -o out.npy")
	if out, _ := limited.CombinedOutput(); limited.ProcessState.ExitCode() != exitFailure || !strings.Contains(string(out), "write out.npy") {
		t.Errorf("with no room: %s", out)
	}
	if read("out.npy") != "older" || len(partials(".")) > 0 {
		t.Errorf("the older file was lost, or these were left: %v", partials("."))
	}
	expect(t, exitFailure, "torch -o /dev/full", "no space left")
}

func TestKilledStatesLeavesOnlyWholeChunks(t *testing.T) {
	scratch(t)
	signalWhileWriting(t, "lockstep states --chunks 3x2M --dir rng", "rng", os.Kill)
	for _, chunk := range Must(filepath.Glob("rng/*.bin")) {
		Must(0, statefile.Verify(t.Context(), Open(t, "cpu"), chunk))
	}
	expect(t, 0, "states --chunks 3x2M --dir rng", "written")
	if entries := Must(os.ReadDir("rng")); len(entries) != 3 {
		t.Errorf("the folder has %v", entries)
	}
}

func TestMemoryDoesNotGrowWithTheCount(t *testing.T) {
	if Open(t, "cpu").Info().Name == "cpu:portable" {
		t.Skip("not run: too slow without a vector path")
	}
	scratch(t)
	for _, line := range []string{"torch -n 100M", "rand --gen xorwow -n 500M", "cerenkov --rindex water.csv --beta 1 --length 5e5"} {
		// The kernel's own peak for a child would include this process's.
		cmd := process("lockstep " + line + " --device cpu -o /dev/null")
		Must(0, cmd.Start())
		peak := 0
		for match := []string{""}; match != nil; time.Sleep(10 * time.Millisecond) {
			if match = regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(read(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))); match != nil {
				peak = Must(strconv.Atoi(match[1]))
			}
		}
		if err := cmd.Wait(); err != nil || peak == 0 || peak > 256<<10 {
			t.Errorf("%s: a peak of %d KiB, %v", line, peak, err)
		}
	}
}

func TestAutoFallsBackOnlyWithoutAGPU(t *testing.T) {
	if _, err := cuda.Devices(); strings.Contains(fmt.Sprint(err), "without cgo") {
		t.Skip("not run: no cgo")
	}
	scratch(t)
	Must(exec.Command("cc", "-shared", "-fPIC", "-o", "libcuda.so.1", filepath.Join(repo, "backend/cuda/testdata/standin.c")).Output())
	for fault, want := range map[string]struct {
		status int
		says   string
	}{"0 100": {0, "using the CPU, as CUDA is not available: cuInit"}, "0 999": {exitFailure, "lockstep: cuInit"}} {
		cmd := process(`export LD_LIBRARY_PATH=. STANDIN_FAIL="` + fault + `"; lockstep torch -o out.npy`)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want.status || !strings.Contains(string(out), want.says) {
			t.Errorf("with the fault %s: %s", fault, out)
		}
	}
	// The stand-in's kernels do nothing, so it is a GPU that conform must fail.
	cmd := process("export LD_LIBRARY_PATH=.; lockstep conform --run iota")
	if out, _ := cmd.Output(); cmd.ProcessState.ExitCode() != exitDifferent || !strings.Contains(string(out), "was not written") || !strings.Contains(string(out), "repeat: lockstep conform --device cuda:0 --seed 0") {
		t.Errorf("conform on the stand-in: %s", out)
	}
}

// The README's test command is the one that runs this test.
func TestREADME(t *testing.T) {
	readme, commands := read(filepath.Join(repo, "README.md")), 0
	scratch(t)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		for line := range strings.Lines(block[1]) {
			if line = strings.Replace(line, "go run ./cmd/lockstep", "lockstep", 1); strings.HasPrefix(line, "go test") {
				continue
			}
			if out, err := process(line).CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", line, err, out)
			}
			commands++
		}
	}
	example := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(readme)[1]
	if commands < 5 || !strings.Contains(strings.ReplaceAll(read(filepath.Join(repo, "example_test.go")), "\n\t", "\n"), example) {
		t.Errorf("%d commands were run, or the Go example is not that of example_test.go", commands)
	}
	for _, file := range []string{"absorb.go", "absorb.cu", "main.go", "absorb_test.go"} {
		if !strings.Contains(read(filepath.Join(repo, "docs/your-kernel.md")), read(filepath.Join(repo, "examples/absorb", file))) {
			t.Errorf("docs/your-kernel.md does not show examples/absorb/%s as it is", file)
		}
	}
}
