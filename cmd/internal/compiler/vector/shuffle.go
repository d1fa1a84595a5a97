package vector

import (
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

const quadWords = 4

func (w *words) laneNumbers() *code.Value {
	return w.emitAt(code.FrameVector, int64(unsafe.Offsetof(kernelabi.Frame{}.Lanes)))
}

// toHalves interleaves two words for each lane, as memory and an F64 have them.
func (w *words) toHalves(x value) (halves value) {
	if halves, ok := w.halvesOf[x]; ok {
		return halves
	}
	low, isLowKnown := known(x.low)
	high, isHighKnown := known(x.high)
	switch lanes := uint32(w.machine.Lanes); {
	case isLowKnown && isHighKnown:
		return w.constant(ir.F64, uint64(high)<<32|uint64(low))
	case x.low.Uniform && x.high.Uniform:
		halves.low = w.emit(code.ZipLow, x.low, x.high)
		halves.high = halves.low
	case w.machine.Has(code.Permute):
		first := w.or(w.shr(w.laneNumbers(), 1), w.mul(w.and(w.laneNumbers(), w.u32(1)), w.u32(lanes)))
		halves = value{w.emit(code.Permute, x.low, x.high, first), w.emit(code.Permute, x.low, x.high, w.add(first, w.u32(lanes/2)))}
	default:
		whole := w.transposeQuads([]*code.Value{w.emit(code.ZipLow, x.low, x.high), w.emit(code.ZipHigh, x.low, x.high)})
		halves = value{whole[0], whole[1]}
	}
	w.wordsOf[halves] = x
	return halves
}

// toWords undoes toHalves.
func (w *words) toWords(halves value) (x value) {
	if x, ok := w.wordsOf[halves]; ok {
		return x
	}
	switch {
	case halves.low.Op == code.Const && halves.low == halves.high:
		return w.u64(uint64(halves.low.Imm[0]))
	case w.machine.Has(code.Permute):
		evens := w.shl(w.laneNumbers(), 1)
		x = value{w.emit(code.Permute, halves.low, halves.high, evens), w.emit(code.Permute, halves.low, halves.high, w.add(evens, w.u32(1)))}
		x.low.Uniform = halves.low.Uniform && halves.low == halves.high
		x.high.Uniform = x.low.Uniform
	default:
		x = value{w.emit(code.Evens, halves.low, halves.high), w.emit(code.Odds, halves.low, halves.high)}
	}
	w.halvesOf[x] = halves
	return x
}

// transposeInQuads treats each quad of four vectors as a square of words.
func (w *words) transposeInQuads(rows []*code.Value) []*code.Value {
	var columns []*code.Value
	if areUniform(rows[:quadWords]) {
		column := w.emit(code.ZipPairsLow, w.emit(code.ZipLow, rows[0], rows[1]), w.emit(code.ZipLow, rows[2], rows[3]))
		return slices.Repeat([]*code.Value{column}, quadWords)
	}
	if !slices.ContainsFunc(rows[:quadWords], func(row *code.Value) bool { return !isSpread(row) }) {
		return w.transposeSpread(rows)
	}
	for _, zip := range []*code.Op{code.ZipLow, code.ZipHigh} {
		top, bottom := w.emit(zip, rows[0], rows[1]), w.emit(zip, rows[2], rows[3])
		columns = append(columns, w.emit(code.ZipPairsLow, top, bottom), w.emit(code.ZipPairsHigh, top, bottom))
	}
	return columns
}

func areUniform(values []*code.Value) bool {
	return !slices.ContainsFunc(values, func(v *code.Value) bool { return !v.Uniform })
}

// transposeSpread is transposeInQuads for rows that need then never be merged.
func (w *words) transposeSpread(rows []*code.Value) []*code.Value {
	columns := make([]*code.Value, quadWords)
	for parity := range 2 {
		row := func(i int) *code.Value { return w.spread(rows[i])[parity] }
		top, bottom := w.emit(code.EvensInQuads, row(0), row(1)), w.emit(code.EvensInQuads, row(2), row(3))
		columns[parity], columns[2+parity] = w.emit(code.EvensInQuads, top, bottom), w.emit(code.OddsInQuads, top, bottom)
	}
	return columns
}

// transposeQuads treats as many vectors as one has quads as a square of those.
func (w *words) transposeQuads(rows []*code.Value) []*code.Value {
	if rows[0].Uniform && len(slices.Compact(slices.Clone(rows))) == 1 {
		return rows
	}
	for quads := w.machine.Lanes / quadWords; quads > 1; quads /= 2 {
		var evens, odds []*code.Value
		for i := 0; i < len(rows); i += 2 {
			evens = append(evens, w.emit(code.EvenQuads, rows[i], rows[i+1]))
			odds = append(odds, w.emit(code.OddQuads, rows[i], rows[i+1]))
		}
		rows = append(evens, odds...)
	}
	return rows
}
