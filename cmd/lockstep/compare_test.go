package main

import (
	"encoding/json"
	"encoding/xml"
	"image/png"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

func TestDiff(t *testing.T) {
	scratch(t)
	expect(t, 0, "torch -n 5000 -o a.npy")
	expect(t, 0, "torch -n 5000 -o a.txt")
	expect(t, 0, "diff a.npy a.txt", "equal: 5000 photons", "no integer fields")

	photons := memview.As[sphoton.Photon](dataOf("a.npy"))
	var widened, inPlace []float64
	for i, v := range memview.As[float32](photons) {
		if widened, inPlace = append(widened, float64(v)), append(inPlace, float64(v)); i%16 >= 12 {
			inPlace[i] = math.Float64frombits(uint64(math.Float32bits(v)))
		}
	}
	for _, values := range [][]float64{widened, inPlace} {
		writeNPY("wide.npy", npy.F8, values, 5000, 4, 4)
		expect(t, 0, "diff a.npy wide.npy", "equal")
	}

	photons[4321].Wavelength, photons[4999].Time = math.Nextafter32(420, 500), float32(math.Copysign(0, -1))
	writeNPY("b.npy", npy.F4, photons, 5000, 4, 4)
	expect(t, exitDifferent, "diff a.npy b.npy", "2 of 5000 photons", "photon 4321, field Wavelength: 420 (0x43d20000) against 420.00003 (0x43d20001) (1 ULP)")
	expect(t, exitDifferent, "diff a.npy b.npy --abs 1e-6", "1 of 5000")
	expect(t, 0, "diff a.npy b.npy --ulp 1", "within tolerance")
	expect(t, 0, "diff a.npy b.npy --abs 1e-4")
	photons[7].Flag, photons[8].Pos[1] = 5, float32(math.NaN())
	writeNPY("b.npy", npy.F4, photons, 5000, 4, 4)
	table := strings.Join(strings.Fields(expect(t, exitDifferent, "diff a.npy b.npy --ulp 9 --abs 9", "2 of 5000", "field Flag: 4 (0x00000004) against 5")), " ")
	if !strings.Contains(table, "Pos[1] 1 1 0 - 0 1 0 Time 1 0 0 - 0 0 1") {
		t.Errorf("the NaN and the zero are not counted: %s", table)
	}

	expect(t, 0, "torch -n 4999 -o fewer.npy")
	write("cut.npy", read("a.npy")[:9999])
	write("empty.npy", "")
	expect(t, exitDifferent, "diff a.npy fewer.npy", "shapes differ", "(4999, 4, 4)")
	expect(t, exitDifferent, "diff a.txt fewer.npy", "a.txt has 5000 photons and fewer.npy has 4999")
	expect(t, exitBadInput, "diff a.npy cut.npy", "cut.npy: the file is truncated")
	expect(t, exitBadInput, "diff empty.npy a.npy", "empty.npy: the file is empty")
}

func TestDiffOfDistributions(t *testing.T) {
	scratch(t)
	expect(t, 0, "torch -n 20k -o a.npy")
	expect(t, 0, "torch -n 20k --seed 1 -o seed.npy")
	expect(t, 0, "torch -n 20k --seed 1 --radius 15.5 -o wider.npy")
	expect(t, 0, "diff --stat a.npy seed.npy", "compatible")
	expect(t, exitDifferent, "diff --stat a.npy wider.npy", "DIFFERS")

	// As from a fast-math build: every direction is a rounding or two away.
	photons := memview.As[sphoton.Photon](dataOf("seed.npy"))
	for i := range photons {
		photons[i].Mom = [3]float32{1e-8, photons[i].Mom[1] * (1 + 0x1p-22), photons[i].Mom[2] * (1 - 0x1p-23)}
	}
	writeNPY("fast.npy", npy.F4, photons, 20000, 4, 4)
	expect(t, 0, "diff --stat a.npy fast.npy", "compatible")
	expect(t, 0, "torch -n 50 -o blue.npy")
	expect(t, 0, "torch -n 50 --wavelength 600 -o red.npy")
	photons = memview.As[sphoton.Photon](dataOf("red.npy"))
	photons[7].Wavelength = float32(math.NaN())
	writeNPY("red.npy", npy.F4, photons, 50, 4, 4)
	expect(t, exitDifferent, "diff --stat blue.npy red.npy", "DIFFERS", "Wavelength: 0 against 1 values are NaN or infinite")
	writeNPY("narrow.npy", npy.F8, slices.Repeat([]float64{1e6, 1e6 + 1, 1e6 + 2}, 20), 60)
	expect(t, 0, "diff --stat narrow.npy narrow.npy", "warning: value varies from 1000000 to 1000002, but has collapsed into one bin")
	expect(t, 0, "rand -n 9k --dist normal -o normal.npy")
	expect(t, 0, "rand -n 9k -o uniform.npy")
	expect(t, exitDifferent, "diff --stat normal.npy uniform.npy")
}

func TestPlot(t *testing.T) {
	scratch(t)
	expect(t, 0, "torch --type point -n 1 -o a&b.txt")
	expect(t, 0, "torch --type sphere -n 3000 -o b.npy")
	expect(t, 0, "plot a&b.txt -o one.png")
	Must(png.Decode(strings.NewReader(read("one.png"))))
	expect(t, 0, "plot a&b.txt b.npy -o two.svg")
	if svg := read("two.svg"); xml.Unmarshal([]byte(svg), new(struct{})) != nil || !strings.Contains(svg, "a&amp;b.txt: 1 photons") || !strings.Contains(svg, "wavelength (nm)") {
		t.Error("the SVG is not valid, or lacks its labels")
	}
	expect(t, 0, "torch --pos 1e6,0,0 -o far.npy")
	if svg := expect(t, 0, "plot far.npy -o far.svg") + read("far.svg"); !strings.Contains(svg, "x (mm), from 1000000") {
		t.Error("positions near 1e6 mm are not counted from there")
	}
	expect(t, exitBadInput, "plot genstep.npy -o x.png", "(n, 4, 4)")
}

func TestConformAndBench(t *testing.T) {
	scratch(t)
	expect(t, 0, "conform --device cpu --run iota --for 50ms", "rangeIota", "not run", "CUDA was not run", " 0 failed")
	expect(t, exitFailure, "conform --device cuda:99", "not available")
	expect(t, exitBadInput, "conform --run nothing", "matches nothing")
	expect(t, 0, "conform --device cpu --run iota --json", `"passed": true`, `"cuda_not_run"`)
	var suites junitSuites
	Must(0, xml.Unmarshal([]byte(expect(t, 0, "conform --device cpu --run iota --junit", `failures="0" errors="0"`)), &suites))
	if suites.Suites[0].Skipped != 1 || suites.Suites[1].Tests != 3 {
		t.Errorf("got %+v", suites)
	}
	var junit strings.Builder
	Must(0, writeJUnit(&junit, &conformance.Report{Devices: []backend.Info{{}}, Results: []conformance.Result{{Failure: "lost"}, {Failure: "lost"}, {Failure: "bits", Mismatch: &conformance.Mismatch{}}}}))
	if !strings.Contains(junit.String(), `tests="3" failures="1" errors="2"`) || !strings.Contains(junit.String(), `<error message="lost"`) {
		t.Error(junit.String())
	}
	failed := conformance.Result{Case: "torch/recorded-disc/across-2^32", Device: "cpu:portable", Seed: 5}
	expect(t, 0, strings.ReplaceAll(strings.TrimPrefix(repeatCommand(failed), "lockstep"), "'", ""), "1 checks passed", "seed 5")

	var report benchReport
	Must(0, json.Unmarshal([]byte(expect(t, 0, "bench --run iota --size 2M --json")), &report))
	if r := report.Results[0]; r.Items != 125000 || r.Limit != "fill" || r.OfLimit <= 0 {
		t.Errorf("got %+v", r)
	}
	expect(t, 0, "devices", "cpu:portable")
	expect(t, 0, "version", runtime.Version())
}
