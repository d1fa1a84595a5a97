package differential

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxDepth        = 3
	expressionDepth = 2
)

func (g *generator) value(t *typ) string { return g.expression(t, expressionDepth+g.IntN(2)) }

// did makes a choice of a function that writes a statement, or reports that it cannot.
func did(name string, weight int, write func() bool) choice {
	return choice{name, weight, func() string { return map[bool]string{true: name}[write()] }}
}

func always(write func()) func() bool {
	return func() bool {
		write()
		return true
	}
}

func (g *generator) statement() {
	g.budget--
	nested := func(write func()) func() bool {
		return func() bool { return g.depth < maxDepth && always(write)() }
	}
	inKernel := func(write func()) func() bool {
		return func() bool { return g.inKernel && always(write)() }
	}
	ofItem := func(write func()) func() bool {
		return func() bool { return !g.inTogether && inKernel(write)() }
	}
	inTeam := func(write func()) func() bool {
		return func() bool { return g.canFork() && always(write)() }
	}
	g.choose(
		did("call of Together", 40, inTeam(g.together)),
		did("array of the item", 12, inTeam(g.useTeamArray)),
		did("declaration", 10, always(g.declare)),
		did("assignment", 12, g.assign),
		did("assignment with an operator", 12, g.update),
		did("assignment of several", 3, g.assignSeveral),
		did("if", 8, nested(g.ifStatement)),
		did("switch", 3, nested(g.switchStatement)),
		did("loop", 10, nested(g.loop)),
		did("break and continue", 8, g.leaveLoop),
		did("early return", 1, always(g.earlyReturn)),
		did("panic", 2, func() bool {
			return g.risky && always(func() { g.line("if %s == 7 {\npanic(\"seven\")\n}", g.value(tUint8)) })()
		}),
		did("pointer", 4, g.pointer),
		did("pointer that moves", 2, g.movingPointer),
		did("slice", 4, g.slice),
		did("copy and clear", 3, g.copyOrClear),
		did("function", 3, nested(g.function)),
		did("function literal", 3, nested(g.literal)),
		did("function as an argument", 2, nested(g.callback)),
		did("methods and constructors", 4, always(g.objects)),
		did("several results", 2, always(g.severalResults)),
		did("atomic", 2, inKernel(g.atomic)),
		did("sharing", 5, inKernel(func() { g.share(g.value) })),
		did("store", 2, ofItem(func() {
			t := oneOf(g, scalars)
			g.line("a.Out.Data()[i][%d] ^= %s", 1+g.IntN(3), asWord(variable{text: g.value(t), typ: t}))
		})),
		did("row", 3, ofItem(g.row)),
		did("whole element", 3, ofItem(g.wholeElement)),
		did("complex", 2, inKernel(g.complexArithmetic)),
		did("exact function of math", 2, inKernel(g.exactFunction)),
		did("loop over buffers", 1, inKernel(g.loopOverBuffers)),
		did("skip", 1, inKernel(func() { g.line("rng.Skip(%s)", g.value(tUint64)) })),
	)
}

func (g *generator) declare() {
	name, t := g.newName("v"), oneOf(g, anyType)
	if g.oneIn(8) {
		g.line("var %s %s", name, t.name)
	} else {
		g.line("%s := %s", name, g.value(t))
	}
	g.line("_ = %s", name)
	g.add(name, t, true)
}

func (g *generator) assign() bool {
	target := g.place((*typ).isValue, true)
	if target.typ != nil {
		g.line("%s = %s", target.text, g.value(target.typ))
	}
	return target.typ != nil
}

func (g *generator) update() bool {
	target := g.place(func(t *typ) bool { return t.kind == integer || t.kind == float }, true)
	if target.typ == nil {
		return false
	}
	operators := map[kind]string{integer: "+ - * & | ^ &^ / % << >> ++ --", float: "+ + - * / ++"}[target.kind]
	e := maker{g, target.typ, expressionDepth}
	switch op := oneOf(g, strings.Fields(operators)); {
	case op == "++" || op == "--":
		g.line("%s%s", target.text, op)
	case op == "<<" || op == ">>":
		g.line("%s %s= %s", target.text, op, e.shiftCount())
	case target.kind == integer && (op == "/" || op == "%"):
		g.line("%s %s= %s", target.text, op, e.divisor())
	default:
		g.line("%s %s= %s", target.text, op, e.same())
	}
	if target.kind == float {
		g.line("REFIX(%s)", target.text)
	}
	return true
}

