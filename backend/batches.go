package backend

import (
	"context"
	"iter"
	"reflect"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Fill writes items first, first+1, ... of some sequence to all of dst, which
// it must neither keep nor close. Batches, Collect and CollectInto call it in order, one
// call at a time, with a context that never queues. If it panics they give an error that matches ErrKernel.
type Fill[T any] func(ctx context.Context, dst Buffer[T], first uint64) error

// FillOption tells Batches, Collect or CollectInto something about their Fill. It must not change a result.
type FillOption struct{ storesOnly, ahead bool }

// StoresOnly promises that the Fill does not read its buffer, and stores it in whole cache lines. A GPU
// may then write a small batch straight to host memory, which spares a copy. Any other Fill would be slow there.
func StoresOnly() FillOption { return FillOption{storesOnly: true} }

// FillAhead promises that the Fill changes nothing but its buffer, and reads nothing that the loop's body changes.
// Batches then makes the next batch while the body works on this one, and cancels that work if the loop is left.
func FillAhead() FillOption { return FillOption{ahead: true} }

// Batches yields the count items that fill makes, size at a time (0 picks a good size). A batch is valid only
// until the loop's body returns. An error ends the loop.
//
// Unless FillAhead is given, fill and the body take turns. So a tally that fill adds to has just the batches yielded so far.
func Batches[T any](ctx context.Context, dev Device, count uint64, size int, fill Fill[T], opts ...FillOption) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		err := untyped(fill, opts).batches(ctx, dev, count, size, func(batch []byte) bool { return yield(memview.As[T](batch), nil) })
		if err != nil {
			yield(nil, err)
		}
	}
}

// Collect returns the count items that fill makes, as one slice.
func Collect[T any](ctx context.Context, dev Device, count uint64, fill Fill[T], opts ...FillOption) ([]T, error) {
	all, err := untyped(fill, opts).collect(ctx, dev, count)
	if err == nil && count == 0 {
		return []T{}, nil
	}
	return memview.As[T](all), err
}

// CollectInto is Collect into a slice of the caller's, which it fills. The CPU writes it in place.
// After an error, what dst holds is unspecified.
func CollectInto[T any](ctx context.Context, dev Device, dst []T, fill Fill[T], opts ...FillOption) error {
	return untyped(fill, opts).collectInto(ctx, dev, memview.Bytes(dst), uint64(len(dst)))
}

func untyped[T any](fill Fill[T], opts []FillOption) filler {
	f := filler{element: reflect.TypeFor[T](), opts: opts}
	if fill != nil {
		f.fill = func(ctx context.Context, dst span, first uint64) error { return fill(ctx, Buffer[T]{span: dst}, first) }
	}
	return f
}
