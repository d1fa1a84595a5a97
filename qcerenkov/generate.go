package qcerenkov

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
	"github.com/lockstep/lockstep/internal/queued"
	"github.com/lockstep/lockstep/sphoton"
)

// Options choose the random numbers and the photon ids. Ids of skipped gensteps give no photons.
type Options = sphoton.Options

// Result is photons, and how many of them used up their tries.
type Result struct {
	Photons []sphoton.Photon
	// Exhausted counts the photons whose 100th try at a wavelength was rejected.
	// As in Opticks that try is used anyway, which can leave Mom longer than 1.
	Exhausted uint64
}

// Count is the number of photons that opts choose.
func (e *Event) Count(opts Options) (uint64, error) {
	if opts.First > e.ids || opts.Count > e.ids-opts.First {
		return 0, inputerr.Errorf("count: %d ids from %d run past the event's %d", opts.Count, opts.First, e.ids)
	}
	end := e.ids
	if opts.Count > 0 {
		end = opts.First + opts.Count
	}
	_, err := opts.StreamOffset()
	return e.place(end) - e.place(opts.First), err
}

// Generate returns the photons that opts choose.
func (e *Event) Generate(ctx context.Context, opts Options) (r Result, err error) {
	count, err := e.Count(opts)
	if err != nil {
		return r, err
	}
	r.Photons, r.Exhausted, err = gensteps.Collect(ctx, e.dev, count, e.filler(opts), backend.StoresOnly())
	return r, err
}

// GenerateInto fills dst with them, and returns how many used up their tries.
func (e *Event) GenerateInto(ctx context.Context, dst backend.Buffer[sphoton.Photon], opts Options) (exhausted uint64, err error) {
	count, err := e.Count(opts)
	if err != nil {
		return 0, err
	}
	if n := uint64(dst.Len()); count < n || opts.Count > 0 && count > n {
		return 0, inputerr.Errorf("count: the chosen ids have %d photons, but the buffer holds %d", count, n)
	}
	return e.filler(opts)(ctx, dst, 0)
}

// Batches yields them in constant memory, as backend.Batches does.
func (e *Event) Batches(ctx context.Context, opts Options) iter.Seq2[Result, error] {
	count, err := e.Count(opts)
	if err != nil {
		return inputerr.Sequence[Result](err)
	}
	return gensteps.Batches[Result](ctx, e.dev, count, opts.BatchSize, e.filler(opts), backend.StoresOnly())
}

// filler takes options that Count has checked.
func (e *Event) filler(opts Options) gensteps.Fill {
	var dealing []backend.Option
	if e.isQuick {
		dealing = append(dealing, backend.QuickItems())
	}
	return func(ctx context.Context, dst backend.Buffer[photon], first uint64) (uint64, error) {
		args := e.args
		args.Out, args.Seed, args.First = dst, opts.Seed, e.place(opts.First)+first
		args.Offset, _ = opts.StreamOffset()
		return gensteps.CountExhausted(e.dev, func(counter backend.Buffer[uint64]) error {
			args.Exhausted = counter
			return e.kernel.Run(queued.Waiting(ctx), e.dev, dst.Len(), args, dealing...)
		})
	}
}
