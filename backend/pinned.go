package backend

import (
	"errors"
	"os"
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Pinned is host memory that a device can copy to and from at full speed.
// It is Go memory, so a slice of it stays valid after Close.
type Pinned[T any] struct {
	res  *resource
	data []T
	// isMapped means that kernels can reach it. Unlike the address in res, it may be read while the device closes.
	isMapped bool
}

// AllocPinned returns n zero values of pinned host memory.
func AllocPinned[T any](dev Device, label string, n int) (Pinned[T], error) {
	p, err := pin(dev, label, reflect.TypeFor[T](), n)
	return Pinned[T]{p.res, memview.As[T](p.data), p.isMapped}, err
}

func pin(dev Device, label string, element reflect.Type, n int) (Pinned[byte], error) {
	d, deviceErr := coreOf(dev)
	bytes, sizeErr := byteSize(element, n)
	if err := errors.Join(deviceErr, sizeErr); err != nil {
		return Pinned[byte]{}, &Error{Op: "pin", Label: label, Err: err}
	}
	var p Pinned[byte]
	res, err := d.newResource("pin", label, bytes, func() (Memory, error) {
		// Whole pages, since a page cannot be pinned twice.
		page := os.Getpagesize()
		block, err := hostmem.Make[byte](uint64(bytes) + 2*uint64(page))
		if err != nil {
			return Memory{}, err
		}
		skip := int(-uintptr(unsafe.Pointer(&block[0])) & uintptr(page-1))
		pages := block[skip:][:(bytes+page-1)/page*page]
		memory, err := d.driver.Pin(pages)
		p.data, p.isMapped = pages[:bytes:bytes], memory.Device != 0
		return memory, err
	})
	if err != nil {
		return Pinned[byte]{}, err
	}
	p.res = res
	return p, nil
}

// Data is the memory, to fill and to pass to Upload and Download.
func (p Pinned[T]) Data() []T { return p.data }

// Close unpins the memory. No transfer of it may be running.
func (p Pinned[T]) Close() error { return p.res.close() }
