package vector

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// The GPU's special function and texture units round toward zero. All that is rounded here is positive or zero.

// towardZero undoes an upward rounding, given the result's excess over the exact one.
func (w *words) towardZero(rounded, excess *code.Value) *code.Value {
	return w.step(code.Decrement, w.emit(code.Float32.Less, w.f32(0), excess), rounded)
}

func (w *words) mulTowardZero(x, y *code.Value) *code.Value {
	if w.machine.Has(code.MulTowardZero) {
		return w.emit(code.MulTowardZero, x, y)
	}
	product := w.emit(code.Float32.Mul, x, y)
	return w.towardZero(product, w.emit(code.Float32.FNMA, x, y, product))
}

// cutToFloat rounds high·highUnit + low·lowUnit toward zero. Each number has at most 24 bits, and the second term is below highUnit.
func (w *words) cutToFloat(high, low *code.Value, highUnit, lowUnit float32) *code.Value {
	f := code.Float32
	high = w.emit(f.Mul, w.emit(code.SignedToFloat, high), w.f32(highUnit))
	low = w.emit(f.Mul, w.emit(code.SignedToFloat, low), w.f32(lowUnit))
	if w.machine.Has(code.AddTowardZero) {
		return w.emit(code.AddTowardZero, high, low)
	}
	sum := w.emit(f.Add, high, low)
	return w.towardZero(sum, w.emit(f.Sub, w.emit(f.Sub, sum, high), low))
}
