package record

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/sphoton"
)

// sample is a recorded photon, against which other settings are tried.
type sample struct {
	id     uint64
	photon sphoton.Photon
}

// mostSamples is of each kind.
const mostSamples = 64

func withSample(samples []sample, id uint64, p *sphoton.Photon) []sample {
	if len(samples) == mostSamples {
		return samples
	}
	return append(samples, sample{id, *p})
}

// Fits reports whether e gives every photon of a sample as it was recorded, with the seed, offset and event of opts.
func (r *Report) Fits(ctx context.Context, e *event.Event, opts event.Options) (bool, error) {
	for _, s := range slices.Concat(r.odd, r.usual) {
		opts.First, opts.Count = s.id, 1
		made, err := e.Generate(ctx, opts)
		if err != nil || !sameBits(&made.Photons[0], &s.photon) {
			return false, err
		}
	}
	return true, nil
}
