package vector

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// value is an IR value in every lane. One of 32 bits, or a Bool, has only a low part.
// An I64 is its low and high words, so that it costs nothing to widen or cut one, and
// little to work on small numbers. An F64 is the lower and upper half of the lanes.
type value struct{ low, high *code.Value }

func (v value) parts() []*code.Value {
	if v.high == nil {
		return []*code.Value{v.low}
	}
	return []*code.Value{v.low, v.high}
}

// each applies an operation to every part.
func (v value) each(do func(*code.Value) *code.Value) value {
	return v.with(v, func(x, _ *code.Value) *code.Value { return do(x) })
}

// with applies an operation to every part and its counterpart.
func (v value) with(other value, do func(x, y *code.Value) *code.Value) value {
	result := value{low: do(v.low, other.low)}
	if v.high != nil {
		result.high = do(v.high, other.high)
	}
	return result
}

// variable is a value that may be set again.
type variable struct {
	typ   ir.Type
	parts []*code.Variable
}

func newVariable(t ir.Type, uniform bool) *variable {
	v, class := &variable{typ: t}, code.Vector
	if t == ir.Bool {
		class = code.Mask
	}
	for range max(t.Bits()/32, 1) {
		v.parts = append(v.parts, &code.Variable{Class: class, Uniform: uniform})
	}
	return v
}

// newVariables has one for the result of each instruction.
func newVariables(instructions []*ir.Value) (variables []*variable) {
	for _, v := range instructions {
		variables = append(variables, newVariable(v.Type, false))
	}
	return variables
}

func (l *lowering) setAll(variables []*variable, values []value) {
	for i, x := range values {
		variables[i].set(l, x)
	}
}

func (l *lowering) getAll(variables []*variable) (values []value) {
	for _, v := range variables {
		values = append(values, v.get(l))
	}
	return values
}

func (v *variable) isSet() bool { return v.parts[0].Value != nil }

func (v *variable) get(l *lowering) value {
	switch {
	case !v.isSet(): // no lane comes here
		return l.constant(v.typ, 0)
	case len(v.parts) == 1:
		return value{low: v.parts[0].Value}
	}
	return value{v.parts[0].Value, v.parts[1].Value}
}

func (v *variable) set(l *lowering, x value) {
	for i, part := range x.parts() {
		l.Set(v.parts[i], part)
	}
}

func (v *variable) setWhere(l *lowering, mask *code.Value, x value) {
	if v.isSet() {
		x = l.chooseValue(v.typ, mask, x, v.get(l))
	}
	v.set(l, x)
}

func (l *lowering) variableOf(phi *ir.Value) *variable {
	if l.phis[phi] == nil {
		l.phis[phi] = newVariable(phi.Type, !l.Varying[phi])
	}
	return l.phis[phi]
}

// liveOut is a value that is used after its loop.
type liveOut struct {
	last *variable // as the last iteration computed it
	kept *variable // as each lane last did, for when they leave apart
}

func (l *lowering) findLiveOuts() {
	l.liveOuts = map[*ir.Value]liveOut{}
	use := func(v *ir.Value, b *ir.Block) {
		if v == nil || v.Op == ir.Const || l.LoopOf(v.Block).Holds(b) {
			return
		}
		r := l.liveOuts[v]
		if l.ExitsDivergently(v.Block, b) {
			r.kept = newVariable(v.Type, false)
		} else {
			r.last = newVariable(v.Type, !l.Varying[v])
		}
		l.liveOuts[v] = r
	}
	for _, b := range l.f.Blocks {
		use(b.Cond, b)
		for _, v := range b.Values {
			for i, arg := range v.Args {
				switch {
				case v.Op != ir.Phi:
					use(arg, b)
				case l.isForwarding(b.Preds[i]):
					use(arg, b.Preds[i].Preds[0])
				default:
					use(arg, b.Preds[i])
				}
			}
		}
	}
}

func (l *lowering) define(v *ir.Value, x value) {
	x = l.narrowed(v, x)
	l.values[v] = x
	r := l.liveOuts[v]
	if r.last != nil {
		r.last.set(l, x)
	}
	if r.kept != nil {
		r.kept.setWhere(l, l.active.mask, x)
	}
}

// value gives v for a use in the block in hand.
func (l *lowering) value(v *ir.Value) value {
	switch {
	case v.Op == ir.Const:
		return l.constant(v.Type, v.Imm)
	case l.LoopOf(v.Block).Holds(l.at):
		return l.values[v]
	case l.ExitsDivergently(v.Block, l.at):
		return l.narrowed(v, l.liveOuts[v].kept.get(l))
	}
	return l.narrowed(v, l.liveOuts[v].last.get(l))
}

// narrowed does without the high word of a small I64, whose computation is then dead.
func (l *lowering) narrowed(v *ir.Value, x value) value {
	switch known := l.rangeOf(v); {
	case v.Type != ir.I64:
	case known.Within(0, math.MaxUint32):
		x.high = l.u32(0)
	case known.Within(math.MinInt32, math.MaxInt32):
		x.high = l.sar(x.low, 31)
	}
	return x
}

func (w *words) constant(t ir.Type, bits uint64) value {
	switch t {
	case ir.Bool:
		return value{low: w.truth(bits == 1)}
	case ir.I64:
		return w.u64(bits)
	case ir.F64:
		return value{w.pattern(bits), w.pattern(bits)}
	}
	return value{low: w.u32(uint32(bits))}
}

// chooseValue is Select.
func (w *words) chooseValue(t ir.Type, mask *code.Value, then, otherwise value) value {
	switch {
	case t == ir.Bool:
		return value{low: w.either(w.both(mask, then.low), w.butNot(otherwise.low, mask))}
	case t != ir.F64:
		return then.with(otherwise, func(x, y *code.Value) *code.Value { return w.choose(mask, x, y) })
	}
	if plain, isNegated := w.negated(mask); isNegated {
		mask, then, otherwise = plain, otherwise, then
	}
	halves := w.splitMask(mask)
	return value{w.emit(code.Float64.Select, halves.low, then.low, otherwise.low), w.emit(code.Float64.Select, halves.high, then.high, otherwise.high)}
}

// unlessRarely gives usual, but in the lanes of mask what rare gives, which is computed only if there are any.
func (l *lowering) unlessRarely(t ir.Type, mask *code.Value, usual value, rare func() value) value {
	return l.unless(code.Immediates{}, t, mask, usual, rare)
}

// unlessCold is unlessRarely for a path that is so rare, or so slow, that it can afford a call.
func (l *lowering) unlessCold(t ir.Type, mask *code.Value, usual value, rare func() value) value {
	return l.unless(code.Cold, t, mask, usual, rare)
}

func (l *lowering) unless(mark code.Immediates, t ir.Type, mask *code.Value, usual value, rare func() value) value {
	if mask == l.truth(false) {
		return usual
	}
	result := newVariable(t, mask.Uniform && usual.low.Uniform)
	result.set(l, usual)
	depth := l.Depth()
	l.If(code.IfRarely, mark, mask)
	result.setWhere(l, mask, rare())
	l.CloseTo(depth)
	return result.get(l)
}

// needed is the lanes in which v must be right. A uniform value is needed in all, since any may be read.
func (l *lowering) needed(v *ir.Value) *code.Value {
	if l.Varying[v] {
		return l.active.mask
	}
	return l.truth(true)
}
