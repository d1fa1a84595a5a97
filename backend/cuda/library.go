//go:build cgo && linux

package cuda

// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"os"
	"regexp"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
)

// library is the loaded driver.
type library struct {
	gpu     *C.ls_gpu // C memory, so that no call has to scan it
	version string    // the newest CUDA that it supports, such as "13.0"
	count   int
}

func load(path string) (*library, error) {
	lib := &library{gpu: (*C.ls_gpu)(C.calloc(1, C.sizeof_ls_gpu))}
	if err := lib.init(path); err != nil {
		lib.free()
		return nil, err
	}
	return lib, nil
}

func (lib *library) free() { C.free(unsafe.Pointer(lib.gpu)) }

func (lib *library) init(path string) error {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var reason [512]C.char
	switch C.ls_load(lib.gpu, name, &reason[0], C.size_t(len(reason))) {
	case 1:
		return fmt.Errorf("CUDA is %w: no NVIDIA driver (%s)", backend.ErrUnavailable, C.GoString(&reason[0]))
	case 2:
		return fmt.Errorf("%w: the NVIDIA driver is too old: it lacks %s, and one for CUDA 12.4 or later is needed", backend.ErrDriver, C.GoString(&reason[0]))
	}
	var version, count C.int
	status := C.ls_init(lib.gpu, &version, &count)
	switch {
	case status.code == C.LS_NO_DEVICE || status.code == C.LS_STUB_LIBRARY:
		return fmt.Errorf("CUDA is %w: %w", backend.ErrUnavailable, lib.check(status))
	case status.code != 0:
		return lib.check(status)
	case count == 0:
		return fmt.Errorf("CUDA is %w: the driver sees no GPU", backend.ErrUnavailable)
	}
	lib.version, lib.count = fmt.Sprintf("%d.%d", version/1000, version%1000/10), int(count)
	return nil
}

func (lib *library) check(status C.ls_status) error {
	if status.code == 0 {
		return nil
	}
	var name, text *C.char
	C.ls_explain(lib.gpu, status.code, &name, &text)
	err := &backend.DriverError{Call: C.GoString(status.call), Code: int(status.code), Name: C.GoString(name), Text: C.GoString(text)}
	switch status.code {
	case C.LS_OUT_OF_MEMORY:
		err.Kind = backend.ErrOutOfMemory
	case C.LS_INVALID_PTX, C.LS_UNSUPPORTED_PTX_VERSION, C.LS_NO_BINARY_FOR_GPU:
		err.Kind = backend.ErrKernel
	}
	return err
}

func (lib *library) describe(index int) (backend.Info, error) {
	if index >= lib.count {
		return backend.Info{}, fmt.Errorf("cuda:%d is %w: the driver sees %d GPU(s)", index, backend.ErrUnavailable, lib.count)
	}
	var info C.ls_info
	if err := lib.check(C.ls_describe(lib.gpu, C.int(index), &info)); err != nil {
		return backend.Info{}, err
	}
	driver := "CUDA " + lib.version
	// The driver API does not tell its own release, but the kernel module does.
	module, _ := os.ReadFile("/proc/driver/nvidia/version")
	if release := regexp.MustCompile(`\b\d{3}\.\d+(\.\d+)?\b`).Find(module); release != nil {
		driver = fmt.Sprintf("%s, %s", release, driver)
	}
	return backend.Info{
		Name: fmt.Sprintf("cuda:%d", index), Model: C.GoString(&info.name[0]), Driver: driver,
		Units: int(info.multiprocessors), Memory: int(info.memory),
	}, nil
}

func list(path string) ([]backend.Info, error) {
	lib, err := load(path)
	if err != nil {
		return nil, err
	}
	defer lib.free()
	infos := make([]backend.Info, lib.count)
	for i := range infos {
		if infos[i], err = lib.describe(i); err != nil {
			return nil, err
		}
	}
	return infos, nil
}
