// Package backstage has the calls of package backend that our own packages need, and users do not.
package backstage

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage/hook"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// calls are this package's functions without their type parameters, which a method cannot have.
var calls = hook.Backend.(interface {
	Admit(ctx context.Context, b backend.Buffer[byte], check func() error) error
	SetCollector(b backend.Buffer[byte], c kernelabi.Collector)
	CollectorOf(b backend.Buffer[byte]) kernelabi.Collector
	Offset(b backend.Buffer[byte]) int
	Regroup(b backend.Buffer[byte], size int) backend.Buffer[byte]
	HostScratch(dev backend.Device, element reflect.Type, n int, use func(backend.Buffer[byte]) error) error
	Workspace(ctx context.Context, dev backend.Device, label string, bytes int, use func(backend.Buffer[byte]) error) error
	RunOnHost(ctx context.Context, dev backend.Device, name string, n int, argType reflect.Type, args unsafe.Pointer, twin func(backend.Range, unsafe.Pointer), opts []backend.Option) error
})

// Admit waits for what a call on b with that context must come after, and then asks check, unless that is nil, whether the call may go on.
func Admit[T any](ctx context.Context, b backend.Buffer[T], check func() error) error {
	return calls.Admit(ctx, b.Bytes(), check)
}

// SetCollector makes a new buffer the first of a tally or a list.
func SetCollector[T any](b backend.Buffer[T], c kernelabi.Collector) {
	calls.SetCollector(b.Bytes(), c)
}

// CollectorOf gives what SetCollector was given. It is nil for the zero Buffer.
func CollectorOf[T any](b backend.Buffer[T]) kernelabi.Collector { return calls.CollectorOf(b.Bytes()) }

// Distance is how many elements b starts after a, which it must overlap.
func Distance[T any](a, b backend.Buffer[T]) int {
	return (calls.Offset(b.Bytes()) - calls.Offset(a.Bytes())) / memview.Size[T]()
}

// ViewAs gives the same bytes as elements of another type, to whose size they must be aligned.
func ViewAs[U, T any](b backend.Buffer[T]) backend.Buffer[U] {
	regrouped := calls.Regroup(b.Bytes(), memview.Size[U]())
	return *(*backend.Buffer[U])(unsafe.Pointer(&regrouped)) // all buffers have one layout
}

// HostScratch is backend.Scratch for a buffer that a kernel reaches only a few times. If a GPU can
// reach pinned memory then the buffer is there, and takes no call of the driver to clear or to download.
func HostScratch[T any](dev backend.Device, n int, use func(backend.Buffer[T]) error) error {
	return calls.HostScratch(dev, reflect.TypeFor[T](), n, func(b backend.Buffer[byte]) error { return use(ViewAs[T](b)) })
}

// Workspace lends use so many bytes of dev, whose contents are unspecified.
//
// To allocate and free on a GPU takes as long as a large sort, and a free waits for a queue. So the device keeps
// the memory for the next call. Work that use has queued may still be running when it is lent again, but only to the same queue.
func Workspace(ctx context.Context, dev backend.Device, label string, bytes int, use func(backend.Buffer[byte]) error) error {
	return calls.Workspace(ctx, dev, label, bytes, use)
}

// RunOnHost is a kernel's Run for a twin that has no PTX, on a device whose memory is the host's.
func RunOnHost[A any](ctx context.Context, dev backend.Device, name string, n int, args A, twin func(r backend.Range, args *A), opts ...backend.Option) error {
	untyped := func(r backend.Range, args unsafe.Pointer) { twin(r, (*A)(args)) }
	return calls.RunOnHost(ctx, dev, name, n, reflect.TypeFor[A](), unsafe.Pointer(&args), untyped, opts)
}
