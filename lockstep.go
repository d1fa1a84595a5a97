// Package lockstep opens devices: a CUDA GPU or the CPU, which give the same bits.
//
// The work is done by the packages that take a Device: event, storch and qcerenkov
// (photons), philox and xorwow (cuRAND), pytorch, reduce and ranges. Package backend runs a
// kernel of your own, and package conformance compares two devices.
package lockstep

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Device is an open GPU or CPU.
type Device = backend.Device

// Open opens a device by name:
//
//	auto           the first GPU, or else the CPU
//	cuda, cuda:N   the first GPU, or GPU N
//	cpu            all cores, on the fastest code path
//	cpu:PATH       all cores, on the path portable, avx2, avx512 or neon
//	cpu:source     a generated kernel's own function, one item at a time, for a debugger
//
// "auto" takes the CPU only if there is no driver, no GPU or no cgo, or in the forked child of a
// process that has used CUDA, and keeps the reason in Info().Fallback. Any other CUDA failure is an error.
func Open(name string) (Device, error) {
	kind, detail, hasDetail := strings.Cut(strings.ToLower(name), ":")
	switch {
	case kind == "auto" && !hasDetail:
		return openAuto()
	case kind == "cpu" && hasDetail == (detail != ""):
		return cpu.Open(cpu.Options{Path: backend.Path(detail)})
	case kind == "cuda" && !hasDetail:
		return cuda.Open(cuda.Options{})
	case kind == "cuda":
		if index, err := strconv.Atoi(detail); err == nil {
			return cuda.Open(cuda.Options{Index: index})
		}
	}
	return nil, inputerr.Errorf("the device %q is unknown: use auto, cpu, cpu:PATH, cuda or cuda:N", name)
}

func openAuto() (Device, error) {
	dev, reason := cuda.Open(cuda.Options{})
	if !errors.Is(reason, backend.ErrUnavailable) {
		return dev, reason
	}
	driver, err := cpu.NewDriver(cpu.Options{})
	if err != nil {
		return nil, err
	}
	return backend.NewDevice(fallback{driver, reason}), nil
}

type fallback struct {
	backend.Driver
	reason error
}

func (f fallback) Info() backend.Info {
	info := f.Driver.Info()
	info.Fallback = f.reason
	return info
}

// Devices lists the GPUs and then the CPU's paths, fastest first. If it lists
// no GPU the error says why, and the rest of the list is still good.
func Devices() ([]backend.Info, error) {
	infos, noGPU := cuda.Devices()
	for _, path := range slices.Backward(cpu.Paths()) {
		driver, err := cpu.NewDriver(cpu.Options{Path: path})
		if err != nil {
			return nil, err
		}
		infos = append(infos, driver.Info())
	}
	return infos, noGPU
}
