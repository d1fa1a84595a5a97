package main

import (
	"fmt"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
)

// writeCounted writes so many photons, of which Cerenkov ones may have used up their tries. The parameters go into the meta file.
func (f *photonFlags) writeCounted(a *app, dev backend.Device, photons uint64, results iter.Seq2[qcerenkov.Result, error], parameters ...npy.Meta) error {
	var exhausted uint64
	batches := func(yield func([]sphoton.Photon, error) bool) {
		for r, err := range results {
			exhausted += r.Exhausted
			if !yield(r.Photons, err) {
				return
			}
		}
	}
	err := writeArray(f.cmd.Context(), a, f.out, array[sphoton.Photon]{
		header: photonHeader(photons), noun: "photons", maker: onDevice(dev.Info()), appendText: spellPhotons, batches: unlessEmpty(photons, batches),
		meta: func() npy.Meta {
			return runMeta(f.cmd, f.out.shard, dev.Info().String(), parameters...).With("exhausted", fmt.Sprint(exhausted))
		},
	})
	if err == nil && exhausted > 0 {
		a.warn("%d photons (%.2g%%) used up their 100 tries; as in Opticks they keep the last one, and may not be physical", exhausted, 100*float64(exhausted)/float64(photons))
	}
	return err
}
