package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

// With LOCKSTEP_TEST_MAIN set, the test binary is the command.
func TestMain(m *testing.M) {
	if os.Getenv("LOCKSTEP_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

var (
	repo     = Must(filepath.Abs("../.."))
	recorded = filepath.Join(repo, "conformance", "cases", "testdata")
)

// expect runs a command line, and checks its status and that it says all the parts.
func expect(t *testing.T, status int, line string, parts ...string) (stdout string) {
	t.Helper()
	var out, messages strings.Builder
	got := run(t.Context(), strings.Fields(line), &out, &messages)
	said := out.String() + messages.String()
	if got != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(said, part) }) {
		t.Errorf("lockstep %s: status %d, want %d and %q:\n%.2000s", line, got, status, parts, said)
	}
	return out.String()
}

// scratch moves to a new folder that has the recorded Cerenkov inputs.
func scratch(t *testing.T) {
	t.Chdir(t.TempDir())
	write("genstep.npy", read(filepath.Join(recorded, "cerenkov_genstep.npy")))
	write("bnd.npy", read(filepath.Join(recorded, "cerenkov_bnd.npy")))
	write("water.csv", "wavelength (nm),n\n300,1.35\n700,1.33\n")
}

func read(path string) string   { return string(Must(os.ReadFile(path))) }
func write(path, text string)   { Must(0, os.WriteFile(path, []byte(text), 0o644)) }
func dataOf(path string) []byte { return []byte(read(path)[128:]) }

func writeNPY[T any](path string, element npy.Type, values []T, shape ...uint64) {
	write(path, string(npy.Header{Type: element, Shape: shape}.Bytes())+string(memview.Bytes(values)))
}

func hasDigest(t *testing.T, path, want string) {
	t.Helper()
	if got := fmt.Sprintf("%x", sha256.Sum256(dataOf(path))); got != want {
		t.Errorf("%s has the digest %s, want %s", path, got, want)
	}
}

func TestTorch(t *testing.T) {
	scratch(t)
	write("c.json", `{"torch": {"type": "disc", "radus": 1, "numphoton": 7, "radius": 3}}`)
	expect(t, 0, "torch c.json --type Sphere --pos 1,0,0 -n 1k --seed 42 --event 1 -o a.npy", `nearest is "radius"`, "pos: ignored", "1000 photons on c", "photons/s")
	source := storch.DefaultSource()
	source.Shape, source.Radius, source.NumPhoton = storch.Sphere, 3, 1000
	want := Must(storch.Generate(t.Context(), Open(t, "cpu"), source, storch.Options{Seed: 42, Event: 1}))
	SameBits(t, memview.As[sphoton.Photon](dataOf("a.npy")), want)

	// The meta file repeats the run.
	again := "torch -o -"
	for _, e := range Must(npy.ReadMeta("a.npy")) {
		if !slices.Contains([]string{"lockstep_format", "version", "command", "device", "crc32c"}, e.Key) {
			again += fmt.Sprintf(" --%s=%s", e.Key, e.Value)
		}
	}
	if expect(t, 0, again) != read("a.npy") || expect(t, 0, again+" --format txt") != string(sphoton.AppendText(nil, want)) {
		t.Errorf("%s gives other photons", again)
	}
	expect(t, 0, "torch -n 0 -o none.npy", "0 photons")
	expect(t, 0, "torch -n 1e12 --shard 999999/1000000 -o last.npy", "1000000 photons")
	SameBits(t, memview.As[sphoton.Photon](dataOf("last.npy"))[999999:], Must(storch.Generate(t.Context(), Open(t, "cpu"), storch.DefaultSource(), storch.Options{First: 1e12 - 1, Count: 1})))
}

