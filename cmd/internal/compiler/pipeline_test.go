package compiler_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// The random programs show that the passes change no result. These show that they do their work:
// each kernel must end up with so many of some instructions.
type improvement struct {
	name, body string
	counts     map[string]int
}

var improvements = []improvement{
	{"variablesBecomeValues", `v := [3]float32{a.F, 2, 3}; p := &v; *out = p[0] + p[2]`, map[string]int{"store": 1, "fadd": 1}},
	{"aSmallArrayBecomesSelects", `v := [4]float32{a.F, 2, 3, 4}; *out = v[a.N&3]`, map[string]int{"store": 1, "select": 3, "index": 1}},
	{"aLargeArrayStaysInMemory", `var v [100]float32; v[a.N] = 1; *out = v[i]`, map[string]int{"store": 3, "poll": 0}},
	{"aShortLoopIsUnrolled", `x := a.F; for _, c := range terms { x = x*x + c }; *out = x`, map[string]int{"phi": 0, "fmul": 3, "load": 1}},
	{"aCountedIndexIsNotChecked", `s := a.X.Data(); for k := 0; k < len(s); k++ { *out += s[k] }`, map[string]int{"index": 1, "poll": 1}},
	{"aClampedIndexIsNotChecked", `*out = terms[min(max(a.N, 0), 2)]`, map[string]int{"index": 1}},
	{"clampedIndicesShareOneCheck", `s := a.X.Data(); last := len(s) - 1; *out = s[max(min(i-1, last), 0)] + s[min(max(a.N, 0), last)]`, map[string]int{"index": 1, "check": 1}},
	{"anIndexClampedToAnotherBufferIsChecked", `*out = a.X.Data()[max(min(i, len(a.Y.Data())-1), 0)]`, map[string]int{"index": 2}},
	{"aNaNIsFixedOnce", `x := a.F * 2; for range a.N { x = x*x + 1 }; *out = x`, map[string]int{"fixnan": 1}},
	{"aUniformsLogarithmHasNoSpecialCase", `*out = kmath.Log(philox.New(1, uint64(i), 0).Uniform())`, map[string]int{"phi": 0, "convert": 0}},
	{"anOffsetOfWholeBlocksHasItsOwnCopy", `*out = philox.New(1, uint64(i), uint64(a.N)).Uniform()`, map[string]int{"store": 2, "select": 3}},
	{"fourDrawsTakeOneBlock", `rng := philox.New(uint64(a.N), uint64(i), 0); var x uint32; for range 64 { x ^= rng.Uint32() }; *out = float32(x)`, map[string]int{"select": 0, "poll": 0}},
}

// These must do so in their fast version, on a GPU.
var fastImprovements = []improvement{
	{"aStencilHasNoChecks", `u, x, y := a.X.Data(), i%a.N, i/a.N; *out = u[y*a.N+max(x-1, 0)] + u[min(y+1, a.N-1)*a.N+x]`, map[string]int{"index": 0, "check": 0}},
	{"aTestedNeighbourIsNotChecked", `if i%a.N > 0 { *out = a.X.Data()[i-1] }`, map[string]int{"index": 0}},
	{"aSumThatIsTestedInPartsIsNotChecked", `x, y := i%a.N, i/a.N; for d := -a.N; d <= a.N; d++ { if x+d >= 0 && x+d < a.N { *out += a.X.Data()[y*a.N+x+d] } }`, map[string]int{"index": 0}},
	{"aNeighbourThatDataChoosesIsChecked", `if a.Y.Data()[i] > 0 { *out = a.X.Data()[i-1] + float32(i/a.N) }`, map[string]int{"index": 1}},
	{"anIndexThatUndoesItselfIsChecked", `for j := 0; j <= i; j++ { *out += a.X.Data()[i-j] }`, map[string]int{"index": 8 + 4 + 1}},
	{"aRowIsNotChecked", `for _, x := range a.X.Data()[i*a.N:][:a.N] { *out += x }`, map[string]int{"index": 0, "check": 0}},
	{"aConstantDivisorIsMultipliedBy", `*out = float32(i/7 + i/a.N)`, map[string]int{"divu": 0, "mulhighu": 1}},
}

// These must do so in the version whose vector code goes by rows.
var rowImprovements = []improvement{
	{"aRowIsGiven", `x, y := i%a.N, i/a.N; *out = a.X.Data()[x] + a.X.Data()[y]`, map[string]int{"divs": 0, "rems": 0, "sub": 1}},
	{"aPlaneIsFoundFromTheRow", `*out = a.X.Data()[i/a.N/a.N]`, map[string]int{"divs": 1}},
}

