// Liblockstep is liblockstep.so, the C library: build it with -buildmode=c-shared, or run make install.
// lockstep.h is its manual. A function goName here is lockstep_name there, and entry.c joins the two.
//
// A call goes from Python's ctypes or from C, through entry.c, to Go. entry.c runs before Go does: it refuses a
// forked child, and sets the default floating-point modes, which the host may have changed. load.c does the like
// for the start of Go's runtime, and undoes its raising of the limit on open files.
//
// A handle is a number that is never used twice, so a stale one is found, and Go's memory never crosses. An array
// in memory is read as a file is, by the reader of .npy, so both have the same checks. Results go through
// backend.CollectInto, which on a CPU writes the caller's memory itself.
package main

// #cgo LDFLAGS: -lm -ldl
// #include "bridge.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"strconv"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/pytorch"
)

func main() {}

func init() {
	followHostsCores()
	C.go_has_started()
}

// Go sees only the environment that the process started with, but a host sets its own before it loads the library.
func followHostsCores() {
	name := C.CString("GOMAXPROCS")
	defer C.free(unsafe.Pointer(name))
	if cores, err := strconv.Atoi(C.GoString(C.getenv(name))); err == nil && cores > 0 {
		runtime.GOMAXPROCS(cores)
	}
}

// misuse is a mistake in the calling program, rather than in its input.
type misuse string

func (m misuse) Error() string { return string(m) }

// report runs the body of a call, and turns its error or its panic into a status and a message.
func report(body func() error) (status C.int) {
	defer func() {
		if cause := recover(); cause != nil {
			status = fail(fmt.Errorf("a bug in lockstep: %v\n%s", cause, debug.Stack()))
		}
	}()
	if err := body(); err != nil {
		return fail(err)
	}
	return C.LOCKSTEP_OK
}

func fail(err error) C.int {
	if message := C.thread_message(); message != nil {
		copyText(unsafe.Slice(message, C.MESSAGE_BYTES), err.Error())
	}
	switch {
	case errors.As(err, new(misuse)), errors.Is(err, backend.ErrClosed), errors.Is(err, fs.ErrClosed):
		return C.LOCKSTEP_MISUSE
	case errors.Is(err, context.Canceled):
		return C.LOCKSTEP_CANCELLED
	case errors.Is(err, fs.ErrNotExist):
		return C.LOCKSTEP_NOT_FOUND
	case errors.Is(err, pytorch.ErrNotModelled):
		return C.LOCKSTEP_NOT_MODELLED
	case errors.Is(err, backend.ErrInvalid), errors.Is(err, backend.ErrOverflow):
		return C.LOCKSTEP_INVALID
	case errors.Is(err, backend.ErrOutOfMemory):
		return C.LOCKSTEP_NO_MEMORY
	case errors.Is(err, backend.ErrUnavailable):
		return C.LOCKSTEP_UNAVAILABLE
	}
	return C.LOCKSTEP_FAILED
}
