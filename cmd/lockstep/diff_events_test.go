package main

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

const firstID = 1<<32 - 2500

// wholeEvent writes whole.npy, whose ids cross 2^32.
func wholeEvent(t *testing.T) []sphoton.Photon {
	scratch(t)
	expect(t, 0, "torch -n 5000 -o torch.npy")
	photons := photonsOf("torch.npy")
	for i := range photons {
		photons[i].SetID(firstID + uint64(i))
	}
	writePhotons("whole.npy", photons)
	return photons
}

func writePhotons(path string, photons []sphoton.Photon) {
	writeNPY(path, npy.F4, photons, uint64(len(photons)), 4, 4)
}

func TestDiffAndPlotTakeAStep(t *testing.T) {
	photons := wholeEvent(t)
	writeRecord("record.npy", photons)
	expect(t, 0, "diff whole.npy record.npy --step 0", "equal: 5000 photons")
	expect(t, exitBadInput, "diff whole.npy record.npy", "record.npy has 3 steps", "choose one with --step")
	expect(t, exitDifferent, "diff whole.npy record.npy --step 1 --ignore time", "2500 of 5000", "photon 1, ")
	expect(t, 0, "diff record.npy whole.npy --step 1 --ignore time --by-index", "equal: 2500 photons")
	expect(t, 0, "diff whole.npy record.npy --step 1 --ignore time --by-index", "equal: 2500 photons")
	expect(t, exitDifferent, "diff whole.npy record.npy --step 2 --by-index", "inconclusive: step 2 of record.npy holds no photons")
	expect(t, exitDifferent, "diff record.npy whole.npy --step 1 --ignore time --ids", "photon id 4294964797, ")
	expect(t, exitDifferent, "diff whole.npy record.npy --step 1 --stat", "5000 against 2500")
	expect(t, exitBadInput, "diff whole.npy record.npy --step 3", "record.npy: step 3 is past its 3 steps")
	expect(t, exitBadInput, "diff whole.npy whole.npy --step 0", "no file here has steps")
	expect(t, exitBadInput, "diff whole.npy record.npy --by-index", "choose one with --step")

	photons[4000].Time++
	writeRecord("later.npy", photons)
	expect(t, exitBadInput, "diff record.npy later.npy", "choose one with --step")
	expect(t, exitDifferent, "diff record.npy later.npy --plain", "2 of 240000", "index (4000, 0, 0, 3)")

	expect(t, exitBadInput, "plot record.npy -o all.svg", "record.npy has 3 steps")
	expect(t, exitBadInput, "plot record.npy --step 2 -o none.svg", "step 2 of record.npy holds no photons")
	expect(t, 0, "plot record.npy --step 0 -o step.svg")
	write("record.npy", read("whole.npy"))
	if expect(t, 0, "plot record.npy -o whole.svg"); read("step.svg") != read("whole.svg") {
		t.Error("step 0 is not drawn as the photons are")
	}
}

func TestDiffByIndex(t *testing.T) {
	photons := wholeEvent(t)
	var hits []sphoton.Photon
	for i := 3; i < len(photons); i += 2 {
		hits = append(hits, photons[i])
	}
	for range 2 { // in order, and then not
		writePhotons("hit.npy", hits)
		expect(t, exitDifferent, "diff hit.npy whole.npy", "shapes differ", "--by-index")
		expect(t, 0, "diff hit.npy whole.npy --by-index", "equal: 2499 photons", "not compared: 2501")
		expect(t, 0, "diff whole.npy hit.npy --by-index", "equal: 2499 photons")

		odd := slices.Clone(hits)
		at := slices.IndexFunc(odd, func(p sphoton.Photon) bool { return p.ID() == firstID+3001 })
		odd[at].Wavelength, odd[at].Flag = 500, 64
		writePhotons("odd.npy", odd)
		expect(t, exitDifferent, "diff odd.npy whole.npy --by-index", "1 of 2499", "photon id 4294967797, field Wavelength: 500 (0x43fa0000) against 420")
		expect(t, exitDifferent, "diff whole.npy odd.npy --by-index --ignore WaveLength", "field Flag: 4 (0x00000004) against 64")
		expect(t, exitDifferent, "diff hit.npy odd.npy --ids", "photon id 4294967797", "at id")
		expect(t, 0, "diff whole.npy odd.npy --by-index --ignore wavelength,flag --ignore pos[2]", "equal")

		writePhotons("slice.npy", photons[:4000])
		expect(t, exitDifferent, "diff hit.npy slice.npy --by-index", "500 of 2499", "500 photons of hit.npy are not in slice.npy, the first with id 4294968797")
		slices.Reverse(hits)
	}
	var wide []float64
	for _, v := range memview.As[float32](photons[3000:3010]) {
		wide = append(wide, float64(v))
	}
	writeNPY("wide.npy", npy.F8, wide, 10, 4, 4)
	expect(t, 0, "diff wide.npy whole.npy --by-index", "equal: 10 photons")
	expect(t, 0, "diff wide.npy wide.npy --by-index", "equal: 10 photons")

	writePhotons("twice.npy", append(photons, photons[3]))
	expect(t, 0, "torch -n 5 -o a.txt")
	for line, cause := range map[string]string{
		"hit.npy twice.npy --by-index":      "twice.npy: index: 4294964799 occurs more than once",
		"torch.npy whole.npy --by-index":    "torch.npy: index: 0 occurs more than once",
		"a.txt whole.npy --by-index":        "a.txt is photon text",
		"bnd.npy bnd.npy --ids":             "only photons have an index",
		"bnd.npy bnd.npy --ignore time":     "only photons have fields",
		"hit.npy hit.npy --ignore energy":   `"energy" is not a field: use pos, time, mom`,
		"hit.npy hit.npy --stat --by-index": "--stat pairs no photons",
	} {
		expect(t, exitBadInput, "diff "+line, cause)
	}
}

func TestDiffAsJSON(t *testing.T) {
	photons := wholeEvent(t)
	photons[9].Time = float32(math.Inf(1))
	writePhotons("odd.npy", photons[5:2005])
	for line, want := range map[string][]string{
		"whole.npy whole.npy":                  {`"verdict":"equal"`, `"items":5000`, `"fields":[]`},
		"odd.npy whole.npy":                    {`"verdict":"different"`, `"shapes":"the shapes differ`},
		"odd.npy whole.npy --stat --any-count": {`"verdict":"compatible"`, `"items":[2000,5000]`, `"not_finite":[1,0]`},
		"odd.npy whole.npy --by-index":         {`"verdict":"different"`, `"failed":1`, `"item":4294964805`, `"field":"Time"`, `"worst_abs":null`, `"not_compared":3000`},
	} {
		status := 0
		if want[0] == `"verdict":"different"` {
			status = exitDifferent
		}
		report := string(Must(json.Marshal(json.RawMessage(expect(t, status, "diff --json --ignore identity "+line)))))
		if slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(report, part) }) {
			t.Errorf("%s: %s", line, report)
		}
	}
}
