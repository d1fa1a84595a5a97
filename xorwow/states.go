package xorwow

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// StateOptions choose the states New(Seed, s, Offset) for s from First on.
type StateOptions struct {
	Seed, Offset uint64
	// First is the first subsequence.
	First uint64
	// Count is the number of states. When a buffer is given, 0 means as many as fill it.
	Count uint64
	// BatchSize is the number of states in a batch; 0 picks a good one.
	BatchSize int
}

func (o StateOptions) check() error {
	if o.Count > 0 && o.First+o.Count-1 < o.First {
		return inputerr.Errorf("count: %d states from subsequence %d run past 2^64", o.Count, o.First)
	}
	return nil
}

// GenerateStates returns the states that opts choose.
func GenerateStates(ctx context.Context, dev backend.Device, opts StateOptions) ([]State, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	return backend.Collect(ctx, dev, opts.Count, opts.fill)
}

// GenerateStatesInto fills dst with them, for DrawInto or a kernel of your own.
func GenerateStatesInto(ctx context.Context, dst backend.Buffer[State], opts StateOptions) (err error) {
	opts.Count, err = inputerr.CountOfBuffer(opts.Count, dst.Len())
	if err != nil {
		return err
	}
	if err := opts.check(); err != nil || dst.Len() == 0 {
		return err
	}
	return opts.fill(ctx, dst, 0)
}

// StateBatches yields them in constant memory, as backend.Batches does.
func StateBatches(ctx context.Context, dev backend.Device, opts StateOptions) iter.Seq2[[]State, error] {
	if err := opts.check(); err != nil {
		return inputerr.Sequence[[]State](err)
	}
	return backend.Batches(ctx, dev, opts.Count, opts.BatchSize, opts.fill, backend.FillAhead())
}

type statesArgs struct {
	Out           backend.Buffer[State]
	Jumps, Stride backend.Buffer[uint32]
	Base          State
}

var statesKernel = backend.NewKernel("xorwow_states", ptx, statesTwin, backend.ItemsPerThread(128), backend.QuickItems())

func (o StateOptions) fill(ctx context.Context, dst backend.Buffer[State], first uint64) (err error) {
	args := statesArgs{Out: dst, Base: *New(o.Seed, o.First+first, o.Offset)}
	args.Jumps, err = jumps.On(dst.Device())
	if err != nil {
		return err
	}
	args.Stride, err = blockStride.On(dst.Device())
	if err != nil {
		return err
	}
	return statesKernel.Run(queued.Waiting(ctx), dst.Device(), dst.Len(), args)
}

func statesTwin(r backend.Range, a *statesArgs) {
	first := a.Base
	first.SkipSubsequences(uint64(r.Lo))
	successive(a.Out.Data()[r.Lo:r.Hi], &first)
}

// successive fills out with next and the subsequences after it, and moves next on past them.
func successive(out []State, next *State) {
	tables := nextSubsequence()
	for i := range out {
		out[i] = *next
		tables.apply(&next.v)
	}
}
