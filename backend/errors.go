package backend

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

// The kinds of failure, for errors.Is. They are the same on every backend.
var (
	// ErrInvalid matches bad arguments and bad input files, in every package of this module.
	ErrInvalid = inputerr.Err
	// ErrOverflow matches a size that does not fit in an int.
	ErrOverflow = hostmem.ErrOverflow
	// ErrOutOfMemory matches an allocation that the device or the host cannot give.
	ErrOutOfMemory = hostmem.ErrOutOfMemory
	// ErrClosed matches the use of a closed device, buffer or texture.
	ErrClosed = errors.New("use after close")
	// ErrWrongDevice matches a buffer or texture of another device.
	ErrWrongDevice = errors.New("belongs to another device")
	// ErrUnavailable matches a missing driver, device or instruction set, or a build without cgo.
	ErrUnavailable = errors.New("not available")
	// ErrKernel matches PTX that is stale or cannot be loaded, a twin or a Fill that did not return, and every ItemError.
	ErrKernel = errors.New("kernel failed")
	// ErrDriver matches every DriverError.
	ErrDriver = errors.New("driver call failed")
)

// Error says which call of this package failed, and on what.
type Error struct {
	Op    string // "alloc", "upload", "run", ...
	Label string // of the allocation, or the kernel's name
	Bytes int    // size of the allocation, if any
	Err   error
}

func (e *Error) Error() string {
	if e.Bytes > 0 {
		return fmt.Sprintf("%s %q (%d bytes): %v", e.Op, e.Label, e.Bytes, e.Err)
	}
	return fmt.Sprintf("%s %q: %v", e.Op, e.Label, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// ItemError is the lowest item of a generated kernel that did what would be a panic in Go.
type ItemError struct {
	Item  int
	Cause string // such as "index out of range at slab.go:31"
	// Dimensions is 2 or 3 if the kernel runs on a grid, and else 0. X, Y and Z are then the item's place there.
	Dimensions, X, Y, Z int
	// InTogether means that it failed within a call of Together. T is then the lowest t that did, in the first such call.
	InTogether bool
	T          int
}

// newItemError takes a cause as package kernelabi has it.
func newItemError(item, cause int, sites []string) *ItemError {
	e := &ItemError{Item: item}
	e.Cause, e.T, e.InTogether = kernelabi.Explain(cause, sites)
	return e
}

func (e *ItemError) Error() string {
	place := ""
	switch e.Dimensions {
	case 2:
		place = fmt.Sprintf(" (x %d, y %d)", e.X, e.Y)
	case 3:
		place = fmt.Sprintf(" (x %d, y %d, z %d)", e.X, e.Y, e.Z)
	}
	if e.InTogether {
		place += fmt.Sprintf(", t %d", e.T)
	}
	return fmt.Sprintf("%v: item %d%s: %s", ErrKernel, e.Item, place, e.Cause)
}

// Is matches ErrKernel.
func (e *ItemError) Is(target error) bool { return target == ErrKernel }

// DriverError is a failure in the driver's own words.
type DriverError struct {
	Call string // such as "cuMemAlloc"
	Code int
	Name string // such as "CUDA_ERROR_OUT_OF_MEMORY"
	Text string
	Kind error // ErrOutOfMemory, ErrUnavailable, ErrKernel or nil
}

func (e *DriverError) Error() string { return fmt.Sprintf("%s: %s: %s", e.Call, e.Name, e.Text) }

// Is matches ErrDriver and e.Kind.
func (e *DriverError) Is(target error) bool { return target == ErrDriver || target == e.Kind }
