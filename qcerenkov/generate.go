package qcerenkov

import (
	"context"
	"errors"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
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
	r.Photons, err = backend.Collect(ctx, e.dev, count, func(ctx context.Context, dst backend.Buffer[photon], first uint64) error {
		exhausted, err := e.fill(ctx, dst, opts, first)
		r.Exhausted += exhausted
		return err
	})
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
	return e.fill(ctx, dst, opts, 0)
}

// Batches yields them in constant memory, as backend.Batches does.
func (e *Event) Batches(ctx context.Context, opts Options) iter.Seq2[Result, error] {
	count, err := e.Count(opts)
	if err != nil {
		return inputerr.Sequence[Result](err)
	}
	return func(yield func(Result, error) bool) {
		counts := make(chan uint64, 2) // the device is at most two batches ahead
		for photons, err := range backend.Batches(ctx, e.dev, count, opts.BatchSize, func(ctx context.Context, dst backend.Buffer[photon], first uint64) error {
			exhausted, err := e.fill(ctx, dst, opts, first)
			select {
			case counts <- exhausted:
			case <-ctx.Done():
				return ctx.Err()
			}
			return err
		}) {
			r := Result{Photons: photons}
			if err == nil {
				r.Exhausted = <-counts
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// A photon takes at most maxTries tries, and a few more for its place along the step.
var dealing = []backend.Option{backend.Grain(1024), backend.QuickItems()}

func (e *Event) fill(ctx context.Context, dst backend.Buffer[photon], opts Options, first uint64) (exhausted uint64, err error) {
	args := e.args
	a := &args.Run
	a.Out, a.Seed, a.First = dst, opts.Seed, e.place(opts.First)+first
	a.Offset, _ = opts.StreamOffset() // Count has checked it
	a.Exhausted, err = backend.Alloc[uint64](e.dev, "exhausted count", 1)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, a.Exhausted.Close()) }()
	if a.Index.Len() > 0 {
		err = cerenkov_exactKernel.Run(ctx, e.dev, dst.Len(), *a, dealing...)
	} else {
		err = cerenkov_textureKernel.Run(ctx, e.dev, dst.Len(), args, dealing...)
	}
	var count [1]uint64
	if err == nil {
		err = a.Exhausted.Download(count[:])
	}
	return count[0], err
}
