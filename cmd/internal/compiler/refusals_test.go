package compiler_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

const preamble = `package k

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/xorwow"
)

type args struct {
	N       int
	Array   [4]int
	X, Y    backend.Buffer[uint32]
	Several [2]backend.Buffer[uint32]
	States  backend.Buffer[xorwow.State]
	Sums    [2]reduce.Tally[float32]
	Found   reduce.List[pair]
	Named   pairs
}

type pairs reduce.List[pair]

type pair struct{ x, y int }

func (p *pair) step() int { p.x++; return 1 }

func id(n int) int { return n }
`

// Each body is that of a kernel with i, a and a variable p, and may have declarations after a line of dashes.
// The refusal must be at the line that ends in "// here". With no advice the kernel must compile.
var kernels = []struct{ name, body, advice string }{
	{"map", `m := map[int]int{} // here
		m[i] = 1`, "cannot use a map: use an array"},
	{"string", `p.x = int("abc"[i]) // here`, "cannot use a string"},
	{"interface", `var x any = i // here
		p.x = id(x.(int)) // or here`, "cannot use an interface value"},
	{"channel", `c := make(chan int) // here
		_ = c`, "cannot use a channel"},
	{"buffersByData", `p.x = a.Several[a.X.Data()[i]].Len() // here`, "the counter of a loop of constant length"},
	{"unsafe", `p.x = *(*int)(unsafe.Pointer(&p.y)) // here`, "unsafe.Pointer"},
	{"goroutine", `go id(i) // here`, "cannot start a goroutine"},
	{"defer", `defer id(i) // here`, "cannot defer"},
	{"goto", `goto end // here
		end:`, "cannot use goto"},
	{"rangeOverFunction", `for range func(yield func() bool) {} { // here
		}`, "cannot range over a function"},
	{"append", `_ = append(a.X.Data(), 1) // here`, "cannot use append"},
	{"make", `s := make([]int, 4) // here
		s[i] = 1`, "cannot use make"},
	{"makeOfAnyLength", `s := make([]int, i) // here
		s[i] = 1`, "cannot use make"},
	{"panicWithAValue", `panic(i) // here`, "only with a constant string"},
	{"printing", `fmt.Println(i) // here`, "println to print on cpu:source"},
	{"println", `println("item", i)`, ""},
	{"system", `time.Sleep(1) // here`, "cannot call time.Sleep"},
	{"recursion", `p.x = factorial(i)
		---
		func factorial(n int) int { if n == 0 { return 1 }; return n * factorial(n-1) } // here`, "factorial calls itself"},
	{"recursiveLiteral", `var f func(int)
		f = func(n int) { if n > 0 { f(n - 1) } } // here
		f(i)`, "cannot recurse"},
	{"mathExp", `p.x = int(math.Exp(float64(i))) // here`, "use kmath.Exp"},
	{"mathSinh", `p.x = int(math.Sinh(float64(i))) // here`, "kmath"},
	{"mathRand", `p.x = rand.IntN(3) // here`, "philox.New"},
	{"xorwowNew", `a.X.Data()[i] = xorwow.New(1, 2, 3).Uint32() // here`, "GenerateStatesInto"},
	{"xorwowSkip", `a.States.Data()[i].Skip(3) // here`, "GenerateStatesInto"},
	{"bufferMethod", `a.X.Close() // here`, "only Buffer's Data and Len"},
	{"atomicResult", `a.Y.Data()[atomic.AddUint32(&a.X.Data()[0], 1)] = 1 // here`, "append them to a reduce.List"},
	{"atomicSwap", `atomic.StoreUint32(&a.X.Data()[0], 1) // here`, "only the functions Add, And and Or"},
	{"floatAtomic", `atomic.CompareAndSwapUint32(&a.X.Data()[0], 0, math.Float32bits(1)) // here`, "add floats to a reduce.Tally"},
	{"extremeOfALocal", `reduce.AtomicMin(&p.x, i) // here`, "min or max"},
	{"tallyMethod", `a.Sums[0].Close() // here`, "only Tally's Add and Len"},
	{"readingATally", `a.Sums[0].Sums(nil) // here`, "only Tally's Add and Len"},
	{"definedList", `reduce.List[pair](a.Named).Append(pair{i, i})`, ""},
	{"listMethod", `a.Found.Close() // here`, "List's Append, Data and Cap"},
	{"tallyByIndex", `a.Sums[i%2].Add(0, 1) // here`, "known at compile time"},
	{"collecting", `for k, sum := range a.Sums { sum.Add(sum.Len()-1, float32(k)) }
		found := a.Found
		add := found.Append
		add(pair{i, found.Cap()})`, ""},
	{"atomicOnALocal", `var n uint32
		atomic.AddUint32(&n, 1) // here`, "elements of a buffer"},
	{"togetherInTogether", `backend.Together(2, func(int) {
			backend.Together(2, func(t int) { a.X.Data()[t] = 1 }) // here
		})`, "within another such call"},
	{"togetherOfAVariable", `backend.Together(a.N, func(t int) { a.X.Data()[t] = 1 }) // here`, "must be a constant"},
	{"togetherOfTooMany", `backend.Together(1025, func(t int) { a.X.Data()[t] = 1 }) // here`, "from 1 to 1024"},
	{"appendInTogether", `backend.Together(2, func(t int) { a.Found.Append(pair{i, t}) }) // here`, "append them after the call"},
	{"pointerOutOfTogether", `var last *int
		backend.Together(1, func(t int) { x := t; last = &x }) // here
		p.x = *last`, "past the call of Together"},
	{"privateBeyondSharedMemory", `var own [1024][32]uint32
		backend.Together(1024, func(t int) { own[t][a.N] = 1 })
		backend.Together(1024, func(t int) { a.X.Data()[i*1024+t] = own[t][3] })`, ""},
	{"sliceThatMovesInAPrivateArray", `var own [1024][32]uint32
		backend.Together(1024, func(t int) {
			rest := own[t][a.N&3:]
			for len(rest) > a.N { rest = rest[1:] }
			rest[0] = 1
		})
		backend.Together(1024, func(t int) { a.X.Data()[i*1024+t] = own[t][3] })`, ""},
	{"everyMemberFailsInAShortLoop", `for range 3 { if a.N > p.x { backend.Together(20, func(int) { panic("no") }) }; p.x++ }`, ""},
	{"writeArgument", `a.N++ // here`, "cannot write its arguments"},
	{"writeArgumentBySlice", `clear(a.Array[:]) // here`, "cannot write its arguments"},
	{"writeGlobal", `calls++ // here
		---
		var calls int`, "cannot read or write the package-level variable calls"},
	{"writeTable", `counts[i]++ // here
		---
		var counts [4]int`, "cannot write the package-level variable counts"},
	{"tableThatInitFills", `p.x = squares[i] // here
		---
		var squares [4]int
		func init() { for k := range squares { squares[k] = k * k } }`, "squares may be written at"},
	{"tableWrittenThroughACall", `p.x = cubes[i] // here
		---
		var cubes = [4]int{1}
		func rest() []int { return cubes[1:] }
		func spoil(s []int) { t := s[1:]; t[0] = 1 }
		func Spoil() { spoil(rest()) }`, "cubes may be written at"},
	{"tableThatIsOnlyRead", `p.x = total(odds[:])
		---
		var odds = [4]int{1, 3}
		func total(s []int) (n int) { for _, x := range s { n += x }; return n }
		func Show() { fmt.Println(odds, odds[1], total(odds[1:]), undefinedKernel) }`, ""},
	{"tableOfCalls", `p.x = computed[i] // here
		---
		var computed = [2]int{id(1), 2}`, "must start as constants"},
	{"tableThatIsASlice", `p.x = list[i] // here
		---
		var list = []int{1, 2}`, "make it an array"},
	{"pointerToEither", `var x, y int
		q := &x // here
		if i > 0 { q = &y }
		*q = 1`, "may lead to x or to y"},
	{"sliceOfEither", `s := a.X.Data() // here
		if i > 0 { s = a.Y.Data() }
		s[0] = 1`, "known at compile time"},
	{"bufferByIndex", `a.Several[i%2].Data()[0] = 1 // here`, "known at compile time"},
	{"functionThatIsEither", `f := id // here
		if i > 0 { f = func(int) int { return 0 } }
		p.x = f(i)`, "known at compile time"},
	{"pointerFromTheLastIteration", `var last *int // here
		for k := range a.N { x := k; if last != nil { p.x += *last }; last = &x }`, "past the iteration that made it"},
	{"pointerToTheLoopVariable", `var last *int // here
		for k := 0; k < a.N; k++ { if last != nil { p.x += *last }; last = &k }`, "past the iteration that made it"},
	{"readBeforeAWritingCall", `p.y = p.x + p.step() // here`, "split the statement"},
	{"readAfterAWritingCall", `p.y = p.step() + p.x // here`, "split the statement"},
	{"updateByAWritingCall", `p.x += p.step() // here`, "split the statement"},
	{"indexAndAWritingCall", `a.X.Data()[p.x] = uint32(p.step()) // here`, "split the statement"},
	{"capturedAndWritten", `n := i
		next := func() int { n++; return n }
		p.x = n + next() // here`, "split the statement"},
	{"impliedReceiverAndAWritingCall", `q := &p
		p.y = q.plus(q.step()) // here
		---
		func (p pair) plus(n int) int { return p.x + n }`, "split the statement"},
	{"shiftedArraysAndAWritingCall", `var all [3]pair
		first, last := (*[2]pair)(all[:]), (*[2]pair)(all[1:])
		p.y = first[1].x + last[0].step() // here`, "split the statement"},
	{"pointerToTheLoopVariableInItsPostStatement", `for k, q := 0, (*int)(nil); k < 3; func() { k++; p.x += *q }() { q = &k } // here`, "past the iteration that made it"},
	{"tableThatAMethodGivesOut", `p.x = evens[i] // here
		---
		var evens = [2]int{0, 2}
		func (pair) Values() []int { return evens[:] }
		func Scale(s interface{ Values() []int }) { s.Values()[0] = 50 }`, "evens may be written at"},
	{"tableInAGenericFunction", `p.x = viaGeneric(i)
		---
		var tens = [2]int{10, 20}
		func last[S ~[]int](s S) int { s = s[1:]; return s[0] }
		func viaGeneric(i int) int { return last(tens[:]) + i }`, ""},
	{"ordersThatGoFixes", `p.y += p.step()
		p.x = p.step() + p.step()
		p.y = id(p.x) + p.step()
		if p.x > 0 && p.step() > 0 { p.y = 1 }`, ""},
	{"largeLocal", `var big [5000]int // here
		big[i] = 1
		p.x = big[a.N]`, "a kernel's variables may take 32768"},
	{"typeError", `p.x = missing // here`, "undefined: missing"},
	{"typeErrorInAType", `var b broken
		_ = b
		---
		type broken struct{ x nowhere } // here`, "undefined: nowhere"},
	{"tooLarge", "p.x = twice20(i) // here\n---\nfunc twice0(n int) int { return n * n }\n" + doublings(20), "more than 250000 operations"},
}

