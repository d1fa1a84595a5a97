//go:build cgo && linux

package cuda

// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
)

// library is the loaded driver.
type library struct {
	gpu     *C.ls_gpu   // C memory, so that no call has to scan it
	version cudaVersion // the newest that it supports
	count   int
}

// cudaVersion is 1000 times the major version plus 10 times the minor.
type cudaVersion int

func (v cudaVersion) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

// What the committed PTX needs.
const (
	oldestDriver     = cudaVersion(12040)
	oldestCapability = 7
)

// card is what the driver tells of one GPU.
type card struct {
	info            backend.Info
	residentThreads int  // that it can run at once
	hasWatchdog     bool // which ends a long launch, and the context with it
	canOverlap      bool // see overlap.go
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
	if err := lib.resolve(path); err != nil {
		return err
	}
	var version, count C.int
	status := C.ls_init(lib.gpu, &version, &count)
	lib.version, lib.count = cudaVersion(version), int(count)
	switch {
	case status.code == C.LS_STUB_LIBRARY:
		return fmt.Errorf("CUDA is %w: the %s that was found is the toolkit's stub, not a driver: if there is a GPU, take the folder stubs off LD_LIBRARY_PATH", backend.ErrUnavailable, driverLibrary)
	case status.code == C.LS_NO_DEVICE:
		return fmt.Errorf("CUDA is %w: %w", backend.ErrUnavailable, lib.errorOf(status))
	case status.code == C.LS_NOT_INITIALIZED:
		return fmt.Errorf("CUDA is %w: as a rule this means that the process was forked from one that had used CUDA, and for a GPU it must be started afresh, as by Python's start method \"spawn\" (%w)",
			backend.ErrUnavailable, lib.errorOf(status))
	case status.code != 0:
		return fmt.Errorf("%w: %s, or use the device cpu", lib.errorOf(status), cmp.Or(startAdvice[status.code], "see that nvidia-smi works here"))
	case count == 0:
		return fmt.Errorf("CUDA is %w: the driver sees no GPU", backend.ErrUnavailable)
	}
	return nil
}

// startAdvice is for the failures of cuInit that have a usual cause.
var startAdvice = map[C.int]string{
	C.LS_OUT_OF_MEMORY:                  "lift any limit on address space (ulimit -v)",
	C.LS_SYSTEM_NOT_READY:               "start the service nvidia-fabricmanager",
	C.LS_SYSTEM_DRIVER_MISMATCH:         "reboot if the driver was just updated, and take any other libcuda off LD_LIBRARY_PATH",
	C.LS_COMPAT_NOT_SUPPORTED_ON_DEVICE: "take the folder compat off LD_LIBRARY_PATH",
	C.LS_UNKNOWN:                        "see that the module nvidia_uvm is loaded and that /dev/nvidia-uvm can be opened",
}

// resolve loads the library and finds its functions.
func (lib *library) resolve(path string) error {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var reason [512]C.char
	switch C.ls_load(lib.gpu, name, &reason[0], C.size_t(len(reason))) {
	case C.LS_NO_LIBRARY:
		return fmt.Errorf("CUDA is %w: no NVIDIA driver (%s)", backend.ErrUnavailable, C.GoString(&reason[0]))
	case C.LS_MISSING_FUNCTION:
		return errOldDriver("it lacks " + C.GoString(&reason[0]))
	}
	return nil
}

func errOldDriver(sign string) error {
	return fmt.Errorf("%w: the NVIDIA driver is too old: %s, and one for CUDA %v or later is needed: update it, or use the device cpu", backend.ErrDriver, sign, oldestDriver)
}

// errorOf is nil for success.
func (lib *library) errorOf(status C.ls_status) error {
	if status.code == 0 {
		return nil
	}
	var name, text *C.char
	C.ls_explain(lib.gpu, status.code, &name, &text)
	err := &backend.DriverError{Call: C.GoString(status.call), Code: int(status.code), Name: C.GoString(name), Text: C.GoString(text)}
	switch status.code {
	case C.LS_OUT_OF_MEMORY:
		err.Kind = backend.ErrOutOfMemory
	case C.LS_INVALID_PTX, C.LS_UNSUPPORTED_PTX_VERSION, C.LS_NO_BINARY_FOR_GPU, C.LS_JIT_COMPILER_NOT_FOUND, C.LS_JIT_COMPILATION_DISABLED:
		err.Kind = backend.ErrKernel
	}
	return err
}

// describe refuses a card or a driver that cannot run the kernels.
func (lib *library) describe(index int) (card, error) {
	if index >= lib.count {
		return card{}, fmt.Errorf("cuda:%d is %w: the driver sees %d GPU(s)", index, backend.ErrUnavailable, lib.count)
	}
	var found C.ls_info
	status := C.ls_describe(lib.gpu, C.int(index), &found)
	if status.code != 0 {
		return card{}, lib.errorOf(status)
	}
	info := backend.Info{
		Name:       fmt.Sprintf("cuda:%d", index),
		Model:      C.GoString(&found.name[0]),
		Driver:     lib.release(),
		Capability: int(10*found.major + found.minor),
		Units:      int(found.multiprocessors),
		Memory:     int(found.memory),
	}
	switch {
	case found.major < oldestCapability:
		return card{}, fmt.Errorf("%v is %w: its compute capability is %d.%d, and %d.0 or more is needed", info, backend.ErrUnavailable, found.major, found.minor, oldestCapability)
	case lib.version < oldestDriver:
		return card{}, errOldDriver("it supports CUDA " + lib.version.String())
	}
	canOverlap := found.major >= leastMajorForOverlap && lib.version >= oldestForOverlap && lib.gpu.cuGraphAddDependencies_v2 != nil
	return card{info, info.Units * int(found.threads_per_multiprocessor), found.has_watchdog != 0, canOverlap}, nil
}

// release is such as "580.178.04, CUDA 13.0". The driver API does not tell the
// first part, but the kernel module does.
func (lib *library) release() string {
	module, _ := os.ReadFile("/proc/driver/nvidia/version")
	number := regexp.MustCompile(`\b\d{3}\.\d+(\.\d+)?\b`).Find(module)
	if number == nil {
		return fmt.Sprintf("CUDA %v", lib.version)
	}
	return fmt.Sprintf("%s, CUDA %v", number, lib.version)
}

// list leaves out the cards that are too old.
func list(path string) ([]backend.Info, error) {
	lib, err := load(path)
	if err != nil {
		return nil, err
	}
	defer lib.free()
	var infos []backend.Info
	var tooOld error
	for index := range lib.count {
		c, err := lib.describe(index)
		switch {
		case errors.Is(err, backend.ErrUnavailable):
			tooOld = err
		case err != nil:
			return nil, err
		default:
			infos = append(infos, c.info)
		}
	}
	if len(infos) == 0 {
		return nil, tooOld
	}
	return infos, nil
}
