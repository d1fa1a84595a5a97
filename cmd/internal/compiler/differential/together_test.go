package differential

import (
	"fmt"
	"slices"
)

// These programs call Together, from any branch, loop or function literal of an ordinary body. So that no
// two t race, each call uses each of the item's arrays in one way: all read it, each has an element, or all do one atomic operation.

type team struct {
	members         int // the most of any call
	arrays, private []variable
	counters        variable
	leaders         variable // which one t writes
}

func (g *generator) togetherBody() {
	g.used["together"] = true
	g.beginKernel(3 + g.IntN(8))
	n := oneOf(g, []int{1, 3, 16, 16, 20, 32, 32, 33, 64, 64, 100, 128, 256})
	elements := slices.Concat(scalars, []*typ{tVec, tMixed, tInts4, tFloats4, tRecord})
	if g.oneIn(25) {
		n, elements = 1024, scalars
	}
	declare := func(t *typ) variable {
		v := variable{g.newName("s"), t, true}
		g.line("var %s %s\n_ = len(%[1]s)", v.text, t.name)
		return v
	}
	g.team = &team{members: n, leaders: declare(arrayOf(2, oneOf(g, anyType[:len(scalars)+3])))}
	g.team.counters = declare(arrayOf(oneOf(g, []int{1, 4, 37}), oneOf(g, []*typ{tInt32, tUint32, tInt64, tUint64, tFloat32, tFloat64})))
	for range 1 + g.IntN(2) {
		g.team.arrays = append(g.team.arrays, declare(arrayOf(n*oneOf(g, []int{1, 1, 2}), oneOf(g, elements))))
	}
	for range g.IntN(3) {
		g.team.private = append(g.team.private, declare(arrayOf(n, oneOf(g, anyType))))
	}
	g.line("results := a.Members.Data()[i*1024:][:%d]", n)
	g.team.arrays = append(g.team.arrays, variable{"results", &typ{kind: slice, element: tUint64, length: n}, true})

	first := len(g.variables)
	g.declare()
	for g.budget > 0 {
		g.statement()
	}
	g.together()
	for _, v := range slices.Concat(g.variables[first:], g.team.arrays, []variable{g.team.leaders, g.team.counters}) {
		g.observe(v)
	}
	g.line("a.Out.Data()[i][0] = h")
}

func (g *generator) canFork() bool { return g.team != nil && g.inKernel && !g.inTogether }

// useTeamArray is a statement of the item itself. Its arrays are in scope for no other, which might keep a pointer into one.
func (g *generator) useTeamArray() {
	array := oneOf(g, append([]variable{g.team.leaders, g.team.counters}, g.team.arrays...))
	switch g.IntN(4) {
	case 0:
		g.line("%s[%s] = %s", array.text, g.index(array), g.value(array.element))
	case 1:
		element := variable{g.newName("e"), array.element, false}
		g.line("for _, %s := range %s[:min(len(%[2]s), 40)] {", element.text, array.text)
		g.observe(element)
		g.line("}")
	default:
		g.observe(array)
	}
}

func (g *generator) together() {
	outer, n := g.scope, g.team.members
	defer func() { g.scope = outer }()
	if g.oneIn(3) {
		n = 1 + g.IntN(n)
	}
	g.line("backend.Together(%d, func(t int) {", n)
	g.line("h, rng := h+uint64(t), philox.New(uint64(a.N), uint64(i), uint64(t))\n_, _ = h, rng")
	g.variables, g.labels, g.results, g.inTogether = nil, nil, nil, true
	for _, v := range outer.variables {
		g.add(v.text, v.typ, false)
	}
	g.add("t", tInt, false)
	g.add("a.Words.Data()[(i+t)%a.Words.Len()]", tUint64, false)

	var owned []variable
	for _, array := range g.team.arrays {
		switch g.IntN(5) {
		case 0, 1:
			g.add(array.text, array.typ, false)
			g.add(fmt.Sprintf("%s[%s]", array.text, g.ownPlace(n, array.length)), array.element, false)
			g.observe(g.variables[len(g.variables)-1])
		case 2, 3, 4:
			owned = append(owned, variable{fmt.Sprintf("%s[%s]", array.text, g.ownPlace(n, array.length)), array.element, true})
		}
	}
	for _, array := range g.team.private {
		owned = append(owned, variable{array.text + "[t]", array.element, true})
	}
	g.variables = slices.Concat(g.variables, owned)
	for _, v := range owned {
		g.observe(v)
	}
	g.plainBlock()
	g.meetInItem(n)
	for _, v := range owned {
		switch {
		case v.typ == tUint64:
			g.line("%s ^= h", v.text)
		case v.kind == integer || v.kind == float:
			g.line("%s = %s(%s)", v.text, v.name, g.fromHash(v.typ))
		case !g.oneIn(3):
			g.line("%s = %s", v.text, g.value(v.typ))
		}
	}
	g.line("})")
}

// ownPlace differs for each t below n, and is below the length.
func (g *generator) ownPlace(n, length int) string {
	places := []string{"t", "t", fmt.Sprint(n-1, "-t"), fmt.Sprint(length-n, "+t"), fmt.Sprintf("(t+%d)%%%d", g.IntN(40), n), fmt.Sprintf("(t+a.N)%%%d", n)}
	if length >= 2*n {
		places = append(places, "2*t", "2*t+1")
	}
	for _, side := range []int{4, 16, 32} {
		if n%side == 0 {
			places = append(places, fmt.Sprintf("t%%%d*%d+t/%[1]d", side, n/side), fmt.Sprint("t^", side/2), fmt.Sprintf("t&^%d+%[1]d-t&%[1]d", side-1))
		}
	}
	if g.risks() {
		return "t+a.N%3"
	}
	return oneOf(g, places)
}

// meetInItem writes one of the ways in which several t may come to one variable.
func (g *generator) meetInItem(n int) {
	counters, leaders := g.team.counters, g.team.leaders
	cell := fmt.Sprintf("&%s[h>>9%%%d]", counters.text, counters.length)
	g.choose(
		did("nothing shared", 2, always(func() {})),
		did("atomic on a variable", 3, func() bool {
			if counters.element.kind != integer {
				return false
			}
			name := map[*typ]string{tInt32: "Int32", tUint32: "Uint32", tInt64: "Int64", tUint64: "Uint64"}[counters.element]
			g.line("atomic.%s%s(%s, %s)", oneOf(g, []string{"Add", "Add", "And", "Or"}), name, cell, g.value(counters.element))
			return true
		}),
		did("extreme of a variable", 2, always(func() {
			g.line("reduce.Atomic%s(%s, %s)", oneOf(g, []string{"Min", "Max"}), cell, g.value(counters.element))
		})),
		did("one t writes", 3, always(func() {
			g.line("if t == %s {\n%s[%d] = %s\n}", oneOf(g, []string{"0", fmt.Sprint(n - 1), "a.N"}), leaders.text, g.IntN(2), g.value(leaders.element))
		})),
		did("all store the same", 1, always(func() { g.line("if %s {\n%s[0] = 1\n}", g.value(tBool), counters.text) })),
		did("all read", 1, always(func() {
			g.observe(counters)
			g.observe(leaders)
		})),
	)
}

// storedState is a generator in a buffer, unless that would be one for all the t.
func (g *generator) storedState() string {
	if g.inTogether {
		return "rng"
	}
	return "a.States.Data()[i]"
}
