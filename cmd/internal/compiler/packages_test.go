package compiler_test

import (
	"fmt"
	"go/version"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func kernelFile(imports, body, declarations string) string {
	return "package k\nimport (\"github.com/lockstep/lockstep/backend\"; " + imports + ")\n" +
		"type args struct{ Bytes backend.Buffer[uint8]; Out backend.Buffer[uint32]; N int }\n" +
		"//lockstep:kernel\nfunc k(i int, a *args) {\n" + body + "\n}\n" + declarations
}

func TestCgoBesideWhatAKernelCalls(t *testing.T) {
	const cgo = "package other\n// #include <stdlib.h>\nimport \"C\"\n"
	for name, files := range map[string]map[string]string{
		"in a callee's package": {
			"k.go":       kernelFile(`"example.com/k/other"`, "a.Out.Data()[i] = other.Vector{}.Twice(uint32(a.Out.Len()))", ""),
			"other/a.go": "package other\ntype Vector struct{}\nfunc (Vector) Twice(x uint32) uint32 { return 2 * x }",
			"other/b.go": cgo + "func (Vector) Len() int { return int(C.rand()) }",
			"other/c.go": cgo + "func (Vector) Data() int { return int(C.rand()) }",
		},
		"in backend/cuda": {
			"k.go": kernelFile(`"encoding/binary"; "github.com/lockstep/lockstep"`, "a.Out.Data()[i] = binary.LittleEndian.Uint32(a.Bytes.Data()[4*i:])",
				`func Seed(text []byte) (backend.Device, uint64) { dev, _ := lockstep.Open("auto"); return dev, binary.LittleEndian.Uint64(text) }`),
		},
	} {
		if generated, err := compile(t, files); err != nil || len(generated) == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPromotedFieldAsAKey(t *testing.T) {
	if version.Compare(runtime.Version(), "go1.27") < 0 {
		t.Skip("it needs Go 1.27")
	}
	digestOf := func(literal string) string {
		const types = "type inner struct{ x, y uint32 }\ntype outer struct{ w uint8; inner; z uint32 }\n"
		source := kernelFile("", "a.Out.Data()[i] = table[i].y", types+"var table = [...]outer{{}, "+literal+"}")
		files := Must(compile(t, map[string]string{"k.go": "//go:build go1.27\n\n" + source}))
		code := files[slices.IndexFunc(files, func(f compiler.File) bool { return f.Name == load.OutputFile })]
		_, rest, _ := strings.Cut(string(code.Text), "&table, ")
		return rest[:20]
	}
	if want := digestOf("{inner: inner{y: 5}, z: 6}"); digestOf("{y: 5, z: 6}") != want || digestOf("{x: 5, z: 6}") == want {
		t.Error("the table has other values")
	}
}

func TestUpdatesAtAnIndexFromDataAreWarnedOf(t *testing.T) {
	NeedGo(t)
	const body = `bins, b := a.Out.Data(), a.Bytes.Data()[i]
		bins[b]++ // warned
		bins[int(b)+a.N] += 2 // warned
		bins[philox.New(1, uint64(i), 0).Uint32()%8] |= 1 // warned
		count(bins, b)
		count(bins, b+1)
		bins[b] = bins[b] + 1
		bins[i]++
		bins[2*i+a.N] += uint32(b)
		side, steps := 0, 0
		if b > 5 { side = 1 }
		bins[side]++ // warned
		for x := b; x > 0; x /= 2 { bins[8*i+steps]++; steps++ }
		bins[steps]++ // warned
		for k := range int(b) { if a.Bytes.Data()[k] == 0 { continue }; bins[256*i+k]++ }
		var own [256]uint32
		own[b]++
		bins[i] = own[a.N]
		var sums [64]uint32
		backend.Together(64, func(t int) {
			sums[t/32] += uint32(t) // warned
			bins[64*i+t%2]++ // warned
			if t%32 == 0 { sums[t/32]++ }
			if t < 8 { sums[t%8] += sums[t+8] }
			sums[63-t]++
		})
		bins[i] = sums[a.N]`
	source := kernelFile(`"github.com/lockstep/lockstep/philox"`, body, "func count(bins []uint32, b uint8) { bins[b]-- } // warned")
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/k", map[string]string{"k.go": source})
	var notes []string
	Must(compiler.Compile(Must(load.List(dir, "."))[0], compiler.Observer{Note: func(text string) { notes = append(notes, text) }}))
	for n, line := range strings.Split(source, "\n") {
		warnings := strings.Count(strings.Join(notes, "\n"), fmt.Sprintf("k.go:%d:", n+1))
		if warnings != strings.Count(line, "// warned") {
			t.Errorf("%d warnings of %s", warnings, line)
		}
	}
	if !strings.Contains(notes[0], "warning: the index into Out comes from data") {
		t.Error(notes)
	}
}
