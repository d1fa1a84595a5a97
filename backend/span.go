package backend

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// span is a Buffer without the type of its elements. Go compiles a Buffer's methods again
// for each type of element, so the longer ones that they call here are kept out of line.
type span struct {
	res    *resource
	offset int            // bytes
	n      int            // elements
	size   int            // bytes of an element
	host   unsafe.Pointer // set only in the copy that a twin receives
}

func (s span) address() Address { return s.res.memory.add(s.offset) }
func (s span) bytes() int       { return s.n * s.size }

var elementErrors sync.Map // reflect.Type to error or nil

// byteSize checks that n elements of a type can be allocated.
func byteSize(element reflect.Type, n int) (int, error) {
	verdict, ok := elementErrors.Load(element)
	if !ok {
		verdict = layout.CheckElement(layout.OfType(element))
		elementErrors.Store(element, verdict)
	}
	switch size := int(element.Size()); {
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

func allocate(dev Device, label string, element reflect.Type, n int) (span, error) {
	d, deviceErr := coreOf(dev)
	bytes, sizeErr := byteSize(element, n)
	if err := errors.Join(deviceErr, sizeErr); err != nil {
		return span{}, &Error{Op: "alloc", Label: label, Err: err}
	}
	res, err := d.newResource("alloc", label, bytes, func() (Memory, error) { return d.driver.Alloc(bytes) })
	if err != nil {
		return span{}, err
	}
	return span{res: res, n: n, size: int(element.Size())}, nil
}

func allocateFrom(dev Device, label string, element reflect.Type, src unsafe.Pointer, n int) (span, error) {
	s, err := allocate(dev, label, element, n)
	if err != nil {
		return s, err
	}
	if err := s.upload(src, n); err != nil {
		return span{}, errors.Join(err, s.res.close())
	}
	return s, nil
}

func (s span) device() Device {
	if s.res == nil {
		return nil
	}
	return s.res.dev
}

//go:noinline
func (s span) slice(lo, hi int) (span, error) {
	if lo < 0 || lo > hi || hi > s.n {
		return span{}, s.refuse("slice", "[%d:%d] is not within %d elements", lo, hi, s.n)
	}
	part := span{res: s.res, offset: s.offset + lo*s.size, n: hi - lo, size: s.size}
	return part, s.res.checkOpen("slice")
}

// view is the same memory as elements of another size.
//
//go:noinline
func (s span) view(size int) span {
	if s.res == nil {
		return span{}
	}
	return span{res: s.res, offset: s.offset, n: s.bytes() / size, size: size}
}

// words is told the size of an element, which the zero Buffer does not hold.
//
//go:noinline
func (s span) words(size int) (Buffer[uint32], error) {
	const wordBytes = 4
	if size%wordBytes != 0 {
		return Buffer[uint32]{}, s.refuse("view", "elements of %d bytes are not whole 4-byte words", size)
	}
	return Buffer[uint32]{span: s.view(wordBytes)}, nil
}

//go:noinline
func (s span) overlaps(other span) bool {
	return s.res == other.res && max(s.offset, other.offset) < min(s.offset+s.bytes(), other.offset+other.bytes())
}

func (s span) upload(src unsafe.Pointer, n int) error {
	if n != s.n {
		return s.refuse("upload", "the slice has %d elements and the buffer %d", n, s.n)
	}
	return s.transfer("upload", n, func(d Driver) error {
		bytes := unsafe.Slice((*byte)(src), s.bytes())
		if s.res.onHost != nil {
			copy(s.res.onHost[s.offset:], bytes)
			return nil
		}
		return d.Upload(s.address(), bytes)
	})
}

func (s span) download(dst unsafe.Pointer, n int) error {
	if n != s.n {
		return s.refuse("download", "the slice has %d elements and the buffer %d", n, s.n)
	}
	return s.transfer("download", n, func(d Driver) error {
		bytes := unsafe.Slice((*byte)(dst), s.bytes())
		if s.res.onHost != nil {
			copy(bytes, s.res.onHost[s.offset:])
			return nil
		}
		return d.Download(bytes, s.address())
	})
}

// checkSource is for a copy into s.
func (s span) checkSource(src span) error {
	switch {
	case src.n != s.n:
		return s.refuse("copy", "the source has %d elements and the destination %d", src.n, s.n)
	case s.overlaps(src):
		return s.refuse("copy", "the source overlaps the destination")
	}
	return nil
}

func (s span) copyFrom(src span) error {
	if err := s.checkSource(src); err != nil {
		return err
	}
	if src.res == nil {
		return s.transfer("copy", 0, nil)
	}
	return s.transfer("copy", s.n, func(d Driver) error { return d.Copy(s.address(), src.address(), s.bytes()) }, src.res)
}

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
