//go:build cgo && linux

package cuda

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	"github.com/lockstep/lockstep/reduce"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openStandIn(t *testing.T) backend.Device {
	dev := backend.NewDevice(StandIn(t))
	t.Cleanup(func() { must(0, dev.Close()) })
	return dev
}

// queueEverything has enough rounds for a graph to be built and used again.
func queueEverything(t *testing.T, dev backend.Device) error {
	var a specimens.StirArgs
	var errs [4]error
	a.In, errs[0] = backend.Alloc[uint32](dev, "in", 1)
	a.Sums, errs[1] = reduce.NewTally[float64](dev, "sums", 1)
	a.First, errs[2] = reduce.NewList[uint32](dev, "first", 1)
	a.Second, errs[3] = reduce.NewList[uint32](dev, "second", 1)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return backend.Queue(t.Context(), dev, func(ctx context.Context) (err error) {
		for round := 0; round < 5 && err == nil; round++ {
			err = backend.FillInto(ctx, a.In, 1)
			for range 4 {
				err = errors.Join(err, specimens.StirAndTallyKernel.Run(ctx, dev, 1, a))
			}
			err = errors.Join(err, a.In.Download([]uint32{0}))
		}
		return errors.Join(err, specimens.StirAndCollectKernel.Run(ctx, dev, 1, a))
	})
}

func TestEachDriverCallOfAQueueFailsInTurn(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	all, leaked, err := failIn(t, queueEverything, library, -1, 0)
	if err != nil || leaked != 0 {
		t.Fatalf("with no fault: %v, and %d leaked", err, leaked)
	}
	goroutines := runtime.NumGoroutine()
	for i := range all {
		calls, leaked, err := failIn(t, queueEverything, library, i, 999)
		if i >= len(calls) { // the feeder has cut the batches otherwise
			continue
		}
		if !errors.Is(err, backend.ErrDriver) || !strings.Contains(err.Error(), "STANDIN_ERROR") {
			t.Errorf("call %d, %s: got %v", i, calls[i], err)
		}
		after := strings.Join(calls[i:], " ")
		isClosing := !regexp.MustCompile(`Launch|Synchronize`).MatchString(after)
		if leaked != 0 && (!isClosing || !strings.HasPrefix(calls[i], "cuCtx")) {
			t.Errorf("call %d, %s: %d leaked", i, calls[i], leaked)
		}
		waited := strings.Join(calls, " ")
		if lastLaunch := strings.LastIndex(waited, "Launch"); lastLaunch >= 0 {
			if before, _, _ := strings.Cut(waited[lastLaunch:], "cuMemFree"); !strings.Contains(before, "cuStreamSynchronize") {
				t.Errorf("call %d, %s: memory was freed with no wait", i, calls[i])
			}
		}
	}
	if now := runtime.NumGoroutine(); now > goroutines+1 {
		t.Errorf("%d goroutines were left", now-goroutines)
	}
}

// launchesIn gives the salt of each launch that the stand-in has had, and its items.
func launchesIn(log string) (salts, items []int) {
	text, _ := os.ReadFile(log)
	for line := range strings.Lines(string(text)) {
		var hi int
		var args []byte
		if fields := strings.Fields(line); strings.HasSuffix(line, "\n") {
			must(fmt.Sscanf(fields[9]+" "+fields[10], "%d %x", &hi, &args))
			const saltAt = 32
			salts, items = append(salts, int(binary.LittleEndian.Uint32(args[saltAt:]))), append(items, hi)
		}
	}
	return salts, items
}

