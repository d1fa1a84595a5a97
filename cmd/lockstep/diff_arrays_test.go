package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

func TestDiffOfTheCases(t *testing.T) {
	t.Chdir("testdata/diff")
	expect(t, 0, "diff half-a.npy half-b.npy", "equal: 3 values")
	for _, tolerance := range []string{"", "--ulp 9", "--rel 1", "--abs 1e308"} {
		expect(t, exitDifferent, "diff overflow-a.npy overflow-b.npy "+tolerance, "+Inf (0x7f800000) against 1e+300")
	}
	expect(t, exitDifferent, "diff big-int-a.npy big-int-b.npy --json", `"worst_abs": 10,`)
	expect(t, exitDifferent, "diff big-int-a.npy big-int-b.npy --rel 1", "10 apart", "integers are compared exactly")
	expect(t, 0, "diff poses-a.npy poses-next.npy --ulp 2", "within tolerance: 6400 values")
	expect(t, exitDifferent, "diff poses-a.npy poses-broken.npy --stat", "value")
	expect(t, exitDifferent, "diff poses-a.npy poses-broken.npy", "index (0, 3, 2)")
	expect(t, exitBadInput, "diff poses-a.npy poses-next.npy --ignore time", "not those of photons")
}

func TestWhatIsNotPhotonsGetsTheVerdictOfPlain(t *testing.T) {
	scratch(t)
	pose := []float32{0, 1, 0, 5, -1, 0, 0, 6, 0, 0, 1, 420, 0, 0, 0, 1}
	padded := append(slices.Clone(pose[:12]), 0, 0, 0, 0)
	for _, matrix := range [][]float32{pose, padded, make([]float32, 16), slices.Repeat([]float32{1e-42}, 16)} {
		values := slices.Repeat(matrix, 120)
		writeNPY("a.npy", npy.F4, values, 40, 3, 4, 4)
		values[7] = math.Nextafter32(values[7], 9)
		writeNPY("b.npy", npy.F4, values, 40, 3, 4, 4)
		for options, status := range map[string]int{"": exitDifferent, "--ulp 1": 0, "--stat": 0} {
			if got := expect(t, status, "diff a.npy b.npy "+options); got != expect(t, status, "diff a.npy b.npy --plain "+options) {
				t.Errorf("%v with %q: %s", matrix, options, got)
			}
		}
	}
}

func TestPhotonsAreToldByTheirValues(t *testing.T) {
	photons := wholeEvent(t)
	late := append(make([]sphoton.Photon, 5000), photons...)
	writePhotons("late.npy", late)
	late[5001].Flag++
	writePhotons("flagged.npy", late)
	expect(t, exitDifferent, "diff late.npy flagged.npy --abs 1", "1 of 10000 photons", "photon 5001, field Flag")

	writeNPY("junk.npy", npy.F4, slices.Repeat([]float32{1.5}, 5000*16), 5000, 4, 4)
	expect(t, exitDifferent, "diff junk.npy whole.npy", "5000 of 5000 photons")
	for i := range photons {
		photons[i].Flag, photons[i].Identity, photons[i].Index, photons[i].FlagMask = 0, 0, 0, 0
	}
	writePhotons("input.npy", photons)
	expect(t, 0, "diff input.npy input.npy", "equal: 5000 photons")
	writePhotons("zeros.npy", make([]sphoton.Photon, 3))
	expect(t, 0, "diff zeros.npy zeros.npy --ignore time", "equal: 3 photons")
}

func TestDiffTestsTheYield(t *testing.T) {
	scratch(t)
	for _, n := range []string{"1", "20", "2073", "2700", "2739"} {
		expect(t, 0, "torch -n "+n+" --seed "+n+" -o "+n+".npy")
	}
	writePhotons("0.npy", nil)
	expect(t, 0, "diff --stat 2700.npy 2739.npy --ignore time", "compatible", "not tested: Time, Index")
	expect(t, 0, "diff --stat 2073.npy 2739.npy --any-count", "compatible")
	expect(t, exitDifferent, "diff --stat 2073.npy 2739.npy", "count: 2073 against 2739 photons", "DIFFERS", "--any-count")
	for _, few := range []string{"0", "1", "20"} {
		expect(t, exitDifferent, "diff --stat "+few+".npy 2739.npy", "different")
		expect(t, exitDifferent, "diff --stat "+few+".npy 2739.npy --any-count", "inconclusive", few+".npy has "+few)
		expect(t, exitDifferent, "diff --stat "+few+".npy "+few+".npy", "inconclusive")
	}
	expect(t, exitDifferent, "diff --by-index 0.npy 1.npy", "inconclusive: 0.npy holds no photons")
	expect(t, exitBadInput, "diff --any-count 1.npy 1.npy", "only for --stat")
}

