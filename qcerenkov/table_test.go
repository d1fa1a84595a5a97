package qcerenkov_test

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
)

//go:embed testdata/tables
var tables embed.FS

func readTable(text string, unit qcerenkov.Unit) ([]qcerenkov.IndexSample, error) {
	table, err := qcerenkov.ReadIndex(strings.NewReader(text), qcerenkov.IndexOptions{Unit: unit})
	return table.Samples, err
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	want := []qcerenkov.IndexSample{{Wavelength: 250, Index: 1.4}, {Wavelength: 500, Index: 1.35}}
	for _, text := range []string{
		"2024 run\nTemperature,20.5\nnm,n\n250,1.4\n500,1.35\n",
		"wavelength_nm,n\n250,1.4\n500,1.35\n",
		"Water, 250 to 500 nm\n250 1.4\n500 1.35\n",
		"Refractive index wavelength dependence\n# nm\n250 1.4\n500 1.35\n",
		"wavelength (nm),water (20 C)\n250,1.4\n500,1.35\n",
		"wavelength (nm),K9\n250,1.4\n500,1.35\n",
		"wavelength (nm),n at 589 nm\n250 , 1.4\n500 , 1.35,\n",
		"Wavelength, µm\tn\n0.25\t1.4\n0.5\t1.35\n",
		"wavelength (nm)\tn\n250\t\t1.4\n500\t\t1.35\n",
		"wavelength (nm)\tk\tn\n250\t\t1.4\n500\t0\t1.35\n",
		"wavelength (nm),k,n\n250,,1.4\n500,0,1.35\n",
		"| wl (nm) | n | k |\n|---|---|---|\n| 250 | 1.4 | 0 |\n| 500 | 1.35 | 0 |\n",
		"wavelength in nm group index refractive index\n250 1.5 1.4\n500 1.4 1.35\n",
		"index,wavelength (nm),energy (eV),n(λ),n error,absorption length (mm)\n3,250,,1.4,0.1,5\n9,500,2.48,1.35,0.1,6\n",
		"material wl/nm n note\nwater 250 1,4 very far UV\nwater 500 1,35\n",
		"wl (nm),Water n(λ)\n250,1.4\n500,1.35\n", "wl (nm),n (k=0)\n250,1.4\n500,1.35\n", "wl (nm),n (C)\n250,1.4\n500,1.35\n", "wl (nm),K-PBK40\n250,1.4\n500,1.35\n",
		"wl (nm),n',n''\n250,1.4,0\n500,1.35,0\n", "Wavelength, µm,n\n0.25,1.4\n0.5,1.35\n", "name,wl (nm),n_water,T\nh,250,1.4,20\ng,500,1.35,20\n",
		"# wavelength (nm) and refractive index n(lambda)\n250 1.4\n500 1.35\n", "# n(lambda), lambda in nm\n250 1.4\n500 1.35\n",
		"# Refractive index, wavelength in nm\n250,1.4\n500,1.35\n", "# from <materials> and RINDEX_value1: in nm\n250,1.4\n500,1.35\n",
		"n,wl (nm),N\n1.4,250,1\n1.35,500,2\n", "n,wl (nm),\n1.4,250,0\n1.35,500,1\n", "wl,n,k,T\nnm,-,-,Celsius\n250,1.4,0,20\n500,1.35,0,20\n",
		"\"wl\",\"n\",\"note\"\n# nm\n250,1.4,\"two\n300,1.9,\"\"lines\"\"\"\n500,1.35,1\" cell\n",
		"# water\nwl (nm),n\n250,1.4\n\n# water\nWL (NM),N\n500,1.35\n", "wl (nm),n\n250,1.4\n# a remark\n500,1.35 #2 of 3\nwl (nm),n\n",
		",Group,Phase\nwl (nm),index,index\n250,1.5,1.4\n500,1.4,1.35\n", "material,wl (nm),n\noil #1,250,1.4 # from #3\noil #1,500,1.35\n",
		"material,nm,n\nwater,250,1.4 # 2 runs\nwater,500,1.35 #ok\n", "nm,n,material\n250,1.4,water # 20 C\n500,1.35,water\n", "# material: water\nnm n\n250 1.4 # 1.41 in a book\n500 1.35 #ok\n",
		"# blue\nnm,n,material\n250,1.4,ice\n# green\nnm,n,material\n500,1.35,ice\n",
		"wl,n\nnm,-\n250,1.4\nwl,n\nnm,-\n500,1.35\n",
		"material,nm,n\nglac\u00e9,250,1.4\nglace\u0301,500,1.35\n", "# um\nn\t# wl\n1.4\t0.25\n1.35\t0.5\n", "N,nm,n\n1.0,250,1.4\n2.0,500,1.35\n", "Water, group index removed\nnm,n\n250,1.4\n500,1.35\n",
		"wl (nm),n,material\n250,1.4,water # measured\n500,1.35,water\n", "\"# by hand, in nm\",\n250,1.4\n500,1.35\n",
		",wl (nm),water\n0,250,1.4\n1,500,1.35\n",
		"nm,n\n10,-1\n20,1\n20,2\n250,1.4\n250,1.4\n500,1.35\n5000,\n",
		"data:\n- type: Tabulated N\n  data: |\n    0.25 1.4\n    0.5 1.35\n",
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
		"wl (nm) water n k\n300 1.3 1.5\n700 1.3 1.5": "no header", "wl (nm) n group n phase\n300 1.4 1.3\n700 1.4 1.3": "no header",
		"wl (nm),Fused silica,N-BK7\n300,1.4,1.5\n700,1.4,1.5": "could each be", "wl (nm),no,n_e\n300,1.4,1.5\n700,1.4,1.5": "could each be",
		"# refractive index, photon energy in eV\n1.77 1.53\n3.1 1.55": "may be a title", "wl (nm) n\n300 1.4\n400 1.3\nT=300 K\n500 1.3": "line 4",
		"wl (nm),n\n200,1.39*\nUV region\n300,1.349\n400,1.339": "line 2 above it", "wl (nm),n\n300,1.4\n400,1.3\nSource: a book": "start it with #",
		"# slit in nm\nfrequency THz,n\n430,1.3\n600,1.4": "not in a unit", "material,nm,n\n1,250,1.4\n1,300,1.4\n2,600,1.5": `rows of "1", "2"`,
		strings.Repeat("wavelength 1 of 2 is fine\n", 99999):                                                        "is this a table?",
		strings.Replace(gdml("2 1 3 1"), "</define>", `<matrix name="R" coldim="2" values="2 2 3 2"/></define>`, 1): "defined twice",
		"material,wl (nm),n\nice,250,n/a\nice,400,1.4\nice,500,1.3":                                                 `line 2 above it`, "E (GeV),n\n2e-9,x\n3e-9,1.4\n4e-9,1.3": `line 2 above it`,
		"wl (nm),n,note\n250,1.4,\"open\n500,1.3,x":                    "line 2: a quoted cell is not closed",
		"wl (nm),k,n\n250,0,\n400,0,1.4\n500,0,1.3":                    `line 2: column 3 ("n") is empty`,
		"wl (nm) n n_g note\n250 1.4 1.5 a\n400 1.45 b\n500 1.3 1.4 c": "line 3: 3 cell(s)",
		"wl (nm),n_o,n_e\n250,1.4,1.5\n500,1.3,1.4":                    `"n_o", "n_e" could each be`,
		"wl (nm),water,n_g\n250,1.4,1.5\n500,1.3,1.4":                  "no column is named n",
		"wl (nm),E (eV)\n250,4.96\n500,2.48":                           "no refractive index", "wl (nm),abslen_m\n250,4\n500,2": "no refractive index",
		"wl,absorption\nnm,1/cm\n250,4\n500,2": "no refractive index", "N,wl (nm)\n1,250\n2,500": "no refractive index",
		"wl (nm),E (eV),n\n250,2,1.4\n500,3,1.3":    "give different wavelengths",
		"Photons below 6 eV\nx,n\n0.3,1.4\n0.5,1.3": "unit is needed", "# in eV\nwavelength,n\n0.3,1.4\n0.5,1.3": "cannot be in eV",
		"# fit in nm\nwavelength (m),n\n3e-7,1.4\n5e-7,1.3": "not in a unit that is read",
		"nm,n\n300,1.4\n5000,1.3\n600,1.3\n700,1.3":         "line 4: 600 is out of order", "nm,n\n300,1.4\n700,1.3\n900,1.3\n900,1.4": "line 4: 900 is given twice",
		"material,nm,n\nice,250,1.4\nice,500,1.3\noil,600,1.5": `rows of "ice", "oil"`, "PK\x03\x04": ".npz",
		"DATA:\n- type: formula 10\n": "numbered 1 to 9", "DATA:\n- type: formula 1\n  coefficients: 1": "wavelength_range",
		"DATA:\n- type: formula 2\n  wavelength_range: 0.3 0.7\n  coefficients: 0 1 0.25": "by formula 2",
		"DATA:\n- type: tabulated nk\n  data: |\n    0.3 1.4 0\n    0.4 0\n    0.5 1.3 0": "line 5: 2 numbers",
		"DATA:\n- type: tabulated n\n- type: formula 1":                                   "more than once", "DATA:\n- type: [": "yaml",
		gdml("2*eV RI_oil 3*eV 1.5"): `expression "RI_oil"`, gdml("hc/400 1.4 3*eV 1.5"): `expression "hc/400"`, gdml("400*nm 1.4 500*nm 1.5"): `expression "400*nm"`,
		gdml("2*eV 1.4 3*eV"): "3 values", gdml("2*eV 1.4 3*eV 1.5")[:99]: "GDML", "<gdml>&materials;</gdml>": "other files",
		"wl (nm),n,material\n300,1.5,oil #A\n400,1.4,oil #B": `"oil #A", "oil #B"`, "wl (nm) n material\n300 1.5 #1\n400 1.4 #2": `"#1", "#2"`,
		"wl (nm) n material\n300 1.5 light oil\n400 1.4 light wax": `"light oil", "light wax"`, "wl (nm),n,material\n300,1.5,\"a # x\"\n400,1.4,\"a # y\"": `"a # x", "a # y"`,
		"# ice\n# nm n\n300 1.3\n400 1.3\n# oil\n# nm n\n500 1.5": "another table", "nm,n\n300,1.3\n900,1.3\nOil\nnm,n\n1000,1.5": "another table",
		"nm,n # ice\n300,1.3\nnm,n # oil\n500,1.5": "another table", "# nm,n_ice\n300,1.3\n# nm,n_oil\n500,1.5": "another table",
		"material,nm,n\noil #old,300,1.5\noil #new,400,1.4": `"oil #old", "oil #new"`, "material,nm,n\nice,250,1.4 x 2 3\nice,400,1.4\nice,500,1.3": "line 2 above it",
		"# ,Group (20 C),Phase\nnm,index,ratio\n300,1.44,1.349\n400,1.39,1.339": "no column is named n", `<matrix name="A_RINDEX_IMAG"/><matrix name="Color_Index"/>`: "no matrix is named as",
		"nm,group index\n300,1.44\n400,1.39": "no column is named n", "wavelength,Group\nlambda (nm),index\n300,1.44\n400,1.39": "no column is named n",
		"   Group Phase\nnm index ratio\n300 1.44 1.349\n400 1.39 1.339": "no column is named n",
		`<matrix name="A_RINDEX"/><matrix name="RINDEX__B"/>`:            `"A_RINDEX", "RINDEX__B"`, `<matrix name="GROUPVEL"/><matrix name="IMAGINARYRINDEX"/>`: "no matrix is named as",
		gdml("2 1.4 3 1.5"): "seem to be in eV", "DATA:\n- type: formula 4\n  wavelength_range: 0.3 0.7\n  coefficients: 2 0.1 2": "has 2 of its 4",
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
	for _, path := range Must(fs.Glob(tables, "testdata/tables/*")) {
		f.Add(string(Must(tables.ReadFile(path))))
	}
	f.Add(gdml("2*eV 1.4 3e-6 1.5"))
	f.Add("# um\nwl,n\n0.25,1.4\n0.5,1.35\n")
	f.Add("title\n\"E (eV)\";n;k\n2;1,4;0\n3;1,5;0\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, opts := range []qcerenkov.IndexOptions{{}, {Unit: "MeV"}, {Material: "water"}} {
			table, err := qcerenkov.ReadIndex(strings.NewReader(text), opts)
			if err != nil {
				Refused(t, err)
			} else if _, err := qcerenkov.NewMaterial(table.Samples, [2]float64{100, 200}); err != nil || strings.Contains(table.Summary, "\n") {
				t.Errorf("%v was read, but: %v", table, err)
			}
		}
	})
}

