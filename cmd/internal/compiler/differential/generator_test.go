package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/differential/harness"
)

// A program is written once, with marks where ordinary Go must spell out a rule:
// FIX(x) around what may make a NaN, SAT[T](x) for a conversion to an integer,
// WIDEN(z) for one to complex128, and a line REFIX(x) after an assignment such as x += y.

var (
	satMark   = regexp.MustCompile(`SAT\[(\w+)\]`)
	refixMark = regexp.MustCompile(`(?m)^REFIX\((.*)\)$`)
)

func asKernel(text string) string {
	text = satMark.ReplaceAllString(refixMark.ReplaceAllString(text, ""), "$1")
	return strings.NewReplacer("FIX(", "(", "WIDEN(", "complex128(").Replace(text)
}

func asPlainGo(text string) string {
	text = satMark.ReplaceAllString(refixMark.ReplaceAllString(text, "$1 = FIX($1)"), "harness.Saturate[$1]")
	return strings.NewReplacer("FIX(", "harness.Fix(", "WIDEN(", "harness.Widen(", "//lockstep:kernel\n", "").Replace(text)
}

// variable is an expression that can be used again and again.
type variable struct {
	text string
	*typ
	writable bool
}

type helper struct {
	name            string
	params, results []*typ
}

type generator struct {
	harness.Source
	seed uint64
	used map[string]bool // the constructs

	text      *strings.Builder
	functions strings.Builder
	helpers   []helper
	names     int
	budget    int   // of statements
	risky     bool  // it may fail
	rowFloats int   // of each item, in Rows and Apart
	rowsAtEnd bool  // they end with their buffer, rather than start with it
	team      *team // nil unless it calls Together
	scope
}

type scope struct {
	variables []variable
	labels    []string // of the loops around
	results   []*typ
	inKernel  bool // i, a, h and rng are there
	// inTogether means that h and rng are those of a t, which must not write what is the item's own.
	inTogether bool
	depth      int
}

type program struct {
	seed  uint64
	items int
	text  string
}

func (p program) name() string { return fmt.Sprint("P", p.seed) }

func generate(seed uint64, used map[string]bool) program {
	g := &generator{Source: harness.Source{Rand: rand.New(rand.NewPCG(seed, 0))}, seed: seed, used: used, text: &strings.Builder{}}
	g.risky = g.oneIn(4)
	g.rowFloats, g.rowsAtEnd = oneOf(g, []int{1, 2, 3, 3, 4, 5, 8, 12, 16, 16, harness.RowFloats}), g.oneIn(2)
	p := program{seed: seed, items: 33}
	if g.oneIn(5) { // around the width of each vector
		p.items = oneOf(g, []int{1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32})
	}
	g.line("//lockstep:kernel\nfunc %s(i int, a *harness.Args) {", p.name())
	shape := g.IntN(26)
	if *onlyTogether {
		shape = 13
	} else if seed%harness.CoarseEvery == 0 {
		shape = -1
	}
	switch shape {
	case -1:
		p.items = g.coarseItems()
		g.coarseBody()
	case 0:
		p.items = 1100 // more than a block of a streaming kernel
		g.streamingBody()
	case 1, 2:
		g.forkedBody()
	case 3, 4, 5, 6, 7, 8:
		p.items = g.gridItems()
		g.indexedBody()
	case 9, 10:
		p.items = oneOf(g, []int{5, 40, 70, 600})
		g.unevenBody()
	case 11:
		g.switchBody()
	case 12:
		p.items = g.gridItems()
		g.windowBody()
	case 13, 14, 15, 16:
		p.items = 1 + g.IntN(harness.MostTeams)
		g.togetherBody()
	default:
		g.kernelBody(3 + g.IntN(13))
	}
	g.line("}")
	p.text = g.functions.String() + g.text.String()
	return p
}

func tables() []variable {
	return []variable{{"primes", arrayOf(12, tInt32), false}, {"corners", arrayOf(3, tVec), false}, {"flags", arrayOf(4, tMixed), false}}
}

func ownElements() []variable {
	return []variable{
		{"i", tInt, false}, {"a.Words.Data()[i]", tUint64, false}, {"a.Floats.Data()[uint32(i)]", tFloat32, false}, {"a.Doubles.Data()[i]", tFloat64, false},
		{"a.Tiny.Data()[i]", tInt8, true}, {"a.Short.Data()[int32(i)]", tUint16, true},
		{"a.Records.Data()[i]", tRecord, true}, {"a.D", tFloat64, false}, {"a.Shared.Data()[i/20%4]", tRecord, false},
	}
}

func (g *generator) streamingBody() {
	g.used["streaming"], g.variables = true, ownElements()
	for range 1 + g.IntN(2) {
		f := oneOf(g, tRecord.fields[:2])
		g.line("a.Records.Data()[i].%s = %s", f.name, g.expression(f.typ, 2))
	}
	oneOf(g, []func(){g.row, g.wholeElement, func() { g.update() }, func() { g.share(g.value) }, func() {}})()
}

// forkedBody chooses between short bodies by the arguments alone.
func (g *generator) forkedBody() {
	g.used["fork"] = true
	for _, start := range []string{"if a.N < 4 {", "} else if a.Flag {", "} else {"} {
		g.line("%s", start)
		if g.scope = (scope{}); g.oneIn(2) {
			g.streamingBody()
		} else {
			g.kernelBody(g.IntN(3))
		}
	}
	g.line("}")
	if g.oneIn(2) {
		g.line("a.Records.Data()[i].G++")
	}
}

