package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// The arithmetic of I64, on pairs of words.

func (w *words) add64(x, y value) value {
	low := w.add(x.low, y.low)
	return value{low, w.step(code.Increment, w.lessU(low, y.low), w.add(x.high, y.high))}
}

func (w *words) sub64(x, y value) value {
	return value{w.sub(x.low, y.low), w.step(code.Decrement, w.lessU(x.low, y.low), w.sub(x.high, y.high))}
}

func (w *words) equal64(x, y value) *code.Value {
	return w.both(w.equal(x.low, y.low), w.equal(x.high, y.high))
}

func (w *words) less64(x, y value, signed bool) *code.Value {
	less := w.lessU
	if signed {
		less = w.lessS
	}
	return w.either(less(x.high, y.high), w.both(w.equal(x.high, y.high), w.lessU(x.low, y.low)))
}

func (w *words) extend(x *code.Value) value { return value{x, w.u32(0)} }

func (w *words) mul64(x, y value) value {
	product := w.multiplyWide(x.low, y.low)
	return value{product.low, w.add(product.high, w.add(w.mul(x.low, y.high), w.mul(x.high, y.low)))}
}

func (w *words) mulHigh64(x, y value) value {
	middle := w.add64(w.multiplyWide(x.low, y.high), w.extend(w.multiplyWide(x.low, y.low).high))
	other := w.add64(w.multiplyWide(x.high, y.low), w.extend(middle.low))
	return w.add64(w.add64(w.multiplyWide(x.high, y.high), w.extend(middle.high)), w.extend(other.high))
}

// spread is a vector as two, for its even and its odd lanes. Each has those in its own even lanes, and junk between.
type spread [2]*code.Value

// multiplyWide is the unsigned product of two words. Where a machine multiplies only even lanes,
// a chain of products and exclusive ors, as in Philox, stays spread from its start to its end.
func (w *words) multiplyWide(x, y *code.Value) value {
	switch {
	case is(x, 0) || is(y, 0):
		return w.u64(0)
	case w.machine.Has(code.MulLow):
		return w.toWords(value{w.emit(code.MulLow, x, y), w.emit(code.MulHigh, x, y)})
	}
	xs, ys := w.spread(x), w.spread(y)
	even, odd := w.emit(code.MulEven, xs[0], ys[0]), w.emit(code.MulEven, xs[1], ys[1])
	product := value{w.merge(code.MergeLows, even, odd), w.merge(code.MergeHighs, even, odd)}
	product.low.Uniform = x.Uniform && y.Uniform
	product.high.Uniform = product.low.Uniform
	return product
}

// merge is MergeLows or MergeHighs. Where there is a Permute, it also takes the lanes for that.
func (w *words) merge(op *code.Op, even, odd *code.Value) *code.Value {
	if !w.machine.Has(code.Permute) {
		return w.emit(op, even, odd)
	}
	lanes := w.add(w.laneNumbers(), w.mul(w.and(w.laneNumbers(), w.u32(1)), w.u32(uint32(w.machine.Lanes-1))))
	if op == code.MergeHighs {
		lanes = w.add(lanes, w.u32(1))
	}
	return w.emit(op, even, odd, lanes)
}

func isXor(x *code.Value) bool { return x.Op == code.Xor || x.Op == code.Xor3 }

func isSpread(x *code.Value) bool {
	isProduct := func(x *code.Value) bool { return x.Op == code.MergeLows || x.Op == code.MergeHighs }
	isNearProduct := func(x *code.Value) bool { return isProduct(x) || isXor(x) && slices.ContainsFunc(x.Args, isProduct) }
	return isProduct(x) || isXor(x) && slices.ContainsFunc(x.Args, isNearProduct)
}

func (w *words) spread(x *code.Value) (s spread) {
	switch {
	case x.Uniform:
		return spread{x, x}
	case !isSpread(x):
		return spread{x, w.emit(code.SwapPairs, x)}
	case x.Op == code.MergeLows:
		return spread(x.Args)
	case x.Op == code.MergeHighs:
		return spread{w.emit(code.SwapPairs, x.Args[0]), w.emit(code.SwapPairs, x.Args[1])}
	}
	s = w.spread(x.Args[0])
	for _, arg := range x.Args[1:] {
		next := w.spread(arg)
		s = spread{w.xor(s[0], next[0]), w.xor(s[1], next[1])}
	}
	return s
}

// shift64 relies on a count past 31, as a negative one is, giving zero.
func (w *words) shift64(op *code.Op, x value, count *code.Value) value {
	rest, excess := w.sub(w.u32(32), count), w.sub(count, w.u32(32))
	across := func(op, back *code.Op, to, from *code.Value) *code.Value {
		if is(count, 32) {
			return from
		}
		return w.or(w.or(w.shift(op, to, count), w.shift(back, from, rest)), w.shift(op, from, excess))
	}
	switch n, isKnown := known(count); {
	case op == code.Shl:
		return value{w.shift(op, x.low, count), across(op, code.ShrU, x.high, x.low)}
	case op == code.ShrU:
		return value{across(op, code.Shl, x.low, x.high), w.shift(op, x.high, count)}
	case isKnown && n >= 32:
		return value{w.sar(x.high, n-32), w.sar(x.high, 31)}
	case isKnown:
		return value{across(code.ShrU, code.Shl, x.low, x.high), w.sar(x.high, n)}
	}
	sign := w.sar(x.high, 31)
	flip := func(word *code.Value) *code.Value { return w.xor(word, sign) }
	return w.shift64(code.ShrU, x.each(flip), count).each(flip)
}