func gdml(values string) string {
	return `<gdml><define><matrix name="R" coldim="2" values="` + values + `"/></define><material name="Oil"><property name="RINDEX" ref="R"/></material></gdml>`
}

// resavings gives a file as other people would have saved or typed it.
func resavings(name, text string) map[string]string {
	all := map[string]string{"as it is": text}
	if strings.HasSuffix(name, ".npy") {
		return all
	}
	separators := map[string]string{"": text}
	switch filepath.Ext(name) {
	case ".csv":
		for _, by := range []string{";", "\t", " ", "   ", "|", ", "} {
			separators[by] = strings.ReplaceAll(text, ",", by)
		}
		separators["decimal commas"] = strings.NewReplacer(",", ";", ".", ",").Replace(text)
		if !strings.Contains("\n"+text, "\n#") {
			separators["quoted"] = `"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(strings.TrimSpace(text)) + `"`
		}
	case ".txt":
		for _, by := range []string{",", ";", "\t", " "} {
			separators[by] = regexp.MustCompile(` +([^(])`).ReplaceAllString(text, by+"$1")
		}
	case ".yml", ".gdml", ".xml":
		for _, by := range []string{", ", "\t", ";"} {
			separators[by] = regexp.MustCompile(`([\dV]) (\d)`).ReplaceAllString(text, "$1"+by+"$2")
		}
	}
	for by, text := range separators {
		for how, changed := range map[string]string{
			"plain": text, "upper": strings.ToUpper(text), "lower": strings.ToLower(text),
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\uFEFF" + text,
			"empty rows":  "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
			"title":       "Refractive index of a liquid at 20 C, run 3 of 2024\n" + text,
			"short title": "Index, measured\n\n" + text,
		} {
			all[fmt.Sprintf("%q, %s", by, how)] = changed
		}
	}
	return all
}

