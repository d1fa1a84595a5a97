//go:build cgo && linux

package cuda

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

const (
	blockThreads = kernelabi.BlockThreads // and lockstep::block_threads in kernel.cuh
	// maxSlabThreads bounds a slab in case the items turn slow, and hides the wait between launches.
	maxSlabThreads = 1 << 28
	// The slabs of a kernel that refills its lanes are so many times as long, since most lanes idle at the end of each.
	// It can be stopped within one. That is still well short of the two seconds after which a display's watchdog bites.
	refillingStretch = 16
)

// Launch starts with as many threads as the card runs at once, which take no
// longer than one thread does, and sizes each later slab by the time of the last.
func (d *driver) Launch(l backend.Launch) error {
	function, err := d.function(l.Program)
	if err != nil {
		return err
	}
	blockItems := blockThreads * l.ItemsPerThread
	maxSlab := maxSlabThreads * l.ItemsPerThread
	if l.MaxSlab > 0 {
		maxSlab = min(maxSlab, pace.WholeUnits(l.MaxSlab, blockItems))
	}
	wave := pace.WholeUnits(d.residentThreads*l.ItemsPerThread, blockItems)
	slab, mostBlocks, stretch := wave, math.MaxInt, time.Duration(1)
	if l.Refills {
		if mostBlocks, err = d.residentBlocks(function); err != nil {
			return err
		}
		stretch = refillingStretch
	}
	if l.QuickItems {
		slab = maxSlab
	}
	for lo := 0; lo < l.Items; {
		if err := l.Interrupted(); err != nil {
			return err
		}
		n := min(slab, l.Items-lo)
		blocks := min((n-1)/blockItems+1, mostBlocks)
		var took time.Duration // without any wait for a stream
		err := d.onStream(func(s C.ls_handle) C.ls_status {
			start := time.Now()
			status := C.ls_launch(d.gpu, s, function, C.uint(blocks), blockThreads, C.int64_t(lo), C.int64_t(lo+n), unsafe.Pointer(&l.Args[0]))
			took = time.Since(start)
			return status
		})
		if err != nil {
			return err
		}
		lo += n
		slab = pace.WholeUnits(pace.Affordable(n, took/stretch, maxSlab), wave)
	}
	return nil
}

// residentBlocks is the most that the card holds at once.
func (d *driver) residentBlocks(function C.ls_handle) (int, error) {
	var each C.int
	err := d.check(C.ls_resident_blocks(d.gpu, function, blockThreads, &each))
	return max(int(each), 1) * d.info.Units, err
}

func (d *driver) function(p *backend.Program) (C.ls_handle, error) {
	if function, ok := d.functions.Load(p); ok {
		return function.(C.ls_handle), nil
	}
	if err := d.earlierFault(); err != nil {
		return 0, err
	}
	module, err := d.module(p.PTX)
	if err != nil {
		return 0, err
	}
	entry := C.CString(p.Entry)
	defer C.free(unsafe.Pointer(entry))
	var function C.ls_handle
	if err := d.check(C.ls_function(d.gpu, module, entry, &function)); err != nil {
		return 0, err
	}
	d.functions.Store(p, function)
	return function, nil
}

func (d *driver) module(ptx string) (C.ls_handle, error) {
	d.loading.Lock()
	defer d.loading.Unlock()
	if module, ok := d.modules[ptx]; ok {
		return module, nil
	}
	text := C.CString(ptx)
	defer C.free(unsafe.Pointer(text))
	var log [2048]C.char
	var module C.ls_handle
	var lineInfo C.int // for profilers
	if strings.Contains(ptx, "\n.file ") {
		lineInfo = 1
	}
	status := C.ls_module_load(d.gpu, text, lineInfo, &log[0], C.size_t(len(log)-1), &module)
	if status.code != 0 {
		return 0, d.explainLoad(status, ptx, C.GoString(&log[0]))
	}
	d.modules[ptx] = module
	return module, nil
}

// explainLoad says what to do about PTX that the driver did not take.
func (d *driver) explainLoad(status C.ls_status, ptx, log string) error {
	err := d.check(status)
	switch {
	case status.code == C.LS_UNSUPPORTED_PTX_VERSION:
		return fmt.Errorf("the driver supports CUDA %v but the PTX needs CUDA %s: update the driver, or generate the PTX with an older nvcc: %w", d.version, toolkitOf(ptx), err)
	case status.code == C.LS_JIT_COMPILER_NOT_FOUND:
		return fmt.Errorf("the driver cannot find libnvidia-ptxjitcompiler.so, with which it compiles kernels: install the whole driver or, in a container, mount that library too: %w", err)
	case status.code == C.LS_JIT_COMPILATION_DISABLED:
		return fmt.Errorf("the driver has been told not to compile PTX, which is how the kernels come: unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT: %w", err)
	case log != "":
		return fmt.Errorf("%w: %s", err, log)
	}
	return err
}

// toolkitOf reads nvcc's version from the comment that heads its PTX.
func toolkitOf(ptx string) string {
	if match := regexp.MustCompile(`release (\d+\.\d+)`).FindStringSubmatch(ptx); match != nil {
		return match[1]
	}
	return "of a later version"
}