func (g *generator) assignSeveral() bool {
	first := g.place((*typ).isValue, true)
	if first.typ == nil {
		return false
	}
	switch second := g.place(is(first.typ), true); g.IntN(3) {
	case 0:
		g.line("swap(&%s, &%s)", first.text, second.text)
	case 1:
		g.line("%s, %s = %[2]s, %[1]s", first.text, second.text)
	default:
		g.line("%s, %s = %s, %[1]s", first.text, second.text, g.value(first.typ))
	}
	return true
}

// block writes some statements, after setUp has added to their scope.
func (g *generator) block(setUp func()) {
	outer := g.scope
	g.depth++
	setUp()
	for range 1 + g.IntN(3) {
		g.statement()
	}
	for _, v := range g.variables[min(len(outer.variables), len(g.variables)):] {
		if g.inKernel && !g.oneIn(3) {
			g.observe(v)
		}
	}
	g.scope = outer
}

func (g *generator) plainBlock() { g.block(func() {}) }

func (g *generator) ifStatement() {
	g.line("if %s {", g.value(tBool))
	g.plainBlock()
	if g.oneIn(4) {
		name, t := g.newName("v"), oneOf(g, numbers)
		g.line("} else if %s := %s; %[1]s > %[3]s {", name, g.value(t), g.constant(t))
		g.block(func() { g.add(name, t, true) })
	}
	if g.oneIn(2) {
		g.line("} else {")
		g.plainBlock()
	}
	g.line("}")
}

func (g *generator) switchStatement() {
	hasTag := g.oneIn(2)
	if hasTag {
		g.line("switch %s %% 5 {", g.value(oneOf(g, integers)))
	} else {
		g.line("switch {")
	}
	cases := 2 + g.IntN(2)
	otherwise := g.IntN(cases + 1)
	for k := range cases {
		switch {
		case k == otherwise:
			g.line("default:")
		case hasTag:
			g.line("case %d, %d:", k, k+3)
		default:
			g.line("case %s:", g.value(tBool))
		}
		g.plainBlock()
		if k < cases-1 && g.oneIn(4) {
			g.line("fallthrough")
		}
	}
	g.line("}")
}

func (g *generator) count(t *typ) string {
	if g.oneIn(3) {
		return fmt.Sprintf("%s(%d)", t.name, g.IntN(max(20>>g.depth, 1)))
	}
	return fmt.Sprintf("(%s %% %d)", g.expression(t, 1), 2+g.IntN(max(14>>g.depth, 1)))
}

