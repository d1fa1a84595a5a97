package shard

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestWindowsTileTheWhole(t *testing.T) {
	testdev.Property(t, func(t *rapid.T) {
		total := rapid.SampledFrom([]uint64{0, 3, 1001, 1 << 40, math.MaxUint64}).Draw(t, "total")
		of, next := rapid.Uint64Range(1, 50).Draw(t, "of"), uint64(0)
		for i := range of {
			first, n := Shard{i, of}.Window(total)
			if first != next || n-total/of > 1 {
				t.Fatalf("shard %d is %d items from %d", i, n, first)
			}
			next += n
		}
		testdev.SameBits(t, []uint64{next}, []uint64{total})
	})
}

func TestSet(t *testing.T) {
	var s Shard
	if testdev.Must(0, s.Set("17/1k")); s.String() != "17/1000" {
		t.Errorf("got %v", s)
	}
	for _, text := range []string{"", "3", "3/3", "0/0", "-1/2", "1/2/3"} {
		testdev.Refused(t, s.Set(text), "I/N")
	}
}

// writePart makes a part that holds one word.
func writePart(index, of int, lines string) string {
	path, data := fmt.Sprintf("p%d.npy", index), []byte{byte(index), 0, 0, 0}
	sum := inputfile.NewChecksum()
	sum.Write(data)
	testdev.Must(0, os.WriteFile(path, append(npy.Header{Type: npy.U4, Shape: npy.Shape{1}}.Bytes(), data...), 0o644))
	meta := fmt.Sprintf("lockstep_format:1\nshard:%d/%d\n%scrc32c:%s\n", index, of, lines, inputfile.FormatChecksum(sum))
	testdev.Must(0, os.WriteFile(npy.MetaPath(path), []byte(meta), 0o644))
	return path
}

func TestGatherOrdersThePartsAndJoinsTheirMeta(t *testing.T) {
	t.Chdir(t.TempDir())
	set := testdev.Must(Gather([]string{
		writePart(1, 2, "device:b\nexhausted:2\nrindex_file:/there\nrindex_crc32c:00000000\n"),
		writePart(0, 2, "device:a\nexhausted:3\nrindex_file:/here\nrindex_crc32c:00000000\n"),
	}))
	want := "lockstep_format:1\nshard:0/1\ndevice:a; b\nexhausted:5\nrindex_file:/here\nrindex_crc32c:00000000\n"
	if got := string(set.Meta.Bytes()); got != want || !slices.Equal(set.Header.Shape, npy.Shape{2}) || len(set.Warnings) != 1 {
		t.Errorf("got %v, %v and\n%s", set.Header, set.Warnings, got)
	}
	var data []byte
	for block, err := range set.Data() {
		data = append(data, testdev.Must(block, err)...)
	}
	testdev.SameBits(t, data, []byte{0, 0, 0, 0, 1, 0, 0, 0})
}

// In quadratic time this would outlast the test's own limit.
func TestAMetaFileOfManyLines(t *testing.T) {
	t.Chdir(t.TempDir())
	const n = 400_000
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "key%d:%d\n", i, i)
	}
	if set := testdev.Must(Gather([]string{writePart(0, 2, lines.String()), writePart(1, 2, lines.String())})); len(set.Meta) != n+2 {
		t.Errorf("the merged meta file has %d lines", len(set.Meta))
	}
}