func TestBadInputIsRefusedAndWritesNothing(t *testing.T) {
	scratch(t)
	write("broken.json", "{\n  \"torch\": {,}}")
	write("bare.csv", "300,1.35\n700,1.33\n")
	write("short.npy", read("genstep.npy")[:999])
	before := len(Must(os.ReadDir(".")))
	for line, cause := range map[string]string{
		"torch broken.json": "broken.json: line 2, column 13", "torch absent.json": "absent.json", "torch -n -5": "--numphoton: -5 is negative",
		"torch --mom 1,2": "--mom: needs 3", "torch --seed junk": "--seed", "torch --type line --count 101": "count:", "torch --shard 3/3": "--shard",
		"torch --device gpu": `"gpu" is unknown`, "torch --bogus": "--bogus", "rand": "-n is needed", "rand -n 1x": `"1x"`, "rand -n 1 --dist gamma": "use uniform",
		"rand -n 4 --order host --streams 2": "order:", "rand -n 1e18 --streams 1e18": "too many", "cerenkov genstep.npy": "--bnd or --rindex",
		"cerenkov short.npy --bnd bnd.npy": "short.npy: the file is truncated", "cerenkov bnd.npy --bnd bnd.npy": "(n, 6, 4)",
		"cerenkov --rindex bare.csv --beta 1 --length 1": "--unit", "cerenkov --rindex water.csv --beta 0.5 --length 1": "threshold",
		"cerenkov genstep.npy --bnd bnd.npy --beta 1": "--beta", "lookup bnd.npy": "(height, width)", "merge bnd.npy": "bnd_meta.txt is missing",
	} {
		expect(t, exitBadInput, line+" -o out.npy", cause)
	}
	expect(t, exitBadInput, "torch", "-o is needed")
	expect(t, exitBadInput, "torch -o out.csv", "--format")
	expect(t, exitBadInput, "cerenkov genstep.npy --bnd bnd.npy -o bnd.npy", "replace an input")
	expect(t, exitFailure, "torch -o no/such/out.npy", "no/such/out.npy")
	expect(t, exitFailure, "torch --device cuda:99 -o out.npy", "not available")
	if after := len(Must(os.ReadDir("."))); after != before {
		t.Errorf("%d files were left", after-before)
	}
}

func TestRand(t *testing.T) {
	scratch(t)
	expect(t, 0, "rand --dist uint32 --seed 1234 --subsequence 5 --offset 7 --streams 1000 -n 257 -o a.npy")
	hasDigest(t, "a.npy", "c088b82ec2d06135dc651c8f1210be818a73eabf33e19b37be9a26966861cbf4")
	expect(t, 0, "rand --gen xorwow --dist normal --order host -n 600k -o b.npy")
	hasDigest(t, "b.npy", "f3d40f2872f45e1251f5e2b6322def409cd0107caca36fe46dd26e071d7b5665")
	expect(t, 0, "rand --gen xorwow --dist normal --order host --seed 1 -n 6738144 -o zero.npy") // value 6738142 is +0
	hasDigest(t, "zero.npy", "4327d0ebba7ce003c7f0a05fa35b11327c4342269700e499d3841942f56bb552")
	expect(t, 0, "rand --dist uint32 --streams 2 -n 2 -o c.txt")
	if !strings.Contains(read("a.npy")[:128], "'<u4', 'fortran_order': False, 'shape': (1000, 257)") || read("c.txt") != fmt.Sprintf("%d %d\n%d %d\n", 0x6627e8d5, 0xe169c58d, 0x844515e1, 0xf08d6eaa) {
		t.Errorf("got %q and %q", read("a.npy")[:128], read("c.txt"))
	}
}

