package backend

import (
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Buffer is a run of T in a device's memory. Like a slice it is a small value
// that refers to shared memory. The zero Buffer is empty and fits any device.
//
// T is made of numbers, bools, arrays and structs, with no hidden padding. To a kernel, any byte but 0 is true.
type Buffer[T any] struct {
	_    [0]*T
	span span
}

// Alloc returns n zero values on dev. The label names the buffer in errors.
func Alloc[T any](dev Device, label string, n int) (Buffer[T], error) {
	s, err := allocate(dev, label, reflect.TypeFor[T](), n)
	return Buffer[T]{span: s}, err
}

// AllocFrom returns a copy of src on dev.
func AllocFrom[T any](dev Device, label string, src []T) (Buffer[T], error) {
	s, err := allocateFrom(dev, label, reflect.TypeFor[T](), unsafe.Pointer(unsafe.SliceData(src)), len(src))
	return Buffer[T]{span: s}, err
}

// Len is the number of elements.
func (b Buffer[T]) Len() int { return b.span.n }

// Device is the buffer's device, and nil for the zero Buffer.
func (b Buffer[T]) Device() Device { return b.span.device() }

// Data gives a kernel or a twin the elements of a buffer among its arguments. Anywhere
// else it is nil on every backend: use Upload and Download.
func (b Buffer[T]) Data() []T {
	if b.span.host == nil {
		return nil
	}
	return unsafe.Slice((*T)(b.span.host), b.span.n)
}

// Slice returns elements lo to hi-1. It shares b's memory: closing either closes both.
func (b Buffer[T]) Slice(lo, hi int) (Buffer[T], error) {
	part, err := b.span.slice(lo, hi)
	return Buffer[T]{span: part}, err
}

// Words views the buffer as 32-bit words, for kernels that move records of any type.
func (b Buffer[T]) Words() (Buffer[uint32], error) { return b.span.words(memview.Size[T]()) }

// Bytes views the buffer as bytes.
func (b Buffer[T]) Bytes() Buffer[byte] { return Buffer[byte]{span: b.span.view(1)} }

// Overlaps reports whether the two buffers share an element.
func (b Buffer[T]) Overlaps(other Buffer[T]) bool { return b.span.overlaps(other.span) }

// Upload copies src, which must be as long as b, to the device.
func (b Buffer[T]) Upload(src []T) error {
	return b.span.upload(unsafe.Pointer(unsafe.SliceData(src)), len(src))
}

// Download copies b into dst, which must be as long as b.
func (b Buffer[T]) Download(dst []T) error {
	return b.span.download(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))
}

// CopyFrom copies src into b within their device. They must be of one length and not overlap.
func (b Buffer[T]) CopyFrom(src Buffer[T]) error { return b.span.copyFrom(src.span) }

// Close frees the memory once running calls are done with it. Closing twice is harmless.
func (b Buffer[T]) Close() error { return b.span.res.close() }
