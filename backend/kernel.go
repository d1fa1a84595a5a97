package backend

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/layout"
)

// Kernel is a CUDA kernel and its Go twin, which share the argument struct A.
// What they write for item i must depend on the arguments and on i alone.
type Kernel[A any] struct {
	program Program
	twin    func(Range, *A)
	opts    []Option
	plan    func() (argPlan, error)
}

// Option tunes how items are dealt out. It must not change a result.
type Option struct{ itemsPerThread, grain int }

// ItemsPerThread starts one GPU thread for every n items rather than for each.
// The kernel decides which thread does which.
func ItemsPerThread(n int) Option { return Option{itemsPerThread: n} }

// Grain is the fewest items worth giving to a CPU worker. The default is 4096.
func Grain(n int) Option { return Option{grain: n} }

// NewKernel is meant for a package-level variable; it does no work yet. The
// command lockstep-ptx finds the call and makes ptx, so name must be a constant.
// A fault in the definition is reported by Run.
func NewKernel[A any](name, ptx string, twin func(r Range, args *A), opts ...Option) *Kernel[A] {
	k := &Kernel[A]{program: Program{Name: name, PTX: ptx}, twin: twin, opts: opts}
	k.plan = sync.OnceValues(k.makePlan)
	return k
}

// argPlan says how to turn an A into the bytes that CUDA takes.
type argPlan struct {
	size    int
	runs    []argRun
	handles []layout.Leaf
}

// argRun is a stretch of plain numbers.
type argRun struct{ offset, goOffset, size int }

func (k *Kernel[A]) makePlan() (argPlan, error) {
	args, name := layout.Of[A](), k.program.Name
	if err := layout.CheckKernel(name, args); err != nil {
		return argPlan{}, err
	}
	k.program.Entry = layout.Entry(name, args)
	switch {
	case k.twin == nil:
		return argPlan{}, inputerr.Errorf("the twin is nil")
	case strings.Contains(k.program.PTX, ".entry "+k.program.Entry+"("):
	case strings.Contains(k.program.PTX, ".entry "+layout.EntryPrefix(name)):
		return argPlan{}, fmt.Errorf("%w: its PTX was built for another version of %s: run go generate", ErrKernel, args.Name)
	default:
		return argPlan{}, fmt.Errorf("%w: its PTX lacks it: define LOCKSTEP_KERNEL(%s) in the .cu file and run go generate", ErrKernel, name)
	}
	plan := argPlan{size: args.Size()}
	for _, leaf := range args.Leaves() {
		last := len(plan.runs) - 1
		switch {
		case leaf.Type.Kind != layout.Scalar:
			plan.handles = append(plan.handles, leaf)
		case last >= 0 && plan.runs[last].offset+plan.runs[last].size == leaf.Offset:
			plan.runs[last].size += leaf.Type.Size()
		default:
			plan.runs = append(plan.runs, argRun{leaf.Offset, leaf.GoOffset, leaf.Type.Size()})
		}
	}
	return plan, nil
}

// Run does items 0 to n-1 on dev and waits for them. If ctx ends or the device
// is closed meanwhile, it stops after the slab of items in hand.
func (k *Kernel[A]) Run(ctx context.Context, dev Device, n int, args A, opts ...Option) error {
	if err := k.run(ctx, dev, n, &args, opts); err != nil {
		return &Error{Op: "run", Label: k.program.Name, Err: err}
	}
	return nil
}

func (k *Kernel[A]) run(ctx context.Context, dev Device, n int, args *A, opts []Option) error {
	d, nilErr := coreOf(dev)
	plan, err := k.plan()
	if err = errors.Join(nilErr, err); err != nil {
		return err
	}
	if n < 0 {
		return inputerr.Errorf("the item count %d is negative", n)
	}
	base := unsafe.Pointer(args)
	used, err := plan.resources(base)
	if err != nil {
		return err
	}
	if err := d.enter(used...); err != nil {
		return err
	}
	defer d.leave(used...)

	launch := Launch{Program: &k.program, Items: n, ItemsPerThread: 1, Grain: 4096, Interrupted: func() error {
		if d.closed.Load() {
			return d.errClosed()
		}
		return ctx.Err()
	}}
	launch.apply(k.opts)
	launch.apply(opts)
	if err := launch.Interrupted(); err != nil || n == 0 {
		return err
	}
	if d.info.HostMemory {
		plan.bind(base)
		launch.Twin = func(r Range) { k.twin(r, args) }
	} else {
		launch.Args = plan.pack(base)
	}
	return d.driver.Launch(launch)
}

func (l *Launch) apply(opts []Option) {
	for _, o := range opts {
		if o.itemsPerThread > 0 {
			l.ItemsPerThread = min(o.itemsPerThread, 1<<30)
		}
		if o.grain > 0 {
			l.Grain = min(o.grain, 1<<30)
		}
	}
}

// Buffer and Texture both start with a span.
func spanAt(args unsafe.Pointer, leaf layout.Leaf) *span {
	return (*span)(unsafe.Add(args, leaf.GoOffset))
}

func (p *argPlan) resources(args unsafe.Pointer) ([]*resource, error) {
	used := make([]*resource, 0, len(p.handles))
	for _, leaf := range p.handles {
		if res := spanAt(args, leaf).res; res != nil {
			used = append(used, res)
		} else if leaf.Type.Kind == layout.Texture {
			return nil, inputerr.Errorf("the texture %s is not set", leaf.Path)
		}
	}
	return used, nil
}

func (p *argPlan) bind(args unsafe.Pointer) {
	for _, leaf := range p.handles {
		if s := spanAt(args, leaf); s.n > 0 {
			s.host = s.address().Host
		}
	}
}

func (p *argPlan) pack(args unsafe.Pointer) []byte {
	out := make([]byte, p.size)
	for _, run := range p.runs {
		copy(out[run.offset:], unsafe.Slice((*byte)(unsafe.Add(args, run.goOffset)), run.size))
	}
	for _, leaf := range p.handles {
		s := spanAt(args, leaf)
		if s.n == 0 {
			continue
		}
		extent := uint64(s.n)
		if leaf.Type.Kind == layout.Texture {
			t := (*picture)(unsafe.Pointer(s))
			extent = uint64(t.width) | uint64(t.height)<<32
		}
		binary.LittleEndian.PutUint64(out[leaf.Offset:], s.address().Device)
		binary.LittleEndian.PutUint64(out[leaf.Offset+8:], extent)
	}
	return out
}
