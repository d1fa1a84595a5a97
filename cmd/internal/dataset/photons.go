package dataset

import (
	"context"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/photons/photonwords"
	"github.com/lockstep/lockstep/sphoton"
)

// PhotonWords is the number of fields in a photon.
const PhotonWords = 16

// PhotonType is a photon as a record, in a file of float32 or of float64.
func PhotonType(floats bitdiff.Kind) *npy.DType {
	integers := bitdiff.Uint32
	if floats == bitdiff.Float64 {
		integers = bitdiff.Uint64
	}
	record := &npy.DType{Name: floats.String() + " photons", Size: PhotonWords * floats.Size()}
	for word, leaf := range layout.Of[sphoton.Photon]().Leaves() {
		field := npy.Field{Name: leaf.Path, Offset: word * floats.Size(), Kind: integers}
		if photonwords.AreFloats()[word] {
			field.Kind = floats
		}
		record.Fields = append(record.Fields, field)
	}
	return record
}

// HasPhotonShape reports whether the file is float32 or float64 of shape (n, ..., 4, 4). Content says more.
func (f *File) HasPhotonShape() bool {
	isFloat := f.Type.Is(bitdiff.Float32) || f.Type.Is(bitdiff.Float64)
	return isFloat && len(f.Shape) >= 3 && slices.Equal(f.Shape[len(f.Shape)-2:], npy.Shape{4, 4})
}

// asPhotons views a block of such a file. One of float64 is narrowed in place.
func (f *File) asPhotons(block []byte) []sphoton.Photon {
	photons := memview.As[sphoton.Photon](block)
	if f.Type.Is(bitdiff.Float32) {
		return photons
	}
	wide := memview.As[photonwords.Wide](block)
	for i := range wide {
		photons[i] = photonwords.Narrow(&wide[i])
	}
	return photons[:len(wide)]
}

// RestoreIntegers makes 64-bit integers of those fields of float64 photons that were widened as floats.
func RestoreIntegers(block []byte) {
	areFloats := photonwords.AreFloats()
	wide := memview.As[photonwords.Wide](block)
	for i := range wide {
		for word, isFloat := range areFloats {
			if !isFloat {
				wide[i][word] = uint64(photonwords.Integer(wide[i][word]))
			}
		}
	}
}

// PhotonID is the index of one photon, of float32 or float64.
func PhotonID(photon []byte) uint64 {
	if len(photon) == memview.Size[sphoton.Photon]() {
		return memview.As[sphoton.Photon](photon)[0].ID()
	}
	narrow := photonwords.Narrow(&memview.As[photonwords.Wide](photon)[0])
	return narrow.ID()
}

// Photons is Blocks for a file that has their shape.
func (f *File) Photons(ctx context.Context) iter.Seq2[[]sphoton.Photon, error] {
	if !f.HasPhotonShape() {
		return inputerr.Sequence[[]sphoton.Photon](inputerr.Errorf("%s: shape: photons are (n, 4, 4) of float32, not %v of %s", f.Path, f.Shape, f.Type))
	}
	return func(yield func([]sphoton.Photon, error) bool) {
		for block, err := range f.Blocks(ctx, BlockBytes/f.Type.Size) {
			if !yield(f.asPhotons(block), err) {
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