func TestCerenkovAndLookup(t *testing.T) {
	scratch(t)
	expect(t, 0, "cerenkov genstep.npy --bnd bnd.npy --lookup texture -o a.npy", "55 photons", "100 tries")
	hasDigest(t, "a.npy", "04296846e756762ad028cd665a8ea83fd650ae85fffdef371f59cbdd0de9b54d")
	expect(t, 0, "cerenkov --rindex water.csv --beta 1 --length 10 --dir 1,1,0 -o track.txt")

	gensteps := Must(qcerenkov.ReadGensteps("genstep.npy"))
	gensteps[1].Gentype = 5
	writeNPY("mixed.npy", npy.F4, gensteps, 300, 6, 4)
	expect(t, exitBadInput, "cerenkov mixed.npy --bnd bnd.npy -o b.npy", "mixed.npy", "gentype 5, from genstep 1", "--skip-other")
	expect(t, 0, "cerenkov mixed.npy --bnd bnd.npy --lookup texture --skip-other -o b.npy")
	SameBits(t, dataOf("b.npy"), dataOf("a.npy")[64*gensteps[1].NumPhoton:])
	expect(t, exitBadInput, "cerenkov genstep.npy --rindex water.csv -o c.npy", "genstep.npy: genstep 20: 1/beta")
	write("glass.csv", "300 1.9\n700 1.8")
	expect(t, 0, "cerenkov genstep.npy --rindex glass.csv --unit nm -o c.npy", "end values", "146729 photons")

	writeNPY("table.npy", npy.F8, []float64{0.1, 2, 3, 4, 5, 6, 7, 8}, 1, 2, 4)
	expect(t, 0, "lookup table.npy --filter linear -o back.npy", "2 texels")
	expect(t, 0, "diff table.npy back.npy", "equal: 8 values")
}

func TestShardsMergeIntoASingleRun(t *testing.T) {
	for _, command := range []string{
		"torch --type line -n 1001", "torch -n 3", "cerenkov genstep.npy --bnd bnd.npy", "rand --dist normal -n 1001",
		"rand --gen xorwow --dist normal --order host -n 1001", "rand --gen xorwow --dist uniform64 --streams 7 -n 33",
	} {
		scratch(t)
		expect(t, 0, command+" -o whole.npy")
		parts := ""
		for i := range 12 {
			device := []string{"auto", "cpu:portable"}[i%2]
			expect(t, 0, fmt.Sprintf("%s --shard %d/12 --device %s -o p%d.npy", command, i, device, i))
			parts = fmt.Sprintf("p%d.npy %s", i, parts)
		}
		expect(t, 0, "merge -o merged.npy "+parts)
		meta := func(path string) npy.Meta {
			return slices.DeleteFunc(Must(npy.ReadMeta(path)), func(e npy.Entry) bool { return e.Key == "device" })
		}
		if read("merged.npy") != read("whole.npy") || !slices.Equal(meta("merged.npy"), meta("whole.npy")) {
			t.Errorf("%s: the merged file differs, or its meta file:\n%v\n%v", command, meta("merged.npy"), meta("whole.npy"))
		}
	}
}

func TestMergeRefusals(t *testing.T) {
	scratch(t)
	for name, flags := range map[string]string{"a": "0/2", "b": "1/2", "seed": "1/2 --seed 1", "third": "1/3", "flipped": "1/2"} {
		expect(t, 0, "torch -o "+name+".npy --shard "+flags)
	}
	write("flipped.npy", read("flipped.npy")[:500]+"\xFF"+read("flipped.npy")[501:])
	write("out.npy", "older")
	for parts, cause := range map[string]string{
		"b.npy": "shard 0/2 is missing", "a.npy b.npy a.npy": "shard 0/2 is doubled", "a.npy seed.npy": `its seed is "1"`,
		"a.npy third.npy": "one of 3 shards", "a.npy flipped.npy": "flipped.npy is damaged",
	} {
		expect(t, exitBadInput, "merge -o out.npy "+parts, cause)
	}
	if read("out.npy") != "older" {
		t.Error("the older file was lost")
	}
}

