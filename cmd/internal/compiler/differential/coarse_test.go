package differential

import (
	"fmt"
	"regexp"

	"github.com/lockstep/lockstep/cmd/internal/compiler/differential/harness"
)

// These are the programs that get a coarse version: they have long rows, and work that a row's items share, in u.

// alwaysCoarse has a run of any size take that version.
func alwaysCoarse(generated []byte) []byte {
	return regexp.MustCompile(`LeastItems: \d+`).ReplaceAll(generated, []byte("LeastItems: 0"))
}

func (g *generator) coarseItems() int {
	items := harness.Width(g.seed) * (1 + g.IntN(3))
	if g.risky && g.oneIn(3) {
		items += g.IntN(70)
	}
	return items
}

func (g *generator) coarseBody() {
	g.used["coarse"] = true
	g.line("h, u, w, rows, n := uint64(0), uint64(1), a.W, a.H, a.Floats.Len()")
	g.line("x, y := %s", oneOf(g, []string{"i%w, i/w", "i%w, i/w", "i-i/w*w, i/w", fmt.Sprintf("i%%%d, i/%[1]d", harness.Width(g.seed)), "i, 0"}))
	g.line("_, _, _, _, _ = x, y, w, rows, n")
	for range 1 + g.IntN(4) {
		g.coarseStatement(0, nil)
	}
	if g.oneIn(4) {
		g.copyingLoop()
	}
	if g.oneIn(2) {
		g.line("if %s {\na.Image.Data()[%s] = uint8(h)\n}", g.placeTest(), oneOf(g, []string{"i", "y*w+x"}))
	}
	g.line("a.Out.Data()[i][0], a.Out.Data()[i][1] = h, u")
}

func (g *generator) coarseStatement(depth int, counters []string) {
	k := oneOf(g, append([]string{"0", "1"}, counters...))
	nested := func(format string, args ...any) func() bool {
		return func() bool {
			if depth == 3 {
				return false
			}
			g.line(format, args...)
			for range 1 + g.IntN(2) {
				g.coarseStatement(depth+1, counters)
			}
			if g.oneIn(3) {
				g.line("} else {")
				g.coarseStatement(depth+1, counters)
			}
			g.line("}")
			return true
		}
	}
	g.choose(
		did("what a row shares", 5, always(func() {
			g.line("u = 3*u + a.Words.Data()[%s]", oneOf(g, []string{"y", "y*w+" + k, k, "u%9", "y+" + k}))
		})),
		did("an own element", 5, always(func() {
			g.read(oneOf(g, []string{"i", "y*w+x", "min(i+" + k + ", n-1)", fmt.Sprintf("int(h%%uint64(n))+(%d)", max(g.slip(), 0)), "max(x-" + k + ", 0)"}))
			g.line("h ^= u")
		})),
		did("a function with a rare path", 2, always(func() {
			g.line(oneOf(g, []string{
				"h += uint64(math.Float32bits(FIX(kmath.Exp(a.Floats.Data()[i]))))", "u += uint64(math.Float32bits(FIX(kmath.Exp(a.Floats.Data()[y]))))",
				"h += uint64(math.Float32bits(FIX(min(a.Floats.Data()[i], max(a.Floats.Data()[y], a.Vector[0])))))",
			}))
		})),
		did("a shared branch", 2, nested("if %s {", oneOf(g, []string{"a.Flag", "y&1 == 0", "u&2 == 0"}))),
		did("an own branch", 2, nested("if %s {", g.placeTest())),
		did("an early end", 1, always(func() {
			g.line("if %s {\n%sreturn\n}", oneOf(g, []string{"u%5 == 0", "h%5 == 1", "x == w-1"}), oneOf(g, []string{"", "a.Out.Data()[i][0] = h\n"}))
		})),
		did("an own loop in a branch", 1, always(func() { g.line("if h&1 == 0 {\nfor range x %% 5 {\nh = 3*h + u\n}\n}") })),
		did("a shared loop", 5, func() bool {
			if depth == 3 || len(counters) == 2 {
				return false
			}
			counter := g.newName("k")
			g.line("for %s := range %s {\n_ = %[1]s", counter, oneOf(g, []string{"a.N", "a.N", "y+2", "3", "int(u%6)"}))
			for range 1 + g.IntN(2) {
				g.coarseStatement(depth+1, append(counters[:len(counters):len(counters)], counter))
			}
			if g.oneIn(4) {
				g.line("if %s\n}\nh++", oneOf(g, []string{"u%7 == 0 {\nbreak", "u%3 == 0 {\ncontinue", "h%3 == 0 {\ncontinue"}))
			}
			g.line("}")
			return true
		}),
	)
}

// copyingLoop loads after it has stored, from a buffer that may overlap the other.
func (g *generator) copyingLoop() {
	own := func() string {
		return fmt.Sprintf("a.%s.Data()[i*harness.RowFloats+k+%d]", oneOf(g, []string{"Rows", "Later", "Apart"}), g.IntN(3))
	}
	g.line("for k := range a.N {\n%s = FIX(%s)\n}", own(), fmt.Sprintf(oneOf(g, []string{"%s + 1", "kmath.Exp(%s)"}), own()))
}
