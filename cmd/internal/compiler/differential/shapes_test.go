package differential

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/differential/harness"
)

// These are the shapes that the guard and the loop passes look for: indices from rows and columns, under the
// tests that keep them in range or nearly so, counted loops that may run off a buffer, and loops of uneven length.

// gridItems is mostly whole rows.
func (g *generator) gridItems() int {
	w := harness.Width(g.seed)
	items := w * (1 + g.IntN(3+150/w))
	if g.oneIn(12) {
		items = w * (1 + 1100/w) // more than a block of a streaming kernel
	}
	if g.risky && g.oneIn(4) {
		items += g.IntN(w)
	}
	return items
}

// slips is true more often than risks, since these programs have few places for it.
func (g *generator) slips() bool { return g.risky && g.oneIn(4) }

// slip is 0, or now and then a step too far.
func (g *generator) slip() int {
	if g.slips() {
		return oneOf(g, []int{-1, 1})
	}
	return 0
}

func (g *generator) indexedBody() {
	g.used["indexed"] = true
	g.line("h, w, rows, n := uint64(0), a.W, a.H, a.Floats.Len()")
	g.line("x, y := %s", oneOf(g, []string{
		"i%w, i/w", "i%w, i/w", "i%w, i/w", "i-i/w*w, i/w", "int(uint(i)%uint(w)), int(uint(i)/uint(w))", "int(uint32(i)%uint32(w)), int(uint32(i)/uint32(w))",
		fmt.Sprintf("i%%%d, i/%[1]d", harness.Width(g.seed)),
	}))
	g.line("_, _, _, _, _ = x, y, w, rows, n")
	if g.oneIn(5) {
		g.line("if %s {\nreturn\n}", g.placeTest())
	}
	for range 1 + g.IntN(4) {
		g.indexedStatement(nil)
	}
	if g.oneIn(3) {
		g.line("a.Sums32.Add(min(%s, a.Sums32.Len()-1), tame(float32(uint8(h))))", oneOf(g, []string{"0", "y", "y", "y&1", "x"}))
	}
	// No two items have one place.
	places := []string{"i", "y*w+x", "n-1-i", "y*w+w-1-x", "y*w+(x+1)%w", "(rows-1-y)*w+x"}
	if !g.risky { // so there are only whole rows
		places = append(places, "x*rows+y")
	}
	for _, store := range []string{"a.Image.Data()[%s] = uint8(h)", "a.Field.Data()[%s] = float64(int32(h))"} {
		switch g.IntN(3) {
		case 0:
			g.line(store, oneOf(g, places))
		case 1:
			g.line("if %s {\n"+store+"\n}", g.placeTest(), oneOf(g, places))
		}
	}
	g.line("a.Out.Data()[i][0] = h")
}

func (g *generator) placeTest() string {
	return oneOf(g, []string{"x == 0", "x == w-1", "y > 0 && x > 1", "x == 0 || y == 0 || x == w-1", "i >= a.N*9", "a.Truths.Data()[i]", "a.Flag", "(x+y)%2 == 0", "h&4 == 0"})
}

// read mixes an element into the result. The counters may be among its coordinates' terms.
func (g *generator) read(index string) {
	word := oneOf(g, []string{
		"uint64(math.Float32bits(a.Floats.Data()[%s]))", "math.Float64bits(a.Doubles.Data()[%s])", "a.Words.Data()[%s]", "uint64(a.Pixels.Data()[%s])",
		"uint64(a.Pixels.Data()[%s])", "uint64(a.Links.Data()[%s])", "uint64(a.Pixels.Data()[a.Links.Data()[%s]])", "pick[uint64](a.Truths.Data()[%s], 1, 0)",
		"uint64(math.Float32bits(imag(a.Waves.Data()[%s])) ^ math.Float32bits(real(a.Waves.Data()[%[1]s])))",
	})
	g.line("h = 3*h + "+word, index)
}

