package differential

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// expression is never a constant to Go, and writes nothing but a generator's state.
func (g *generator) expression(t *typ, depth int) string {
	if depth <= 0 || g.oneIn(6) {
		return g.leaf(t)
	}
	e := maker{g, t, depth - 1}
	choices := []choice{
		{"generic call", 1, func() string { return fmt.Sprintf("pick(%s, %s, %s)", e.of(tBool), e.same(), e.same()) }},
		{"call", 20, e.call},
	}
	switch t.kind {
	case boolean:
		choices = append(choices, e.booleans()...)
	case integer:
		choices = slices.Concat(choices, e.numbers(), e.integers())
	case float:
		choices = slices.Concat(choices, e.numbers(), e.floats())
	default:
		choices = append(choices, e.aggregates()...)
	}
	return g.choose(choices...)
}

func (g *generator) leaf(t *typ) string {
	if v := g.place(is(t), false); v.typ != nil && !g.oneIn(6) {
		return v.text
	}
	switch {
	case t.kind > float:
		return "(" + t.name + "{})"
	case t.kind == boolean:
		return fmt.Sprintf("same(%t)", g.oneIn(2))
	case t.kind == integer && g.oneIn(2):
		if v := g.place(func(t *typ) bool { return t.kind == integer }, false); v.typ != nil {
			return fmt.Sprintf("%s(%s)", t.name, v.text)
		}
	case t.kind == float && t.bits == 32 && g.oneIn(2):
		return fmt.Sprintf("%s(math.Float32frombits(%#x))", t.name, g.Float32())
	case t.kind == float && t.bits == 64 && g.oneIn(2):
		return fmt.Sprintf("math.Float64frombits(%#x)", g.Float64())
	}
	return fmt.Sprintf("same[%s](%s)", t.name, g.constant(t))
}

func (g *generator) constant(t *typ) string {
	switch unused := 64 - t.bits; {
	case t.kind == float:
		return fmt.Sprint(oneOf(g, []float64{1, -1, 2, 0.5, 0.1, -3, 0x1p-32, 1e30, 1e-40, math.Pi, 0}))
	case t.signed:
		return fmt.Sprint(int64(g.Word()) << unused >> unused)
	default:
		return fmt.Sprint(g.Word() << unused >> unused)
	}
}

// maker makes the expressions of one type.
type maker struct {
	*generator
	t     *typ
	depth int
}

func (e maker) of(t *typ) string { return e.expression(t, e.depth) }
func (e maker) same() string     { return e.of(e.t) }

func (e maker) orConstant(t *typ) string {
	if e.oneIn(3) {
		return "(" + e.constant(t) + ")"
	}
	return e.of(t)
}

// fixed marks what may make a NaN.
func (e maker) fixed(format string, args ...any) string {
	if e.t.kind == float {
		return "FIX(" + fmt.Sprintf(format, args...) + ")"
	}
	return "(" + fmt.Sprintf(format, args...) + ")"
}

// from converts an expression of another type of the same kind and, for a float, width.
func (e maker) from(format string, args ...any) string {
	return e.t.name + "(" + fmt.Sprintf(format, args...) + ")"
}

func (e maker) onlyIf(possible bool, make func() string) func() string {
	if possible {
		return make
	}
	return func() string { return "" }
}

func (e maker) list(types []*typ) string {
	var texts []string
	for _, t := range types {
		texts = append(texts, e.of(t))
	}
	return strings.Join(texts, ", ")
}

func (e maker) call() string {
	for _, h := range e.helpers {
		if len(h.results) == 1 && h.results[0] == e.t {
			return fmt.Sprintf("%s(%s)", h.name, e.list(h.params))
		}
	}
	return ""
}

func (e maker) booleans() []choice {
	return []choice{
		{"comparison", 12, func() string {
			t := oneOf(e.generator, numbers)
			return fmt.Sprintf("(%s %s %s)", e.of(t), oneOf(e.generator, strings.Fields("< <= > >= == !=")), e.orConstant(t))
		}},
		{"multiple", 2, func() string {
			return fmt.Sprintf("(%s%%%d == 0)", e.of(oneOf(e.generator, integers)), 2+e.IntN(3))
		}},
		{"&& and ||", 4, func() string {
			return e.fixed("%s %s %s", e.same(), oneOf(e.generator, strings.Fields("&& || && || == !=")), e.same())
		}},
		{"!", 1, func() string { return e.fixed("!%s", e.same()) }},
		{"== on arrays and structs", 2, func() string {
			t := oneOf(e.generator, aggregates)
			return e.fixed("%s %s %s", e.of(t), oneOf(e.generator, []string{"==", "!="}), e.of(t))
		}},
		{"IsNaN and IsInf", 1, func() string {
			return fmt.Sprintf(oneOf(e.generator, []string{"math.IsNaN(%s)", "math.IsInf(%s, 0)", "math.IsInf(%s, -1)", "math.Signbit(%s)"}), e.of(tFloat64))
		}},
	}
}