// The counts are those of a track of 100 mm at β = 0.99, on the same numbers in a clean table.
func TestEveryKindOfTableHoweverItIsSaved(t *testing.T) {
	type options = qcerenkov.IndexOptions
	for _, c := range []struct {
		files   string
		opts    options
		photons uint32
		refusal string
	}{
		{files: "group-index-first.csv row-number-first.csv pandas.csv units-row.csv blanks.txt text-columns.csv", photons: 3771},
		{files: "two-materials.csv", refusal: `"n_acrylic", "n_water"`},
		{files: "two-materials.csv", opts: options{Material: "n_water"}, photons: 3771},
		{files: "two-materials.csv text-columns.csv", opts: options{Material: "Water"}, photons: 3771},
		{files: "two-materials.csv materials.gdml text-columns.csv nk.yml", opts: options{Material: "ice"}, refusal: `material: "ice"`},
		{files: "not-an-index.csv k-header.csv only-k.yml", refusal: "there is no refractive index in it"},
		{files: "empty-cell.csv", refusal: "line "},
		{files: "nk.yml n-then-key.yml infrared-repeat.csv", photons: 3811},
		{files: "infrared-repeat.csv", opts: options{Band: [2]float64{300, 3000}}, refusal: "given twice"},
		{files: "unit-in-citation.yml", photons: 4220},
		{files: "formula-and-k.yml", photons: 4909},
		{files: "star-ev.txt star-ev-joined.txt gev.csv", photons: 4008},
		{files: "star-ev.txt gev.csv nk.yml", opts: options{Unit: "nm"}, refusal: "nm was given"},
		{files: "RINDEX.npy", opts: options{Unit: "MeV"}, photons: 4008},
		{files: "RINDEX.npy", refusal: "unit is needed"},
		{files: "materials.gdml", refusal: `"Oil", "Water"`},
		{files: "materials.gdml", opts: options{Material: "Oil"}, photons: 4008},
		{files: "materials.gdml", opts: options{Material: "Water"}, photons: 3130},
		{files: "matrices-wrong-one.xml matrices-first-row.xml", photons: 4086},
		{files: "matrices-wrong-one.xml matrices-first-row.xml", opts: options{Material: "Glass"}, photons: 4086},
		{files: "matrices-wrong-one.xml", opts: options{Material: "Glass_RINDEX"}, photons: 4086},
		{files: "matrices-wrong-one.xml", opts: options{Material: "ice"}, refusal: `"ice" is not among the matrices`},
		{files: "root-gev.gdml", opts: options{Unit: "GeV"}, photons: 5865},
		{files: "root-gev.gdml", refusal: "seem to be in GeV"},
		{files: "short-formula.yml", refusal: "has 1 of its 2 coefficients"},
		{files: "hash-in-material.csv", refusal: `"oil #1", "oil #2"`},
		{files: "hash-in-material.csv", opts: options{Material: "oil #2"}, photons: 1131},
		{files: "two-blocks.csv", refusal: `repeats the header with the title "acrylic"`},
		{files: "two-row-header.csv", refusal: "column"},
		{files: "optics.ratdb", refusal: "RATDB table, which is not read: give"},
	} {
		for name := range strings.FieldsSeq(c.files) {
			original := string(Must(tables.ReadFile("testdata/tables/" + name)))
			want, _ := qcerenkov.ReadIndex(strings.NewReader(original), c.opts)
			for how, text := range resavings(name, original) {
				got, err := qcerenkov.ReadIndex(strings.NewReader(text), c.opts)
				refused := errors.Is(err, backend.ErrInvalid) && strings.Contains(strings.ToLower(err.Error()), strings.ToLower(c.refusal))
				if c.refusal != "" && !refused || c.refusal == "" && (err != nil || !slices.Equal(got.Samples, want.Samples)) {
					t.Errorf("%s, %s, with %+v: got %.200v, %v", name, how, c.opts, got.Summary, err)
				}
			}
			if c.refusal == "" && want.Samples != nil {
				track := Must(Must(qcerenkov.NewMaterial(want.Samples, [2]float64{})).Gensteps(qcerenkov.Track{Beta: 0.99, Length: 100}))
				if track[0].NumPhoton != c.photons {
					t.Errorf("%s gives %d photons, want %d", name, track[0].NumPhoton, c.photons)
				}
			}
		}
	}
}

