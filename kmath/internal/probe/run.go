package probe

import (
	"context"
	"errors"
)

// Run runs the kernel for T, on the device of the buffers.
func Run[T float32 | float64](ctx context.Context, args Args[T]) error {
	if args, ok := any(args).(Args[float32]); ok {
		return narrowKernel.Run(ctx, args.Out.Device(), args.Out.Len(), args)
	}
	return wideKernel.Run(ctx, args.Out.Device(), args.Out.Len(), any(args).(Args[float64]))
}

// Run leaves in Narrow a function of the floats whose bits count up from First, and adds to Errors.
func (s Sweep) Run(ctx context.Context, f Function) error {
	dev, n := s.Narrow.Device(), s.Narrow.Len()
	return errors.Join(
		countKernel.Run(ctx, dev, n, s),
		Run(ctx, Args[float32]{f, s.Narrow, s.Narrow, s.Narrow}),
		Run(ctx, Args[float64]{f, s.Wide, s.Wide, s.Wide}),
		judgeKernel.Run(ctx, dev, n, s))
}
