package indextable

import (
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/files/npy"
)

// readArray reads Opticks' RINDEX.npy: rows of an energy or a wavelength and an index.
func readArray(r io.Reader, opts Options) (extract, error) {
	array, err := npy.NewReader("the array", r)
	if err != nil {
		return extract{}, err
	}
	shape := array.Shape
	switch {
	case len(shape) != 2 || shape[1] != 2:
		return extract{}, fmt.Errorf("shape: a table of refractive indices is (n, 2), not %v", shape)
	case shape[0] > maxRows:
		return extract{}, fmt.Errorf("shape: the table has more than %d rows", maxRows)
	case opts.Unit == "":
		return extract{}, fmt.Errorf("a .npy file has no header (Opticks saves energies in MeV), so %w", ErrUnit)
	}
	if err := opts.refuseMaterial(); err != nil {
		return extract{}, err
	}
	values, err := npy.Floats[float64](array)
	if err != nil {
		return extract{}, err
	}
	found := extract{origin: fmt.Sprintf("n is the second column, against the first in %s", opts.Unit)}
	for i := range int(shape[0]) {
		found.rows = append(found.rows, newRow(place{"row", i}, values[2*i], opts.Unit, values[2*i+1]))
	}
	return found, nil
}
