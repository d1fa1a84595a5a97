package qscint

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/npy"
)

// OwnHDFactor has ReadTableFrom choose a table's magnification as ReadTable does.
const OwnHDFactor = -1

// ReadTable reads Opticks' icdf.npy, f4 or f8. Its magnification is the hd_factor of
// the icdf_meta.txt beside it, or else 20; or 0 if the table has one row.
func ReadTable(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	defer file.Close()
	return ReadTableFrom(path, file, OwnHDFactor)
}

// ReadTableFrom is ReadTable for a file that is already open as source, and with a magnification
// of the caller's choice. With OwnHDFactor, the meta file is still looked for beside path.
func ReadTableFrom(path string, source io.Reader, hdFactor int) (*Table, error) {
	r, err := npy.NewReader(path, source)
	if err != nil {
		return nil, err
	}
	hasTails := slices.Equal(r.Shape, npy.Shape{rowsWithTails, TableWidth, 1})
	switch {
	case !hasTails && !slices.Equal(r.Shape, npy.Shape{1, TableWidth, 1}):
		return nil, inputerr.Errorf("%s: shape: an emission table is (3, %d, 1) or (1, %[2]d, 1), not %v", path, TableWidth, r.Shape)
	case hdFactor != OwnHDFactor:
	case hasTails:
		if hdFactor, err = readHDFactor(path); err != nil {
			return nil, err
		}
	default:
		hdFactor = 0
	}
	values, err := npy.Floats[float32](r)
	if err != nil {
		return nil, err
	}
	table, err := NewTable(values, hdFactor)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

func readHDFactor(path string) (int, error) {
	const usual = 20
	meta, err := npy.ReadMeta(path)
	text := meta.Get("hd_factor")
	if err != nil || text == "" {
		return usual, err
	}
	factor, err := strconv.ParseFloat(text, 64)
	if _, known := tails[int(factor)]; err != nil || !known || factor != float64(int(factor)) {
		return 0, inputerr.Errorf("%s: hd_factor: %.40q is not 20, 10 or 0", npy.FindMeta(path), text)
	}
	return int(factor), nil
}