func doublings(n int) (text string) {
	for k := range n {
		text += fmt.Sprintf("func twice%d(n int) int { return twice%d(twice%[2]d(n)) }\n", k+1, k)
	}
	return text
}

func compile(t *testing.T, files map[string]string) ([]compiler.File, error) {
	NeedGo(t)
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/k", files)
	return compiler.Compile(Must(load.List(dir, "."))[0], compiler.Observer{})
}

func refusalsIn(err error) (list []*load.Refusal) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			list = append(list, refusalsIn(each)...)
		}
	} else if refusal, ok := errors.AsType[*load.Refusal](err); ok {
		list = append(list, refusal)
	}
	return list
}

func TestEachRefusal(t *testing.T) {
	source, firstLines := preamble, []int{}
	for _, k := range kernels {
		body, declarations, _ := strings.Cut(k.body, "---")
		firstLines = append(firstLines, strings.Count(source, "\n")+1)
		source += fmt.Sprintf("//lockstep:kernel\nfunc %s_(i int, a *args) {\nvar p pair\n%s\n_ = &p }\n%s\n", k.name, body, declarations)
	}
	files, err := compile(t, map[string]string{"k.go": source})
	lines, refusals := strings.Split(source, "\n"), refusalsIn(err)
	if files != nil || len(refusals) == 0 {
		t.Fatal(err)
	}
	firstLines = append(firstLines, len(lines))
	for n, k := range kernels {
		i := slices.IndexFunc(refusals, func(r *load.Refusal) bool {
			return firstLines[n] <= r.Position.Line && r.Position.Line < firstLines[n+1]
		})
		switch {
		case i < 0 && k.advice != "":
			t.Errorf("%s was not refused", k.name)
		case i < 0:
		case k.advice == "" || !strings.Contains(refusals[i].Reason, k.advice) || !strings.HasSuffix(lines[refusals[i].Position.Line-1], " here"):
			t.Errorf("%s: want %q at its mark, got %v", k.name, k.advice, refusals[i])
		}
	}
}

