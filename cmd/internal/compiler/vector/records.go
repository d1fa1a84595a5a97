package vector

import (
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// The loads and stores of runs. Where a lane is missing they go to the
// frame, and only the other lanes' records are copied from or to the buffer.

const quadBytes = 4 * quadWords

// pointAtRun points at the first word of lane 0, which may be outside the buffer if that lane is not here.
func (l *lowering) pointAtRun(r *run) {
	// The constant part is added last, so that runs which differ only in that share the rest.
	offset := l.u64(0)
	for _, t := range r.terms {
		switch {
		case t.value.Op == ir.Const:
		case bits.OnesCount64(uint64(t.factor)) == 1:
			offset = l.add64(l.shift64(code.Shl, l.valueOfTerm(t), l.u32(uint32(bits.TrailingZeros64(uint64(t.factor))))), offset)
		default:
			offset = l.add64(l.mul64(l.valueOfTerm(t), l.u64(uint64(t.factor))), offset)
		}
	}
	l.pointAt(r.last.Mem)
	l.emitAt(code.AddItems, r.stride)
	l.advance(offset)
	l.advance(l.u64(uint64(r.constantOffset())))
}

func (r *run) constantOffset() int64 {
	offset := r.start()
	for _, t := range r.terms {
		if t.value.Op == ir.Const {
			offset += t.value.Int() * t.factor
		}
	}
	return offset
}

// walksRows reports whether a loop of the item takes the run through rows that are shorter than a prefetch's reach.
func (l *lowering) walksRows(r *run) bool {
	around := l.LoopOf(l.at)
	return around != nil && slices.ContainsFunc(r.terms, func(t term) bool {
		v := t.value
		isRow := v.Op == ir.Shl && v.Args[1].Op == ir.Const && around.Holds(v.Block)
		return isRow && t.factor > 0 && t.factor<<v.Args[1].Imm <= aheadBytes
	})
}

// isWhole reports whether the lanes' words leave no gaps.
func (r *run) isWhole() bool { return r.bytes() == r.stride }

// isPacked reports whether a lane has a word or a pair, and the next lane's follows.
func (r *run) isPacked() bool { return r.isWhole() && r.stride <= 8 }

// isSparse reports whether the lanes have less than a quad each, with gaps between them.
func (r *run) isSparse() bool { return !r.isWhole() && r.bytes() < quadBytes }

// isMasked reports whether masked instructions are the better way. They are slow on AVX2 unless they save a detour.
func (l *lowering) isMasked(r *run) bool {
	mayMiss := l.here.mask.Op != code.AllLanes
	return mayMiss && r.isPacked() && l.machine.Has(code.StoreMasked) && (l.here.mask != l.wholeVector || l.machine.Registers[code.Mask] != nil)
}

func (l *lowering) ifLanesAreMissing(write func()) {
	if l.here.mask.Op == code.AllLanes {
		return
	}
	defer l.CloseTo(l.Depth())
	l.If(code.IfRarely, code.Immediates{}, l.not(l.here.mask))
	write()
}

// detourFor gives room in the frame, which is free again after each run.
func (l *lowering) detourFor(bytes int64) (offset int64) {
	if bytes > l.detourBytes {
		l.detour, l.detourBytes = l.reserve(bytes), bytes
	}
	return l.detour
}

func (l *lowering) startDetour(r *run) {
	l.emitAt(code.Detour, l.detourFor(r.stride*int64(l.machine.Lanes)))
}

func (l *lowering) laneStrides(r *run) *code.Value {
	return l.mul(l.laneNumbers(), l.u32(uint32(r.stride)))
}

// quadPlaces is where the quads of a vector lie, which have a part of the records of every fourth lane.
func (r *run) quadPlaces(lane int, offset int64) (places code.Immediates) {
	for quad := range places {
		places[quad] = int64(quad*quadWords+lane)*r.stride + offset
	}
	return places
}

// eachQuad cuts a record into quads. The last may overlap the one before.
func (r *run) eachQuad(yield func(offset int64) bool) {
	for offset := int64(0); offset < r.bytes() && yield(min(offset, r.bytes()-quadBytes)); offset += quadBytes {
	}
}

func (l *lowering) loadRun(r *run) {
	switch r.kind {
	case sharedFields:
		l.loadFields(r.accesses)
	case narrowCells:
		l.loadNarrow(r)
	default:
		words := l.loadWords(r)
		for _, v := range r.accesses {
			l.define(v, l.fromWords(v, func(k uint32) *code.Value { return words[(v.Offset()-r.start()+int64(k))/4] }))
		}
	}
}

func (l *lowering) loadWords(r *run) []*code.Value {
	l.pointAtRun(r)
	if r.isWhole() && l.walksRows(r) && r.constantOffset()%kernelabi.LineBytes == 0 {
		l.prefetchLines(r)
	}
	words := make([]*code.Value, r.bytes()/4)
	switch masks := l.splitMask(l.here.mask); {
	case l.isMasked(r) && len(words) == 1:
		return []*code.Value{l.emit(code.LoadMasked, l.here.mask)}
	case l.isMasked(r):
		return l.toWords(value{l.emit(code.LoadPairsMasked, masks.low), l.emitAt(code.LoadPairsMasked, l.machine.Bytes(), masks.high)}).parts()
	case r.isSparse():
		for i := range words {
			words[i] = l.gatherWords(l.laneStrides(r), 4*int64(i))
		}
		return words
	}
	l.ifLanesAreMissing(func() {
		l.startDetour(r)
		l.Emit(code.CopyIn, code.Immediates{r.stride, r.bytes()}, l.here.mask)
	})
	switch len(words) {
	case 1:
		return []*code.Value{l.emit(code.Load)}
	case 2:
		return l.toWords(value{l.emit(code.Load), l.emitAt(code.Load, l.machine.Bytes())}).parts()
	case 3:
		return l.loadTriples(r)
	}
	for offset := range r.eachQuad {
		rows := make([]*code.Value, quadWords)
		for lane := range rows {
			rows[lane] = l.Emit(code.LoadQuads, r.quadPlaces(lane, offset))
		}
		copy(words[offset/4:], l.transposeInQuads(rows))
	}
	return words
}

// storedWords fixes the NaNs of many float32 only if there are any. A sum of products tells that in few instructions.
func (l *lowering) storedWords(stores []*ir.Value) (words []*code.Value) {
	const fewest = 3
	var unfixed []*code.Value
	var places []int
	for _, v := range stores {
		x := l.storedIntegers(v)
		if fix := v.Args[1]; fix.Op == ir.FixNaN && fix.Type == ir.F32 && fix.Block == l.at && !l.IsInvariant(x.low) {
			unfixed, places = append(unfixed, l.value(fix.Args[0]).low), append(places, len(words))
		}
		words = append(words, x.parts()...)
	}
	if len(unfixed) < fewest {
		return words
	}
	sum, fixed := unfixed[0], make([]code.Variable, len(unfixed))
	for pair := range slices.Chunk(unfixed[1:], 2) {
		sum = l.emit(code.Float32.FMA, pair[0], pair[len(pair)-1], sum)
	}
	for i, x := range unfixed {
		fixed[i].Value = x
	}
	depth := l.Depth()
	l.If(code.IfRarely, code.Immediates{}, l.butNot(l.here.mask, l.emit(code.Float32.Equal, sum, sum)))
	for i, place := range places {
		l.Set(&fixed[i], words[place])
	}
	l.CloseTo(depth)
	for i, place := range places {
		words[place] = fixed[i].Value
	}
	return words
}

func (l *lowering) storeRun(r *run) {
	switch r.kind {
	case recordsApart:
		l.storeApart(r, l.storedWords(r.accesses))
	case narrowCells:
		l.storeNarrow(r)
	default:
		l.storeWords(r, l.storedWords(r.accesses))
	}
}

func (l *lowering) storeWords(r *run, words []*code.Value) {
	l.pointAtRun(r)
	switch masks := l.splitMask(l.here.mask); {
	case l.isMasked(r) && len(words) == 1:
		l.emit(code.StoreMasked, l.here.mask, words[0])
	case l.isMasked(r):
		halves := l.toHalves(value{words[0], words[1]})
		l.emit(code.StorePairsMasked, masks.low, halves.low)
		l.emitAt(code.StorePairsMasked, l.machine.Bytes(), masks.high, halves.high)
	case r.isSparse():
		for i, word := range words {
			l.scatterWords(l.laneStrides(r), 4*int64(i), word)
		}
	default:
		isPrefetched := l.prefetchThroughout(r)
		l.ifLanesAreMissing(func() { l.startDetour(r) })
		l.storeInAllLanes(r, words, isPrefetched)
		l.ifLanesAreMissing(func() { l.Emit(code.CopyOut, code.Immediates{r.stride, r.bytes()}, l.here.mask) })
	}
}

func (l *lowering) storeInAllLanes(r *run, words []*code.Value, isPrefetched bool) {
	isTranspose := r.isWhole() && len(words)%quadWords == 0
	waitsOnMemory := l.work <= mostInLight && (!l.isPaired || !isPrefetched)
	if isTranspose && waitsOnMemory {
		l.streamVectors(r, words, isPrefetched)
		return
	}
	if r.isWhole() && !isPrefetched {
		l.prefetchLines(r)
	}
	switch {
	case len(words) == 1:
		l.emit(code.Store, words[0])
	case len(words) == 2:
		for i, half := range l.toHalves(value{words[0], words[1]}).parts() {
			l.emitAt(code.Store, int64(i)*l.machine.Bytes(), half)
		}
	case len(words) == 3:
		l.storeTriples(r, words)
	case isTranspose:
		for offset, whole := range l.wholeVectors(r, words) {
			l.emitAt(code.Store, offset, whole)
		}
	default:
		for offset := range r.eachQuad {
			for lane, row := range l.transposeInQuads(words[offset/4:]) {
				l.Emit(code.StoreQuads, r.quadPlaces(lane, offset), row)
			}
		}
	}
}

// aheadBytes is how far to prefetch: the hardware's own prefetching stops at each page.
const aheadBytes = 4096

// prefetchThroughout is for the first wide records that a kernel with some arithmetic stores, and reports whether r is those.
func (l *lowering) prefetchThroughout(r *run) bool {
	isWide := r.isWhole() && r.stride >= quadBytes
	isBare := l.work <= mostInBare && !l.isPaired
	if l.hasMark || !isWide || isBare || l.LoopOf(l.at) != nil || !l.machine.Has(code.Prefetch) {
		return false
	}
	bytes := r.stride * int64(l.machine.Lanes)
	if l.isPaired {
		bytes *= 2
	}
	var offsets []int64
	for line := int64(0); line < bytes; line += kernelabi.LineBytes {
		offsets = append(offsets, aheadBytes+bytes+line)
	}
	l.hasMark = true
	l.PrefetchThroughout(offsets)
	return true
}

func (l *lowering) prefetchLines(r *run) {
	for line := int64(0); line < r.stride*int64(l.machine.Lanes); line += kernelabi.LineBytes {
		l.prefetchAhead(line)
	}
}

func (l *lowering) prefetchAhead(offset int64) {
	if l.machine.Has(code.Prefetch) {
		l.emitAt(code.Prefetch, aheadBytes+offset)
	}
}

// streamVectors is for a kernel that waits on memory. Zen 4 takes stores at little over half its speed
// if they jump about, or if their prefetches come in a burst.
func (l *lowering) streamVectors(r *run, words []*code.Value, isPrefetched bool) {
	store := func(offset int64, whole *code.Value) {
		if !isPrefetched && offset%kernelabi.LineBytes == 0 {
			l.prefetchAhead(offset)
		}
		l.emitAt(code.Store, offset, whole)
	}
	if 2*(len(words)-1) > len(l.machine.Registers[code.Vector]) { // too many to wait for their turn in registers
		for offset, whole := range l.wholeVectors(r, words) {
			store(offset, whole)
		}
		return
	}
	vectors := maps.Collect(l.wholeVectors(r, words))
	for _, offset := range slices.Sorted(maps.Keys(vectors)) {
		store(offset, vectors[offset])
	}
}

// wholeVectors is a transpose, and gives each vector with its offset. The records of four lanes lie in a row of
// quads, and each quad of the words belongs to one such row. So a few words give a whole vector for every row.
func (l *lowering) wholeVectors(r *run, words []*code.Value) iter.Seq2[int64, *code.Value] {
	quads, perRecord := l.machine.Lanes/quadWords, len(words)/quadWords
	return func(yield func(int64, *code.Value) bool) {
		for part := range perRecord { // in this order fewest values are live
			for lane := range quadWords {
				first := lane*perRecord + part
				if first%quads != 0 {
					continue
				}
				square := make([]*code.Value, quads)
				for i := range square {
					square[i] = l.transposeInQuads(words[(first+i)%perRecord*quadWords:])[(first+i)/perRecord]
				}
				for row, whole := range l.transposeQuads(square) {
					if !yield(int64(row*quadWords)*r.stride+int64(first*quadBytes), whole) {
						return
					}
				}
			}
		}
	}
}