func (g *generator) indexedStatement(counters []string) {
	step := func() string {
		if len(counters) > 0 && !g.oneIn(3) {
			return oneOf(g, counters)
		}
		return fmt.Sprintf("(%d)", g.IntN(5)-2)
	}
	dx, dy := step(), step()
	within := func(k, side string) string {
		end := fmt.Sprintf("%s+(%d)", side, g.slip())
		return fmt.Sprintf(oneOf(g, []string{"%s >= 0 && %[1]s < %[2]s", "%s > -1 && %[1]s <= %[2]s-1", "uint(%s) < uint(%s)", "!(%s < 0 || %[1]s >= %[2]s)"}), k, end)
	}
	kept := func(k, side string) string {
		return fmt.Sprintf(oneOf(g, []string{
			"min(max(%s, 0), %s-1+(%d))", "max(min(%s, %s-1), (%d))", "((%s+99*%s)%%%[2]s+(%[3]d))", "((%s%%%s+%[2]s)%%%[2]s+(%[3]d))",
			"pick(%s < 0, 0, pick(%[1]s >= %[2]s, %[2]s-1+(%[3]d), %[1]s))",
		}), "("+k+")", side, g.slip())
	}
	tested := func(test, index string) bool {
		g.line("if %s {", test)
		g.read(index)
		g.line("}")
		return true
	}
	g.choose(
		did("clamped neighbour", 5, always(func() { g.read(kept("y+"+dy, "rows") + "*w+" + kept("x+"+dx, "w")) })),
		did("clamped element", 2, always(func() { g.read(kept(oneOf(g, []string{"i+", "2*i+", "n-i+", "i/3+", "y*w+"})+dx, "n")) })),
		did("clamp to a length", 1, always(func() {
			s := g.newName("s")
			g.line("%s := a.Pixels.Data()%s", s, oneOf(g, []string{"", "", map[bool]string{false: "[i:]", true: "[i+1:]"}[g.slips()]}))
			g.line(oneOf(g, []string{
				"h = 3*h + uint64(%s[max(min(int(h), len(%[1]s)-1), 0)])", "h = 3*h + uint64(%s[min(max(x-3, 0), len(%[1]s)-1)])",
				"h = 3*h + uint64(%s[min(uint(h), uint(len(%[1]s))-1)])", "h = 3*h + uint64(%s[:uint32(len(%[1]s))][min(uint32(h), uint32(len(%[1]s))-1)])",
			}), s)
		})),
		did("cells", 1, always(g.cells)),
		did("sharing what was read", 3, always(func() { g.share(g.fromHash) })),
		did("tested neighbour", 5, func() bool {
			index := oneOf(g, []string{"(y+%s)*w+x+%s", "(y+%s)*w+(x+%s)", "i+%s*w+%s"})
			return tested(within("x+"+dx, "w")+" && "+within("y+"+dy, "rows"), fmt.Sprintf(index, dy, dx))
		}),
		did("tested element", 2, func() bool { return tested(within("i+"+dx, "n"), "i+"+dx) }),
		did("neighbour past an edge", 3, func() bool {
			test, index, _ := strings.Cut(oneOf(g, []string{"x > 0:i-1", "x != 0:i-1", "x < w-1:i+1", "y > 0:i-w", "y != rows-1:i+w", "i%4 != 0:i-1", "i+w < n:i+w", "x > 0 && y > 0:i-w-1"}), ":")
			return tested(test, fmt.Sprintf("%s+(%d)", index, g.slip()))
		}),
		did("row or column", 2, always(func() { g.read(oneOf(g, []string{"y*w", "x", "y", "i-x", "x*rows+y", "y*w+w-1-x", "i&^3", "(i^1)%n"})) })),
		did("quotient", 1, always(func() {
			g.line("h = 3*h + uint64((%s+%s)%s%s)", oneOf(g, []string{"i", "x", "i-a.N", "i*w", "i*i*i*i*i"}), dx, oneOf(g, []string{"/", "%"}), oneOf(g, []string{"w", "n", "7", "16", "(-3)", "(w*rows)"}))
		})),
		did("overlapping views", 2, always(func() {
			own := func() string {
				return fmt.Sprintf("a.%s.Data()[i*harness.RowFloats+%s]", oneOf(g, []string{"Rows", "Rows", "Later"}), oneOf(g, []string{"0", "1", "1", dx + "&1"}))
			}
			g.line("%s = float32(uint8(h))\n%s = float32(x)\nh = 3*h + uint64(math.Float32bits(%s))", own(), own(), own())
		})),
		did("copying loop", 1, always(g.copyingLoop)),
		did("counted loop", 7, func() bool { return len(counters) < 2 && always(func() { g.countedLoop(counters) })() }),
	)
}

