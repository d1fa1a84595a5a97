package probe

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

// Run runs the kernel for T, on the device of the buffers.
func Run[T float32 | float64](ctx context.Context, args Args[T]) error {
	if args, ok := any(args).(Args[float32]); ok {
		return narrowKernel.Run(ctx, args.Out.Device(), args.Out.Len(), args)
	}
	return wideKernel.Run(ctx, args.Out.Device(), args.Out.Len(), any(args).(Args[float64]))
}

// RunOnRange fills out with a function of the floats whose bits count up from first.
func RunOnRange(ctx context.Context, f Function, first uint32, out backend.Buffer[float32]) error {
	if err := countKernel.Run(ctx, out.Device(), out.Len(), countArgs{first, out}); err != nil {
		return err
	}
	return Run(ctx, Args[float32]{f, out, out, out})
}