func (e maker) numbers() []choice {
	return []choice{
		{"+ - *", 14, func() string { return e.fixed("%s %c %s", e.same(), "+-*"[e.IntN(3)], e.orConstant(e.t)) }},
		{"constant first", 1, func() string { return e.fixed("%s %c %s", e.constant(e.t), "+-*"[e.IntN(3)], e.same()) }},
		{"negation", 2, func() string { return "(-" + e.same() + ")" }},
		{"min and max", 3, func() string {
			return e.fixed("%s(%s)", oneOf(e.generator, []string{"min", "max"}), e.list(slices.Repeat([]*typ{e.t}, 1+e.IntN(3))))
		}},
		{"conversion", 8, func() string {
			switch from := oneOf(e.generator, numbers); {
			case from.kind == float && e.t.kind == integer:
				return fmt.Sprintf("SAT[%s](%s)", e.t.name, e.of(from))
			case from.kind == float && from.bits != e.t.bits:
				return e.fixed("%s", e.from("%s", e.of(from)))
			default:
				return e.from("%s", e.of(from))
			}
		}},
		{"variadic call", 1, func() string { return fmt.Sprintf("total(%s, %s)", e.same(), e.same()) }},
		{"slice as an argument", 1, func() string {
			if v := e.place(func(t *typ) bool { return t.isSequence() && t.element == e.t }, false); v.typ != nil && !slices.ContainsFunc(tables(), func(table variable) bool { return strings.HasPrefix(v.text, table.text) }) {
				return fmt.Sprintf("total(%s[:min(len(%[1]s), 5)]...)", v.text)
			}
			return ""
		}},
		{"element of a value", 1, e.onlyIf(e.t == tInt32 || e.t == tFloat32, func() string {
			return fmt.Sprintf("same(%s)[%s&3]", e.of(map[*typ]*typ{tInt32: tInts4, tFloat32: tFloats4}[e.t]), e.of(tUint8))
		})},
	}
}

func (e maker) divisor() string {
	switch constant := e.constant(e.t); {
	case e.risks():
		e.used["division by zero"] = true
		return e.same()
	case constant != "0" && e.oneIn(2):
		return "(" + constant + ")"
	}
	return "(" + e.same() + "|1)"
}

func (e maker) shiftCount() string {
	switch t := oneOf(e.generator, integers); {
	case e.oneIn(2):
		return fmt.Sprint(e.IntN(e.t.bits + 3))
	case t.signed && !e.risks() || e.oneIn(2):
		return "(" + e.of(t) + "&71)"
	default:
		return e.of(t)
	}
}

func (e maker) integers() []choice {
	sized := func() (*typ, int) {
		t := oneOf(e.generator, []*typ{tUint8, tUint16, tUint32, tUint64})
		return t, t.bits
	}
	return []choice{
		{"& | ^ &^", 6, func() string {
			return e.fixed("%s %s %s", e.same(), oneOf(e.generator, strings.Fields("& | ^ &^")), e.orConstant(e.t))
		}},
		{"complement", 1, func() string { return e.fixed("^%s", e.same()) }},
		{"/ and %", 5, func() string { return e.fixed("%s %c %s", e.same(), "/%"[e.IntN(2)], e.divisor()) }},
		{"shift", 5, func() string {
			return e.fixed("%s %s %s", e.same(), oneOf(e.generator, []string{"<<", ">>"}), e.shiftCount())
		}},
		{"math/bits", 3, func() string {
			t, width := sized()
			return e.from("bits.%s%d(%s)", oneOf(e.generator, strings.Fields("Len LeadingZeros TrailingZeros OnesCount Reverse")), width, e.of(t))
		}},
		{"rotation", 1, func() string {
			t, width := sized()
			return e.from("bits.RotateLeft%d(%s, %s)", width, e.of(t), e.of(tInt))
		}},
		{"bits of a float", 2, func() string {
			t := oneOf(e.generator, []*typ{tFloat32, tFloat64})
			return e.from("math.Float%dbits(%s)", t.bits, e.of(t))
		}},
		{"another package's generic", 1, func() string {
			t := oneOf(e.generator, numbers)
			return e.from("cmp.Compare(%s, %s)", e.of(t), e.of(t))
		}},
		{"sizes", 1, e.onlyIf(e.inKernel, func() string {
			return e.from("%s", oneOf(e.generator, strings.Fields("a.Words.Len() a.Empty.Len() len(a.Empty.Data()) a.Flat.Width() a.Colour.Height() cap(own)")))
		})},
		{"Segment", 1, e.onlyIf(e.inKernel, func() string { return e.from("backend.Segment(a.Starts, %s%%40)", e.of(tUint32)) })},
		{"words", 2, e.onlyIf(e.inKernel, func() string {
			return e.from("%s", oneOf(e.generator, []string{"rng.Uint32()", "rng.Uint32()", "rng.Uint64()", e.storedState() + ".Uint32()"}))
		})},
	}
}

