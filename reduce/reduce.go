// Package reduce sums, sorts, scans, compacts and histograms buffers where they lie. From inside a kernel, items
// add to a [Tally], append to a [List], and keep extremes with [AtomicMin] and [AtomicMax].
// Every result has the same bits on every device, however its threads are timed.
//
// After an error, what a destination holds is unspecified, unless the call was
// refused before it began or its documentation says otherwise.
//
// A sum is an integer: floats are added as fixed-point digits that span every exponent, so no order matters.
// Ordinary data is first added in floating point, in ways that lose no bit.
//
// A scan or a compaction is one pass on a GPU, where a block takes its tile by ticket, so that those it waits for
// are running. It is two passes on a CPU, whose workers get their ranges in any order and cannot wait: the first
// finds each tile's total. Small results travel in backend.Scratch, since allocating on a GPU takes longer than
// most reductions.
package reduce

import (
	"context"
	"reflect"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/queued"
)

//go:generate go tool lockstep-gen
//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx sum.cu minmax.cu histogram.cu scan.cu compact.cu sort.cu

// Float is what can be summed exactly.
type Float interface{ ~float32 | ~float64 }

// Integer is any integer that a buffer can hold.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Number is any number that a buffer can hold.
type Number interface{ Integer | Float }

// unsigned stands in for any number of its size, where only the bits matter.
type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

// numbers is a buffer of any Number, as the kernels take it.
type numbers struct {
	Bytes backend.Buffer[byte]
	Size  uint32 // of one number
	Class uint32
}

// The classes of numbers, as in numbers.cuh.
const (
	classUnsigned = iota
	classSigned
	classFloat
)

func numbersOf[T Number](x backend.Buffer[T]) numbers {
	return numbers{Bytes: x.Bytes(), Size: uint32(memview.Size[T]()), Class: classOf[T]()}
}

func classOf[T Number]() uint32 {
	switch zero := reflect.Zero(reflect.TypeFor[T]()); {
	case zero.CanInt():
		return classSigned
	case zero.CanFloat():
		return classFloat
	}
	return classUnsigned
}

// valuesIn gives a twin the numbers of its range.
func valuesIn[T Number](x *numbers, r backend.Range) []T {
	return memview.As[T](x.Bytes.Data())[r.Lo:r.Hi]
}

// gather lends run so many zeros on dev as result has room for, and downloads what it makes of them from so many items.
// The device is nil if the input is the zero Buffer, of which a kernel would make nothing.
func gather[T Integer](ctx context.Context, dev backend.Device, items int, result []T, run func(context.Context, backend.Buffer[T]) error) error {
	if dev == nil {
		return ctx.Err()
	}
	return scratchFor(dev, items, len(result), func(zeros backend.Buffer[T]) error {
		if err := run(queued.Waiting(ctx), zeros); err != nil {
			return err
		}
		return zeros.Download(result)
	})
}

// scratchFor lends n zeros to a kernel of so many items. If those are only a few blocks, a GPU
// reaches the zeros in the host's memory sooner than two transfers would be done.
func scratchFor[T Integer](dev backend.Device, items, n int, use func(backend.Buffer[T]) error) error {
	const fewItems = 1 << 14
	if items <= fewItems {
		return backstage.HostScratch(dev, n, use)
	}
	return backend.Scratch(dev, n, use)
}

// cleared clears the first n elements of room, and gives them.
func cleared[T Integer](ctx context.Context, room backend.Buffer[T], n int) (backend.Buffer[T], error) {
	start, err := room.Slice(0, n)
	if err != nil {
		return start, err
	}
	return start, backend.FillInto(ctx, start, 0)
}

// spread gives each GPU thread enough of the n items to pay for its block's
// set-up, up to most, but leaves some blocks for every multiprocessor.
func spread(dev backend.Device, n, most int) backend.Option {
	const threadsPerUnit, fewest = 4096, 16
	evenShare := n / (max(dev.Info().Units, 1) * threadsPerUnit)
	return backend.ItemsPerThread(min(max(evenShare, fewest), most))
}

// cpuGrain is enough items to pay for waking a worker, and for merging its result.
const cpuGrain = 1 << 16

// folding are the options of the kernels that fold a buffer into a small result.
var folding = []backend.Option{backend.Grain(cpuGrain), backend.QuickItems()}
