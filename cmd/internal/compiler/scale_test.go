package compiler_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// A long kernel repeats each of its lines many times, with # as the count so far. Other lines stand once.
var longKernels = map[string][]string{
	"branches":       {"if x&(1<<(#%31)) != 0 { x += in[#] }"},
	"returns":        {"if x == 7*# { return }; x += in[#]"},
	"straight":       {"x = 3*x + in[#]"},
	"gathers":        {"x += in[x+#]"},
	"stores":         {"if x&(1<<(#%31)) != 0 { out[i*100000+#] = x }; x = 5*x + 1"},
	"row":            {"x = 5*x + 1; out[i*100000+#] = x"},
	"slots":          {"if i == # { out[#] = x }"},
	"loops":          {"for range x & 3 { x += in[#] }"},
	"switch":         {"switch x {", "case #: x += in[#]", "}"},
	"branchesInLoop": {"for range a.N {", "if x&(1<<(#%31)) != 0 { x += in[#] }", "}"},
	"breaks":         {"for range a.N {", "if x == 7*# { break }; x += in[#]", "}"},
	"liveValues":     {"v# := in[i+#]", "if x&1 != 0 { x += in[x] * v# }"},
	"onArguments":    {"if a.N&(1<<(#%31)) > # { x += in[#] }"},
	"calls":          {"if x&(1<<(#%31)) != 0 { bump(&x, in[#]) }"},
	"pointers":       {"bump(&x, in[#])"},
	"array":          {"var v [64]uint32", "v[x&63] += #; x += v[#%64]"},
}

func longKernel(t testing.TB, lines []string, repeats int) load.Listing {
	NeedGo(t)
	var body strings.Builder
	for _, line := range lines {
		if !strings.Contains(line, "#") {
			body.WriteString(line + "\n")
			continue
		}
		for k := range repeats {
			body.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(k)) + "\n")
		}
	}
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/k", map[string]string{"k.go": `package k
		import "github.com/lockstep/lockstep/backend"
		type args struct { In, Out backend.Buffer[uint32]; N int }
		func bump(p *uint32, y uint32) { *p += y }` + "\n//lockstep:kernel\n" + `func k(i int, a *args) {
			in, out := a.In.Data(), a.Out.Data()
			x := in[i]
			` + body.String() + `
			out[i] = x
		}`})
	return Must(load.List(dir, "."))[0]
}

func TestMemoryGrowsWithTheKernelAndNoFaster(t *testing.T) {
	for name, lines := range longKernels {
		allocated := func(repeats int) float64 {
			listing := longKernel(t, lines, repeats)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			Must(compiler.Compile(listing, compiler.Observer{}))
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if short, long := allocated(250), allocated(1000); long > 5*short {
			t.Errorf("%s: four times the lines take %.1f times the memory", name, long/short)
		}
	}
}

func BenchmarkLongKernels(b *testing.B) {
	for name, lines := range longKernels {
		for _, repeats := range []int{1000, 8000} {
			b.Run(fmt.Sprint(name, "/", repeats), func(b *testing.B) {
				listing := longKernel(b, lines, repeats)
				b.ReportAllocs()
				for b.Loop() {
					Must(compiler.Compile(listing, compiler.Observer{}))
				}
			})
		}
	}
}
