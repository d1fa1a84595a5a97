package qcerenkov

import (
	"cmp"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// genstepFile is a genstep.npy whose header has been checked.
type genstepFile struct {
	*npy.Reader
	count int
}

func openGensteps(name string, source io.Reader) (*genstepFile, error) {
	r, err := npy.NewReader(name, source)
	if err != nil {
		return nil, err
	}
	axes := len(r.Shape)
	if axes < 2 || axes > 3 || !slices.Equal(r.Shape[axes-2:], npy.Shape{6, 4}) {
		return nil, inputerr.Errorf("%s: shape: gensteps are (n, 6, 4), not %v", name, r.Shape)
	}
	if r.Type == npy.F8 {
		return nil, inputerr.Errorf("%s: descr: f8 cannot hold a genstep's integer fields, whose bits lie in place of f4 values: use the original f4 file", name)
	}
	return &genstepFile{r, int(r.DataBytes()) / memview.Size[Genstep]()}, r.CheckFloats()
}

// blocks yields all the gensteps. A block is valid until the next.
func (f *genstepFile) blocks() iter.Seq2[[]Genstep, error] {
	return func(yield func([]Genstep, error) bool) {
		room := make([]Genstep, min(f.count, blockGensteps))
		for block, err := range f.Blocks(memview.Bytes(room)) {
			if !yield(memview.As[Genstep](block), err) {
				return
			}
		}
	}
}

// ReadGensteps reads a .npy file of shape (n, 6, 4), with rows of any gentype.
// ReadEvent takes half the memory, if only the photons are wanted.
func ReadGensteps(path string) ([]Genstep, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	defer source.Close()
	return ReadGenstepsFrom(path, source)
}

// ReadGenstepsFrom is ReadGensteps for a file that is already open as source.
func ReadGenstepsFrom(name string, source io.Reader) ([]Genstep, error) {
	file, err := openGensteps(name, source)
	if err != nil {
		return nil, err
	}
	values, err := npy.Floats[float32](file.Reader)
	return memview.As[Genstep](values), err
}

// ReadBand gives the shortest and longest wavelength at which the gensteps of a
// genstep.npy make Cerenkov light: the band for their Material. It is zero if
// they make none. Errors call the file name.
func ReadBand(name string, r io.Reader) ([2]float64, error) {
	file, err := openGensteps(name, r)
	if err != nil {
		return [2]float64{}, err
	}
	var band [2]float64
	for block, err := range file.blocks() {
		if err != nil {
			return [2]float64{}, err
		}
		band = widened(band, block)
	}
	return band, nil
}

// Band is ReadBand for gensteps in memory.
func Band(gensteps []Genstep) [2]float64 { return widened([2]float64{}, gensteps) }

func widened(band [2]float64, gensteps []Genstep) [2]float64 {
	for i := range gensteps {
		g := &gensteps[i]
		shortest, longest := float64(g.Wavelength[0]), float64(g.Wavelength[1])
		if g.makesLight() && 0 < shortest && shortest <= longest { // an Event refuses the others
			band = [2]float64{min(cmp.Or(band[0], shortest), shortest), max(band[1], longest)}
		}
	}
	return band
}
