package qcerenkov_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
	. "github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
)

func readTable(text string, unit qcerenkov.Unit) ([]qcerenkov.IndexSample, error) {
	return qcerenkov.ReadIndexTable(strings.NewReader(text), unit)
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	want := []qcerenkov.IndexSample{{Wavelength: 250, Index: 1.4}, {Wavelength: 500, Index: 1.35}}
	for _, text := range []string{
		"2024 run\nTemperature,20.5\nnm,n\n250,1.4\n500,1.35\n",
		"wavelength_nm,n\n250,1.4\n500,1.35\n",
		"\uFEFFWater at 20 C\r\n\r\n\"WAVELENGTH (NM)\";\"N\"\r\n500;1,35\r\n;\r\n250;1,4\r\n",
		"# units are µm\n# wl\tn\n0.25\t1.4\n0.5\t1.35 # measured\n",
		"wavelength (nm)   index\r  250   1,4\r  500   1,35\r",
		"n, k, wl [microns]\n1.4, 0, 0.25\n1.35, 0, 0.5\n",
		"# n nm\n1.4 250\n1.35 500\n",
		",nm,n,\n,250,\"1,4\",\n,500,\"1,35\",\n",
		"# um\nwl,n\n0.25,1.4\n0.5,1.35\n\nwl,k\n0.25,1e-7\n",
		string(memview.Bytes(utf16.Encode([]rune("\uFEFFnm\tn\n250\t1.4\n500\t1.35\n")))),
	} {
		if got, err := readTable(text, ""); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, got := range [][]qcerenkov.IndexSample{Must(readTable("E/eV n\n2 1.35\n4 1.4", "")), Must(readTable("2e-6 1.35\n4e-6 1.4", "MEV"))} {
		if math.Abs(got[0].Wavelength-309.9605) > 1e-4 || got[0].Index != 1.4 {
			t.Errorf("got %v", got)
		}
	}
}

func TestAmbiguousTablesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"250,1.4\n500,1.35": "unit is needed", "# nm or eV\nx,y\n250,1.4\n500,1.35": "unit is needed", "meV,n\n250,1.4\n500,1.35": "unit is needed",
		"nm,n\n250,1.4x\n500,1.35\n600,1.3": `"250,1.4x", is not a row`, "nm,n\n250,1.4\n500,1.35\n400,1.3": "line 4: 400 is out of order",
		"nm,n\n250,1,4\n500,1,35": "3 columns", "nm;n\n250;1.4\n1,000;1.3": "mixes points and commas", "nm,n\n250,1.4\n250,1.5": "twice",
		"nm,n\n250,-1\n500,1": "refractive index -1", "nm,n\n250,1.4": "at least 2 rows", "nm,n\n250,\n400,1.4\n500,1.3": "not a row",
		"nm,n\nn/a,1.5\n400,1.4\n500,1.3": "not a row", "nm,n\n300,1.5\n#N/A,1.4\n500,1.3": `line 3: "#N/A"`,
		"# nm\n1.4 250\n1.35 500": "column 1 was read as nm and column 2 as n", "# um\n1.4 0.2\n1.3 0.3\n1.3 0.4": "swapped",
	} {
		_, err := readTable(text, "")
		Refused(t, err, cause)
	}
	_, err := readTable("nm,n\n250,1.4\n500,1.35", qcerenkov.ElectronVolt)
	Refused(t, err, "the header says nm")
}

func FuzzIndexTable(f *testing.F) {
	f.Add("# um\nwl,n\n0.25,1.4\n0.5,1.35\n")
	f.Add("title\n\"E (eV)\";n;k\n2;1,4;0\n3;1,5;0\n")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := readTable(text, "")
		if err != nil {
			Refused(t, err)
		} else if _, err := qcerenkov.NewMaterial(table, [2]float64{100, 200}); err != nil {
			t.Errorf("%v was read, but: %v", table, err)
		}
	})
}

func TestOpticksFiles(t *testing.T) {
	write := func(element npy.Type, shape ...uint64) string {
		path, header := filepath.Join(t.TempDir(), "bnd.npy"), npy.Header{Type: element, Shape: shape}
		Must(0, os.WriteFile(path, append(header.Bytes(), make([]byte, int(header.Shape.Count())*element.Size())...), 0o644))
		return path
	}
	_, err := qcerenkov.ReadGensteps(write(npy.F8, 2, 6, 4))
	Refused(t, err, "f8 cannot hold")
	_, err = qcerenkov.ReadGensteps(write(npy.F4, 2, 4, 4))
	Refused(t, err, "(n, 6, 4)")
	if got := Must(qcerenkov.ReadMedia(write(npy.F8, 1, 4, 2, 39, 4))).Domain(); got != (qcerenkov.Domain{Low: 60, Step: 20}) {
		t.Errorf("got %v", got)
	}
	odd := write(npy.F4, 1, 4, 2, 50, 4)
	_, err = qcerenkov.ReadMedia(odd)
	Refused(t, err, "domain_low", "bnd_meta.txt")
	Must(0, os.WriteFile(npy.MetaPath(odd), []byte("Domain_Low: 200\r\ndomain_step:2.5\r\n"), 0o644))
	if got := Must(qcerenkov.ReadMedia(odd)).Domain(); got != (qcerenkov.Domain{Low: 200, Step: 2.5}) {
		t.Errorf("got %v", got)
	}
}
