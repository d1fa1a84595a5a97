package differential

import "fmt"

// These are the statements through which items share memory, but for the integer atomics of sync/atomic.

// share writes one of them. It takes the expression of a number of a type.
func (g *generator) share(number func(*typ) string) {
	g.choose(
		did("tally", 3, always(func() { g.addToTally(number) })),
		did("list", 2, func() bool { return !g.inTogether && always(func() { g.appendToList(number) })() }),
		did("atomic extreme", 2, always(func() { g.atomicExtreme(number) })),
	)
}

// fromHash gives numbers that depend on h alone.
func (g *generator) fromHash(t *typ) string {
	if t.kind == float {
		return fmt.Sprintf(oneOf(g, []string{"math.Float%[1]dfrombits(uint%[1]d(h*0x9E3779B97F4A7C15>>(64-%[1]d)))", "float%d(int16(h))/64", "float%d(h%%1000)"}), t.bits)
	}
	return fmt.Sprintf("%s(h>>%d)", t.name, g.IntN(9))
}

// cell is below a length. The compiler treats a constant, an argument and anything else each in its own way.
func (g *generator) cell(length string, number func(*typ) string) string {
	if g.risks() {
		return fmt.Sprintf("int(%s)%%(%s+1)", number(tUint16), length)
	}
	return oneOf(g, []string{"0", "a.N%(" + length + ")", "int(" + number(tUint16) + ")%(" + length + ")", "int(" + number(tUint16) + ")%(" + length + ")"})
}

func (g *generator) addToTally(number func(*typ) string) {
	t := oneOf(g, []*typ{tFloat32, tFloat64})
	tally, term := fmt.Sprint("a.Sums", t.bits), number(t)
	// One NaN or infinity hides all else in its cell, and a quantum refuses most terms.
	if !g.oneIn(4) {
		term = "tame(" + term + ")"
	}
	g.line("%s.Add(%s, %s)", tally, g.cell(tally+".Len()", number), term)
}

func (g *generator) appendToList(number func(*typ) string) {
	if g.oneIn(2) {
		g.line("a.Numbers.Append(%s)", number(tUint32))
	} else {
		g.line("a.Found.Append(harness.Record{A: %s, C: [2]float64{1: %s}, E: %s})", number(tUint32), number(tFloat64), number(tInt8))
	}
}

func (g *generator) atomicExtreme(number func(*typ) string) {
	buffer := oneOf(g, []field{{"a.Extremes32", tInt32}, {"a.Extremes64", tUint64}, {"a.Bounds32", tFloat32}, {"a.Bounds64", tFloat64}})
	half := buffer.name + ".Len()/2"
	verb, first := "Min", "0"
	if g.oneIn(2) {
		verb, first = "Max", half
	}
	g.line("reduce.Atomic%s(&%s.Data()[%s+%s], %s)", verb, buffer.name, first, g.cell(half, number), number(buffer.typ))
}
