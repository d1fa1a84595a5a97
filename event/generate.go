package event

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
	"github.com/lockstep/lockstep/internal/queued"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
)

// Options choose the random numbers and the photon ids.
type Options = sphoton.Options

// Result is photons, and how many of the Cerenkov ones used up their tries.
type Result = qcerenkov.Result

// Count is the number of photons that opts choose.
func (e *Event) Count(opts Options) (uint64, error) {
	switch ids := e.IDs(); {
	case opts.First > ids:
		return 0, inputerr.Errorf("first: id %d lies past the event's %d photons", opts.First, ids)
	case opts.Count > ids-opts.First:
		return 0, inputerr.Errorf("count: %d ids from %d run past the event's %d photons", opts.Count, opts.First, ids)
	case opts.Count == 0:
		opts.Count = ids - opts.First
	}
	_, err := opts.StreamOffset()
	return opts.Count, err
}

// Generate returns the photons that opts choose.
func (e *Event) Generate(ctx context.Context, opts Options) (r Result, err error) {
	count, err := e.Count(opts)
	if err != nil {
		return r, err
	}
	r.Photons, r.Exhausted, err = gensteps.Collect(ctx, e.dev, count, e.filler(opts), e.fillOptions()...)
	return r, err
}

// GenerateInto fills dst with them, and returns how many used up their tries.
func (e *Event) GenerateInto(ctx context.Context, dst backend.Buffer[sphoton.Photon], opts Options) (exhausted uint64, err error) {
	opts.Count, err = inputerr.CountOfBuffer(opts.Count, dst.Len())
	if err != nil {
		return 0, err
	}
	if _, err := e.Count(opts); err != nil {
		return 0, err
	}
	ctx = queued.Waiting(ctx)
	if err := backstage.Admit(ctx, dst, nil); err != nil { // before any input photon is uploaded
		return 0, err
	}
	return e.filler(opts)(ctx, dst, 0)
}

// Batches yields them in constant memory, as backend.Batches does.
func (e *Event) Batches(ctx context.Context, opts Options) iter.Seq2[Result, error] {
	count, err := e.Count(opts)
	if err != nil {
		return inputerr.Sequence[Result](err)
	}
	return gensteps.Batches[Result](ctx, e.dev, count, opts.BatchSize, e.filler(opts), e.fillOptions()...)
}

// fillOptions promise nothing for input photons, which are uploaded and then changed in place.
func (e *Event) fillOptions() []backend.FillOption {
	if e.contents.Of(Input).Gensteps > 0 {
		return nil
	}
	return []backend.FillOption{backend.StoresOnly()}
}

// filler takes options that Count has checked.
func (e *Event) filler(opts Options) gensteps.Fill {
	return func(ctx context.Context, dst backend.Buffer[sphoton.Photon], first uint64) (uint64, error) {
		if e.contents.Of(Input).Gensteps > 0 {
			return 0, e.fillWithInput(ctx, dst, opts.First+first)
		}
		args := e.args
		args.Out, args.Seed, args.First = dst, opts.Seed, opts.First+first
		args.Offset, _ = opts.StreamOffset()
		if e.contents.Of(Cerenkov).Gensteps == 0 {
			return 0, e.run(ctx, args)
		}
		return gensteps.CountExhausted(e.dev, func(counter backend.Buffer[uint64]) error {
			args.Exhausted = counter
			return e.run(ctx, args)
		})
	}
}

func (e *Event) run(ctx context.Context, args eventArgs) error {
	kernel := event_simphonyKernel
	if e.setup.Program == Opticks {
		kernel = event_opticksKernel
	}
	var dealing []backend.Option
	if e.isQuick {
		dealing = append(dealing, backend.QuickItems())
	}
	return kernel.Run(ctx, e.dev, args.Out.Len(), args, dealing...)
}
