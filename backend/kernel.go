package backend

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// Kernel is work on numbered items, with the argument struct A. The command
// lockstep-gen makes one from a Go function, and NewKernel from a CUDA kernel
// and its Go twin. What it writes for item i must depend on the arguments and on i alone.
type Kernel[A any] struct{ kernel kernel }

// kernel is a Kernel without the type of its arguments, which its functions take by their address.
type kernel struct {
	program Program
	plan    func() (argPlan, error)

	// Of a hand-written kernel.
	twin func(Range, unsafe.Pointer)
	opts []Option
	// isBrief means that its items are as short as those of a copy, whatever the arguments.
	isBrief bool

	// Of a generated one.
	generated *generated.Kernel
	fast      Program
	coarse    Program
	function  func(x, y, z int, args unsafe.Pointer)
}

// NewKernel is meant for a package-level variable; it does no work yet. The
// command lockstep-ptx finds the call and makes ptx, so name must be a constant.
// A fault in the definition is reported by Run.
func NewKernel[A any](name, ptx string, twin func(r Range, args *A), opts ...Option) *Kernel[A] {
	k := &Kernel[A]{}
	if twin != nil {
		k.kernel.twin = func(r Range, args unsafe.Pointer) { twin(r, (*A)(args)) }
	}
	k.kernel.define(name, ptx, reflect.TypeFor[A](), opts)
	return k
}

func (k *kernel) define(name, ptx string, args reflect.Type, opts []Option) {
	k.program, k.opts = Program{Name: name, PTX: ptx}, opts
	k.plan = sync.OnceValues(func() (argPlan, error) { return k.makePlan(layout.OfType(args)) })
}

// makePlan checks the definition.
func (k *kernel) makePlan(args *layout.Type) (argPlan, error) {
	name, ptx := k.program.Name, k.program.PTX
	if err := layout.CheckKernel(name, args); err != nil {
		return argPlan{}, err
	}
	k.program.Entry = layout.Entry(name, args)
	switch {
	case k.twin == nil:
		return argPlan{}, inputerr.Errorf("the twin is nil")
	case strings.Contains(ptx, ".entry "+k.program.Entry+"("):
		return newArgPlan(args), k.checkItemsPerThread()
	case strings.Contains(ptx, ".entry "+layout.EntryPrefix(name)):
		return argPlan{}, fmt.Errorf("%w: its PTX was built for another version of %s: run go generate", ErrKernel, args.Name)
	}
	return argPlan{}, fmt.Errorf("%w: its PTX lacks it: define LOCKSTEP_KERNEL(%s) in the .cu file and run go generate", ErrKernel, name)
}

// checkItemsPerThread holds the definition to the number in the PTX, if that gives one.
func (k *kernel) checkItemsPerThread() error {
	_, rest, noted := strings.Cut(k.program.PTX, layout.ItemsNote(k.program.Name))
	built, _, _ := strings.Cut(rest, "\n")
	built = strings.TrimSpace(built)
	defined := Launch{ItemsPerThread: 1}
	defined.apply(k.opts)
	if noted && built != strconv.Itoa(defined.ItemsPerThread) {
		return fmt.Errorf("%w: its PTX was built for ItemsPerThread(%s), not %d: run go generate", ErrKernel, built, defined.ItemsPerThread)
	}
	return nil
}

// Name is the kernel's name.
func (k *Kernel[A]) Name() string {
	if k == nil {
		return ""
	}
	return k.kernel.program.Name
}

// Run does items 0 to n-1 on dev and, outside a [Queue], waits for them. If ctx ends or the device
// is closed meanwhile, a generated kernel stops within a second, and a
// hand-written one after the slab of items in hand, which is sized to take some
// 20 ms. A run that outlasts ctx always returns its error.
//
// If an item of a generated kernel fails, the error holds an *ItemError.
// After any error, what the buffers hold is unspecified.
func (k *Kernel[A]) Run(ctx context.Context, dev Device, n int, args A, opts ...Option) error {
	if k == nil {
		return errUndefined
	}
	return k.kernel.run(ctx, dev, grid{1, n, 1, 1}, unsafe.Pointer(&args), opts)
}
