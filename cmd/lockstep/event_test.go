package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

// Digests of conformance/cases/testdata/events/events.json.
const (
	simphonyDigest     = "9c292ac43fc592edf28eb99f643c34dc116534f2931d5d10616c12f1da0cd25d"
	opticksHD10Digest  = "021b68d15170400a70b6a5bb1a6d9c2f9fb07e7497048e1df04c754cd74cf72a" // seed 5, event 1
	lineDigest         = "fab9db35448ccf898d1e37f5607a3b68e4a7c45b25a34a716986e1b4279d3fef"
	inputPhotonsDigest = "cb8b3b4b9abb8d9d68fbd1245c73a0746886539f315a198040a55b442be3851b"
	tables             = "geom/CSGFoundry/SSim/stree/standard/"
)

func copyRecorded(name, to string) {
	Must(0, os.MkdirAll(filepath.Dir(to), 0o755))
	write(to, read(filepath.Join(recorded, name)))
}

func eventScratch(t *testing.T) {
	scratch(t)
	copyRecorded("cerenkov_bnd.npy", tables+"bnd.npy")
	copyRecorded("events/icdf.npy", tables+"icdf.npy")
}

func photonsOf(path string) []sphoton.Photon { return memview.As[sphoton.Photon](dataOf(path)) }

// writeRecord has the photons at step 0, every other one again at step 1, a little later, and nothing at step 2.
func writeRecord(path string, photons []sphoton.Photon) {
	steps := make([][3]sphoton.Photon, len(photons))
	for i, p := range photons {
		if steps[i][0] = p; i%2 == 0 {
			steps[i][1] = p
			steps[i][1].Time++
		}
	}
	writeNPY(path, npy.F4, steps, uint64(len(steps)), 3, 4, 4)
}

func TestEvent(t *testing.T) {
	eventScratch(t)
	copyRecorded("events/simphony_genstep.npy", "A000/genstep.npy")
	expect(t, 0, "event A000 --geom geom -o a.npy", "simphony, event 0 (from the folder's name), hd_factor 20: 143432 photons", "used up their 100 tries")
	hasDigest(t, "a.npy", simphonyDigest)
	for i := range 3 {
		expect(t, 0, fmt.Sprintf("event A000/genstep.npy --bnd bnd.npy --icdf %sicdf.npy --shard %d/3 -o part%[2]d.npy", tables, i))
	}
	expect(t, 0, "merge part2.npy part0.npy part1.npy -o merged.npy")
	hasDigest(t, "merged.npy", simphonyDigest)
	if whole, merged := Must(npy.ReadMeta("a.npy")), Must(npy.ReadMeta("merged.npy")); whole.Get("exhausted") != merged.Get("exhausted") {
		t.Errorf("the counts differ: %v and %v", whole, merged)
	}
	for flags, cause := range map[string]string{"--program opticks": "its program", "--hd-factor 10": "its hd-factor", "--event 1": "its event"} {
		expect(t, 0, "event A000 --geom geom --shard 1/3 -o part1.npy "+flags)
		expect(t, exitBadInput, "merge part0.npy part1.npy part2.npy -o merged.npy", cause)
	}
	expect(t, 0, "event A000 --geom geom/CSGFoundry --first 100000 --count 5 -o window.npy")
	SameBits(t, photonsOf("window.npy"), photonsOf("a.npy")[100000:100005])

	copyRecorded("events/opticks_genstep.npy", "B007/genstep.npy")
	write("B007/NPFold_meta.txt", "site:x\r\nindex:1\r\n")
	write(tables+"icdf_meta.txt", "hd_factor:10\n")
	expect(t, exitBadInput, "event B007 --geom geom -o b.npy", "gentype: 5", "give --program opticks")
	expect(t, 0, "event B007 --geom "+tables+" --program Opticks --seed 5 -o b.npy", "event 1 (from B007/NPFold_meta.txt), hd_factor 20", "warning: "+tables+"icdf_meta.txt says hd_factor:10")
	expect(t, 0, "event B007 --geom geom --program opticks --seed 5 --hd-factor 10 -o b.npy")
	hasDigest(t, "b.npy", opticksHD10Digest)

	once := Must(event.ReadGensteps("B007/genstep.npy"))
	writeNPY("B007/genstep.npy", npy.F4, slices.Repeat(once, 6), uint64(6*len(once)), 6, 4)
	expect(t, 0, "event B007 --geom geom --program opticks --seed 5 --hd-factor 10 -o b.npy", fmt.Sprintf("in %d gensteps", len(once)), "are 6 exact copies of the first")
	hasDigest(t, "b.npy", opticksHD10Digest)
}

