package dataset

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/layout"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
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

// Narrow turns a block of f8 into f4, in place.
func Narrow(block []byte, fields []Field) []byte {
	narrow := memview.As[uint32](block)
	for i, bits := range memview.As[uint64](block) {
		if fields[i%len(fields)].Kind.IsFloat() {
			narrow[i] = npy.NarrowFloat(bits)
		} else {
			narrow[i] = npy.NarrowInteger(bits)
		}
	}
	return block[:len(block)/2]
}

// PhotonID is the index of one photon, of f4 or f8.
func PhotonID(photon []byte) uint64 {
	if len(photon) == memview.Size[sphoton.Photon]() {
		return memview.As[sphoton.Photon](photon)[0].ID()
	}
	const identity, index = 13, 14
	wide := memview.As[uint64](photon)
	narrow := sphoton.Photon{Identity: npy.NarrowInteger(wide[identity]), Index: npy.NarrowInteger(wide[index])}
	return narrow.ID()
}

// CheckPhotons refuses a file that holds something else.
func (f *File) CheckPhotons() error {
	if !f.HoldsPhotons() {
		return inputerr.Errorf("%s: shape: photons are (n, 4, 4) of f4, not %v of %s", f.Path, f.Shape, f.Type)
	}
	return nil
}

// Photons is Blocks for a file that holds them.
func (f *File) Photons(ctx context.Context) iter.Seq2[[]sphoton.Photon, error] {
	if err := f.CheckPhotons(); err != nil {
		return inputerr.Sequence[[]sphoton.Photon](err)
	}
	return func(yield func([]sphoton.Photon, error) bool) {
		fields := PhotonFields()
		for block, err := range f.Blocks(ctx) {
			if f.Type == npy.F8 {
				block = Narrow(block, fields)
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