// Files of every released format must go on merging.
func TestFormat1StillMerges(t *testing.T) {
	old := filepath.Join(repo, "cmd", "lockstep", "testdata", "format1")
	scratch(t)
	Must(0, os.CopyFS(".", os.DirFS(old)))
	expect(t, 0, "torch -n 4 --seed 1 --shard 1/2 -o new.npy")
	expect(t, 0, "merge part0.npy new.npy -o merged.npy")
	if read("merged.npy") != expect(t, 0, "torch -n 4 --seed 1 -o -") {
		t.Error("the photons differ")
	}
}

func TestStates(t *testing.T) {
	scratch(t)
	const first, second = "rng/SCurandChunk_0000_0000M_0001M_0_0.bin", "rng/SCurandChunk_0001_0001M_0001M_0_0.bin"
	t.Setenv("RNGDir", "rng")
	expect(t, 0, "states --chunks 2x1M --shard 1/2", "0001M_0001M_0_0.bin: written")
	expect(t, exitDifferent, "states --chunks 2x1M --verify", "0000M_0001M_0_0.bin: missing")
	expect(t, 0, "states --chunks 2x1M", "0000M_0001M_0_0.bin: written", "0001M_0001M_0_0.bin: good")
	good := read(second)
	write(first, "short")
	write(second, good[:100]+"x"+good[101:])
	expect(t, exitDifferent, "states --verify", "5 bytes", "record 2 is wrong")
	expect(t, 0, "states --chunks 2x1M", "record 2 is wrong: repaired")
	expect(t, 0, "states --verify", "2000000 states")
	expect(t, exitBadInput, "states --chunks 2M", "another plan")
	expect(t, exitBadInput, "states --seed 1.5", "--seed")
}

func TestIndexTables(t *testing.T) {
	tables := filepath.Join(repo, "qcerenkov", "testdata", "tables")
	scratch(t)
	Must(0, os.CopyFS(".", os.DirFS(tables)))
	const track = "cerenkov --beta 0.99 --length 100 -o a.npy --rindex "
	expect(t, 0, track+"group-index-first.csv", `group-index-first.csv: n is column 3 ("n"), against column 1 ("wavelength (nm)") in nm; it covers 300 to 700 nm`, "3771 photons")
	expect(t, exitBadInput, track+"empty-cell.csv", "empty-cell.csv: line 4: ")
	expect(t, exitBadInput, track+"RINDEX.npy", "give it with --unit")
	expect(t, 0, track+"RINDEX.npy --unit MeV", "4008 photons")
	expect(t, exitBadInput, track+"materials.gdml", `"Oil", "Water"`, "give it with --material")
	expect(t, 0, track+"materials.gdml --material Oil --count 99 --shard 0/2", "49 photons")
	expect(t, 0, track+"materials.gdml --material Water --count 99 --shard 1/2 -o b.npy")
	expect(t, exitBadInput, "merge a.npy b.npy -o c.npy", `its material is "Water"`)
}

func TestNothingThatIsNeededIsReplaced(t *testing.T) {
	scratch(t)
	write("w_meta.txt", read("water.csv"))
	write("bnd_meta.txt", "domain_low:60\n")
	expect(t, 0, "torch -o kept.npy")
	expect(t, 0, "torch -o half.npy")
	Must(0, os.Chmod("kept.npy", 0o444))
	Must(0, os.Chmod("half_meta.txt", 0o444))
	Must(0, os.Mkdir("folder_meta.txt", 0o755))
	files := []string{"w_meta.txt", "bnd_meta.txt", "kept.npy", "kept_meta.txt", "half.npy", "half_meta.txt"}
	before := map[string]string{}
	for _, file := range files {
		before[file] = read(file)
	}
	for line, cause := range map[string]string{
		"cerenkov --rindex w_meta.txt --beta 1 --length 9 -o w.npy": "w_meta.txt would replace an input",
		"cerenkov genstep.npy --bnd bnd.npy -o bnd":                 "bnd_meta.txt would replace an input",
		"cerenkov genstep.npy --bnd bnd.npy -o bnd_meta.txt":        "would replace an input",
		"torch --seed 1 -o kept.npy":                                "kept.npy is write-protected",
		"torch --seed 1 -o half.npy":                                "half_meta.txt is write-protected",
		"torch --seed 1 -o kept":                                    "would replace that of kept.npy",
		"conform --device cpu --run iota -o kept.npy":               "write-protected",
		"torch -o kept_meta.txt":                                    "would replace the meta file of kept.npy",
		"torch -o folder.npy":                                       "folder_meta.txt is a folder",
	} {
		expect(t, exitBadInput, line, cause)
	}
	for _, file := range files {
		if read(file) != before[file] {
			t.Errorf("%s was replaced", file)
		}
	}
}