func TestAnEventAsksOnlyForItsOwnTables(t *testing.T) {
	eventScratch(t)
	copyRecorded("events/line_genstep.npy", "line/genstep.npy")
	expect(t, 0, "event line --bnd missing.npy -o a.npy", "warning: line has no index")
	hasDigest(t, "a.npy", lineDigest)
	write("glass.csv", "wavelength (nm),n\n100,1.75\n900,1.75\n")
	expect(t, 0, "event genstep.npy --rindex glass.csv --count 0 -o none.npy --explain 0", "refractive index 1.75", "0 photons on")

	copyRecorded("events/input_genstep.npy", "A001/genstep.npy")
	expect(t, exitBadInput, "event A001 -o a.npy", "genstep 0: its input photons need A001/inphoton.npy")
	copyRecorded("events/inphoton.npy", "A001/inphoton.npy")
	expect(t, 0, "event A001 --shard 0/2 -o part0.npy")
	expect(t, 0, "event A001/genstep.npy --event 1 --inphoton A001/inphoton.npy --shard 1/2 -o part1.npy")
	expect(t, 0, "merge part0.npy part1.npy -o a.npy")
	hasDigest(t, "a.npy", inputPhotonsDigest)
	Must(0, os.Symlink("A001", "latest"))
	expect(t, 0, "event latest -o a.npy", "event 1 (from the folder's name)")
	expect(t, 0, "event A001/genstep.npy --inphoton A001/inphoton.npy -o a.npy", "its folder is that of event 1")
	expect(t, 0, "event A001 --explain 7", "a copy of this input photon")
}

func TestEventRefusesBadInput(t *testing.T) {
	eventScratch(t)
	copyRecorded("events/simphony_genstep.npy", "A000/genstep.npy")
	copyRecorded("events/simphony_genstep.npy", "A001/genstep.npy")
	write("A001/NPFold_meta.txt", "index:-1")
	write("A001/record.npy", read("bnd.npy"))
	write("A000/hit.npy", read("bnd.npy"))
	gensteps := memview.As[event.Genstep](dataOf("genstep.npy"))
	gensteps[len(gensteps)-1] = gensteps[slices.IndexFunc(gensteps, func(g event.Genstep) bool { return g.NumPhoton() > 0 })]
	gensteps[len(gensteps)-1][15] = -1
	writeNPY("bad.npy", npy.F4, gensteps, uint64(len(gensteps)), 6, 4)
	for line, cause := range map[string]string{
		"A000 --geom geom":                          "give -o",
		"A000 -o x.npy":                             "its Cerenkov photons need refractive indices: give --geom, --bnd or --rindex",
		"A000 --bnd bnd.npy -o x.npy":               "give --geom or --icdf",
		"A000 --bnd bnd.npy --icdf bnd.npy -o x":    "bnd.npy: shape: an emission table",
		"A000 --geom A001 -o x.npy":                 "A001/CSGFoundry/SSim/stree/standard/bnd.npy, which is missing",
		"A000 --geom geom --bnd bnd.npy -o x.npy":   "--geom has both",
		"A000 --geom geom --hd-factor 5 -o x.npy":   "--hd-factor: 5",
		"A000 --geom geom --count 1M -o x.npy":      "run past the event's 143432",
		"A000 --geom geom --explain 143432":         "--explain: id 143432 lies past",
		"A000 --geom geom --check":                  "A000/record.npy is missing",
		"A000 --geom geom --check -o -":             "-o - cannot",
		"A000 --geom geom -o A000/record.npy":       "would replace an input",
		"A000 --geom geom -o " + tables + "bnd.npy": "would replace an input",
		"A000 --geom geom -o A000/hit.npy":          "that the run propagated",
		"A001 --geom geom -o x.npy":                 `A001/NPFold_meta.txt: index: "-1"`,
		"A001 --geom geom --event 0 --check":        "A001/record.npy: shape",
		"genstep.npy --bnd bnd.npy --check":         "name the event's folder",
		"geom -o x.npy":                             "geom is not an event's folder",
		"bad.npy --bnd bnd.npy -o x.npy":            fmt.Sprintf("bad.npy: genstep %d: speed: -1", len(gensteps)-1),
	} {
		if expect(t, exitBadInput, "event "+line, cause); inputfile.Exists("x.npy") {
			t.Fatalf("%s left an output", line)
		}
	}
}