// countedLoop reads along its counter, which stays in range unless the program slips.
func (g *generator) countedLoop(outer []string) {
	k := g.newName("k")
	type course struct{ from, to, index string }
	c := oneOf(g, []course{
		{"0", "w", "y*w+K"}, {"0", "rows", "K*w+x"}, {"0", "min(n, 40)", "K"}, {"0", "min(a.N+9, n-i)", "i+K"}, {"max(i-19, 0)", "i", "K"},
		{"int(a.Offsets.Data()[i])", "int(a.Offsets.Data()[i+1])", "K"}, {"-2", "3", "i"}, {"-a.N/4", "a.N/4+1", "i"}, {"0", "x+1", "i-K"},
	})
	if c.index == "K*w+x" && harness.Width(g.seed) < 8 { // a column may be long
		c.to = "min(rows, 30)"
	}
	c.from, c.to = fmt.Sprintf("%s+(%d)", c.from, min(g.slip(), 0)), fmt.Sprintf("%s+(%d)", c.to, g.slip())
	counter := k
	switch g.IntN(9) {
	case 0:
		g.line("for %s := %s; %[1]s <= %[3]s-1; %[1]s++ {", k, c.from, c.to)
	case 1:
		g.line("for %s := %s-1; %[1]s >= %[3]s; %[1]s -= %[4]d {", k, c.to, c.from, 1+g.IntN(2))
	case 2:
		g.line("for %s := %s; %[1]s < %[3]s; %[1]s += %[4]s {", k, c.from, c.to, oneOf(g, []string{"2", "3", "a.N+1"}))
	case 3:
		g.line("for %s := int32(same(%s)); %[1]s < int32(%[3]s); %[1]s++ {", k, c.from, c.to)
		counter = "int(" + k + ")"
	case 4:
		g.line("for %s := range %s-(%s) {", k, c.to, c.from)
		counter = "(" + c.from + "+" + k + ")"
	case 5:
		g.line("for %s, e := range a.Pixels.Data()[max(%s, 0):max(%s, %[2]s, 0)] {\nh = 3*h + uint64(e)", k, "same("+c.from+")", c.to)
		counter = "(max(" + c.from + ", 0)+" + k + ")"
	default:
		g.line("for %s := %s; %[1]s < %[3]s; %[1]s++ {", k, c.from, c.to)
	}
	g.line("_ = %s", k)
	g.read(strings.ReplaceAll(c.index, "K", counter))
	if g.oneIn(5) {
		g.line("if h%%7 == 0 {\n%s\n}", oneOf(g, []string{"break", "continue"}))
	}
	if g.oneIn(2) {
		g.indexedStatement(append(slices.Clip(outer), counter))
	}
	g.line("}")
}

// cells is a nest of loops whose inner lengths come from data. A few are long.
func (g *generator) cells() {
	c, k := g.newName("c"), g.newName("k")
	g.line("for %s := range %s {", c, oneOf(g, []string{"19", "a.N%3+1", "int(h%3)"}))
	defer g.line("}")
	if g.oneIn(3) { // a check that does not change, after a loop that may fail or end the item
		g.line("for %s := 0; %[1]s <= a.N; %[1]s++ {", k)
		g.line("if a.Pixels.Data()[%s] > 200 {\na.Out.Data()[i][0] = h\nreturn\n}\n}", oneOf(g, []string{"(i+" + k + ")%n", "min(i+" + k + ", n-1+a.N*(" + fmt.Sprint(g.slip()) + "))"}))
		g.read(fmt.Sprintf("n-1+(%d)", g.slip()+g.slip()))
	}
	at := "(i+" + c + ")%n"
	switch g.IntN(3) {
	case 0:
		g.line("for _, e := range a.Pixels.Data()[a.Offsets.Data()[%s]+(%d):a.Offsets.Data()[%[1]s+1]+(%[3]d)] {\nh = 3*h + uint64(e)\n}", at, g.slip(), g.slip())
	case 1:
		g.line("for %s := range pick(%s == 5, 1500, i%%7) {\nh = 3*h + a.Words.Data()[%[1]s%%n]\n}", k, at)
	default:
		g.line("for %s := int32(0); %[1]s < int32(pick(%s == 5, n+(%d), min(n, 3))); %[1]s++ {", k, at, g.slip())
		g.read(k)
		g.line("}")
	}
}

