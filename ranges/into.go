package ranges

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/queued"
)

// Each function here fills dst, which must have exactly the view's length and
// not overlap an input. Elements are records of any whole number of 4-byte words.

func run[A any](ctx context.Context, k *backend.Kernel[A], out words, items int, args A) error {
	if out.Device() == nil { // the zero Buffer
		return ctx.Err()
	}
	return k.Run(queued.Waiting(ctx), out.Device(), items, args)
}

// wordsOf checks that dst can take a view of n elements of the inputs.
func wordsOf[T any](dst backend.Buffer[T], n int, inputs ...backend.Buffer[T]) (out words, in []words, err error) {
	if dst.Len() != n {
		return out, nil, inputerr.Errorf("count: the view has %d elements, but the buffer holds %d", n, dst.Len())
	}
	if slices.ContainsFunc(inputs, dst.Overlaps) {
		return out, nil, errOverlap
	}
	in = make([]words, len(inputs))
	for i, input := range inputs {
		in[i], _ = input.Words() // fails only if dst's does
	}
	out, err = dst.Words()
	return out, in, err
}

var errOverlap = inputerr.Errorf("an output buffer overlaps another buffer of the call")

// SingleInto writes x.
func SingleInto[T any](ctx context.Context, dst backend.Buffer[T], x T) error {
	if _, _, err := wordsOf(dst, 1); err != nil {
		return err
	}
	return backend.FillInto(queued.Waiting(ctx), dst, x)
}

// PointerInto writes the present value of x, a buffer of one element.
func PointerInto[T any](ctx context.Context, dst, x backend.Buffer[T]) error {
	if x.Len() != 1 {
		return inputerr.Errorf("a pointer is a buffer of 1 element, not %d: slice it", x.Len())
	}
	return SubrangeInto(ctx, dst, x, 0, 1)
}

// IotaInto writes first, first+1 and so on, as many as dst holds. It is an
// error if the last of them is not a T.
func IotaInto[T ~uint32 | ~int32](ctx context.Context, dst backend.Buffer[T], first T) error {
	if last := int64(first) + int64(dst.Len()) - 1; dst.Len() > 0 && int64(T(last)) != last {
		return inputerr.Errorf("count: %d values from %d do not fit in %T", dst.Len(), first, first)
	}
	out, _ := dst.Words() // T is one word
	return run(ctx, rangeIotaKernel, out, out.Len(), iotaArgs{out, uint32(first)})
}

// Interval is the values Lo to Hi-1.
type Interval struct{ Lo, Hi uint32 }

// ProductInto writes the tuples of the cartesian product of 1 to 6 intervals.
// T holds a uint32 for each: [3]uint32 for three, say.
func ProductInto[T any](ctx context.Context, dst backend.Buffer[T], factors ...Interval) error {
	var args productArgs
	if len(factors) > len(args.Factors) || memview.Size[T]() != 4*len(factors) {
		return inputerr.Errorf("factors: %d, but there may be 1 to %d, and an element has room for %d", len(factors), len(args.Factors), memview.Size[T]()/4)
	}
	lengths := make([]int, len(factors))
	for i, f := range factors {
		var err error
		lengths[i], err = intervalLength(f.Lo, f.Hi)
		if err != nil {
			return err
		}
	}
	n, err := productLength(lengths...)
	if err != nil {
		return err
	}
	args.Out, _, err = wordsOf(dst, n)
	if err != nil {
		return err
	}
	args.Count = uint32(copy(args.Factors[:], factors))
	return run(ctx, productKernel, args.Out, n, args)
}

// pickArgsOf checks the two outputs of an enumerate or a pick.
func pickArgsOf[T any](dstIndex backend.Buffer[uint32], dst, src backend.Buffer[T], n int, indices words) (pickArgs, error) {
	out, in, err := wordsOf(dst, n, src)
	switch {
	case err != nil:
		return pickArgs{}, err
	case dstIndex.Len() != n && dstIndex.Device() != nil:
		return pickArgs{}, inputerr.Errorf("count: the view has %d elements, but the index buffer holds %d", n, dstIndex.Len())
	case out.Overlaps(indices) || slices.ContainsFunc([]words{out, in[0], indices}, dstIndex.Overlaps):
		return pickArgs{}, errOverlap
	}
	return pickArgs{OutIndex: dstIndex, Out: out, In: in[0], Indices: indices, Words: uint32(memview.Size[T]() / 4)}, nil
}

