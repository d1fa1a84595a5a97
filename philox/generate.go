package philox

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/random/randbulk"
	"github.com/lockstep/lockstep/variate"
)

// Generate returns the values that opts choose.
func Generate[T variate.Value](ctx context.Context, dev backend.Device, dist variate.Dist[T], opts variate.Options) ([]T, error) {
	return randbulk.Generate(ctx, launch, dev, dist, opts)
}

// GenerateInto fills dst with them, on its device.
func GenerateInto[T variate.Value](ctx context.Context, dst backend.Buffer[T], dist variate.Dist[T], opts variate.Options) error {
	return randbulk.GenerateInto(ctx, launch, dst, dist, opts)
}

// Batches yields them in constant memory, as backend.Batches does.
func Batches[T variate.Value](ctx context.Context, dev backend.Device, dist variate.Dist[T], opts variate.Options) iter.Seq2[[]T, error] {
	return randbulk.Batches(ctx, launch, dev, dist, opts)
}
