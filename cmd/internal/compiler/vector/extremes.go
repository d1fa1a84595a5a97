package vector

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// Atomic extremes in a cell that all lanes share, as for the greatest speed on a mesh. Few of them change the cell, and one
// that does not is no more than a load. So the code loads the cell itself, and logs only the lanes that would change it.
//
//	atomicmax Peak[k] x      →      if x > Peak[k] in any lane { log {max, Peak, those lanes, k, x} }

// atomic is for any atomic operation on a buffer.
func (l *lowering) atomic(v *ir.Value) {
	isExtreme := v.Op != ir.AtomicAdd && v.Op != ir.AtomicAnd && v.Op != ir.AtomicOr
	if !isExtreme || l.VariesAt(v.Args[0], l.at) {
		l.update(v, l.active.mask)
		return
	}
	cell := l.loadWhole(v)
	changing := l.butNot(l.active.mask, l.leavesAlone(v, cell, l.value(v.Args[1])))
	defer l.CloseTo(l.Depth())
	l.If(code.IfRarely, code.Immediates{}, changing)
	l.update(v, changing)
}

// loadWhole reads a uniform cell in one instruction, since another core may change it between two.
func (l *lowering) loadWhole(v *ir.Value) value {
	l.pointAtUniform(v)
	if v.Args[1].Type != ir.I64 {
		return l.broadcast(v, 0)
	}
	pair := l.emit(code.LoadPair) // broadcast would read its two words apart
	return l.toWords(value{pair, pair})
}

// leavesAlone gives the lanes in which the extreme of the cell and x has the cell's bits. It leaves out NaNs, which may get other bits.
func (l *lowering) leavesAlone(v *ir.Value, cell, x value) *code.Value {
	lower, upper := cell, x // their order in those lanes
	if v.Op == ir.AtomicMaxS || v.Op == ir.AtomicMaxU || v.Op == ir.AtomicFMax {
		lower, upper = x, cell
	}
	isSigned := v.Op == ir.AtomicMinS || v.Op == ir.AtomicMaxS
	switch t := v.Args[1].Type; {
	case t.IsFloat():
		f := l.floats(t)
		// Equal floats differ only if they are zeros of two signs.
		isSame := l.both(f.compare(f.Equal, cell, x), l.equal(l.signWord(t, cell), l.signWord(t, x)))
		return l.either(f.compare(f.Less, lower, upper), isSame)
	case t == ir.I64:
		return l.not(l.less64(upper, lower, isSigned))
	case isSigned:
		return l.not(l.lessS(upper.low, lower.low))
	}
	return l.not(l.lessU(upper.low, lower.low))
}

// signWord is the word of a float that has its sign.
func (l *lowering) signWord(t ir.Type, x value) *code.Value {
	if t == ir.F64 {
		return l.toWords(x).high
	}
	return x.low
}
