package main

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

func TestAbsorbConforms(t *testing.T) {
	err := conformance.Check(t.Context(), conformance.Case{Kernel: "absorb", Run: func(c *conformance.Trial) error {
		photons, table := conformance.Output[sphoton.Photon](c, "photons", 100_000), conformance.Texture(c, len(lengths), 1, lengths, sampler)
		paths := conformance.Output[float32](c, "paths", photons.Len())
		return errors.Join(
			storch.GenerateInto(c.Context, photons, storch.DefaultSource(), storch.Options{}),
			absorb.Run(c.Context, c.Device, photons.Len(), absorbArgs{photons, paths, table, c.Rand.Uint64(), 2000, 225}))
	}})
	if errors.Is(err, conformance.ErrNotRun) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
