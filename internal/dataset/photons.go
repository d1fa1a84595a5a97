package dataset

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/layout"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
	"github.com/lockstep/lockstep/internal/photonwords"
	"github.com/lockstep/lockstep/sphoton"
)

// Field is one number of a record.
type Field struct {
	Name string
	Kind bitdiff.Kind
}

// PhotonWords is the number of fields in a photon.
const PhotonWords = 16

// PhotonFields lists them.
func PhotonFields() (fields []Field) {
	for _, leaf := range layout.Of[sphoton.Photon]().Leaves() {
		fields = append(fields, Field{leaf.Path, bitdiff.Kind(leaf.Type.Name)})
	}
	return fields
}

// Narrow turns a block of f8, of photons or else of plain numbers, into f4, in place.
func Narrow(block []byte, photons bool) []byte {
	if photons {
		narrow, wide := memview.As[sphoton.Photon](block), memview.As[photonwords.Wide](block)
		for i := range wide {
			narrow[i] = photonwords.Narrow(&wide[i])
		}
	} else {
		narrow := memview.As[float32](block)
		for i, v := range memview.As[float64](block) {
			narrow[i] = float32(v)
		}
	}
	return block[:len(block)/2]
}

// PhotonID is the index of one photon, of f4 or f8.
func PhotonID(photon []byte) uint64 {
	if len(photon) == memview.Size[sphoton.Photon]() {
		return memview.As[sphoton.Photon](photon)[0].ID()
	}
	narrow := photonwords.Narrow(&memview.As[photonwords.Wide](photon)[0])
	return narrow.ID()
}

// Photons is Blocks for a file that holds them.
func (f *File) Photons(ctx context.Context) iter.Seq2[[]sphoton.Photon, error] {
	if !f.HoldsPhotons() {
		return inputerr.Sequence[[]sphoton.Photon](inputerr.Errorf("%s: shape: photons are (n, 4, 4) of f4, not %v of %s", f.Path, f.Shape, f.Type))
	}
	return func(yield func([]sphoton.Photon, error) bool) {
		for block, err := range f.Blocks(ctx) {
			if f.Type == npy.F8 {
				block = Narrow(block, true)
			}
			if !yield(memview.As[sphoton.Photon](block), err) {
				return
			}
		}
	}
}

// EachPhoton visits them one by one.
func (f *File) EachPhoton(ctx context.Context, visit func(*sphoton.Photon)) error {
	for photons, err := range f.Photons(ctx) {
		if err != nil {
			return err
		}
		for i := range photons {
			visit(&photons[i])
		}
	}
	return nil
}