func TestCheckOfARecord(t *testing.T) {
	eventScratch(t)
	copyRecorded("events/axis_genstep.npy", "A003/genstep.npy")
	const run = "event A003 --geom geom "
	expect(t, 0, run+"-o a.npy")
	photons := photonsOf("a.npy")
	writeRecord("A003/record.npy", photons)
	expect(t, 0, run+"--check", "equal: 6720 photons", "gentype")
	expect(t, 0, run+"--check --shard 2/3 -o part.npy", "equal: 2240 photons")
	for flags, advice := range map[string]string{
		"--program opticks":           "fits --program simphony: check",
		"--event 4":                   "fits --event 3:",
		"--event 1 --program opticks": "fits --program simphony --event 3:",
		"--seed 1":                    "QRng__SEED_OFFSET",
	} {
		expect(t, exitDifferent, run+"--check "+flags, advice)
	}

	write("glass.csv", "wavelength (nm),n\n100,1.75\n900,1.75\n")
	expect(t, exitDifferent, "event A003 --rindex glass.csv --icdf "+tables+"icdf.npy --check", "Only Cerenkov photons differ, as they will with --rindex")

	odd := slices.Clone(photons)
	odd[5000].Pol[1], odd[6000].Time = math.Nextafter32(odd[5000].Pol[1], 9), -1
	writeRecord("A003/record.npy", odd)
	report := expect(t, exitDifferent, run+"--check", "2 of 6720", "photon id 5000, genstep 125 (", "field Pol[1]", "(1 ULP)", "Time, Pol[1]", "--explain 5000")
	var compared, differing int
	for line := range strings.Lines(report) {
		var gentype, n, wrong int
		var source string
		if _, err := fmt.Sscan(line, &gentype, &source, &n, &wrong); err == nil {
			compared, differing = compared+n, differing+wrong
		}
	}
	if compared != 6720 || differing != 2 {
		t.Errorf("the counts by gentype do not add up:\n%s", report)
	}
	expect(t, 0, run+"--check --first 5001 --count 999")

	clear(odd[4000:])
	writeRecord("A003/record.npy", odd)
	expect(t, exitDifferent, run+"--check", "all zeros in the record")

	writeRecord("A003/record.npy", photons[:100])
	expect(t, exitDifferent, run+"--check", "the gensteps make 6720 photons, but the record has 100")
	expect(t, exitDifferent, run+"--check --first 200")
	expect(t, 0, run+"--check --count 100")
	writeRecord("A003/record.npy", append(photons, photons[0]))
	expect(t, exitDifferent, run+"--check", "the record has 6721")
	write("A003/record.npy", read("A003/record.npy")[:99999])
	expect(t, exitBadInput, run+"--check", "truncated")
}

func TestExplain(t *testing.T) {
	scratch(t)
	expect(t, 0, "event genstep.npy --bnd bnd.npy --seed 4 --event 2 --first 777 --count 1 -o a.npy")
	bits := memview.As[uint32](photonsOf("a.npy"))
	story := expect(t, 0, "event genstep.npy --bnd bnd.npy --seed 4 --event 2 --explain 777")
	for _, part := range []string{"Photon 777", "(Cerenkov)", "1/beta", "seed 4, subsequence 777 and offset 200000", "draw 5", "accepted", fmt.Sprintf("%08x %08x %08x", bits[4], bits[5], bits[6])} {
		if !strings.Contains(story, part) {
			t.Errorf("the story lacks %q:\n%s", part, story)
		}
	}
}