func (e maker) floats() []choice {
	base := map[int]*typ{32: tFloat32, 64: tFloat64}[e.t.bits]
	narrow := e.t.bits == 32
	rounding := func() string { return oneOf(e.generator, strings.Fields("Sqrt Floor Ceil Trunc RoundToEven")) }
	return []choice{
		{"/", 4, func() string {
			return e.fixed("%s / %s", e.same(), oneOf(e.generator, []string{e.same(), e.same(), "4", "3"}))
		}},
		{"math's exact functions", 3, func() string {
			if narrow {
				return e.fixed("%s", e.from("math.%s(float64(%s))", rounding(), e.same()))
			}
			return e.fixed("math.%s(%s)", rounding(), e.same())
		}},
		{"FMA", 2, func() string {
			name := oneOf(e.generator, []string{"kmath", map[bool]string{true: "cumath", false: "math"}[narrow]})
			return e.fixed("%s", e.from("%s.FMA(%s)", name, e.list([]*typ{base, base, base})))
		}},
		{"signs", 3, func() string {
			name := oneOf(e.generator, []string{"kmath", map[bool]string{true: "kmath", false: "math"}[narrow]})
			if e.oneIn(2) {
				return fmt.Sprintf("%s.Abs(%s)", name, e.same())
			}
			return fmt.Sprintf("%s.Copysign(%s, %s)", name, e.same(), e.same())
		}},
		{"float from bits", 1, func() string {
			return e.from("math.Float%dfrombits(%s)", e.t.bits, e.of(map[bool]*typ{true: tUint32, false: tUint64}[narrow]))
		}},
		{"Inf", 1, e.onlyIf(!narrow, func() string { return fmt.Sprintf("math.Inf(%s)", e.of(tInt)) })},
		{"scaled integer", 1, func() string {
			return e.fixed("%s(%s)*0x1p-32 + 0x1p-33", e.t.name, e.of(oneOf(e.generator, integers)))
		}},
		{"kmath", 1, func() string {
			return fmt.Sprintf("kmath.%s(%s)", oneOf(e.generator, strings.Fields("Sqrt Floor Ceil Trunc Exp Exp2 Log Log1p Tanh Cos Cbrt")), e.same())
		}},
		{"cumath", 1, e.onlyIf(narrow, func() string {
			return e.from("cumath.%s(%s)", oneOf(e.generator, strings.Fields("Log Log Sqrt Abs FastSin FastCos Sin FastRcp FastRsqrt FastSqrt FastExp2 FastLog2")), e.of(tFloat32))
		})},
		{"logarithm of a uniform", 1, e.onlyIf(narrow && e.inKernel, func() string { return e.from("kmath.Log(rng.Uniform())") })},
		{"draws", 3, e.onlyIf(e.inKernel, func() string {
			draws := map[bool]string{true: "Uniform() Uniform() Normal()", false: "Uniform64()"}[narrow]
			return e.from("%s.%s", oneOf(e.generator, []string{"rng", "rng", e.storedState()}), oneOf(e.generator, strings.Fields(draws)))
		})},
		{"texture", 1, e.onlyIf(narrow && e.inKernel, func() string { return e.from("a.Flat.At(%s, %s)", e.of(tFloat32), e.of(tFloat32)) })},
		{"method", 1, e.onlyIf(narrow, func() string { return e.from("%s.size()", e.of(oneOf(e.generator, []*typ{tVec, tMixed, tCelsius}))) })},
		{"constraint with a method", 1, e.onlyIf(e.t == tCelsius, func() string { return fmt.Sprintf("larger(%s, %s)", e.same(), e.same()) })},
	}
}

func (e maker) aggregates() []choice {
	return []choice{
		{"composite literal", 6, func() string {
			var parts []string
			for k := range min(e.t.length, 4) {
				parts = append(parts, fmt.Sprintf("%d: %s", k*max(e.t.length/4, 1), e.of(e.t.element)))
			}
			for _, f := range e.t.fields {
				if !e.oneIn(3) {
					parts = append(parts, f.name+": "+e.of(f.typ))
				}
			}
			return fmt.Sprintf("(%s{%s})", e.t.name, strings.Join(parts, ", "))
		}},
		{"generic over a struct", 1, e.onlyIf(e.t == tVec || e.t == tMixed, func() string { return fmt.Sprintf("larger(%s, %s)", e.same(), e.same()) })},
		{"four channels", 3, e.onlyIf(e.t == tFloats4 && e.inKernel, func() string { return fmt.Sprintf("a.Colour.At(%s, %s)", e.of(tFloat32), e.of(tFloat32)) })},
		{"four draws", 1, e.onlyIf(e.t == tFloats4 && e.inKernel, func() string { return "rng.Uniform4()" })},
	}
}
