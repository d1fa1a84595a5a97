package dataset

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// readAll gives the bytes of each array, in the order of their names. It reads each twice.
func readAll(t *testing.T, name string, content []byte) (arrays []string, err error) {
	set, err := ReadSet(inputfile.OfStream(name, io.NopCloser(bytes.NewReader(content))), 2, Raw{Option: "--dtype"})
	if err != nil {
		return nil, err
	}
	defer set.Close()
	readTwice := func(f *File) error {
		defer f.Close()
		var passes [2]string
		if _, err := f.Content(t.Context()); err != nil {
			return err
		}
		for pass := range passes {
			for block, err := range f.Blocks(t.Context(), max(BlockBytes/f.Type.Size, 1)) {
				if err != nil {
					return err
				}
				passes[pass] += string(block)
			}
		}
		if passes[0] != passes[1] || !f.Text && uint64(len(passes[0])) != f.Shape.Count()*uint64(f.Type.Size) {
			t.Errorf("%s of %v gave %d and then %d bytes", f.Path, f.Shape, len(passes[0]), len(passes[1]))
		}
		arrays = append(arrays, passes[0])
		return nil
	}
	if set.Lone != nil {
		return arrays, readTwice(set.Lone)
	}
	for _, name := range Names(set) {
		f, err := set.Open(t.Context(), name)
		if err == nil {
			err = readTwice(f)
		}
		if err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

func safetensors(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func npyOf(dict, data string) string {
	return npy.Magic + "\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(dict)))) + dict + data
}

func bytesNPY(data string) string {
	return npyOf(fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d,)}", len(data)), data)
}

// zipOf takes names and contents in turn.
func zipOf(method uint16, members ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for member := range slices.Chunk(members, 2) {
		testdev.Must(io.WriteString(testdev.Must(w.CreateHeader(&zip.FileHeader{Name: member[0], Method: method})), member[1]))
	}
	testdev.Must(0, w.Close())
	return archive.Bytes()
}

// lyingZip has one member, whose sizes are as given.
func lyingZip(method uint16, content string, packed, unpacked uint64) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	header := &zip.FileHeader{Name: "x.npy", Method: method, CompressedSize64: packed, UncompressedSize64: unpacked, CRC32: crc32.ChecksumIEEE([]byte(content))}
	testdev.Must(io.WriteString(testdev.Must(w.CreateRaw(header)), content))
	testdev.Must(0, w.Close())
	return archive.Bytes()
}

var goodSets = [][]byte{
	safetensors(`{"b10":{"dtype":"F4","shape":[4],"data_offsets":[0,2]},"__metadata__":{"a":"b"},"b9":{"dtype":"BF16","shape":[2],"data_offsets":[2,6]}}  `, "efabcd"),
	zipOf(zip.Store, "b10.NPY", bytesNPY("ef"), "d/", "", "__MACOSX/._b9.npy", "junk", "b9.npy", bytesNPY("abcd")),
	zipOf(zip.Deflate, "a.npy", npyOf("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)}", "acbd"),
		"b/c.npy", npyOf("{'descr': [('x', '>u2')], 'fortran_order': False, 'shape': ()}", "fe")),
}

func TestASetIsToldByItsFirstBytes(t *testing.T) {
	for _, content := range goodSets {
		if got := testdev.Must(readAll(t, "pipe", content)); !slices.Equal(got, []string{"abcd", "ef"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestBadSetsAreRefusedInLittleMemory(t *testing.T) {
	tensor := func(dtype, shape, offsets string) string {
		return fmt.Sprintf(`"x":{"dtype":%q,"shape":%s,"data_offsets":%s}`, dtype, shape, offsets)
	}
	one, zeros := tensor("U8", "[2]", "[0,2]"), strings.Repeat("\x00", 64<<20)
	for name, cases := range map[string]map[string][]byte{
		"x.safetensors": {
			"empty":                      {},
			"within its header":          {1, 2},
			"claims 1099511627776 bytes": append(binary.LittleEndian.AppendUint64(nil, 1<<40), "{}"...),
			"no JSON object":             safetensors("[1]", ""),
			"EOF":                        safetensors("{"+one, "ab"),
			"truncated after 1":          safetensors("{"+one+"}", "a"),
			"but 3 follow":               safetensors("{"+one+"}", "abc"),
			"starts at byte 0":           safetensors("{"+one+","+one+"}", "ab"),
			"two arrays have the name":   safetensors("{"+one+","+tensor("U8", "[0]", "[2,2]")+"}", "ab"),
			"that do not fall":           safetensors("{"+tensor("U8", "[2]", "[2,0]")+"}", "ab"),
			"a shape of up to 64":        safetensors("{"+tensor("U8", "[-2]", "[0,2]")+"}", "ab"),
			"is not the 2 bytes":         safetensors("{"+tensor("U8", "[9223372036854775809,2]", "[0,2]")+"}", "ab"),
			`[x]: dtype: "F128"`:         safetensors("{"+tensor("F128", "[2]", "[0,2]")+"}", "ab"),
		},
		"x.npz": {
			"may be truncated":      zipOf(zip.Store, "x.npy", bytesNPY("ab"))[:100],
			"torch.save":            zipOf(zip.Store, "archive/data.pkl", "\x80"),
			"two arrays":            zipOf(zip.Store, "x.npy", bytesNPY("a"), "x.npy", bytesNPY("b")),
			"[x]: not a .npy":       zipOf(zip.Store, "x.npy", "1,2,3,4,5,6"),
			"checksum":              bytes.Replace(zipOf(zip.Store, "x.npy", bytesNPY("abcd")), []byte("abcd"), []byte("abce"), 1),
			"67108864 bytes follow": zipOf(zip.Deflate, "x.npy", bytesNPY("a")+zeros),
			"only 67108864 bytes":   zipOf(zip.Deflate, "x.npy", npyOf("{'descr': '<f8', 'fortran_order': True, 'shape': (99999, 99999)}", zeros)),
			"longer than 16 MiB":    zipOf(zip.Deflate, "x.npy", npy.Magic+"\x02\x00\x00\x00\x00\x04"+zeros),
			"which cannot be":       lyingZip(zip.Deflate, "ab", 2, 1<<50),
			"overlap":               lyingZip(zip.Store, "ab", 1000, 1000),
			"zip bomb":              lyingZip(zip.Deflate, zeros[:5<<20], 5<<20, 5e9),
			"damaged":               lyingZip(zip.Deflate, "\xff\xff", 2, 200),
			"not compressed by":     lyingZip(12, "ab", 2, 2),
		},
		"x.dat": {
			"binary data":     []byte(zeros),
			"not photon text": []byte("1,2,3\n"),
			"only blanks":     []byte("# none\n"),
			"HDF5":            []byte("\x89HDF\r\n"),
		},
	} {
		for cause, content := range cases {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readAll(t, name, content)
			runtime.ReadMemStats(&after)
			testdev.Refused(t, err, name, cause)
			if name == "x.dat" {
				testdev.Refused(t, err, "diff reads .npy, .npz, .safetensors", "--dtype")
			}
			if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
				t.Errorf("%s took %d bytes", cause, used)
			}
		}
	}
}

func TestAFolder(t *testing.T) {
	folder := t.TempDir()
	_, err := OpenFolder(folder)
	testdev.Refused(t, err, "has no .npy")
	for _, name := range []string{"b.npy", "b_meta.txt", "._b.npy", "a/c.NPY", ".cache/d.npy", ".DS_Store", "more.npz"} {
		testdev.Must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		testdev.Must(0, os.WriteFile(filepath.Join(folder, name), []byte(bytesNPY("a")), 0o644))
	}
	set := testdev.Must(OpenFolder(folder))
	if got := Names(set); !slices.Equal(got, []string{"a/c", "b"}) || !strings.HasSuffix(set.Warnings[0], "more.npz (1 such)") {
		t.Errorf("got %q and %q", got, set.Warnings)
	}
}

func TestAFolderBehindALink(t *testing.T) {
	folder, elsewhere := t.TempDir(), t.TempDir()
	testdev.Must(0, os.WriteFile(filepath.Join(elsewhere, "a.npy"), []byte(bytesNPY("a")), 0o644))
	testdev.Must(0, os.Symlink(elsewhere, filepath.Join(folder, "out")))
	testdev.Must(0, os.Symlink(folder, filepath.Join(elsewhere, "back")))
	if got := Names(testdev.Must(OpenFolder(folder))); !slices.Equal(got, []string{"out/a"}) {
		t.Errorf("got %q", got)
	}
}

func TestNaturalOrder(t *testing.T) {
	want := []string{"", "2", "10", "a", "a.9.b", "a.10", "a.10.a", "a01", "a1", "a01b", "a2", "a99999999999999999999", "a100000000000000000000", "ab"}
	got := slices.Sorted(slices.Values(want))
	if slices.SortFunc(got, compareNaturally); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	testdev.Property(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[.019a]{0,4}`), 9, 9).Draw(t, "names")
		slices.SortFunc(names, compareNaturally)
		for i, a := range names {
			for _, b := range names[i:] {
				if (compareNaturally(a, b) < 0) != (a != b) {
					t.Fatalf("%q and %q are out of order in %q", a, b, names)
				}
			}
		}
	})
}

func fuzzSets(f *testing.F, seeds [][]byte, fileOf func([]byte) (name string, content []byte)) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		name, content := fileOf(data)
		if _, err := readAll(t, name, content); err != nil {
			testdev.Refused(t, err, name)
		}
	})
}

func FuzzAnyFile(f *testing.F) {
	fuzzSets(f, goodSets, func(data []byte) (string, []byte) { return "pipe", data })
}

// These two get past the lengths and checksums that would stop most changes.

func FuzzSafetensorsHeader(f *testing.F) {
	header := goodSets[0][8 : len(goodSets[0])-6]
	fuzzSets(f, [][]byte{header}, func(data []byte) (string, []byte) { return "x.safetensors", safetensors(string(data), "efabcd") })
}

func FuzzHeaderInAnNPZ(f *testing.F) {
	seeds := [][]byte{
		[]byte("{'descr': [('a', '>c8'), ('', '|V2'), (('t', 'b'), [('c', '<U1'), ('d', '|b1', (3,))], (2,))], 'fortran_order': True, 'shape': (2, 1)}"),
		[]byte("{'descr': '>f2', 'fortran_order': True, 'shape': (2, 3, 4L)}"),
	}
	fuzzSets(f, seeds, func(data []byte) (string, []byte) {
		return "x.npz", zipOf(zip.Store, "x.npy", npyOf(string(data), strings.Repeat("abcdef", 8)))
	})
}