func TestPhotonsOfAFastTrackByIncludedAndROOTFiles(t *testing.T) {
	for name, want := range map[string]uint32{"matrices-wrong-one.xml": 415, "matrices-first-row.xml": 415, "root-gev.gdml": 590} {
		opts := qcerenkov.IndexOptions{}
		if name == "root-gev.gdml" {
			opts.Unit = "GeV"
		}
		table := Must(qcerenkov.ReadIndex(Must(tables.Open("testdata/tables/"+name)), opts))
		track := Must(Must(qcerenkov.NewMaterial(table.Samples, [2]float64{})).Gensteps(qcerenkov.Track{Beta: 1, Length: 10}))
		if track[0].NumPhoton != want {
			t.Errorf("%s gives %d photons, want %d", name, track[0].NumPhoton, want)
		}
	}
}

func TestTheNineFormulas(t *testing.T) {
	const l = 0.5 // µm
	retro := 0.1 + 0.2*l*l/(l*l-0.01) + 0.03*l*l
	herzberger := 1 / (l*l - 0.028)
	var all []string
	for formula, want := range map[string]float64{
		"1: 0.1 1 0.1 0.5 10":                      math.Sqrt(1.1 + l*l/(l*l-0.01) + 0.5*l*l/(l*l-100)),
		"1: 0.1 0 0.5 1 0 0":                       math.Sqrt(2.1), // an absent term at its pole, and one that is cut short
		"2: 0.1 1 0.01 0.5 100":                    math.Sqrt(1.1 + l*l/(l*l-0.01) + 0.5*l*l/(l*l-100)),
		"3: 2 0.1 2 0.01 -2.5":                     math.Sqrt(2 + 0.1*l*l + 0.01*math.Pow(l, -2.5)),
		"4: 2 0.1 1.9 0.2 2 0.3 2 9 1.5 0.01 3":    math.Sqrt(2 + 0.1*math.Pow(l, 1.9)/(l*l-0.04) + 0.3*l*l/(l*l-27) + 0.01*l*l*l),
		"5: 1.3 0.01 -2 0.001 -4":                  1.3 + 0.01/(l*l) + 0.001/(l*l*l*l),
		"6: 0.001 0.05 238 0.002 57":               1.001 + 0.05/(238-4) + 0.002/(57-4),
		"7: 1.5 0.01 0.001 -0.002 0.0003 -0.00004": 1.5 + 0.01*herzberger + 0.001*herzberger*herzberger - 0.002*l*l + 0.0003*math.Pow(l, 4) - 0.00004*math.Pow(l, 6),
		"8: 0.1 0.2 0.01 0.03":                     math.Sqrt((1 + 2*retro) / (1 - retro)),
		"9: 2 0.02 0.03 0.04 0.8 0.9":              math.Sqrt(2 + 0.02/(l*l-0.03) + 0.04*(l-0.8)/((l-0.8)*(l-0.8)+0.9)),
	} {
		number, coefficients, _ := strings.Cut(formula, ":")
		table := Must(readTable("DATA:\n  - type: formula "+number+"\n    wavelength_range: 0.3995 0.6\n    coefficients:"+coefficients, ""))
		if got := table[101]; len(table) != 202 || got.Wavelength != 500 || math.Abs(got.Index-want) > 1e-13 {
			t.Errorf("formula %s gives %v of %d rows, want %v", formula, got, len(table), want)
		}
		sum := sha256.Sum256(memview.Bytes(table))
		all = append(all, fmt.Sprintf("%x", sum))
	}
	// The bits are the same on every architecture, and in every release.
	slices.Sort(all)
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(all, "")))); got != "b3f0a58dd08bed9fda6445b3c8b529f3fec6fceaef27fe20da783320543919d8" {
		t.Errorf("the tables' digest is %s", got)
	}
}