func TestAFileOfAnotherKindIsNamed(t *testing.T) {
	scratch(t)
	write("event.npz", "PK\x03\x04\x14\x00\x00\x00\x00\x00")
	for _, line := range []string{"cerenkov event.npz --bnd bnd.npy -o a.npy", "cerenkov genstep.npy --rindex event.npz -o a.npy", "torch event.npz -o a.npy", "plot event.npz -o a.png"} {
		expect(t, exitBadInput, line, "event.npz: it is a zip archive, such as an .npz", "unzip it")
	}
	expect(t, exitBadInput, "torch genstep.npy -o a.npy", "it is a .npy array, not a JSON config: give")
}

func TestWarnings(t *testing.T) {
	scratch(t)
	expect(t, 0, "torch --wavelength 0 -o a.npy", "warning: wavelength: 0 nm is not positive")
	expect(t, 0, "torch --mom 3e-23,0,1 -o a.npy", "warning: mom: [3e-23 0 1] is so near the z axis")
	expect(t, 0, "cerenkov --rindex water.csv --beta 1 --length 9 --dir 3e-23,0,1 -o a.npy", "warning: genstep 0: delta:")
	gensteps := Must(qcerenkov.ReadGensteps("genstep.npy"))[1:3]
	gensteps[0].Gentype, gensteps[0].NumPhoton, gensteps[1].NumPhoton = 5, 10, 10
	writeNPY("mixed.npy", npy.F4, gensteps, 2, 6, 4)
	expect(t, 0, "cerenkov mixed.npy --bnd bnd.npy --skip-other --first 2 --count 8 -o a.npy", "warning: ids 2 to 9 all belong to gensteps that --skip-other passes over")
	expect(t, 0, "cerenkov mixed.npy --bnd bnd.npy --skip-other --first 2 -o a.npy", "warning: --first: id 2", "10 photons")
}

func TestMergeTakesAFolder(t *testing.T) {
	scratch(t)
	expect(t, exitBadInput, "merge . -o all.npy", "holds no parts")
	for i := range 3 {
		expect(t, 0, fmt.Sprintf("torch --shard %d/3 -o part-%d.npy", i, i))
	}
	for range 2 { // the folder has inputs, and then an earlier merge too
		expect(t, 0, "merge . -o all.npy", "from 3 parts")
	}
	if read("all.npy") != expect(t, 0, "torch -o -") {
		t.Error("the photons differ")
	}
	expect(t, exitBadInput, "merge . -o part-1.npy", "replace an input")
	Must(0, os.Remove("part-1_meta.txt"))
	expect(t, exitBadInput, "merge . -o all.npy", "shard 1/3 is missing")
}

func TestEveryReleasedFlagIsStillThere(t *testing.T) {
	for line := range strings.Lines(read(filepath.Join(repo, "cmd", "lockstep", "testdata", "released_flags.txt"))) {
		fields := strings.Fields(line)
		_, help, _ := strings.Cut(expect(t, 0, fields[0]+" --help"), "\nFlags:")
		for _, flag := range fields[1:] {
			if !strings.Contains(help, " "+flag+" ") && !strings.Contains(help, " "+flag+", ") {
				t.Errorf("lockstep %s has lost %s", fields[0], flag)
			}
		}
	}
}
