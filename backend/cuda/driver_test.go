//go:build cgo && linux

package cuda

import (
	"context"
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

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/fillkernel"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	"github.com/lockstep/lockstep/texture"
)

func buildLibrary(t *testing.T, source string) string {
	if _, err := os.Stat(source); err != nil {
		t.Skip("not run: it needs the source tree")
	}
	library := filepath.Join(t.TempDir(), "libcuda.so.1")
	if out, err := exec.Command("cc", "-shared", "-fPIC", "-xc", "-o", library, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return library
}

// useEverything makes every kind of driver call but those for graphs.
func useEverything(t *testing.T, dev backend.Device) error {
	fill := func(ctx context.Context, dst backend.Buffer[uint32], _ uint64) error {
		return fillkernel.Fill(ctx, dst, 1)
	}
	for _, err := range backend.Batches(t.Context(), dev, 100, 40, fill, backend.FillAhead()) {
		if err != nil {
			return err
		}
	}
	table, err := backend.NewTexture(dev, "table", 1, 1, []float32{1}, backend.TextureOptions{})
	if err != nil {
		return err
	}
	if _, err := texture.Sample(t.Context(), table, [][2]float32{{0, 0}}); err != nil {
		return err
	}
	if err := specimens.WanderKernel.Run(t.Context(), dev, 0x100, specimens.WanderArgs{}); err != nil { // which refills its lanes
		return err
	}
	b, err := backend.Alloc[uint32](dev, "left for Close", 2)
	if err != nil {
		return err
	}
	head, _ := b.Slice(0, 1)
	tail, _ := b.Slice(1, 2)
	_, err = dev.Usage()
	return errors.Join(err, head.CopyFrom(tail))
}

// failAt runs useEverything with one call failing, and gives the calls and how many things were not given back.
func failAt(t *testing.T, library string, call, code int) (calls []string, leaked int, err error) {
	return failIn(t, useEverything, library, call, code)
}

func failIn(t *testing.T, use func(*testing.T, backend.Device) error, library string, call, code int) (calls []string, leaked int, err error) {
	log := filepath.Join(t.TempDir(), "log")
	t.Setenv("STANDIN_LOG", log)
	t.Setenv("STANDIN_FAIL", fmt.Sprint(call, code))
	driver, err := open(library, 0)
	if err == nil {
		dev := backend.NewDevice(driver)
		err = errors.Join(use(t, dev), dev.Close())
	}
	text, _ := os.ReadFile(log)
	for line := range strings.Lines(string(text)) {
		var name string
		var taken int
		if _, err := fmt.Sscan(line, &name, &taken); err != nil {
			t.Fatal(err)
		}
		calls, leaked = append(calls, name), leaked+taken
	}
	return calls, leaked, err
}

func TestEachDriverCallFailsInTurn(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	all, leaked, err := failAt(t, library, -1, 0)
	if err != nil || leaked != 0 {
		t.Fatalf("with no fault: %v, and %d leaked", err, leaked)
	}
	ofQueue, _, _ := failIn(t, queueEverything, library, -1, 0)
	abi, _ := os.ReadFile("abi.h")
	for _, call := range regexp.MustCompile(`X\((cu\w+)`).FindAllStringSubmatch(string(abi), -1) {
		if !slices.Contains(slices.Concat(all, ofQueue), call[1]) && !strings.HasPrefix(call[1], "cuGetError") {
			t.Errorf("%s is never called", call[1])
		}
	}
	goroutines := runtime.NumGoroutine()
	for i := range all {
		calls, leaked, err := failAt(t, library, i, 999)
		if !errors.Is(err, backend.ErrDriver) || errors.Is(err, backend.ErrUnavailable) || !strings.Contains(err.Error(), calls[i]+": STANDIN_ERROR: the stand-in was told to fail") {
			t.Errorf("call %d, %s: got %v", i, calls[i], err)
		}
		// With no context nothing can be freed by itself, but releasing the context frees it.
		freeing := i > slices.Index(all, "cuMemcpyDtoDAsync") || slices.Contains(all[i+1:i+3], "cuMemFree")
		freeWasBarred := strings.HasPrefix(calls[i], "cuCtx") && freeing
		if leaked != 0 && (!freeWasBarred || calls[len(calls)-1] != "cuDevicePrimaryCtxRelease") {
			t.Errorf("call %d, %s: %d leaked", i, calls[i], leaked)
		}
		if (strings.HasSuffix(calls[i], "Async") || calls[i] == "cuLaunchKernel") && calls[i+1] != "cuStreamSynchronize" {
			t.Errorf("call %d, %s: returned without waiting for the device", i, calls[i])
		}
	}
	if now := runtime.NumGoroutine(); now > goroutines+1 {
		t.Errorf("%d goroutines were left", now-goroutines)
	}
}

func TestDriverFaultsAreExplained(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	all, _, _ := failAt(t, library, -1, 0)
	for _, c := range []struct {
		call string
		code int
		kind error
		text string
	}{
		{"cuInit", 100, backend.ErrUnavailable, "CUDA is not available: cuInit"},
		{"cuMemAlloc", 2, backend.ErrOutOfMemory, `alloc "batch" (65536 bytes): cuMemAlloc: CUDA_ERROR_OUT_OF_MEMORY`},
		{"cuMemHostRegister", 2, backend.ErrOutOfMemory, `pin "batch"`},
		{"cuModuleLoadDataEx", 222, backend.ErrKernel, "the driver supports CUDA 12.4 but the PTX needs CUDA of a later version: update the driver"},
		{"cuModuleLoadDataEx", 221, backend.ErrKernel, "libnvidia-ptxjitcompiler.so"},
		{"cuModuleLoadDataEx", 223, backend.ErrKernel, "unset CUDA_DISABLE_PTX_JIT"},
		{"cuInit", 3, backend.ErrUnavailable, "forked from one that had used CUDA"},
		{"cuInit", 803, backend.ErrDriver, "reboot if the driver was just updated"},
		{"cuInit", 101, backend.ErrDriver, "nvidia-smi works here, or use the device cpu"},
		{"cuInit", 34, backend.ErrUnavailable, "the toolkit's stub"},
		{"cuLaunchKernel", 719, backend.ErrDriver, `run "fill": cuLaunchKernel`},
		{"cuMemcpyDtoHAsync", 700, backend.ErrDriver, `download "batch"`},
	} {
		if _, leaked, err := failAt(t, library, slices.Index(all, c.call), c.code); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) || leaked != 0 {
			t.Errorf("%s: got %v, and %d leaked", c.call, err, leaked)
		}
	}
	if _, err := open(library, 1); !errors.Is(err, backend.ErrUnavailable) || !strings.Contains(err.Error(), "sees 1 GPU") {
		t.Errorf("a second GPU: %v", err)
	}
	if _, err := open(filepath.Join(t.TempDir(), "none"), 0); !errors.Is(err, backend.ErrUnavailable) {
		t.Errorf("no library: %v", err)
	}
	if _, err := open(buildLibrary(t, os.DevNull), 0); errors.Is(err, backend.ErrUnavailable) || !strings.Contains(fmt.Sprint(err), "too old") {
		t.Errorf("a library with no functions: %v", err)
	}
}

