package qscint_test

import (
	"bytes"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qscint"
)

// save writes icdf.npy, with 400 + 100·r in all of row r.
func save(meta string, shape ...uint64) {
	var values []float64
	for i := range npy.Shape(shape).Count() {
		values = append(values, float64(400+100*(i/qscint.TableWidth)))
	}
	Must(0, os.WriteFile("icdf.npy", append(npy.Header{Type: npy.F8, Shape: shape}.Bytes(), memview.Bytes(values)...), 0o644))
	Must(0, os.WriteFile("icdf_meta.txt", []byte(meta), 0o644))
}

func readTable(hdFactor int) (*qscint.Table, error) {
	if hdFactor == qscint.OwnHDFactor {
		return qscint.ReadTable("icdf.npy")
	}
	return qscint.ReadTableFrom("icdf.npy", bytes.NewReader(Must(os.ReadFile("icdf.npy"))), hdFactor)
}

func TestTheMagnificationChoosesTheRows(t *testing.T) {
	t.Chdir(t.TempDir())
	uniforms := []float32{0.049999997, 0.05, 0.099999994, 0.1, 0.9, 0.90000004, 0.95, 0.95000005, 1}
	rowsBy := map[int][]float32{20: {1, 0, 0, 0, 0, 0, 0, 2, 2}, 10: {1, 1, 1, 0, 0, 2, 2, 2, 2}, 0: make([]float32, 9)}
	for _, c := range []struct {
		meta        string
		rows        uint64
		given, want int
		warns       bool
	}{
		{"", 3, qscint.OwnHDFactor, 20, false}, {"hd_factor:20.0", 3, qscint.OwnHDFactor, 20, false},
		{"name:LS\r\nHD_Factor: 10\r\n", 3, qscint.OwnHDFactor, 20, true}, {"hd_factor:0", 3, qscint.OwnHDFactor, 20, true}, {"hd_factor:x", 3, qscint.OwnHDFactor, 20, true},
		{"hd_factor:7", 3, 10, 10, false}, {"", 3, 0, 0, false}, {"hd_factor:20", 1, qscint.OwnHDFactor, 0, false},
	} {
		save(c.meta, c.rows, qscint.TableWidth, 1)
		table := Must(readTable(c.given))
		var rows []float32
		for _, u := range uniforms {
			rows = append(rows, (table.Wavelength(u)-400)/100)
		}
		if table.HDFactor() != c.want || !slices.Equal(rows, rowsBy[c.want]) || (table.Warnings() != nil) != c.warns {
			t.Errorf("%+v: the magnification is %d, and the rows are %v", c, table.HDFactor(), rows)
		}
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	read := func(hdFactor int) error {
		_, err := readTable(hdFactor)
		return err
	}
	Refused(t, read(qscint.OwnHDFactor), "icdf.npy")
	save("hd_factor:7", 3, qscint.TableWidth, 1)
	Refused(t, read(5), "icdf.npy: hd_factor: 5")
	save("", 1, qscint.TableWidth, 1)
	Refused(t, read(20), "icdf.npy: hd_factor: 20 needs a table of 3 rows")
	save("", 3, qscint.TableWidth, 4)
	Refused(t, read(20), "icdf.npy: shape", "(3, 4096, 4)")

	values := make([]float32, 3*qscint.TableWidth)
	values[qscint.TableWidth+5] = float32(math.NaN())
	_, err := qscint.NewTable(values, 20)
	Refused(t, err, "value 5 of row 1 is NaN")
}
