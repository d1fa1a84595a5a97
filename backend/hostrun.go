package backend

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// hostRun is one run of a generated kernel, on a device whose memory is the host's.
type hostRun struct {
	kernel      *kernel
	version     *generated.Version
	items       grid
	args        unsafe.Pointer
	plan        argPlan
	interrupted func() error
	shared      *generated.Run
	panicked    error // on cpu:source, which has one worker
}

func (r *run) launchOnHost(ctx context.Context, launch Launch) error {
	host := &hostRun{kernel: r.kernel, version: r.version, items: r.items, args: r.args, plan: r.plan, interrupted: launch.Interrupted}
	host.shared = generated.NewRun(launch.Args, r.plan.hostHandles(r.args))
	host.shared.Share(&r.kernel.generated.Sharing, r.dev.info.Units)
	launch.Args = nil
	err := host.launch(ctx, r.dev, launch)
	if err == nil {
		host.shared.Merge()
	}
	return err
}

// launch gives a failure only if every lower item has finished.
func (r *hostRun) launch(ctx context.Context, d *device, launch Launch) error {
	if kernelabi.PollsOnCPU(r.kernel.generated.Work) {
		if ctx.Done() != nil {
			defer context.AfterFunc(ctx, r.shared.Stop)()
		}
		d.watchRun(r.shared)
		defer d.forgetRun(r.shared)
	}
	launch.Interrupted, launch.Twin, launch.Source = r.reasonToStop, r.doCompiled, r.doSource
	launch.AfterLastSlab = r.shared.MergeOwn
	err := d.driver.Launch(launch)
	if stopped := r.interrupted(); stopped != nil { // then lower items than a failed one may not have finished
		return stopped
	}
	if _, isFailure := err.(*ItemError); err != nil && !isFailure { //nolint:errorlint // it is the very error of Interrupted
		return err
	}
	return cmp.Or(r.failure(), err)
}

// watchRun has Close stop the run. If Close has come first, the run ends before its first slab.
func (d *device) watchRun(run *generated.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hostRuns[run] = struct{}{}
}

func (d *device) forgetRun(run *generated.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.hostRuns, run)
}

func (r *hostRun) reasonToStop() error { return cmp.Or(r.interrupted(), r.failure()) }

func (r *hostRun) failure() error {
	if item, cause, failed := r.shared.Failure(); failed {
		return newItemError(item, cause, r.kernel.generated.Sites)
	}
	return r.panicked
}

func (r *hostRun) doCompiled(slab Range) {
	r.version.OnCPU(r.shared, string(slab.Path), slab.Worker, slab.Lo, slab.Hi)
}

func (r *hostRun) doSource(slab Range) {
	r.plan.bind(r.args)
	for i := slab.Lo; i < slab.Hi && r.panicked == nil && r.interrupted() == nil; i++ {
		r.panicked = r.kernel.callFunction(i, r.items, r.args)
	}
}

func (k *kernel) callFunction(item int, items grid, args unsafe.Pointer) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		failure := &ItemError{Item: item}
		if member, isOfMember := cause.(memberPanic); isOfMember {
			failure.InTogether, failure.T, cause = true, member.t, member.cause
		}
		failure.Cause = fmt.Sprintf("panic: %v at %s", cause, panickingLine())
		err = failure
	}()
	x, y, z := items.coordinates(item)
	k.function(x, y, z, args)
	return nil
}

// panickingLine is for a deferred function to call. It passes over Go's runtime, Together, and the methods of a tally or a list.
func panickingLine() string {
	const toThePanic = 3 // past Callers, this function and the deferred one
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(toThePanic, callers[:])])
	for {
		frame, more := frames.Next()
		isOurs := strings.HasPrefix(frame.Function, layout.Module+"/reduce.") || strings.HasPrefix(frame.Function, layout.Module+"/backend.Together.")
		if !more || !isOurs && !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
}