func TestDriverCallsBindTheContextOnAnyThread(t *testing.T) {
	driver, err := open(buildLibrary(t, "testdata/standin.c"), 0)
	if err != nil {
		t.Fatal(err)
	}
	dev := backend.NewDevice(driver)
	var group errgroup.Group
	for i := range uint32(64) {
		group.Go(func() error {
			runtime.LockOSThread() // a thread of its own, which ends with it
			got, err := backend.Collect(t.Context(), dev, 1, func(_ context.Context, dst backend.Buffer[uint32], _ uint64) error {
				runtime.GC()
				return dst.Upload([]uint32{i})
			})
			if err == nil && got[0] != i {
				err = fmt.Errorf("got %d, want %d", got[0], i)
			}
			return err
		})
	}
	if err := errors.Join(group.Wait(), dev.Close()); err != nil {
		t.Error(err)
	}
}

func TestAPoisonedContextIsReportedOnceAndIsTheCauseOfLaterFailures(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	all, _, _ := failAt(t, library, -1, 0)
	for _, code := range []int{700, 702, 716, 719} {
		_, _, err := failAt(t, library, slices.Index(all, "cuLaunchKernel"), code)
		if text := fmt.Sprint(err); strings.Count(text, "STANDIN_ERROR") != 1 || !strings.Contains(text, "until the process is started again") {
			t.Errorf("%d: got %v", code, err)
		}

		t.Setenv("STANDIN_FAIL", fmt.Sprint(slices.Index(all, "cuMemAlloc"), code))
		driver, err := open(library, 0)
		if err != nil {
			t.Fatal(err)
		}
		dev := backend.NewDevice(driver)
		_, first := backend.Alloc[uint32](dev, "first", 1)
		_, allocErr := backend.Alloc[uint32](dev, "second", 1)
		_, usageErr := dev.Usage()
		_, textureErr := backend.NewTexture(dev, "third", 1, 1, []float32{1}, backend.TextureOptions{})
		for _, later := range []error{allocErr, usageErr, textureErr} {
			cause, ok := errors.AsType[*backend.DriverError](later)
			if first == nil || !ok || cause.Code != code || cause.Call != "cuMemAlloc" || !strings.Contains(later.Error(), "lost to an earlier fault") {
				t.Errorf("%d: after %v: %v", code, first, later)
			}
		}
		if err := dev.Close(); err != nil {
			t.Errorf("%d: Close: %v", code, err)
		}
	}
}

func TestMemoryThatCannotBeRegisteredStaysPageable(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	all, _, _ := failAt(t, library, -1, 0)
	calls, leaked, err := failAt(t, library, slices.Index(all, "cuMemHostRegister"), 801)
	if err != nil || leaked != 0 || slices.Contains(calls, "cuMemHostUnregister") {
		t.Errorf("got %v, and %d leaked, after %v", err, leaked, calls)
	}
}

func TestAnOldCardOrDriverIsRefusedOnOpening(t *testing.T) {
	library := buildLibrary(t, "testdata/standin.c")
	t.Setenv("STANDIN_CAPABILITY", "6")
	if _, err := open(library, 0); !errors.Is(err, backend.ErrUnavailable) || !strings.Contains(err.Error(), "compute capability is 6.0, and 7.0") {
		t.Errorf("an old card: %v", err)
	}
	if infos, err := list(library); len(infos) > 0 || !errors.Is(err, backend.ErrUnavailable) {
		t.Errorf("an old card is listed as %v, %v", infos, err)
	}
	t.Setenv("STANDIN_CAPABILITY", "7")
	t.Setenv("STANDIN_VERSION", "11080")
	if _, err := open(library, 0); !errors.Is(err, backend.ErrDriver) || !strings.Contains(err.Error(), "too old: it supports CUDA 11.8") {
		t.Errorf("an old driver: %v", err)
	}
}