func TestARefusalHasTheChainOfCalls(t *testing.T) {
	_, err := compile(t, map[string]string{
		"k.go":             "package k\nimport \"example.com/k/other\"\ntype args struct{}\n//lockstep:kernel\nfunc k(i int, a *args) { middle(i) }\nfunc middle(i int) {\n\tother.Grow(i)\n}",
		"other/package.go": "package other\nimport \"math\"\nfunc Grow(i int) float64 { return math.Exp(float64(i)) }",
	})
	want := []string{"package.go:3:43: a kernel cannot call math.Exp", "in other.Grow, called at ", "k.go:7:12", "in middle, called at ", "k.go:5:32", "in the kernel k, at ", "k.go:5:6"}
	rest := fmt.Sprint(err)
	for _, part := range want {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing from:\n%v", part, err)
		}
	}
}

func TestPackagesAndDeclarationsThatAreRefused(t *testing.T) {
	const kernel = "package k\ntype args struct{ N int }\n//lockstep:kernel\nfunc k(i int, a *args) {}\n"
	withArgs := func(fields string) string {
		return strings.NewReplacer("N int", fields, "package k\n", "package k\nimport \"github.com/lockstep/lockstep/backend\"\nvar _ backend.Range\n").Replace(kernel)
	}
	for advice, files := range map[string]map[string]string{
		"cannot be in a test file":           {"k.go": "package k", "k_test.go": kernel},
		"uses cgo":                           {"k.go": kernel, "c.go": "package k\nimport \"C\""},
		"no build constraint":                {"k.go": "package k", "k_windows.go": kernel},
		"write exactly //lockstep:kernel":    {"k.go": strings.Replace(kernel, "//lock", "// lock", 1)},
		"marks nothing here":                 {"k.go": strings.Replace(kernel, "kernel\n", "kernel\n\n", 1)},
		"has the form func k(i int, a *A)":   {"k.go": strings.Replace(kernel, "*args", "args", 1)},
		"not a method or generic":            {"k.go": strings.Replace(kernel, "func k", "func (args) k", 1)},
		"needs the name kKernel":             {"k.go": kernel + "var kKernel int"},
		"hides Go's own uint64":              {"k.go": kernel + "type uint64 int"},
		"needs the name lockstepPTX":         {"k.go": kernel + "var lockstepPTX int"},
		"redeclared":                         {"k.go": strings.Replace(kernel, "{}\n", "{ _ = i << bits }", 1) + "\nconst bits = 1", "l.go": "package k\nconst (bits = 2; other = bits)"},
		"expected":                           {"k.go": kernel + "func ("},
		"run go mod tidy":                    {"k.go": strings.NewReplacer("{}\n", "{ gone.Call() }", "package k", "package k\nimport \"example.com/k/gone\"").Replace(kernel)},
		"args.Data is of kind slice":         {"k.go": withArgs("Data []int")},
		"args.Out[i] is of kind uintptr":     {"k.go": withArgs("Out backend.Buffer[uintptr]")},
		"needs the name kTwin":               {"k.go": strings.Replace(kernel, "kernel\n", "kernel cpu\n", 1) + "var kTwin int"},
		"marked twice":                       {"k.go": strings.Replace(kernel, "kernel\n", "kernel cpu\n//lockstep:kernel\n", 1)},
		"or //lockstep:kernel cpu":           {"k.go": strings.Replace(kernel, "kernel\n", "kernel gpu\n", 1)},
		"args.Data[i] is of kind pointer":    {"k.go": strings.Replace(withArgs("Data []*int32"), "kernel\n", "kernel cpu\n", 1)},
		"k.Sum":                              {"k.go": strings.NewReplacer("kernel\n", "kernel cpu\n", "N int", "Sum reduce.Tally[float32]", "package k\n", "package k\nimport \"github.com/lockstep/lockstep/reduce\"\n").Replace(kernel)},
		"hidden padding":                     {"k.go": withArgs("Out backend.Buffer[struct{ A int8; B int32 }]")},
		"move large arrays":                  {"k.go": withArgs("Many [1000]int")},
		"share in k take 49160 bytes":        {"k.go": strings.Replace(withArgs("N int"), "{}\n", "{ var x [6145]int; backend.Together(2, func(t int) { x[a.N+t] = 1 }); _ = 1 / x[i] }", 1)},
		"take 48000 bytes with their copies": {"k.go": strings.Replace(kernel, "{}\n", "{ var x, y [3000]int; x[i], y[i] = 1, 2; _ = 1 / (x[a.N] + y[a.N]) }", 1)},
	} {
		t.Run(advice, func(t *testing.T) {
			t.Parallel()
			if _, err := compile(t, files); len(refusalsIn(err)) == 0 || !strings.Contains(err.Error(), advice) {
				t.Error(err)
			}
		})
	}
}
