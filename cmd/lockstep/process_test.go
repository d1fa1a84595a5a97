//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/xorwow/statefile"
)

// process runs a shell line in which lockstep is the command.
func process(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", `lockstep() { exec "$0" "$@"; }; `+line, Must(os.Executable()))
	cmd.Env = append(os.Environ(), "LOCKSTEP_TEST_MAIN=1")
	return cmd
}

// slowRun writes little and slowly: each photon takes hundreds of tries.
const slowRun = "lockstep torch --type sphere_marsaglia --zenith 0,0.153 --azimuth 0,0.153 -n 2M --device cpu:portable -o out.npy"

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
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // or else, under nohup, the command would ignore it too
	defer signal.Reset(syscall.SIGHUP)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if status := signalWhileWriting(t, slowRun, ".", signal); status != exitInterrupted || len(partials(".")) > 0 {
			t.Errorf("after %v the status is %d, and these were left: %v", signal, status, partials("."))
		}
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
		if peak := peakBytes(t, line); peak > 256<<20 {
			t.Errorf("%s: a peak of %d bytes", line, peak)
		}
	}
}

// peakBytes watches a run, as the kernel's own peak for a child would include this process's.
func peakBytes(t *testing.T, line string) (peak int) {
	cmd := process("lockstep " + line + " --device cpu -o /dev/null")
	Must(0, cmd.Start())
	for match := []string{""}; match != nil; time.Sleep(5 * time.Millisecond) {
		match = regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(read(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)))
		if match != nil {
			peak = Must(strconv.Atoi(match[1])) << 10
		}
	}
	if err := cmd.Wait(); err != nil || peak == 0 {
		t.Errorf("%s: %v, and a peak of %d", line, err, peak)
	}
	return peak
}

func TestGenstepsTakeAtMostOneAndAHalfTimesTheirFile(t *testing.T) {
	const n = 2_000_000
	scratch(t)
	one := Must(qcerenkov.ReadGensteps("genstep.npy"))[1:2]
	one[0].NumPhoton = 1
	writeNPY("many.npy", npy.F4, slices.Repeat(one, n), n, 6, 4)
	write("glass.csv", "nm,n\n50,1.9\n900,1.8")
	for _, table := range []string{"--bnd bnd.npy", "--rindex glass.csv"} {
		if peak := peakBytes(t, "cerenkov many.npy "+table); peak > 96*n*3/2 {
			t.Errorf("%s: a peak of %d bytes for a file of %d", table, peak, 96*n)
		}
	}
}

func TestASignalEndsARunThatWaitsForAPipe(t *testing.T) {
	scratch(t)
	Must(0, syscall.Mkfifo("fifo", 0o600))
	for _, line := range []string{"torch -n 1M -o fifo", "torch fifo -o out.npy", "diff fifo genstep.npy"} {
		cmd := process("lockstep " + line)
		Must(0, cmd.Start())
		// Opening our end waits for the command to open its own. It then gets nothing more.
		mode := os.O_WRONLY
		if strings.HasSuffix(line, "fifo") {
			mode = os.O_RDONLY
		}
		stalled := Must(os.OpenFile("fifo", mode, 0))
		Must(0, cmd.Process.Signal(os.Interrupt))
		hung := time.AfterFunc(time.Minute, func() { stalled.Close() })
		_ = cmd.Wait()
		if !hung.Stop() || cmd.ProcessState.ExitCode() != exitInterrupted {
			t.Errorf("%s: it waited for the pipe, or its status is %d", line, cmd.ProcessState.ExitCode())
		}
		stalled.Close()
	}
}

// shell runs a line, and checks its status and that it says all the parts.
func shell(t *testing.T, status int, line string, parts ...string) {
	t.Helper()
	cmd := process(line)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(string(out), part) }) {
		t.Errorf("%s: status %d, want %d and %q:\n%s", line, cmd.ProcessState.ExitCode(), status, parts, out)
	}
}

func TestEveryInputMayBeAPipe(t *testing.T) {
	scratch(t)
	write("c.json", `{"torch": {"radius": 3}}`)
	write("glass.csv", "nm,n\n50,1.9\n900,1.8")
	writeNPY("table.npy", npy.F8, []float64{1, 2, 3, 4}, 2, 2)
	write("fortran.npy", strings.Replace(read("table.npy"), "False", "True ", 1))
	Must(0, syscall.Mkfifo("fifo", 0o600))
	for line, input := range map[string]string{
		"torch %s": "c.json", "cerenkov %s --bnd bnd.npy": "genstep.npy", "cerenkov %s --rindex glass.csv": "genstep.npy", "cerenkov genstep.npy --bnd %s": "bnd.npy",
		"cerenkov --rindex %s --beta 1 --length 9": "water.csv", "lookup %s": "table.npy", "lookup --filter linear %s": "fortran.npy",
	} {
		expect(t, 0, fmt.Sprintf(line, input)+" -o file.npy")
		for name, feed := range map[string]string{"-": "cat %s |", "fifo": "cat %s >fifo &"} {
			shell(t, 0, fmt.Sprintf(feed+" lockstep "+line+" -o pipe.npy", input, name))
			if read("pipe.npy") != read("file.npy") || read("pipe_meta.txt") != strings.Replace(read("file_meta.txt"), ":"+input, ":"+name, 1) {
				t.Errorf("%s from %s gives other data, or this meta file:\n%s", line, name, read("pipe_meta.txt"))
			}
		}
	}
	expect(t, 0, "torch -n 9k -o a.npy")
	shell(t, 0, "lockstep torch -n 9k -o - | lockstep diff a.npy -", "equal: 9000")
	shell(t, 0, "lockstep torch -n 9k --format txt -o - | lockstep diff --stat - a.npy", "compatible")
	shell(t, 0, "echo kept >log; (lockstep rand -n 1 --dist uint32 --format txt -o /dev/stdout >>log); cat log", "kept\n1713891541")
	shell(t, 0, "cat a.npy | lockstep plot - -o a.svg")
	shell(t, exitBadInput, "head -c 9999 a.npy | lockstep diff a.npy -", "standard input: the file is truncated")
	shell(t, exitBadInput, "cat a.npy a.npy | lockstep diff a.npy -", "more bytes follow")
	shell(t, exitBadInput, "lockstep diff - - <a.npy", "only once")
	shell(t, exitBadInput, "lockstep cerenkov fifo --bnd fifo -o b.npy", "only once")
	shell(t, exitBadInput, "lockstep merge fifo -o b.npy", "regular file")
	shell(t, exitBadInput, "lockstep lookup - -o table.npy <table.npy", "replace an input")

	shell(t, 0, "cat water.csv | lockstep cerenkov --rindex - --beta 1 --length 9 --count 99 --shard 0/2 -o water.npy")
	shell(t, 0, "sed s/1.35/1.36/ water.csv | lockstep cerenkov --rindex - --beta 1 --length 9 --count 99 --shard 1/2 -o other.npy")
	expect(t, exitBadInput, "merge water.npy other.npy -o b.npy", "its rindex_crc32c")
}

