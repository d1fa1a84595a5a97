package backend

import (
	"errors"
	"reflect"

	"github.com/lockstep/lockstep/internal/inputerr"
)

const scratchLabel = "scratch"

// Scratch lends use a buffer of n zero values, and closes it afterwards. It is for a
// small result, such as a count: the device keeps the memory, and as much pinned memory, for
// the next call. So on a GPU this is far quicker than Alloc and Close.
func Scratch[T any](dev Device, n int, use func(Buffer[T]) error) error {
	if use == nil {
		return inputerr.Errorf("the function that is to use the scratch buffer is nil")
	}
	return lendScratch(dev, reflect.TypeFor[T](), n, false, func(s span) error { return use(Buffer[T]{span: s}) })
}

func lendScratch(dev Device, element reflect.Type, n int, prefersHost bool, use func(span) error) error {
	d, deviceErr := coreOf(dev)
	bytes, sizeErr := byteSize(element, n)
	if err := errors.Join(deviceErr, sizeErr); err != nil {
		return &Error{Op: "alloc", Label: scratchLabel, Err: err}
	}
	s, err := d.borrowStage(scratchLabel, bytes)
	if err != nil {
		return err
	}
	defer d.returnStage(s)

	zeros := s.host.data[:bytes]
	clear(zeros)
	// The loan is a resource of its own, so closing it leaves the stage open.
	loan := d.borrowHost(scratchLabel, zeros, int(element.Size()))
	defer loan.res.close() //nolint:errcheck // it has nothing to free
	switch {
	case d.info.HostMemory:
	case prefersHost && s.host.isMapped:
		err = s.host.res.use("pin", func(Driver) error {
			loan.res.memory.Address, loan.res.onHost = s.host.res.memory.Address, zeros
			return nil
		})
	default:
		err = s.device.span.transfer("upload", bytes, func(driver Driver) error {
			loan.res.memory.Address = s.device.span.address()
			return driver.Upload(loan.address(), zeros)
		})
	}
	if err != nil {
		return err
	}
	return use(loan)
}