// These must do so in their coarse version. One with no counts must have none.
var coarseImprovements = []improvement{
	{"turnsShareTheirCoefficients", `x, sum := a.X.Data()[i], float32(0); for k := range a.N { sum = sum*x + a.X.Data()[k] }; *out = sum`, map[string]int{"store": 4}},
	{"turnsThatShareNothingStayApart", `x := a.X.Data()[i]; for x > 1 { x = kmath.Log(x) }; *out = x`, nil},
	{"turnsStayApartIfOneMayLoopAlone", `x, sum := a.X.Data()[i], float32(0); for k := range a.N { sum = sum*x + a.X.Data()[k] }; if x > 0 { for x != 1 { x = x*x + 2 } }; *out = sum + x`, nil},
	{"turnsStayApartIfOneMayNeverEnd", `x, sum := a.X.Data()[i], float32(0); for k := range a.N { sum = sum*x + a.X.Data()[k] }; if sum < 0 { for {} }; *out = sum`, nil},
	{"turnsStayApartIfACheckFollowsAStore", `x, sum := a.X.Data()[i], float32(0); for k := range a.N { sum = sum*x + a.X.Data()[k] }; *out = sum; a.X.Data()[int(sum)] = 1`, nil},
}

// These must do so at the end of that version.
var loweredCoarseImprovements = []improvement{
	{"turnsAreNotRefilled", `x, sum := a.X.Data()[i], float32(0); for p := float32(0); a.T.At(p, 0.5) < 5; p++ { for range 8 { sum = (sum*x+p)*x + 2 } }; *out = sum`, map[string]int{"store": 4, "take": 0}},
}

// Likewise, for the coarse version of a kernel that calls Together.
var warpImprovements = []improvement{
	{"aShortRowTakesAWarp", `var s [128]float32; backend.Together(128, func(t int) { s[t] = a.X.Data()[i*128+t] }); backend.Together(8, func(t int) { a.Y.Data()[i*8+t] = s[16*t] }); _ = out`, map[string]int{"store": 5, "phi": 0}},
	{"aLongRowTakesABlock", `var s [128]float32; backend.Together(128, func(t int) { for k := t; k < a.N; k += 128 { s[t] += a.X.Data()[i*a.N+k] } }); *out = s[a.N&127]`, nil},
}

func TestWhatThePassesLeave(t *testing.T) {
	NeedGo(t)
	source := `package k
		import ("github.com/lockstep/lockstep/backend"; "github.com/lockstep/lockstep/kmath"; "github.com/lockstep/lockstep/philox")
		type args struct { X, Y backend.Buffer[float32]; N int; F float32; T backend.Texture[float32] }
		var terms = [3]float32{1, 2, 3}`
	for _, k := range slices.Concat(improvements, fastImprovements, rowImprovements, coarseImprovements, loweredCoarseImprovements, warpImprovements) {
		source += fmt.Sprintf("\n//lockstep:kernel\nfunc %s(i int, a *args) { out := &a.Y.Data()[i]; %s }", k.name, k.body)
	}
	dir, last := t.TempDir(), map[string]string{}
	WriteModule(t, dir, "example.com/k", map[string]string{"k.go": source})
	files := Must(compiler.Compile(Must(load.List(dir, "."))[0], compiler.Observer{IR: func(stage string, f *ir.Func) { last[f.Name+stage] = f.String() }}))
	byStage := map[string][]improvement{
		"scalars/nans": improvements, "fast/gpu/nans": fastImprovements, "rows/vectors/nans": rowImprovements,
		"coarse/coarsen": coarseImprovements, "coarse/nans": loweredCoarseImprovements, "coarse/by-warps": warpImprovements,
	}
	for stage, kernels := range byStage {
		for _, k := range kernels {
			if k.counts == nil && last[k.name+stage] != "" {
				t.Errorf("%s has the stage %s", k.name, stage)
			}
			for op, want := range k.counts {
				text := last[k.name+stage]
				if got := len(regexp.MustCompile(`(\t|= )`+op+` `).FindAllString(text, -1)); got != want || text == "" {
					t.Errorf("%s has %d of %s after %s, want %d:\n%s", k.name, got, op, stage, want, text)
				}
			}
		}
	}
	if ptx := string(files[0].Text); !strings.Contains(ptx, `.file 1 "k.go"`) || !strings.Contains(ptx, "\n.loc 1 6 ") {
		t.Error("the PTX has no line information")
	}
}