func TestAnOutputThatIsALink(t *testing.T) {
	scratch(t)
	Must(0, os.Mkdir("far", 0o755))
	expect(t, 0, "torch --seed 9 -o link.npy")
	Must(0, os.Remove("link.npy")) // its meta file stays, and is stale
	Must(0, os.Symlink("far/real.npy", "link.npy"))
	for range 2 { // the link dangles at first
		expect(t, 0, "torch -o link.npy")
		if Must(os.Readlink("link.npy")) != "far/real.npy" || !inputfile.Exists("far/real_meta.txt") || inputfile.Exists("link_meta.txt") {
			t.Errorf("the folders have %v and %v", Must(os.ReadDir(".")), Must(os.ReadDir("far")))
		}
	}
	expect(t, 0, "merge link.npy -o copy.npy")
	expect(t, 0, "merge far/real.npy -o copy.npy")
	Must(0, os.Symlink("water.csv", "w_meta.txt"))
	expect(t, exitBadInput, "cerenkov --rindex water.csv --beta 1 --length 9 -o w.npy", "would replace an input")
}

func TestWritersOfOneNameLeaveTheFilesOfOneRun(t *testing.T) {
	scratch(t)
	for range 10 {
		var writers sync.WaitGroup
		for seed := range 6 {
			writers.Go(func() { expect(t, 0, fmt.Sprint("torch --device cpu -o same.npy --seed ", seed)) })
		}
		writers.Wait()
		expect(t, 0, "merge same.npy -o /dev/null") // which checks the data against the meta file
	}
	first := process("lockstep states --chunks 2x2M --dir rng --device cpu:portable")
	Must(0, first.Start())
	for start := time.Now(); len(partials("rng")) == 0 && time.Since(start) < time.Minute; {
		time.Sleep(time.Millisecond)
	}
	expect(t, 0, "states --chunks 2x2M --dir rng")
	if err := first.Wait(); err != nil || len(Must(os.ReadDir("rng"))) != 2 || len(partials(".")) > 0 {
		t.Errorf("the first run: %v; the folder has %v", err, Must(os.ReadDir("rng")))
	}
}

func TestARunThatCannotFitIsRefused(t *testing.T) {
	scratch(t)
	var disk syscall.Statfs_t
	if Must(0, syscall.Statfs(".", &disk)); disk.Blocks == 0 || float64(disk.Bfree)*float64(disk.Bsize) > 1e15 {
		t.Skip("not run: this disk claims to have room for a petabyte")
	}
	gensteps := Must(qcerenkov.ReadGensteps("genstep.npy"))[1:2]
	gensteps[0].NumPhoton = 0xFFFFFFFF
	writeNPY("negative.npy", npy.F4, slices.Repeat(gensteps, 9999), 9999, 6, 4)
	expect(t, exitFailure, "torch -n 1e14 -o big.npy", "big.npy needs at least 6.4 PB (6400000000000128 bytes), but its disk has only")
	expect(t, exitFailure, "torch -n 1e14 -o big.txt", "2.2 PB")
	expect(t, exitFailure, "rand -n 1e19 -o big.npy", "2^64 bytes")
	expect(t, exitFailure, "cerenkov negative.npy --bnd bnd.npy -o big.npy", "negative number -1", "2.75 PB")
	expect(t, exitFailure, "states --chunks 1000x100G --dir new/rng", "4.4 PB")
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
	example := regexp.MustCompile("(?s)## The built-in kernels\n.*?```go\n(.*?)```").FindStringSubmatch(readme)[1]
	if commands < 5 || !strings.Contains(strings.ReplaceAll(read(filepath.Join(repo, "example_test.go")), "\n\t", "\n"), example) {
		t.Errorf("%d commands were run, or the Go example is not that of example_test.go", commands)
	}
	for _, file := range []string{"absorb.go", "absorb.cu"} {
		if !strings.Contains(read(filepath.Join(repo, "docs/cuda-kernel.md")), read(filepath.Join(repo, "examples/absorb", file))) {
			t.Errorf("docs/cuda-kernel.md does not show examples/absorb/%s as it is", file)
		}
	}
}
