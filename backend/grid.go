package backend

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Kernel2 is a kernel on a grid of two dimensions. The command lockstep-gen makes one from a func(x, y int, a *A).
type Kernel2[A any] struct{ kernel kernel }

// Name is the kernel's name.
func (k *Kernel2[A]) Name() string {
	if k == nil {
		return ""
	}
	return k.kernel.program.Name
}

// Run is Kernel.Run for each x below width and y below height. An item's number is y·width + x.
func (k *Kernel2[A]) Run(ctx context.Context, dev Device, width, height int, args A, opts ...Option) error {
	if k == nil {
		return errUndefined
	}
	return k.kernel.run(ctx, dev, grid{2, width, height, 1}, unsafe.Pointer(&args), opts)
}

// Kernel3 is a kernel on a grid of three dimensions, from a func(x, y, z int, a *A).
type Kernel3[A any] struct{ kernel kernel }

// Name is the kernel's name.
func (k *Kernel3[A]) Name() string {
	if k == nil {
		return ""
	}
	return k.kernel.program.Name
}

// Run is Kernel.Run for each x below width, y below height and z below depth. An item's number is (z·height + y)·width + x.
func (k *Kernel3[A]) Run(ctx context.Context, dev Device, width, height, depth int, args A, opts ...Option) error {
	if k == nil {
		return errUndefined
	}
	return k.kernel.run(ctx, dev, grid{3, width, height, depth}, unsafe.Pointer(&args), opts)
}

// grid is the items of a run. The sides past its dimensions are 1.
type grid struct{ dimensions, width, height, depth int }

func (g grid) count() (int, error) {
	if g.dimensions == 1 && g.width < 0 {
		return 0, inputerr.Errorf("the item count %d is negative", g.width)
	}
	for k, side := range [...]int{g.width, g.height, g.depth} {
		if side < 0 {
			return 0, inputerr.Errorf("the %s %d is negative", [...]string{"width", "height", "depth"}[k], side)
		}
	}
	if min(g.width, g.height, g.depth) == 0 {
		return 0, nil
	}
	if g.dimensions > 1 && g.width > math.MaxInt/g.height/g.depth {
		return 0, fmt.Errorf("%w: the items of a grid with the sides %v", ErrOverflow, []int{g.width, g.height, g.depth}[:g.dimensions])
	}
	return g.width * g.height * g.depth, nil
}

func (g grid) coordinates(item int) (x, y, z int) {
	row := item / g.width
	return item % g.width, row % g.height, row / g.height
}

// appendSides adds to the arguments all sides but the last, by which generated code divides an item's number.
func (g grid) appendSides(args []byte) []byte {
	if g.dimensions == 1 {
		return args
	}
	args = padForHidden(args)
	for _, side := range []int{g.width, g.height}[:g.dimensions-1] {
		args = binary.LittleEndian.AppendUint64(args, uint64(side))
	}
	return args
}

// locate gives the item of an error its coordinates.
func (g grid) locate(err error) {
	if failure, isOfItem := errors.AsType[*ItemError](err); isOfItem && g.dimensions > 1 {
		failure.Dimensions = g.dimensions
		failure.X, failure.Y, failure.Z = g.coordinates(failure.Item)
	}
}
