package backend

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/layout"
)

// NewGeneratedKernel is for package kernelrt, which the output of lockstep-gen calls.
func NewGeneratedKernel[A any](function func(i int, a *A), code *generated.Kernel) *Kernel[A] {
	return &Kernel[A]{
		program:   Program{Name: code.Name, Entry: code.Entry, PTX: code.PTX},
		plan:      planGenerated[A](code, layout.CheckGoArguments),
		generated: code,
		function:  function,
	}
}

// planGenerated checks that the code is fit to run, and on first use that it is for the arguments as they now are.
func planGenerated[A any](code *generated.Kernel, checkArguments func(*layout.Type) error) func() (argPlan, error) {
	plan := sync.OnceValues(func() (argPlan, error) {
		args := layout.Of[A]()
		if checkArguments(args) != nil || !strings.HasSuffix(code.Entry, layout.Entry("", args)) {
			return argPlan{}, fmt.Errorf("%w: it was generated for another version of %s: run go generate", ErrKernel, args.Name)
		}
		return newArgPlan(args), nil
	})
	return func() (argPlan, error) {
		if err := code.Check(); err != nil {
			return argPlan{}, err
		}
		return plan()
	}
}

// Name is the kernel's name.
func (k *Kernel[A]) Name() string {
	if k == nil {
		return ""
	}
	return k.program.Name
}

// launchGenerated gives a failure only if every lower item has finished.
func (k *Kernel[A]) launchGenerated(ctx context.Context, d *device, launch Launch, plan *argPlan, args *A) error {
	launch.ItemsPerThread = k.generated.ItemsPerThread // the PTX deals the items out
	launch.QuickItems = launch.QuickItems || isQuick(k.generated.Work, launch, d.info)
	packed := plan.pack(unsafe.Pointer(args))
	if !d.info.HostMemory {
		return d.launchPTX(ctx, launch, packed, k.generated)
	}
	interrupted := launch.Interrupted
	run := generated.NewRun(packed, plan.hostHandles(unsafe.Pointer(args)), interrupted)
	var panicked error // on cpu:source, which has one worker
	failure := func() error {
		if item, site, failed := run.Failure(); failed {
			return &ItemError{Item: item, Cause: k.generated.Sites[site]}
		}
		return panicked
	}
	launch.Interrupted = func() error { return cmp.Or(interrupted(), failure()) }
	launch.Twin = func(r Range) { k.generated.OnCPU(run, string(r.Path), r.Lo, r.Hi) }
	launch.Source = func(r Range) {
		plan.bind(unsafe.Pointer(args))
		for i := r.Lo; i < r.Hi && panicked == nil && run.Wants(i); i++ {
			panicked = k.callFunction(i, args)
		}
	}
	err := d.driver.Launch(launch)
	if run.Stopped() {
		return interrupted()
	}
	if _, isFailure := err.(*ItemError); err != nil && !isFailure { //nolint:errorlint // it is the very error of Interrupted
		return err
	}
	return cmp.Or(failure(), err)
}

// isQuick works out the promise of QuickItems from the most instructions that an item takes.
func isQuick(work int, launch Launch, info Info) bool {
	// A slow core, or one multiprocessor of a slow GPU, does these in some tens of milliseconds.
	const onCore, onMultiprocessor = 1 << 24, 1 << 31
	switch {
	case work == 0:
		return false
	case info.HostMemory:
		return launch.Grain <= onCore/work
	}
	return launch.Items/max(info.Units, 1) <= onMultiprocessor/work
}

func (k *Kernel[A]) callFunction(item int, args *A) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &ItemError{Item: item, Cause: fmt.Sprintf("panic: %v at %s", cause, panickingLine())}
		}
	}()
	k.function(item, args)
	return nil
}

// panickingLine is for a deferred function to call.
func panickingLine() string {
	const toThePanic = 3 // past Callers, this function and the deferred one
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(toThePanic, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
}
