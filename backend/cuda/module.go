//go:build cgo && linux

package cuda

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
)

// function is a loaded kernel, with what its launches have found out. Each number is 0 until then.
type function struct {
	handle         C.ls_handle
	canStartEarly  bool         // see overlap.go
	residentBlocks atomic.Int64 // the most that the card holds at once
	affordable     atomic.Int64 // the items of a slab, at the pace of the last run's first
}

func (d *driver) function(p *backend.Program) (*function, error) {
	if known, ok := d.functions.Load(p); ok {
		return known.(*function), nil
	}
	if err := d.earlierFault(); err != nil {
		return nil, err
	}
	module, err := d.module(p.PTX)
	if err != nil {
		return nil, err
	}
	entry := C.CString(p.Entry)
	defer C.free(unsafe.Pointer(entry))
	var handle C.ls_handle
	if err := d.check(C.ls_function(d.gpu, module, entry, &handle)); err != nil {
		return nil, err
	}
	loaded := &function{handle: handle, canStartEarly: d.overlaps(p.PTX)}
	d.functions.Store(p, loaded)
	return loaded, nil
}

func (d *driver) module(ptx string) (C.ls_handle, error) {
	d.loading.Lock()
	defer d.loading.Unlock()
	if module, ok := d.modules[ptx]; ok {
		return module, nil
	}
	text := C.CString(d.upgraded(ptx))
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