func (g *generator) loop() {
	label, k, t := g.newName("loop"), g.newName("k"), oneOf(g, integers)
	var element variable
	g.choose(
		did("range over an integer", 4, always(func() { g.line("%s:\nfor %s := range %s {", label, k, g.count(t)) })),
		did("for with three clauses", 3, always(func() {
			n := g.newName("n")
			g.line("%s := %s", n, g.count(t))
			g.line("%s:\nfor %s := %s(%d); %[2]s %[5]s %[6]s; %[2]s += %[7]d {", label, k, t.name, g.IntN(3), oneOf(g, []string{"<", "<", "<="}), n, 1+g.IntN(2)*g.IntN(3))
		})),
		did("for that counts down", 1, always(func() { g.line("%s:\nfor %s := %s; %[2]s > 0; %[2]s-- {", label, k, g.count(t)) })),
		did("for near an integer's end", 1, always(func() {
			end := uint64(1)<<(t.bits-map[bool]int{true: 1}[t.signed]) - 1
			g.line("%s:\nfor %s := %d - %s&7; %[2]s < %[3]d; %[2]s++ {", label, k, end, g.expression(t, 1))
		})),
		did("for with a condition", 1, always(func() {
			g.line("%s := %s & 63\n%s:\nfor %[1]s != 0 {\n%[1]s >>= 1", k, g.value(t), label)
		})),
		did("for with no condition", 1, always(func() {
			g.line("%s := %s\n%s:\nfor {\nif %[1]s <= 0 {\nbreak\n}\n%[1]s--", k, g.count(t), label)
		})),
		did("range over an array or slice", 3, func() bool {
			over := g.place(func(t *typ) bool { return t.isSequence() && t.length <= 20 }, false)
			if over.typ == nil || strings.HasSuffix(over.text, "Data()") {
				return false
			}
			t, element = tInt, variable{g.newName("e"), over.element, true}
			g.line("%s:\nfor %s, %s := range %s {\n_ = %[3]s", label, k, element.text, over.text)
			return true
		}),
	)
	g.line("if _ = %s; false {\ncontinue %s\n}", k, label)
	g.block(func() {
		g.labels = append(slices.Clip(g.labels), label)
		g.add(k, t, false)
		if element.typ != nil {
			g.add(element.text, element.typ, true)
		}
		if g.inKernel && g.oneIn(3) {
			g.line("h = mix(h, uint64(rng.Uint32()))")
		}
	})
	g.line("}")
}

func (g *generator) leaveLoop() bool {
	if g.labels == nil {
		return false
	}
	g.line("if %s {", g.value(tBool))
	if g.depth < maxDepth && g.oneIn(3) {
		g.plainBlock()
	}
	g.line("%s %s\n}", oneOf(g, []string{"break", "continue"}), oneOf(g, append([]string{""}, g.labels...)))
	return true
}

func (g *generator) earlyReturn() {
	g.line("if %s && %s {", g.value(tBool), g.value(tBool))
	if g.inKernel && !g.inTogether {
		g.line("a.Out.Data()[i][0] += h")
	}
	g.line("return %s\n}", maker{g, nil, expressionDepth}.list(g.results))
}

func (g *generator) pointer() bool {
	to, name := g.place((*typ).isValue, g.oneIn(2)), g.newName("p")
	// A pointer that escapes into a generic function's result cannot be told from a write, so tables are left out.
	switch {
	case to.typ == nil || !to.writable && !strings.HasPrefix(to.text, "a."):
		return false
	case g.risks():
		g.used["nil pointer"] = true
		g.line("var %s *%s\nif %s != 3 {\n%[1]s = &%[4]s\n}", name, to.name, g.value(tUint8), to.text)
	default:
		g.line("%s := &%s", name, to.text)
	}
	g.line("_ = %s", name)
	g.add("(*"+name+")", to.typ, to.writable)
	return true
}

func (g *generator) movingPointer() bool {
	in, whole, name := g.place((*typ).isSequence, true), g.newName("s"), g.newName("p")
	if in.typ == nil {
		return false
	}
	g.line("%s := %s[:]", whole, in.text)
	in = variable{whole, sliceOf(in.element), true}
	g.line("%s := &%s[%s]", name, whole, g.index(in))
	g.line("for range %s {\nif %s != &%s[0] {\n*%[2]s = %[4]s\n}\n%[2]s = &%[3]s[%[5]s]\n}", g.count(tInt), name, whole, g.value(in.element), g.index(in))
	g.add("(*"+name+")", in.element, true)
	return true
}

// part is a slice of v that is not empty, unless the program takes a risk.
func (g *generator) part(v variable) string {
	if g.risks() {
		g.used["slice out of range"] = true
		return fmt.Sprintf("%s[%s&3 : same(len(%[1]s))-%[3]s&1]", v.text, g.expression(tInt8, 1), g.expression(tInt, 1))
	}
	return fmt.Sprintf(oneOf(g, []string{"%s[%s:]", "%s[:1+int(%s)]", "%s[%s:len(%[1]s):len(%[1]s)]"}), v.text, g.index(v))
}

