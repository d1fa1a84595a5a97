package code

import (
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
)

const (
	lanes       = 16
	vectorBytes = 4 * lanes
)

// find gives the first instruction with an operation.
func find(f *Func, op *Op) (found *Value) {
	f.Body.walk(func(v *Value) {
		if found == nil && v.Op == op {
			found = v
		}
	})
	return found
}

// Each pass has its cases in testdata/NAME.
var passes = map[string]func(f *Func){
	"dce":      (*Func).eliminateDeadCode,
	"sink":     (*Func).sink,
	"outline":  func(f *Func) { f.outline(vectorBytes) },
	"pointer":  func(f *Func) { f.reusePointers(true) },
	"schedule": func(f *Func) { f.schedule(8) },
	"prefetch": func(f *Func) {
		b := &Builder{f: *f}
		b.spreadPrefetches(aheadLines{find(f, MarkAhead), []int64{0x1000, 0x1040}})
	},
	// The loop's first phi is the lanes' places, and its first instruction the next vector's.
	"interleave": func(f *Func) {
		b, loop := &Builder{f: *f}, find(f, Loop).Body
		b.Interleave(loop, loop.Phis[0], loop.Values[0], lanes)
	},
}

func TestPasses(t *testing.T) {
	for name, pass := range passes {
		t.Run(name, func(t *testing.T) {
			texttest.Run(t, filepath.Join("testdata", name), func(t *testing.T, before string) string {
				f, err := Parse(before)
				if err != nil {
					t.Fatal(err)
				}
				pass(f)
				return f.String()
			})
		})
	}
}

func expectText(t *testing.T, b *Builder, want string) {
	t.Helper()
	b.CloseTo(1)
	if got := "\n" + b.f.String(); got != want {
		t.Errorf("got:%s\nwant:%s", got, want)
	}
}

func TestTheBuilderNumbersValuesAndHoistsInvariants(t *testing.T) {
	b := NewBuilder()
	x := b.Emit(Load, Immediates{})
	b.Loop(nil)
	for range 2 {
		b.Emit(Store, Immediates{}, b.Emit(Mul, Immediates{}, x, x))
	}
	b.Continue()
	expectText(t, b, `
w0 = load
w2 = mul w0 w0
loop
	store w2
	store w2
	continue
`)
}

func TestAValueOfAFlattenedRegionComesOutByAPhi(t *testing.T) {
	b := NewBuilder()
	b.If(IfAny, Immediates{}, b.Emit(AllLanes, Immediates{}))
	x := b.Emit(Load, Immediates{})
	b.Flatten(1)
	b.Emit(Store, Immediates{}, x)
	expectText(t, b, `
w0 = alllanes
ifany w0
	w2 = load
w3 = phi _ w2
store w3
`)
}
