package passes

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/cmd/internal/compiler/interp"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
)

func everyPass() map[string]Pass {
	byName := map[string]Pass{}
	for _, pass := range slices.Concat(Shared, Fast, ForGPU, ForVectors, ForScalars, cleanups, []Pass{{"ifconvert-invariants", IfConvertInvariants}}) {
		byName[pass.Name] = pass
	}
	return byName
}

// Each pass has its cases in testdata/NAME. The interpreter must give the same results before and after.
func TestPasses(t *testing.T) {
	for name, pass := range everyPass() {
		t.Run(name, func(t *testing.T) {
			texttest.Run(t, filepath.Join("testdata", name), func(t *testing.T, before string) string {
				f := texttest.IR(t, before)
				pass.Run(f)
				if err := f.Verify(); err != nil {
					t.Fatalf("the pass has broken the function: %v\n%v", err, f)
				}
				f.Renumber()
				if name != "races" && f.Lanes <= 1 { // that is meant to fail items, and the interpreter has one lane
					checkSameResults(t, texttest.IR(t, before), f)
				}
				return f.String()
			})
		})
	}
}

func TestEveryFolderOfCasesHasItsPass(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		if _, known := everyPass()[folder.Name()]; !known && folder.Name() != "ranges" {
			t.Errorf("testdata/%s is not run: no pass in passes.go has that name", folder.Name())
		}
	}
}

func TestRangeAnalysis(t *testing.T) {
	texttest.Run(t, "testdata/ranges", func(t *testing.T, before string) string {
		f := texttest.IR(t, before)
		rangeOf := Ranges(f)
		var text strings.Builder
		for v := range f.Values {
			if known := rangeOf(v); v.Type == ir.I32 || v.Type == ir.I64 {
				fmt.Fprintf(&text, "%v is from %d to %d\n", v, known.Lo, known.Hi)
			}
		}
		return text.String()
	})
}

func checkSameResults(t *testing.T, before, after *ir.Func) {
	const trials, patience = 60, 20 * time.Second
	difference := make(chan string, 1)
	go func() {
		defer close(difference)
		defer func() {
			if cause := recover(); cause != nil {
				difference <- fmt.Sprintf("an access is outside its memory (a buffer has %d elements, and args the size that the case declares): %v", elements, cause)
			}
		}()
		for seed := range uint64(trials) {
			if want, got := interpret(before, seed), interpret(after, seed); got != want {
				difference <- fmt.Sprintf("the pass has changed a result. Before:\n%s\nAfter:\n%s", want, got)
				return
			}
		}
	}()
	select {
	case text, differs := <-difference:
		if differs {
			t.Fatalf("%s\n%v", text, after)
		}
	case <-time.After(patience):
		t.Fatalf("a loop does not end, before or after the pass:\n%v", after)
	}
}

const items, elements = 8, 12

// interpret runs a few items, and describes their buffers after each, and their failure. The arguments
// are small numbers, so that loops end. By the seed, the buffers hold those, any bits, or odd values.
func interpret(f *ir.Func, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 0))
	small := func() uint64 { return rng.Uint64N(elements + 2) }
	odd := func() uint64 {
		words := []uint64{0, 1, 1 << 31, math.MaxUint32, 1<<31 - 1, 0x3F800000, 0x7F800000, 0xFFC01234}
		return words[rng.IntN(len(words))]<<32 | words[rng.IntN(len(words))]
	}
	draw := func(bytes int64, word func() uint64) (memory []byte) {
		for int64(len(memory)) < bytes {
			memory = binary.LittleEndian.AppendUint64(memory, word())
		}
		return memory[:bytes]
	}
	in := interp.Inputs{Args: draw(f.Args.Size, small), Buffers: map[*ir.Memory][]byte{}, Textures: map[*ir.Memory]func(x, y float32) [4]float32{}}
	for _, handle := range f.Handles {
		in.Buffers[handle] = draw(elements*handle.Size, []func() uint64{small, rng.Uint64, odd}[seed%3])
		in.Textures[handle] = func(x, y float32) [4]float32 { return [4]float32{x, y, x, y} }
	}
	var history strings.Builder
	for item := range items {
		if fault := interp.Run(f, item, item+1, in); fault != nil {
			return fmt.Sprintf("%sitem %d fails: %s", &history, fault.Item, f.Sites[fault.Site])
		}
		for _, handle := range f.Handles {
			fmt.Fprintf(&history, "%x\n", in.Buffers[handle])
		}
	}
	return history.String()
}

func TestDivisionsByConstants(t *testing.T) {
	for _, width := range []int{32, 64} {
		least := int64(-1) << (width - 1)
		for _, divisor := range []int64{1, 2, 3, 5, 7, 12, 100, 641, 1 << 20, 1<<30 + 1, ^least, ^least - 1, least} {
			for _, op := range []string{"divs", "rems", "divu"} {
				text := fmt.Sprintf("kernel k\nargs 16\nbuffer X 16 at 0\nentry:\n\ti i64 = item\n\tat i64 = shl i 4\n\tx i%d = load word%[1]d X[at+0]\n"+
					"\tp i%[1]d = %s x %d\n\tq i%[1]d = %[2]s x %[4]d\n\tstore word%[1]d X[at+0] p\n\tstore word%[1]d X[at+8] q\n\treturn\n", width, op, divisor, ^(divisor-1)|least)
				f := texttest.IR(t, text)
				lowerAllConstantDivisions(f)
				checkSameResults(t, texttest.IR(t, text), f)
			}
		}
	}
}
