package backend

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// run is one call of a kernel's Run, whose arguments have been checked.
type run struct {
	ctx context.Context
	// patience ends the waits before the launch. It is ctx, but that a queued call which has begun cannot be left half done.
	patience context.Context
	dev      *device
	place
	kernel *kernel
	items  grid
	args   unsafe.Pointer
	plan   argPlan
	used   []*resource

	launch  Launch
	version *generated.Version // of a generated kernel
	// argRoom is where the arguments are packed, for a launch whose driver keeps no hold of them.
	argRoom []byte
}

// idleRuns spare a short launch most of its allocations, which would take a third of its time on the host.
var idleRuns = sync.Pool{New: func() any { return new(run) }}

// recycle keeps the run's slices for the next. A CPU's workers may still hold its arguments, on their way to sleep.
func (r *run) recycle() {
	if r.dev != nil && !r.dev.info.HostMemory && cap(r.launch.Args) > cap(r.argRoom) {
		r.argRoom = r.launch.Args
	}
	clear(r.used)
	*r = run{used: r.used[:0], argRoom: r.argRoom}
	idleRuns.Put(r)
}

// packArgs gives the arguments as CUDA takes them. They can grow to so many bytes without moving.
func (r *run) packArgs(room int) []byte {
	if room = max(room, r.plan.size); r.dev.info.HostMemory || room > cap(r.argRoom) {
		return r.plan.pack(make([]byte, room), r.args)
	}
	clear(r.argRoom[:room])
	return r.plan.pack(r.argRoom, r.args)
}

var errUndefined = inputerr.Errorf("the kernel was not made by NewKernel")

//go:noinline
func (k *kernel) run(ctx context.Context, dev Device, items grid, args unsafe.Pointer, opts []Option) error {
	if k.plan == nil {
		return errUndefined
	}
	r := idleRuns.Get().(*run)
	defer r.recycle()
	r.ctx, r.kernel, r.items, r.args = ctx, k, items, args
	if err := r.check(dev, opts); err != nil {
		return k.describe(items, err)
	}
	if err := r.dev.enter(r.used...); err != nil {
		return k.describe(items, err)
	}
	defer r.dev.leave(r.used...)
	if err := cmp.Or(r.queueInterrupted(), r.dev.interrupted(r.patience)); err != nil {
		return k.describe(items, err)
	}
	if err := r.dev.follow(r.patience, r.place, r.used); err != nil {
		return err // which is not this kernel's doing
	}
	if k.generated != nil && k.generated.Sharing.Collects() {
		return r.collect()
	}
	return r.do()
}

// describe gives an error the kernel's name, and its item the coordinates.
func (k *kernel) describe(items grid, err error) error {
	if err == nil {
		return nil
	}
	items.locate(err)
	return &Error{Op: "run", Label: k.program.Name, Err: err}
}

// check fills in the rest of the run.
func (r *run) check(dev Device, opts []Option) error {
	var deviceErr, planErr error
	r.dev, deviceErr = coreOf(dev)
	r.plan, planErr = r.kernel.plan()
	if err := errors.Join(deviceErr, planErr); err != nil {
		return err
	}
	n, err := r.items.count()
	if err != nil {
		return err
	}
	if r.used, err = r.plan.appendResources(r.used, r.args); err != nil {
		return err
	}
	r.launch = Launch{Program: &r.kernel.program, Items: n, ItemsPerThread: 1, Grain: defaultGrain}
	r.launch.apply(r.kernel.opts)
	r.launch.apply(opts)
	r.place, err = r.dev.placeOf(r.ctx)
	if r.patience = r.ctx; r.hasBegun() {
		r.patience = r.scope.ctx
	}
	if r.isQueued() && r.call != nil {
		r.call.IsQueued = true
	}
	return err
}

func (r *run) queueInterrupted() error {
	if !r.isQueued() {
		return nil
	}
	return r.scope.interrupted()
}

func (r *run) interrupted() error { return cmp.Or(r.queueInterrupted(), r.dev.interrupted(r.ctx)) }

// do has the items done, or queued.
func (r *run) do() error {
	if r.launch.Items > 0 {
		r.prepare()
	}
	if r.isQueued() {
		return r.enqueue()
	}
	return r.kernel.describe(r.items, r.launchAtOnce(r.ctx))
}

// prepare puts the arguments in the form that the device takes.
func (r *run) prepare() {
	switch k, args, info := r.kernel, r.args, &r.dev.info; {
	case k.generated != nil:
		r.prepareGenerated()
	case info.HostMemory || info.Emulated:
		r.plan.bind(args)
		r.launch.Twin = func(slab Range) { k.twin(slab, args) }
	default:
		r.launch.Args = r.packArgs(0)
	}
}

func (r *run) launchAtOnce(ctx context.Context) error {
	launch, d := r.launch, r.dev
	launch.Interrupted = func() error { return d.interrupted(ctx) }
	var err error
	switch {
	case launch.Items == 0:
	case r.kernel.generated == nil:
		err = d.driver.Launch(launch)
	case d.info.HostMemory:
		err = r.launchOnHost(ctx, launch)
	default:
		err = d.launchPTX(ctx, launch, r.kernel.generated)
	}
	return cmp.Or(err, ctx.Err())
}

// enqueue starts the run on a stream, or else does it at once. Either way its failure is the queue's, and not for it to return.
func (r *run) enqueue() error {
	s := r.scope
	if r.call == nil {
		r.call = &queued.Call{}
	}
	if r.call.Number == 0 {
		r.call.Number = int(s.calls.Add(1))
	}
	if r.launch.Items == 0 || s.failed() != nil {
		return nil
	}
	if err := s.awaitRoom(r); err != nil {
		return r.kernel.describe(r.items, err)
	}
	started, fault := s.start(r)
	if started {
		return nil
	}
	if err := s.land(r.patience); err != nil || s.failed() != nil {
		return r.kernel.describe(r.items, err)
	}
	if fault != nil {
		s.failCall(r.call, r.kernel.describe(r.items, fault))
		return nil
	}
	ctx, release := endingWith(r.ctx, s.ctx)
	defer release()
	if err := r.launchAtOnce(ctx); err != nil {
		stop := r.interrupted()
		s.failCall(r.call, r.kernel.describe(r.items, cmp.Or(stop, err)))
		return r.kernel.describe(r.items, stop)
	}
	return nil
}
