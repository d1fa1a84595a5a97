package backend

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/backstage/hook"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// backstage has the calls that only this module makes. Packages internal/backstage and kernelrt describe them, and give them their types.
type backstage struct{}

func init() { hook.Backend = backstage{} }

func (backstage) Admit(ctx context.Context, b Buffer[byte], check func() error) error {
	return b.span.res.admit(ctx, check)
}

func (backstage) SetCollector(b Buffer[byte], c kernelabi.Collector) { b.span.res.collector = c }

func (backstage) CollectorOf(b Buffer[byte]) kernelabi.Collector { return b.span.collector() }

// Offset is where b starts in its allocation.
func (backstage) Offset(b Buffer[byte]) int { return b.span.offset }

// Regroup counts b in elements of another size. The caller must give the result their type.
func (backstage) Regroup(b Buffer[byte], size int) Buffer[byte] {
	return Buffer[byte]{span: b.span.view(size)}
}

func (backstage) HostScratch(dev Device, element reflect.Type, n int, use func(Buffer[byte]) error) error {
	return lendScratch(dev, element, n, true, func(s span) error { return use(Buffer[byte]{span: s.view(1)}) })
}

func (backstage) Workspace(ctx context.Context, dev Device, label string, bytes int, use func(Buffer[byte]) error) error {
	return lendWorkspace(ctx, dev, label, bytes, use)
}

func (backstage) RunOnHost(ctx context.Context, dev Device, name string, n int, argType reflect.Type, args unsafe.Pointer, twin func(Range, unsafe.Pointer), opts []Option) error {
	k := kernel{program: Program{Name: name}, twin: twin, opts: opts}
	k.plan = func() (argPlan, error) { return newArgPlan(layout.OfType(argType)), nil }
	return k.run(ctx, dev, grid{1, n, 1, 1}, args, nil)
}

// NewKernel gives what converts to a Kernel, Kernel2 or Kernel3 of the arguments' type.
func (backstage) NewKernel(function func(x, y, z int, args unsafe.Pointer), args reflect.Type, code *generated.Kernel) *Kernel[struct{}] {
	return &Kernel[struct{}]{generatedKernel(function, args, code)}
}

// NewTwin gives what converts to a Twin of the arguments' type.
func (backstage) NewTwin(args reflect.Type, code *generated.Kernel) *Twin[struct{}] {
	return &Twin[struct{}]{twin{code: code, plan: planGenerated(args, code, layout.CheckTwinArguments)}}
}
