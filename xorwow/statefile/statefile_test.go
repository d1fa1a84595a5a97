package statefile_test

import (
	"crypto/md5"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/xorwow"
	"github.com/lockstep/lockstep/xorwow/statefile"
)

func TestNames(t *testing.T) {
	plan := Must(statefile.Plan(statefile.DefaultPlan, 0, math.MaxUint64))
	if got := plan[len(plan)-1].Name(); got != "SCurandChunk_0023_0180M_0020M_0_18446744073709551615.bin" || Must(statefile.ParseName(got)) != plan[23] {
		t.Errorf("got %s", got)
	}
	for _, name := range []string{"QCurandStateMonolithic_3M_1_2.bin", "QCurandStateMonolithic_3000000_1_2.bin", "QCurandState_3000000_1_2.bin", "cuRANDWrapper_3000000_1_2.bin"} {
		if got := Must(statefile.ParseName(name)); got != (statefile.Chunk{Index: -1, Count: 3e6, Seed: 1, Offset: 2}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	for _, sizes := range []string{"", "10x", "0x1M", "1x200", "1x1.5M", "1xjunk", "1Gx1M", "1000x1e17"} {
		_, err := statefile.Plan(sizes, 0, 0)
		Refused(t, err, "chunks:")
	}
}

func TestListSortsByIndexAndKeepsToItsSeed(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"SCurandChunk_10000_10000M_0001M_0_0.bin", "SCurandChunk_9999_9999M_0001M_0_0.bin", "SCurandChunk_0000_0000M_0001M_5_0.bin", "notes.txt"} {
		Must(0, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	if files := Must(statefile.List(dir, 0, 0)); len(files) != 2 || files[0].Index != 9999 || files[1].First != 1e10 {
		t.Errorf("got %+v", files)
	}
	_, err := statefile.Load(dir, 0, 0, 1)
	Refused(t, err, "9999", "does not follow")
	_, err = statefile.Load(dir, 5, 0, 1)
	Refused(t, err, "0 bytes")
	Refused(t, statefile.CheckPlan(dir, Must(statefile.Plan("2M", 5, 0))), "another plan")
}

func TestWriteLoadAndVerify(t *testing.T) {
	dev, dir := Open(t, "cpu"), filepath.Join(t.TempDir(), "new", "folder")
	plan := Must(statefile.Plan("2x1M", 0, 0))
	for _, chunk := range plan {
		Must(0, statefile.Write(t.Context(), dev, dir, chunk))
	}
	first := filepath.Join(dir, plan[0].Name())
	data := Must(os.ReadFile(first))
	if got := fmt.Sprintf("%x", md5.Sum(data)); got != "cd6b269c6f64b8e03329e1fc349c21f9" {
		t.Errorf("the MD5 of the first chunk is %s", got)
	}
	if states := Must(statefile.Load(dir, 0, 0, 1_000_005)); len(states) != 1_000_005 || states[1_000_004] != *xorwow.New(0, 1_000_004, 0) {
		t.Error("the states across two chunks are wrong")
	}
	_, err := statefile.Load(dir, 0, 0, 1<<60)
	Refused(t, err, "2000000 states")

	old := filepath.Join(t.TempDir(), "cuRANDWrapper_1000_0_0.bin")
	Must(0, os.WriteFile(old, data[:44000], 0o644))
	SameBits(t, Must(statefile.Load(filepath.Dir(old), 0, 0, 0)), Must(statefile.Read(first))[:1000])
	Must(0, statefile.Verify(t.Context(), dev, old))

	data[44*777_777+5] ^= 1
	Must(0, os.WriteFile(first, data, 0o644))
	if err := statefile.Verify(t.Context(), dev, first); !errors.Is(err, statefile.ErrDamaged) || !strings.Contains(err.Error(), "record 777777") {
		t.Errorf("got %v", err)
	}
}

func Example() {
	plan, err := statefile.Plan("2x1M,1x10M", 0, 0)
	if err != nil {
		log.Fatal(err)
	}
	for _, chunk := range plan {
		fmt.Println(chunk.Name()) // statefile.Write makes the file
	}
	// Output:
	// SCurandChunk_0000_0000M_0001M_0_0.bin
	// SCurandChunk_0001_0001M_0001M_0_0.bin
	// SCurandChunk_0002_0002M_0010M_0_0.bin
}