func (g *generator) slice() bool {
	of, name := g.place((*typ).isSequence, true), g.newName("s")
	if of.typ == nil {
		return false
	}
	g.line("%s := %s", name, g.part(of))
	g.line("for len(%s) > 1 && %s {\n%[1]s = %[1]s[1:]\n}", name, g.expression(tBool, 1))
	g.add(name, sliceOf(of.element), true)
	if g.oneIn(4) {
		g.add(fmt.Sprintf("(*(*[1]%s)(%s))", of.element.name, name), arrayOf(1, of.element), true)
	}
	return true
}

func (g *generator) copyOrClear() bool {
	to := g.place((*typ).isSequence, true)
	if to.typ == nil {
		return false
	}
	if g.oneIn(3) {
		g.line("clear(%s)", g.part(to))
		return true
	}
	from, name := g.place(func(t *typ) bool { return t.isSequence() && t.element.name == to.element.name }, false), g.newName("v")
	g.line("%s := copy(%s, %s)\n_ = %[1]s", name, g.part(to), g.part(from))
	g.add(name, tInt, true)
	return true
}

func (g *generator) signature() (h helper, params []variable, text string) {
	var declared, results []string
	for range 1 + g.IntN(3) {
		p := variable{g.newName("x"), oneOf(g, anyType), true}
		h.params, params, declared = append(h.params, p.typ), append(params, p), append(declared, p.text+" "+p.name)
	}
	for range 1 + g.IntN(2) {
		t := oneOf(g, anyType)
		h.results, results = append(h.results, t), append(results, t.name)
	}
	return h, params, fmt.Sprintf("(%s) (%s)", strings.Join(declared, ", "), strings.Join(results, ", "))
}

func (g *generator) body(h helper, params []variable) {
	outer := g.scope
	g.variables, g.labels, g.results = slices.Concat(g.variables, params), nil, h.results
	g.plainBlock()
	g.line("return %s\n}", maker{g, nil, expressionDepth}.list(h.results))
	g.scope = outer
}

// callAndKeep calls h with operands that were worked out beforehand, as it may write what they read.
func (g *generator) callAndKeep(h helper) {
	var names []string
	args := maker{g, nil, 1}.list(h.params)
	for _, t := range h.results {
		names = append(names, g.newName("v"))
		g.add(names[len(names)-1], t, true)
	}
	g.line("%s := %s(%s)", strings.Join(names, ", "), h.name, args)
	for _, name := range names {
		g.line("_ = %s", name)
	}
}

func (g *generator) function() {
	h, params, signature := g.signature()
	h.name = g.newName(fmt.Sprintf("f%d_", g.seed))
	outer, text := g.scope, g.text
	g.scope, g.text = scope{variables: tables(), depth: g.depth}, &strings.Builder{}
	g.line("func %s%s {", h.name, signature)
	g.body(h, params)
	g.functions.WriteString(g.text.String())
	g.scope, g.text, g.helpers = outer, text, append(g.helpers, h)
	g.callAndKeep(h)
}

func (g *generator) literal() {
	h, params, signature := g.signature()
	h.name = g.newName("f")
	g.line("%s := func%s {", h.name, signature)
	g.body(h, params)
	for range 1 + g.IntN(2) {
		g.callAndKeep(h)
	}
}

func (g *generator) callback() {
	k := g.newName("k")
	g.line("times(%s, func(%s int) {", g.count(tInt), k)
	g.block(func() {
		g.labels, g.results = nil, nil
		g.add(k, tInt, true)
	})
	g.line("})")
}

func (g *generator) objects() {
	name, result := g.newName("o"), g.newName("v")
	keep := func(t *typ, format string, args ...any) {
		g.line(format, args...)
		g.line("_ = %s", result)
		g.add(result, t, true)
	}
	g.choose(
		did("constructor", 1, always(func() {
			keep(tInt32, "%s := newCounter(%s)\n%s := %[1]s.next() - 3*%[1]s.next()", name, g.value(tInt32), result)
			g.add(name+".n", tInt32, true)
		})),
		did("method value", 1, always(func() {
			keep(tInt32, "%s := (&counter{%s, 3}).next\n%s := %[1]s() ^ %[1]s()", name, g.value(tInt32), result)
		})),
		did("returned function", 1, always(func() { keep(tUint8, "%s := stepper(%s)\n%s := %[1]s() - %[1]s()", name, g.value(tUint8), result) })),
		did("promoted method", 1, always(func() { keep(tMixed, "%s := %s\n%[1]s.scale(%[3]s)", result, g.value(tMixed), g.value(tFloat32)) })),
		did("struct of references", 1, always(func() {
			keep(tInt32, "%s, %s := %s, int32(1)\nwindow{%[1]s[%[4]s&3:], &%[2]s}.add()", name, result, g.value(tInts4), g.value(tUint8))
		})),
	)
}