func TestOnlyFaultsThatCannotMatterArePassedOver(t *testing.T) {
	table := Must(qcerenkov.ReadIndex(strings.NewReader("nm,n\n300,1.4\n850,1.3\n900,1.3\n890,1.2\n950,x\n1000,1.2"), qcerenkov.IndexOptions{}))
	want := `n is column 2 ("n"), against column 1 ("nm") in nm; it covers 300 to 1000 nm; 2 faulty row(s) outside 60 to 820 nm were passed over, such as line 5: 890 is out of order`
	if len(table.Samples) != 4 || !strings.HasPrefix(table.Summary, want) {
		t.Errorf("got %v", table)
	}
}

func ExampleReadIndex() {
	const file = "wavelength (nm),n_acrylic,n_water\n300,1.52,1.349\n700,1.49,1.331\n"
	_, err := qcerenkov.ReadIndex(strings.NewReader(file), qcerenkov.IndexOptions{})
	fmt.Println(errors.Is(err, qcerenkov.ErrMaterial))

	table, err := qcerenkov.ReadIndex(strings.NewReader(file), qcerenkov.IndexOptions{Material: "water"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Summary)
	// Output:
	// true
	// n is column 3 ("n_water"), against column 1 ("wavelength (nm)") in nm; it covers 300 to 700 nm
}
