// Package cuda is the backend for NVIDIA GPUs of compute capability 7.0 or more.
//
// It loads the driver when a device is opened, so a program builds without the
// CUDA toolkit and runs without a driver. It needs Linux and cgo; elsewhere
// every call reports backend.ErrUnavailable.
//
// Each call borrows a stream, and binds the context within one cgo call, since goroutines change threads and a
// thread may have a context of its own. The driver compiles each package's PTX on first use, and caches the
// result. A fault that poisons the context is reported once, and later calls fail with it as their cause.
package cuda

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const driverLibrary = "libcuda.so.1"

// Options choose a GPU.
type Options struct {
	Index int // among the GPUs that CUDA_VISIBLE_DEVICES leaves visible
}

// Open returns a GPU as a device. If there is no driver, no such GPU, or one
// that is too old, the error matches backend.ErrUnavailable.
//
// A kernel that faults, such as by writing outside its buffers, ends the GPU's
// use for the life of the process. Every later call fails with that cause.
func Open(opts Options) (backend.Device, error) {
	d, err := NewDriver(opts)
	if err != nil {
		return nil, err
	}
	return backend.NewDevice(d), nil
}

// NewDriver is Open for a program that wraps the driver.
func NewDriver(opts Options) (backend.Driver, error) {
	if opts.Index < 0 {
		return nil, inputerr.Errorf("cuda: the index %d is negative", opts.Index)
	}
	return open(driverLibrary, opts.Index)
}

// Devices describes the usable GPUs without opening them. If there is none, the error says why.
func Devices() ([]backend.Info, error) { return list(driverLibrary) }
