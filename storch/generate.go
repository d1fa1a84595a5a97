package storch

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/sphoton"
)

// Options choose the random numbers and the photon ids.
type Options = sphoton.Options

// Generate returns the photons of source that opts choose.
func Generate(ctx context.Context, dev backend.Device, source Source, opts Options) ([]sphoton.Photon, error) {
	args, count, err := prepare(source, opts)
	if err != nil {
		return nil, err
	}
	return backend.Collect(ctx, dev, count, args.fill, backend.StoresOnly())
}

// GenerateInto fills dst with them, on its device.
func GenerateInto(ctx context.Context, dst backend.Buffer[sphoton.Photon], source Source, opts Options) (err error) {
	opts.Count, err = inputerr.CountOfBuffer(opts.Count, dst.Len())
	if err != nil {
		return err
	}
	if opts.Count == 0 {
		return source.Validate()
	}
	args, _, err := prepare(source, opts)
	if err != nil {
		return err
	}
	return args.fill(ctx, dst, 0)
}

// Batches yields them in constant memory, as backend.Batches does.
func Batches(ctx context.Context, dev backend.Device, source Source, opts Options) iter.Seq2[[]sphoton.Photon, error] {
	args, count, err := prepare(source, opts)
	if err != nil {
		return inputerr.Sequence[[]sphoton.Photon](err)
	}
	return backend.Batches(ctx, dev, count, opts.BatchSize, args.fill, backend.StoresOnly(), backend.FillAhead())
}

func prepare(s Source, opts Options) (args *torchArgs, count uint64, err error) {
	if err := s.Validate(); err != nil {
		return nil, 0, err
	}
	offset, err := opts.StreamOffset()
	if err != nil {
		return nil, 0, err
	}
	first, count := opts.First, opts.Count
	switch bounded := count == 0 || s.Shape.spreadsEvenly(); {
	case bounded && first > s.NumPhoton:
		return nil, 0, inputerr.Errorf("first: id %d lies past the %d photons (numphoton) of this %s", first, s.NumPhoton, s.Shape)
	case bounded && count > s.NumPhoton-first:
		return nil, 0, inputerr.Errorf("count: %d ids from %d run past the %d photons (numphoton) of this %s", count, first, s.NumPhoton, s.Shape)
	case count == 0:
		count = s.NumPhoton - first
	case first+count-1 < first:
		return nil, 0, inputerr.Errorf("count: %d ids from %d run past 2^64", count, first)
	}
	return &torchArgs{Seed: opts.Seed, Offset: offset, First: first, Torch: s.emitter(rounding.Plain, s.direction())}, count, nil
}

func (a *torchArgs) fill(ctx context.Context, dst backend.Buffer[sphoton.Photon], first uint64) error {
	args := *a
	args.Out, args.First = dst, a.First+first
	if !a.Torch.IsQuick() {
		return torchKernel.Run(ctx, dst.Device(), dst.Len(), args)
	}
	return torchKernel.Run(ctx, dst.Device(), dst.Len(), args, backend.QuickItems())
}