// beginKernel declares what statements may use.
func (g *generator) beginKernel(statements int) {
	g.inKernel, g.budget = true, statements
	g.line("h, rng := uint64(0), philox.New(uint64(a.N), uint64(i), %s)\n_ = rng", oneOf(g, []string{"0", "0", "2", "a.Offset", "uint64(a.Small)", "a.Words.Data()[i]"}))
	g.line("own := a.Bytes.Data()[i*harness.ItemBytes:][:harness.ItemBytes:harness.ItemBytes]\n_ = own")
	g.variables = slices.Concat(tables(), ownElements(), []variable{
		{"a.Flag", tBool, false}, {"a.N", tInt, false}, {"a.Small", tInt8, false}, {"a.Vector", arrayOf(5, tFloat32), false}, {"a.Inner", arrayOf(2, tPadded), false},
		{"a.Floats.Data()", sliceOf(tFloat32), false}, {"a.Words.Data()", sliceOf(tUint64), false}, {"own", sliceOf(tUint8), true},
	})
}

func (g *generator) kernelBody(statements int) {
	g.beginKernel(statements)
	first := len(g.variables)
	for range 3 {
		g.declare()
	}
	for g.budget > 0 {
		g.statement()
	}
	if g.seed%50 == 49 {
		g.ladder()
	}
	for _, v := range g.variables[first:] {
		g.observe(v)
	}
	g.line("a.Out.Data()[i][0] = h")
}

// ladder has more early exits than the vector back end nests, each taken by a few items.
func (g *generator) ladder() {
	g.used["ladder"] = true
	exit := "a.Out.Data()[i][0] = h\nreturn"
	if g.oneIn(2) {
		exit = oneOf(g, []string{"break", "continue"})
		g.line("for range a.N&3 + 1 {")
		defer g.line("}")
	}
	for step := range 120 {
		g.line("h = mix(h, a.Words.Data()[i]+%d)", step)
		g.line("if h>>40%%150 == 0 {\n%s\n}", exit)
	}
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g.text, format+"\n", args...) }
func (g *generator) oneIn(n int) bool                { return g.IntN(n) == 0 }

// risks is true, now and then, in a program that may fail.
func (g *generator) risks() bool { return g.risky && g.oneIn(8) }

func oneOf[T any](g *generator, list []T) T { return list[g.IntN(len(list))] }

func (g *generator) newName(stem string) string {
	g.names++
	return fmt.Sprint(stem, g.names)
}

func (g *generator) add(text string, t *typ, writable bool) {
	g.variables = append(slices.Clip(g.variables), variable{text, t, writable})
}

// choice is one way to make something. It gives "" if it cannot be used here.
type choice struct {
	name   string
	weight int
	make   func() string
}

// known has the name of every choice that was ever on offer.
var known = map[string]bool{}

func (g *generator) choose(choices ...choice) string {
	total := 0
	for _, c := range choices {
		total, known[c.name] = total+c.weight, true
	}
	for {
		n := g.IntN(total)
		for _, c := range choices {
			if n -= c.weight; n >= 0 {
				continue
			}
			if text := c.make(); text != "" {
				g.used[c.name] = true
				return text
			}
			break
		}
	}
}

// place is a variable, or a part of one, of a wanted type. Its text has no side effects. The type is nil if there is none.
func (g *generator) place(wanted func(*typ) bool, toWrite bool) variable {
	var fitting []variable
	for _, v := range g.variables {
		if v.holds(wanted) && (v.writable || !toWrite) {
			fitting = append(fitting, v)
		}
	}
	if fitting == nil {
		return variable{}
	}
	v := fitting[max(g.IntN(len(fitting)), g.IntN(len(fitting)))] // the newer, the likelier
	for {
		parts := slices.DeleteFunc(slices.Clone(v.fields), func(f field) bool { return !f.holds(wanted) })
		switch deeper := len(parts) > 0 || v.element != nil && v.element.holds(wanted); {
		case !deeper || wanted(v.typ) && g.oneIn(3):
			return v
		case v.isSequence():
			v.text, v.typ = fmt.Sprintf("%s[%s]", v.text, g.index(v)), v.element
		default:
			f := oneOf(g, parts)
			v.text, v.typ = v.text+"."+f.name, f.typ
		}
	}
}

func (g *generator) index(of variable) string {
	var counts []string
	for _, v := range g.variables {
		if v.kind == integer {
			counts = append(counts, v.text)
		}
	}
	if counts == nil || g.oneIn(3) {
		return fmt.Sprint(g.IntN(max(of.length, 1)))
	}
	k := oneOf(g, counts)
	switch {
	case g.risks():
		g.used["index out of range"] = true
		return fmt.Sprintf("%s %% 23", k)
	case of.length >= 4 && g.oneIn(2):
		return k + "&3"
	case g.oneIn(3):
		return fmt.Sprintf("min(max(int(%s), 0), len(%s)-1)", k, of.text)
	}
	return fmt.Sprintf("uint32(%s)%%uint32(len(%s))", k, of.text)
}

// observe makes the result depend on some of a variable.
func (g *generator) observe(v variable) {
	for range 1 + min(v.length+len(v.fields), 2) {
		part := v
		for part.kind > float {
			if part.isSequence() {
				part.text, part.typ = fmt.Sprintf("%s[%s]", part.text, g.index(part)), part.element
			} else {
				f := oneOf(g, part.fields)
				part.text, part.typ = part.text+"."+f.name, f.typ
			}
		}
		g.line("h = mix(h, %s)", asWord(part))
	}
}

func asWord(v variable) string {
	switch v.kind {
	case boolean:
		return fmt.Sprintf("pick[uint64](%s, 1, 0)", v.text)
	case float:
		return fmt.Sprintf("uint64(math.Float%[1]dbits(float%[1]d(%s)))", v.bits, v.text)
	}
	return fmt.Sprintf("uint64(%s)", v.text)
}