// EnumerateInto writes start + i to dstIndex and src[i] to dst. dstIndex may be the zero Buffer.
func EnumerateInto[T any](ctx context.Context, dstIndex backend.Buffer[uint32], dst, src backend.Buffer[T], start uint32) error {
	args, err := pickArgsOf(dstIndex, dst, src, src.Len(), words{})
	if err != nil {
		return err
	}
	return run(ctx, rangeEnumerateKernel, args.Out, args.Out.Len(), enumerateArgs{args.OutIndex, args.Out, args.In, start})
}

// PickInto writes indices[i] to dstIndex and src[indices[i]] to dst. dstIndex
// may be the zero Buffer. If indices are out of range, their places in the
// outputs are left as they were, and the error is an *IndexError for the first.
func PickInto[T any](ctx context.Context, dstIndex backend.Buffer[uint32], dst, src backend.Buffer[T], indices backend.Buffer[uint32]) error {
	args, err := pickArgsOf(dstIndex, dst, src, indices.Len(), indices)
	if err != nil || dst.Len() == 0 {
		return err
	}
	var fault [1]uint64
	err = backend.Scratch(dst.Device(), len(fault), func(onDevice backend.Buffer[uint64]) error {
		args.Fault = onDevice
		if err := run(ctx, pickKernel, args.Out, args.Out.Len(), args); err != nil {
			return err
		}
		return onDevice.Download(fault[:])
	})
	if err != nil || fault[0] == 0 {
		return err
	}
	position, index := int(^fault[0]), []uint32{0}
	culprit, err := indices.Slice(position, position+1)
	if err != nil {
		return err
	}
	if err := culprit.Download(index); err != nil {
		return err
	}
	return &IndexError{position, index[0], src.Len()}
}

// JoinInto writes any number of members, one after another.
func JoinInto[T any](ctx context.Context, dst backend.Buffer[T], members []backend.Buffer[T]) error {
	return joinInGroups(dst, members, joinMembers, func(out words, group []words) error {
		args := joinArgs{Out: out}
		args.Count = uint32(copy(args.Members[:], group))
		return run(ctx, joinKernel, out, out.Len(), args)
	})
}

// StaticJoinInto writes its arguments, one after another.
func StaticJoinInto[T any](ctx context.Context, dst backend.Buffer[T], members ...backend.Buffer[T]) error {
	return joinInGroups(dst, members, staticJoinMembers, func(out words, group []words) error {
		args := staticJoinArgs{Out: out}
		copy(args.Members[:], group)
		return run(ctx, staticJoinKernel, out, out.Len(), args)
	})
}

func totalLength[T any](members []backend.Buffer[T]) (n int) {
	for _, member := range members {
		n += member.Len()
	}
	return n
}

func joinInGroups[T any](dst backend.Buffer[T], members []backend.Buffer[T], size int, launch func(out words, group []words) error) error {
	out, in, err := wordsOf(dst, totalLength(members), members...)
	if err != nil {
		return err
	}
	done := 0
	for group := range slices.Chunk(in, size) {
		part, err := out.Slice(done, done+totalLength(group))
		if err != nil {
			return err
		}
		if err := launch(part, group); err != nil {
			return err
		}
		done += part.Len()
	}
	return nil
}

// SubrangeInto writes the elements of src at positions a to b-1.
func SubrangeInto[T any](ctx context.Context, dst, src backend.Buffer[T], a, b int) error {
	if err := checkPositions(a, b, src.Len()); err != nil {
		return err
	}
	if _, _, err := wordsOf(dst, b-a, src); err != nil {
		return err
	}
	part, err := src.Slice(a, b)
	if err != nil {
		return err
	}
	return backend.CopyInto(queued.Waiting(ctx), dst, part)
}