func (g *generator) severalResults() {
	t, first, second := tUint64, g.newName("v"), g.newName("v")
	call := g.choose(
		choice{"named results", 2, func() string {
			t = oneOf(g, numbers)
			return fmt.Sprintf("ordered(%s, %s)", g.value(t), g.value(t))
		}},
		choice{"wide arithmetic", 2, func() string {
			form := oneOf(g, []string{"Mul64(%s, %s)", "Add64(%s, %s, 1)", "Sub64(%s, %s, 0)", "Div64(3, %s, %s|4)"})
			return "bits." + fmt.Sprintf(form, g.value(t), g.value(t))
		}},
	)
	g.line("%s, %s := %s\n_, _ = %[1]s, %[2]s", first, second, call)
	g.add(first, t, true)
	g.add(second, t, true)
}

func (g *generator) atomic() {
	verb := oneOf(g, []struct {
		name  string
		first int
	}{{"Add", 0}, {"Add", 2}, {"And", 4}, {"Or", 6}})
	buffer, function, t := "Tally", "Uint32", tUint32
	if g.oneIn(2) {
		buffer, function, t = "Tally64", "Int64", tInt64
	}
	g.line("atomic.%s%s(&a.%s.Data()[%d+%s&1], %s)", verb.name, function, buffer, verb.first, g.expression(tUint16, 1), g.value(t))
}

// row reads and writes neighbouring floats of the item's own. In Apart the items lie in reverse.
func (g *generator) row() {
	buffer, place := "a.Rows", "i"
	if g.oneIn(2) {
		buffer, place = "a.Apart", "(a.Words.Len()-1-i)"
	}
	if g.rowsAtEnd {
		place = fmt.Sprintf("%s.Len()-a.Words.Len()*%d+%s", buffer, g.rowFloats, place)
	}
	length := max(1+g.IntN(g.rowFloats), g.IntN(2)*g.rowFloats)
	name, floats := g.newName("r"), make([]string, length)
	g.line("%s := (*[%d]float32)(%s.Data()[%s*%d+%d:])", name, length, buffer, place, g.rowFloats, g.IntN(g.rowFloats-length+1))
	for k := range floats {
		floats[k] = g.expression(tFloat32, 1)
		if g.oneIn(2) {
			floats[k] = fmt.Sprintf("FIX(%s[%d] + %s)", name, length-1-k, floats[k])
		}
	}
	if g.oneIn(2) {
		g.line("*%s = [%d]float32{%s}", name, length, strings.Join(floats, ", "))
		return
	}
	for k, float := range floats { // so that loads and stores alternate
		g.line("%s[%d] = %s", name, k, strings.Replace(float, fmt.Sprintf("%s[%d]", name, length-1-k), fmt.Sprintf("%s[%d]", name, oneOf(g, []int{k, k, k, k / 2})), 1))
	}
}

func (g *generator) wholeElement() {
	floats := func(n int) string {
		return fmt.Sprintf("[%d]float32{%s}", n, maker{g, nil, 1}.list(slices.Repeat([]*typ{tFloat32}, n)))
	}
	switch g.IntN(3) {
	case 0:
		g.line("a.Halves.Data()[i] = %s", floats(8))
	case 1:
		g.line("a.Wides.Data()[i] = harness.Wide{F: %s, D: %s, K: %s}", floats(8), g.value(tFloat64), g.value(tInt64))
	default:
		g.line("a.Lines.Data()[i] = %s", floats(16))
	}
}
