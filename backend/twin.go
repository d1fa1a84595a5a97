package backend

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
)

// Twin is a Go function as vector code, with no PTX. The command lockstep-gen
// makes one from a function that is marked //lockstep:kernel cpu.
type Twin[A any] struct{ twin twin }

// twin is a Twin without the type of its arguments.
type twin struct {
	code *generated.Kernel
	plan func() (argPlan, error)
	runs sync.Pool // of *generated.Run, since a call may have only a microsecond of work
}

// Do does the items of r, on the caller's goroutine. Give it to NewKernel as the
// twin, or call it from a twin. Items must be as independent as a kernel's.
// A path that the processor lacks is taken as Portable.
//
// It panics, as a twin may, where the function would and if its code is stale.
// Kernel.Run turns that into an error.
func (t *Twin[A]) Do(r Range, args *A) { t.twin.do(r, unsafe.Pointer(args)) }

func (t *twin) do(r Range, args unsafe.Pointer) {
	plan, err := t.plan()
	if err == nil && r.Lo < 0 {
		err = fmt.Errorf("%w: its range starts at %d", ErrKernel, r.Lo)
	}
	if err != nil {
		panic(fmt.Errorf("%s: %w", t.code.Name, err))
	}
	run, _ := t.runs.Get().(*generated.Run)
	if run == nil {
		run = generated.NewRun(make([]byte, plan.size), make([]generated.Handle, len(plan.handles)))
	}
	plan.packBound(run, args)
	var version *generated.Version
	run.Args, version = t.code.Choose(run.Args, r.Lo, r.Hi)
	run.Share(&t.code.Sharing, 1)
	version.OnCPU(run, string(r.Path), 0, r.Lo, r.Hi)
	run.Merge()
	if item, cause, failed := run.Failure(); failed {
		panic(fmt.Errorf("%s: %w", t.code.Name, newItemError(item, cause, t.code.Sites)))
	}
	run.Reuse()
	t.runs.Put(run)
}