// windowBody counts and sums in loops whose lengths follow from the arguments. A sum may start near the end of 32 bits.
func (g *generator) windowBody() {
	g.used["window"] = true
	g.line("h, w, rows, r := uint64(0), a.W, a.H, %s", oneOf(g, []string{"a.N", "a.N/4", "a.N-3", "int(a.Small)%12"}))
	g.line("x, y := i%%w, i/w\n_ = r")
	g.line("count, sum := 0, %s", oneOf(g, []string{"0", "0", "i", "a.N<<27 + 1<<29", "a.N*w*(1<<23) + i", "-a.N*w*(1<<23)"}))
	for _, axis := range [][3]string{{"v", "y", "rows"}, {"u", "x", "w"}} {
		g.line(oneOf(g, []string{
			"for d := -r; d <= r; d++ {\n%[1]s := %[2]s + d%.0[3]s", "for d := r; d >= -r; d -= 2 {\n%[1]s := %[2]s + d%.0[3]s", "for d := range r {\n%[1]s := %[2]s - d%.0[3]s",
			"for %[1]s := %[2]s - r; %[1]s <= %[2]s+r; %[1]s++ {%.0[3]s", "for %[1]s := max(%[2]s-r, 0); %[1]s < min(%[2]s+r, %[3]s); %[1]s++ {",
			"for d := pick(w > 9, 1, 0); d < 3; d++ {\n%[1]s := %[2]s + d%.0[3]s",
		}), axis[0], axis[1], axis[2])
	}
	g.line("if u >= 0 && u < w+(%d) && v >= 0 && v < rows {", g.slip())
	g.line("pixel := int(a.Pixels.Data()[v*w+u])\n_ = pixel")
	for range 1 + g.IntN(3) {
		g.line("%s", oneOf(g, []string{
			"count++", "sum += pixel", "sum -= pixel", "sum = 4*pixel - 300 + sum", "if pixel > 99 {\ncount += 2\n} else {\nsum--\n}",
			"sum = pixel - sum", "sum += pixel << 23", "sum += count", "h = 3*h + uint64(pixel)",
		}))
	}
	g.line("}\n}\n%s\n}", oneOf(g, []string{"", "", "count++", "sum += count", "if count > 9 {\nbreak\n}"}))
	if g.oneIn(2) {
		g.line("if count < 5 {\nh += uint64(a.Pixels.Data()[i+(%d)])\n}", g.slip()+g.slip())
	}
	g.line("a.Out.Data()[i] = [harness.OutWords]uint64{h, uint64(count), uint64(sum), uint64(sum / (count + 1))}")
}

// switchBody chooses by an argument between values, of which the rest makes use.
func (g *generator) switchBody() {
	g.used["switch on an argument"] = true
	g.beginKernel(4)
	g.line("var chosen float32\nswitch a.Mode {")
	for mode := range 3 + g.IntN(3) {
		g.line("case %d:", mode)
		if g.oneIn(2) {
			g.plainBlock()
		}
		g.line("chosen = %s", oneOf(g, []string{"1.5", "a.Vector[1]", "rng.Uniform()", g.expression(tFloat32, 2)}))
	}
	g.line("}")
	g.add("chosen", tFloat32, true)
	g.statement()
	g.line("a.Out.Data()[i][0] = mix(h, uint64(math.Float32bits(chosen))+uint64(a.Mode))")
}

// unevenBody spends its time in one long loop, which each item leaves when its random numbers say so.
func (g *generator) unevenBody() {
	g.used["uneven"] = true
	g.beginKernel(0)
	g.declare()
	kept := g.variables[len(g.variables)-1]
	if g.oneIn(3) {
		g.line("if a.Truths.Data()[i] && i%%3 == 0 {\nreturn\n}")
	}
	// What follows the item's own number would keep its lanes together.
	g.line("mine := a.Words.Data()[i]")
	g.variables = append(tables(), kept, variable{"mine", tUint64, true}, variable{"a.N", tInt, false}, variable{"a.Words.Data()", sliceOf(tUint64), false})
	g.inKernel = false
	g.line("%s\nfor step := uint64(0); ; step++ {", oneOf(g, []string{"{", "{", "if mine%5 != 0 {"}))
	g.line("for _, word := range philox.New(h, step, 0).Uint32x4() {\nh = mix(h+mine, uint64(word))\n}")
	text := g.text
	for g.text = (&strings.Builder{}); g.text.Len() == 0 || strings.Contains(g.text.String(), "return"); { // of a function, which this is not
		g.text.Reset()
		g.plainBlock()
	}
	text.WriteString(g.text.String())
	g.text = text
	if g.risky {
		g.line("h += a.Words.Data()[uint32(h>>9)%%uint32(a.Words.Len()+1)]")
	}
	if g.oneIn(2) {
		g.line("atomic.AddUint32(&a.Tally.Data()[h&3], uint32(step))")
	}
	for range g.IntN(3) {
		g.share(g.fromHash)
	}
	g.line("if h>>20%%4 == 0 || step == 30 {\nbreak\n}\n}\n}")
	g.observe(kept)
	g.line("a.Out.Data()[i][0] = h + uint64(rng.Uint32())")
}

