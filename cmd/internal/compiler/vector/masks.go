package vector

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

func (w *words) truth(all bool) *code.Value {
	if all {
		return w.emit(code.AllLanes)
	}
	return w.emit(code.NoLanes)
}

// negated gives the mask that m is the opposite of. Most uses can then do without m.
func (w *words) negated(m *code.Value) (plain *code.Value, ok bool) {
	if m.Op == code.MaskXor && m.Args[1].Op == code.AllLanes {
		return m.Args[0], true
	}
	return nil, false
}

func (w *words) not(m *code.Value) *code.Value {
	switch plain, isNegated := w.negated(m); {
	case isNegated:
		return plain
	case m.Op == code.AllLanes || m.Op == code.NoLanes:
		return w.truth(m.Op == code.NoLanes)
	}
	return w.emit(code.MaskXor, m, w.truth(true))
}

func (w *words) both(m, n *code.Value) *code.Value {
	switch {
	case m.Op == code.AllLanes || n.Op == code.NoLanes || m == n:
		return n
	case n.Op == code.AllLanes || m.Op == code.NoLanes:
		return m
	}
	if plain, isNegated := w.negated(n); isNegated {
		return w.emit(code.MaskAndNot, m, plain)
	}
	if plain, isNegated := w.negated(m); isNegated {
		return w.emit(code.MaskAndNot, n, plain)
	}
	return w.emit(code.MaskAnd, m, n)
}

func (w *words) butNot(m, n *code.Value) *code.Value { return w.both(m, w.not(n)) }

func (w *words) either(m, n *code.Value) *code.Value {
	switch {
	case m.Op == code.NoLanes || n.Op == code.AllLanes || m == n:
		return n
	case n.Op == code.NoLanes || m.Op == code.AllLanes:
		return m
	}
	return w.emit(code.MaskOr, m, n)
}

// splitMask gives the masks for the two halves of an F64.
func (w *words) splitMask(m *code.Value) value {
	if m.Op == code.MaskJoin {
		return value{m.Args[0], m.Args[1]}
	}
	return w.halves(code.MaskLow, code.MaskHigh, m)
}

func (w *words) joinMask(halves value) *code.Value {
	return w.emit(code.MaskJoin, halves.low, halves.high)
}

// halves widens x by two operations, of which a uniform x needs only the first.
func (w *words) halves(low, high *code.Op, x *code.Value) value {
	if x.Uniform {
		high = low
	}
	return value{w.emit(low, x), w.emit(high, x)}
}
