//go:build cgo && linux

package cuda

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"regexp"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
)

const (
	blockThreads = 256 // lockstep::block_threads in kernel.cuh
	// A slab is long enough to hide the wait between launches, and bounds the delay of cancellation.
	slabThreads = 1 << 28
)

func (d *driver) Launch(l backend.Launch) error {
	function, err := d.function(l.Program)
	if err != nil {
		return err
	}
	for lo := 0; lo < l.Items; {
		if err := l.Interrupted(); err != nil {
			return err
		}
		n := min(l.Items-lo, slabThreads*l.ItemsPerThread)
		blocks := (n-1)/(blockThreads*l.ItemsPerThread) + 1
		if err := d.onStream(func(s C.ls_handle) C.ls_status {
			return C.ls_launch(d.gpu, s, function, C.uint(blocks), blockThreads, C.int64_t(lo), C.int64_t(lo+n), unsafe.Pointer(&l.Args[0]))
		}); err != nil {
			return err
		}
		lo += n
	}
	return nil
}

func (d *driver) function(p *backend.Program) (C.ls_handle, error) {
	if function, ok := d.functions.Load(p); ok {
		return function.(C.ls_handle), nil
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
	status := C.ls_module_load(d.gpu, text, &log[0], C.size_t(len(log)-1), &module)
	switch err := d.check(status); {
	case status.code == C.LS_UNSUPPORTED_PTX_VERSION:
		return 0, fmt.Errorf("the driver supports CUDA %s but the PTX needs CUDA %s: update the driver, or generate the PTX with an older nvcc: %w", d.version, toolkitOf(ptx), err)
	case err != nil && log[0] != 0:
		return 0, fmt.Errorf("%w: %s", err, C.GoString(&log[0]))
	case err != nil:
		return 0, err
	}
	d.modules[ptx] = module
	return module, nil
}

// toolkitOf reads nvcc's version from the comment that heads its PTX.
func toolkitOf(ptx string) string {
	if match := regexp.MustCompile(`release (\d+\.\d+)`).FindStringSubmatch(ptx); match != nil {
		return match[1]
	}
	return "of a later version"
}