func TestDiffOfRawDumps(t *testing.T) {
	photons := wholeEvent(t)
	photons[9].Time = 1e-3
	write("dump.bin", string(memview.Bytes(photons)))
	expect(t, exitDifferent, "diff dump.bin whole.npy --dtype float32", "photon 9, field Time", "dump.bin is read as (5000, 4, 4) of float32")
	expect(t, 0, "diff whole.npy dump.bin --dtype <f4 --abs 0.01", "within tolerance")
	write("whole.bin", string(dataOf("whole.npy")))
	expect(t, exitDifferent, "diff dump.bin whole.bin --dtype uint32", "index (147,)")
	expect(t, exitDifferent, "diff dump.bin whole.bin --dtype u2 --shape 5k,-1", "index (9, 6)")
	expect(t, exitDifferent, "diff dump.bin whole.bin --dtype [('x','f4',3),('t','f4')] --shape 5000x4", "index (9, 0), field t")
	writeRecord("record.npy", photons)
	expect(t, 0, "diff dump.bin record.npy --dtype torch.float --step 0", "equal: 5000 photons")
	write("zip.bin", "PK\x03\x04")
	expect(t, 0, "diff zip.bin zip.bin --dtype u1", "equal: 4 values")
	write("odd.bin", "abcde")
	for line, cause := range map[string]string{
		"dump.bin whole.npy":                          "with --dtype raw dumps",
		"water.csv bnd.npy":                           "diff reads .npy, .npz, .safetensors",
		"odd.bin odd.bin --dtype f2":                  "odd.bin: its 5 bytes are not a whole number of float16",
		"odd.bin odd.bin --dtype u1 --shape -1,2":     "5 of uint8, which do not fill (-1, 2)",
		"odd.bin odd.bin --dtype u1 --shape -1,-1":    "one may be -1",
		"odd.bin odd.bin --dtype real":                `"real" cannot be read`,
		"odd.bin odd.bin --shape 5":                   "needs --dtype",
		"whole.npy whole.npy --dtype f4":              "each say what they hold",
		"whole.npy whole.npy --rel -1":                "--rel: -1",
		"whole.npy dump.bin --dtype i4":               "the types differ",
		"whole.npy whole.npy --stat --rel 1 --abs 1 ": "--stat takes no",
	} {
		expect(t, exitBadInput, "diff "+line, cause)
	}
}

func TestAHeaderOfPhotonTextMustBeInOrder(t *testing.T) {
	scratch(t)
	expect(t, 0, "torch -n 3 -o a.txt")
	for header, cause := range map[string]string{
		"x,y,z,t,mx,my,mz,px,py,pz,wl":                                 "",
		"the time and the wavelength of each":                          "",
		"Wavelength,x,y,z,Time,mx,my,mz,px,py,pz":                      `line 1: column 1 is named "Wavelength", but must hold pos x`,
		"x y z time pol_x pol_y pol_z mom_x mom_y mom_z wavelength_nm": `column 5 is named "pol_x"`,
	} {
		write("b.txt", header+"\n"+read("a.txt"))
		if cause == "" {
			expect(t, 0, "diff a.txt b.txt", "equal")
		} else {
			expect(t, exitBadInput, "diff a.txt b.txt", cause)
		}
	}
}

func TestDiffOfFolders(t *testing.T) {
	photons := wholeEvent(t)
	for side, folder := range []string{"A", "B"} {
		Must(0, os.Mkdir(folder, 0o755))
		photons[4000].Time = float32(side)
		writeRecord(folder+"/record.npy", photons)
		writePhotons(folder+"/hit.npy", photons[:100+side])
		writeNPY(folder+"/out\x1b\n10.npy", npy.F4, []float32{1, 2 + float32(side)*0x1p-20}, 1, 2)
		writeNPY(folder+"/out\x1b\n9.npy", npy.I4, []int32{7})
	}
	report := expect(t, exitDifferent, "diff A B", "different: 3 of 4 arrays", "first: hit: the shapes differ", "--by-index")
	if nine, ten := strings.Index(report, `"out\x1b\n9"`), strings.Index(report, `"out\x1b\n10"`); nine < 0 || ten < nine {
		t.Error(report)
	}
	expect(t, exitDifferent, "diff A B --ignore hit", `10", index (0, 1): 2 (0x40000000) against 2.000001`, "3 to 4", "not compared: 1 more")
	expect(t, exitDifferent, "diff A B --ignore hit,out*", "first: record, photon 4000, step 0, field Time")
	expect(t, 0, "diff A B --by-index --step 0 --ignore time --ulp 4", "within tolerance: 4 arrays")
	expect(t, 0, "diff A B --stat --step 0 --ignore out*", "compatible: 2 arrays", "Index")
	expect(t, exitDifferent, "diff A B --stat --step 0", "inconclusive: 2 of 4 arrays", "too few values")
	expect(t, exitDifferent, "diff A B --ignore *", "inconclusive: there is no array")
	expect(t, exitBadInput, "diff A B --stat", "A/record.npy has 3 steps")
	expect(t, exitBadInput, "diff A B --ignore hits", `"hits" names no array and no field`)
	expect(t, exitBadInput, "diff A whole.npy", "A has 4 named arrays")
}

func TestPlotLeavesOutliersOutside(t *testing.T) {
	photons := wholeEvent(t)
	for i := range photons {
		photons[i].Time = float32(i) / 500
	}
	writePhotons("usual.npy", photons)
	expect(t, 0, "plot usual.npy -o usual.svg")
	for i := range 3 {
		photons[i].Pos[1], photons[i].Time = 1e6, 3e5
	}
	writePhotons("odd.npy", photons)
	expect(t, 0, "plot usual.npy odd.npy -o odd.svg", "3 photons of odd.npy lie outside")
	if svg := read("odd.svg"); strings.Count(svg, "0 and 3 outside") != 3 || strings.Contains(svg, "in units of 1e5") || strings.Contains(read("usual.svg"), "outside") {
		t.Error("the outliers are not counted, or have set the ranges")
	}
}