// The sequences are more than the cache keeps, and each comes often enough for a graph.
func TestGraphsLaunchEachRunOnceWithItsOwnArguments(t *testing.T) {
	log, calls := filepath.Join(t.TempDir(), "launches"), filepath.Join(t.TempDir(), "calls")
	t.Setenv("STANDIN_LAUNCHES", log)
	t.Setenv("STANDIN_LOG", calls)
	dev := openStandIn(t)
	a := specimens.StirArgs{In: must(backend.Alloc[uint32](dev, "in", 1))}
	for sequence := range 2 * mostGraphs {
		for range timesForGraph + 1 {
			must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
				const before = 17 // the first batch of eight
				for k := range before + batchSize(before) {
					kernel := specimens.StirAndTallyKernel
					if k >= before && sequence>>(k-before)&1 == 1 {
						kernel = specimens.StirFromListKernel
					}
					must(0, kernel.Run(ctx, dev, 1+int(a.Salt%999), a))
					a.Salt++
				}
				return nil
			}))
		}
	}
	salts, items := launchesIn(log)
	for k := range int(a.Salt) {
		if len(salts) != int(a.Salt) || salts[k] != k || items[k] != 1+k%999 {
			t.Fatalf("%d launches of %d came, and number %d had the salt %d and %d items", len(salts), a.Salt, k, salts[k], items[k])
		}
	}
	count := func(call string) int { return strings.Count(string(must(os.ReadFile(calls))), call+" ") }
	if built := count("cuGraphCreate"); built <= mostGraphs || built-count("cuGraphDestroy") > keptGraphs || count("cuGraphLaunch") <= built {
		t.Errorf("%d graphs were built, %d destroyed, and %d launched", built, count("cuGraphDestroy"), count("cuGraphLaunch"))
	}
}

func TestLaunchesGoOutWhileTheProgramDoesSomethingElse(t *testing.T) {
	log := filepath.Join(t.TempDir(), "launches")
	t.Setenv("STANDIN_LAUNCHES", log)
	dev := openStandIn(t)
	must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
		const launches = 3
		for range launches {
			must(0, specimens.StirAndTallyKernel.Run(ctx, dev, 1, specimens.StirArgs{}))
		}
		for salts := []int{}; len(salts) < launches; salts, _ = launchesIn(log) {
			time.Sleep(time.Millisecond)
		}
		return nil
	}))
}

func TestEveryHandWrittenKernelTakesAGate(t *testing.T) {
	files := must(filepath.Glob("../../*/*.ptx"))
	ptxas, _ := exec.LookPath(filepath.Join(filepath.Dir(os.Getenv("NVCC")), "ptxas"))
	if len(files) == 0 || os.Getenv("NVCC") == "" || ptxas == "" {
		t.Skip("not run: it needs the source tree, and NVCC to name the toolkit's compiler")
	}
	for _, file := range files {
		ptx := string(must(os.ReadFile(file)))
		if filepath.Base(file) == "lockstep_gen.ptx" || len(ptx) > 200_000 {
			continue
		}
		for _, entry := range regexp.MustCompile(`\.entry (\w+)\(`).FindAllStringSubmatch(ptx, -1) {
			var ok bool
			if ptx, ok = withGate(ptx, entry[1]); !ok {
				t.Fatalf("%s in %s cannot be given a gate", entry[1], file)
			}
		}
		gated := filepath.Join(t.TempDir(), "gated.ptx")
		must(0, os.WriteFile(gated, []byte(ptx), 0o644))
		if output, err := exec.Command(ptxas, "-arch", regexp.MustCompile(`sm_\d+`).FindString(ptx), "-o", os.DevNull, gated).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", file, err, output)
		}
	}
}

func TestAKernelThatDoesNotLoadFailsOnlyItsOwnCall(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	use := func(t *testing.T, dev backend.Device) error {
		a := specimens.StirArgs{In: must(backend.Alloc[uint32](dev, "in", 1)), Sums: must(reduce.NewTally[float64](dev, "sums", 1))}
		err := backend.Queue(t.Context(), dev, func(ctx context.Context) error {
			return errors.Join(specimens.StirAndTallyKernel.Run(ctx, dev, 1, a), backend.FillInto(ctx, a.In, 1))
		})
		must(0, specimens.StirAndTallyKernel.Run(t.Context(), dev, 1, a)) // which a spoiled tally would refuse
		return err
	}
	calls, _, _ := failIn(t, use, library, -1, 0)
	first := slices.Index(calls, "cuModuleLoadDataEx")
	_, _, err := failIn(t, use, library, first+1+slices.Index(calls[first+1:], "cuModuleLoadDataEx"), 218)
	if !strings.HasPrefix(fmt.Sprint(err), `call 2 of the queue: run "fill_into"`) {
		t.Error(err)
	}
}

func TestTheToolkitIsReadFromNvccsPTX(t *testing.T) {
	if got := toolkitOf("//\n// Cuda compilation tools, release 12.4, V12.4.131\n"); got != "12.4" {
		t.Error(got)
	}
}
