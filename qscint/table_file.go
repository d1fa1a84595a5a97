package qscint

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// OwnHDFactor has ReadTableFrom choose a table's magnification as ReadTable does.
const OwnHDFactor = -1

// programsHDFactor is fixed in the source of both Opticks and Simphony, which do not read it from the meta file.
const programsHDFactor = 20

// ReadTable reads Opticks' icdf.npy, f4 or f8. Its magnification is 20, as the programs take it, or 0 if
// the table has one row. If the icdf_meta.txt beside it has another hd_factor, the table's Warnings say so.
func ReadTable(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	defer file.Close()
	return ReadTableFrom(path, file, OwnHDFactor)
}

// ReadTableFrom is ReadTable for a file that is already open as source, and with a magnification
// of the caller's choice. With OwnHDFactor, the meta file beside path is still checked.
func ReadTableFrom(path string, source io.Reader, hdFactor int) (*Table, error) {
	r, err := npy.NewReader(path, source)
	if err != nil {
		return nil, err
	}
	var warnings []string
	hasTails := slices.Equal(r.Shape, npy.Shape{rowsWithTails, TableWidth, 1})
	switch {
	case !hasTails && !slices.Equal(r.Shape, npy.Shape{1, TableWidth, 1}):
		return nil, inputerr.Errorf("%s: shape: an emission table is (3, %d, 1) or (1, %[2]d, 1), not %v", path, TableWidth, r.Shape)
	case hdFactor != OwnHDFactor:
	case hasTails:
		hdFactor, warnings = programsHDFactor, checkHDFactor(path)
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
	table.warnings = warnings
	return table, nil
}

func checkHDFactor(path string) (warnings []string) {
	meta, err := npy.ReadMeta(path)
	if err != nil {
		return []string{fmt.Sprintf("the emission table's hd_factor was not checked: %v", err)}
	}
	text := meta.Get("hd_factor")
	if factor, _ := strconv.ParseFloat(text, 64); text == "" || factor == programsHDFactor {
		return nil
	}
	return []string{fmt.Sprintf("%s says hd_factor:%.40s, but Opticks and Simphony read every table with %d, and so does this replay: for a program that was changed, give the hd_factor yourself",
		npy.FindMeta(path), text, programsHDFactor)}
}