// plainFuses reports whether ordinary Go may fuse the products within complex arithmetic, which no conversion can prevent.
func plainFuses() bool { return *goarch != "amd64" || os.Getenv("GOAMD64") >= "v3" }

func (g *generator) complexArithmetic() {
	part, whole, wave := tFloat64, "complex128", "WIDEN(a.Waves.Data()[i])"
	if g.oneIn(2) {
		part, whole, wave = tFloat32, "complex64", "a.Waves.Data()[i]"
	}
	operand := func() string {
		made := fmt.Sprintf("complex(same(%s), %s)", g.expression(part, 1), g.expression(part, 1))
		return oneOf(g, []string{made, made, "(-" + made + ")", wave, "same[" + whole + "](2-0.5i)", "same[" + whole + "](0)"})
	}
	operators := []string{"+", "-", "*", "/", "/"}
	if plainFuses() {
		operators = operators[:2]
	}
	z := g.newName("z")
	if left, operator, right := operand(), oneOf(g, operators), operand(); part == tFloat32 && operator == "/" {
		// The parts are converted to float64, which gives the one NaN. Beside an infinity, the quotient shows a NaN's sign.
		g.line("%s := %s\n%[1]sBy := %[3]s", z, left, right)
		g.line("%s = complex(FIX(real(%[1]s)), FIX(imag(%[1]s))) / complex(FIX(real(%[1]sBy)), FIX(imag(%[1]sBy)))", z)
	} else {
		g.line("%s := %s %s %s", z, left, operator, right)
	}
	g.line("h = mix(mix(h, %s), %s)", asWord(variable{text: "FIX(real(" + z + "))", typ: part}), asWord(variable{text: "FIX(imag(" + z + "))", typ: part}))
	g.line("h += pick[uint64](%s == %s, 1, 0)", z, operand())
}

func (g *generator) exactFunction() {
	x, first, second := g.expression(tFloat64, 1), g.newName("v"), g.newName("v")
	switch name := oneOf(g, []string{"Mod", "Mod", "Max", "Min", "Ldexp", "Frexp", "Modf"}); name {
	case "Ldexp":
		g.line("%s := math.Ldexp(%s, %s%%%s)", first, x, g.expression(tInt, 1), oneOf(g, []string{"60", "2200", "math.MaxInt"}))
	case "Frexp":
		g.line("%s, %s := math.Frexp(%s)\nh = mix(h, uint64(%[2]s))", first, second, x)
	case "Modf":
		g.line("%s, %s := math.Modf(%s)\nh = mix(h, math.Float64bits(FIX(%[2]s)))", first, second, x)
	default:
		g.line("%s := math.%s(%s, %s)", first, name, x, g.expression(tFloat64, 1))
	}
	g.line("h = mix(h, math.Float64bits(FIX(%s)))", first)
}

func (g *generator) loopOverBuffers() {
	q, last := g.newName("q"), g.newName("v")
	g.line("%s := 0\n%s", last, fmt.Sprintf(oneOf(g, []string{
		"for %s := range 3 {\nplane := a.Planes[%[1]s]", "for %s, plane := range a.Planes {", "for %s := 2; %[1]s >= 0; %[1]s-- {\nplane := &a.Planes[%[1]s]",
		"for %s := range a.N%%4 {\nplane := a.Planes[%[1]s]",
	}), q))
	g.line("%s = %s+plane.Len()", last, q)
	g.line("if i >= plane.Len() || %s {\n%s\n}", g.value(tBool), oneOf(g, []string{"break", "continue"}))
	g.line("h = mix(h, uint64(math.Float32bits(plane.Data()[i])))\n}\nh += uint64(%s)", last)
}
