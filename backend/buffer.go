package backend

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/layout"
	"github.com/lockstep/lockstep/internal/memview"
)

// Buffer is a run of T in a device's memory. Like a slice it is a small value
// that refers to shared memory. The zero Buffer is empty and fits any device.
//
// T is made of sized numbers, arrays and structs, with no hidden padding.
type Buffer[T any] struct {
	_ [0]*T
	span
}

// span is the part of a Buffer that does not depend on T.
type span struct {
	res    *resource
	offset int            // bytes
	n      int            // elements
	host   unsafe.Pointer // set only in the copy that a twin receives
}

func (s span) address() Address { return s.res.memory.add(s.offset) }

var elementErrors sync.Map // reflect.Type to error or nil

// byteSize checks that n values of T can be allocated.
func byteSize[T any](n int) (int, error) {
	verdict, ok := elementErrors.Load(reflect.TypeFor[T]())
	if !ok {
		verdict = layout.CheckElement(layout.Of[T]())
		elementErrors.Store(reflect.TypeFor[T](), verdict)
	}
	switch size := memview.Size[T](); {
	case verdict != nil:
		return 0, verdict.(error)
	case n < 0:
		return 0, inputerr.Errorf("the length %d is negative", n)
	case n > math.MaxInt/size:
		return 0, fmt.Errorf("%w: %d values of %d bytes", ErrOverflow, n, size)
	default:
		return n * size, nil
	}
}

// Alloc returns n zero values on dev. The label names the buffer in errors.
func Alloc[T any](dev Device, label string, n int) (Buffer[T], error) {
	d, deviceErr := coreOf(dev)
	bytes, sizeErr := byteSize[T](n)
	if err := errors.Join(deviceErr, sizeErr); err != nil {
		return Buffer[T]{}, &Error{Op: "alloc", Label: label, Err: err}
	}
	res, err := d.newResource("alloc", label, bytes, func() (Memory, error) { return d.driver.Alloc(bytes) })
	if err != nil {
		return Buffer[T]{}, err
	}
	return Buffer[T]{span: span{res: res, n: n}}, nil
}

// AllocFrom returns a copy of src on dev.
func AllocFrom[T any](dev Device, label string, src []T) (Buffer[T], error) {
	b, err := Alloc[T](dev, label, len(src))
	if err != nil {
		return b, err
	}
	if err := b.Upload(src); err != nil {
		return Buffer[T]{}, errors.Join(err, b.Close())
	}
	return b, nil
}

// Len is the number of elements.
func (b Buffer[T]) Len() int { return b.n }

// Device is the buffer's device, and nil for the zero Buffer.
func (b Buffer[T]) Device() Device {
	if b.res == nil {
		return nil
	}
	return b.res.dev
}

// Data gives a kernel or a twin the elements of a buffer among its arguments. Anywhere
// else it is nil on every backend: use Upload and Download.
func (b Buffer[T]) Data() []T {
	if b.host == nil {
		return nil
	}
	return unsafe.Slice((*T)(b.host), b.n)
}

// Slice returns elements lo to hi-1. It shares b's memory: closing either closes both.
func (b Buffer[T]) Slice(lo, hi int) (Buffer[T], error) {
	if lo < 0 || lo > hi || hi > b.n {
		return Buffer[T]{}, b.refuse("slice", "[%d:%d] is not within %d elements", lo, hi, b.n)
	}
	part := Buffer[T]{span: span{res: b.res, offset: b.offset + lo*memview.Size[T](), n: hi - lo}}
	return part, b.transfer("slice", 0, nil)
}

// Words views the buffer as 32-bit words, for kernels that move records of any type.
func (b Buffer[T]) Words() (Buffer[uint32], error) {
	if memview.Size[T]()%4 != 0 {
		return Buffer[uint32]{}, b.refuse("view", "elements of %d bytes are not whole 4-byte words", memview.Size[T]())
	}
	return Buffer[uint32]{span: span{res: b.res, offset: b.offset, n: b.n * memview.Size[T]() / 4}}, nil
}

// Bytes views the buffer as bytes.
func (b Buffer[T]) Bytes() Buffer[byte] {
	return Buffer[byte]{span: span{res: b.res, offset: b.offset, n: b.n * memview.Size[T]()}}
}

// Overlaps reports whether the two buffers share an element.
func (b Buffer[T]) Overlaps(other Buffer[T]) bool {
	size := memview.Size[T]()
	return b.res == other.res && max(b.offset, other.offset) < min(b.offset+b.n*size, other.offset+other.n*size)
}

// Upload copies src, which must be as long as b, to the device.
func (b Buffer[T]) Upload(src []T) error {
	if len(src) != b.n {
		return b.refuse("upload", "the slice has %d elements and the buffer %d", len(src), b.n)
	}
	return b.transfer("upload", b.n, func(d Driver) error { return d.Upload(b.address(), memview.Bytes(src)) })
}

// Download copies b into dst, which must be as long as b.
func (b Buffer[T]) Download(dst []T) error {
	if len(dst) != b.n {
		return b.refuse("download", "the slice has %d elements and the buffer %d", len(dst), b.n)
	}
	return b.transfer("download", b.n, func(d Driver) error { return d.Download(memview.Bytes(dst), b.address()) })
}

// CopyFrom copies src into b within their device. They must be of one length and not overlap.
func (b Buffer[T]) CopyFrom(src Buffer[T]) error {
	switch {
	case src.n != b.n:
		return b.refuse("copy", "the source has %d elements and the destination %d", src.n, b.n)
	case b.Overlaps(src):
		return b.refuse("copy", "the source overlaps the destination")
	case src.res == nil:
		return b.transfer("copy", 0, nil)
	}
	return b.transfer("copy", b.n, func(d Driver) error { return d.Copy(b.address(), src.address(), b.n*memview.Size[T]()) }, src.res)
}

// Close frees the memory once running calls are done with it. Closing twice is harmless.
func (b Buffer[T]) Close() error { return b.res.close() }

// transfer checks that the buffer is open even if there is nothing to move.
func (s span) transfer(op string, n int, move func(Driver) error, others ...*resource) error {
	if s.res == nil {
		return nil
	}
	if n == 0 {
		move = func(Driver) error { return nil }
	}
	return s.res.use(op, move, others...)
}

func (s span) refuse(op, format string, args ...any) error {
	res := s.res
	if res == nil {
		res = &resource{label: "zero Buffer"}
	}
	return res.wrap(op, inputerr.Errorf(format, args...))
}
