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

// The loads and stores of groups, mostly those at a fixed stride from item to item. They move whole vectors, which
// shuffles transpose. Where a lane is not active they go through a bounce buffer in the frame, and only the active
// lanes' records are copied from or to the real buffer.

const quadBytes = 4 * quadWords

// pointAtGroup points at the first word of lane 0, which may be outside the buffer if that lane is not active.
func (l *lowering) pointAtGroup(g *group) {
	if g.predicted != nil {
		l.pointAtPredicted(g.accesses[0], g.predicted)
		return
	}
	itemStride := g.stride
	if l.f.Cooperates {
		itemStride = 0
	}
	if l.pointByWalking(g.last.Mem, itemStride, g.terms, g.start()) {
		return
	}
	// The constant part is added last, so that groups which differ only in that share the rest.
	offset := l.wideSumOf(g.terms)
	l.pointAt(g.last.Mem)
	if !l.f.Cooperates {
		l.emitAt(code.AddItems, g.stride)
	}
	l.advance(offset)
	l.advance(l.u64(uint64(g.constantOffset())))
}

// wideSumOf is in 64 bits, and leaves out the constants.
func (l *lowering) wideSumOf(terms []term) value {
	offset := l.u64(0)
	for _, t := range terms {
		switch {
		case t.value.Op == ir.Const:
		case bits.OnesCount64(uint64(t.factor)) == 1:
			offset = l.add64(l.shift64(code.Shl, l.valueOfTerm(t), l.u32(uint32(bits.TrailingZeros64(uint64(t.factor))))), offset)
		default:
			offset = l.add64(l.mul64(l.valueOfTerm(t), l.u64(uint64(t.factor))), offset)
		}
	}
	return offset
}

func (g *group) constantOffset() int64 {
	offset := g.start()
	for _, t := range g.terms {
		if t.value.Op == ir.Const {
			offset += t.value.Int() * t.factor
		}
	}
	return offset
}

// walksRows reports whether a loop of the item takes the group through rows that are shorter than a prefetch's reach.
func (l *lowering) walksRows(g *group) bool {
	around := l.LoopOf(l.at)
	return around != nil && !isWalkedAgain(g, around.Loop) && slices.ContainsFunc(g.terms, func(t term) bool {
		v := t.value
		isRow := v.Op == ir.Shl && v.Args[1].Op == ir.Const && around.Holds(v.Block)
		return isRow && t.factor > 0 && t.factor<<v.Args[1].Imm <= aheadBytes
	})
}

// walksColumns reports whether the loop in hand takes the group to another row in each iteration, as in x[k*n + i].
// Each row is then a stream of its own, and those are soon more than the hardware's prefetcher follows.
func (l *lowering) walksColumns(g *group) bool {
	around := l.LoopOf(l.at)
	isCounter := func(v *ir.Value) bool { return v.Op == ir.Phi && v.Block == around.Header }
	return around != nil && slices.ContainsFunc(g.terms, func(t term) bool {
		return t.value.Op == ir.Mul && slices.ContainsFunc(t.value.Args, isCounter)
	})
}

// isWalkedAgain reports whether an outer loop repeats the walk over the same rows, which are then in a cache.
func isWalkedAgain(g *group, inner *ir.Loop) bool {
	seen := map[*ir.Value]bool{}
	var variesOutside func(v *ir.Value) bool
	variesOutside = func(v *ir.Value) bool {
		if seen[v] || !inner.Parent.Has[v.Block] {
			return false
		}
		seen[v] = true
		return v.Op == ir.Load || v.Op == ir.Phi && !inner.Has[v.Block] || slices.ContainsFunc(v.Args, variesOutside)
	}
	return inner.Parent != nil && !slices.ContainsFunc(g.terms, func(t term) bool { return variesOutside(t.value) })
}

// isWhole reports whether the lanes' words leave no gaps.
func (g *group) isWhole() bool { return g.bytes() == g.stride }

// isPacked reports whether a lane has a word or a pair, and the next lane's follows.
func (g *group) isPacked() bool { return g.isWhole() && g.stride <= 8 }

// isSparse reports whether the lanes have less than a quad each, with gaps between them.
func (g *group) isSparse() bool { return !g.isWhole() && g.bytes() < quadBytes }

// isMasked reports whether masked instructions are the better way. They are slow on AVX2 unless they save a bounce buffer.
func (l *lowering) isMasked(g *group) bool {
	mayMiss := l.active.mask.Op != code.AllLanes
	return mayMiss && g.isPacked() && l.machine.Has(code.StoreMasked) && (l.active.mask != l.wholeVector || l.machine.Registers[code.Mask] != nil)
}

func (l *lowering) ifLanesAreMissing(write func()) {
	if l.active.mask.Op == code.AllLanes {
		return
	}
	defer l.CloseTo(l.Depth())
	l.If(code.IfRarely, code.Immediates{}, l.not(l.active.mask))
	write()
}

// bounceBuffer gives room in the frame, which is free again after each group.
func (l *lowering) bounceBuffer(bytes int64) (offset int64) {
	if bytes > l.bounceBytes {
		l.bounce, l.bounceBytes = l.reserve(bytes), bytes
	}
	return l.bounce
}

func (l *lowering) startBounce(g *group) {
	l.emitAt(code.Bounce, l.bounceBuffer(g.stride*int64(l.machine.Lanes)))
}

func (l *lowering) laneStrides(g *group) *code.Value {
	return l.mul(l.laneNumbers(), l.u32(uint32(g.stride)))
}

// quadPlaces is where the quads of a vector lie, which have a part of the records of every fourth lane.
func (g *group) quadPlaces(lane int, offset int64) (places code.Immediates) {
	for quad := range places {
		places[quad] = int64(quad*quadWords+lane)*g.stride + offset
	}
	return places
}

// eachQuad cuts a record into quads. The last may overlap the one before.
func (g *group) eachQuad(yield func(offset int64) bool) {
	for offset := int64(0); offset < g.bytes() && yield(min(offset, g.bytes()-quadBytes)); offset += quadBytes {
	}
}

// loadGroup gives the value of each access.
func (l *lowering) loadGroup(g *group) []value {
	switch g.kind {
	case gathered:
		return l.gather(g.accesses...)
	case sharedFields:
		return l.loadFields(g)
	case narrowCells:
		return l.loadNarrow(g)
	case permuted:
		return l.loadPermuted(g)
	}
	return l.loadUnless(l.mispredicted(g), g.accesses, func() (loaded []value) {
		words := l.loadWords(g)
		for _, v := range g.accesses {
			loaded = append(loaded, l.fromWords(v, func(k uint32) *code.Value { return words[(v.Offset()-g.start()+int64(k))/4] }))
		}
		return loaded
	})
}

func (l *lowering) loadWords(g *group) []*code.Value {
	l.pointAtGroup(g)
	if g.isWhole() && l.walksRows(g) && g.constantOffset()%kernelabi.LineBytes == 0 {
		l.prefetchLines(g)
	} else if g.isWhole() && l.walksColumns(g) {
		l.prefetchNextVector(g)
	}
	words := make([]*code.Value, g.bytes()/4)
	switch masks := l.splitMask(l.active.mask); {
	case l.isMasked(g) && len(words) == 1:
		return []*code.Value{l.emit(code.LoadMasked, l.active.mask)}
	case l.isMasked(g):
		return l.toWords(value{l.emit(code.LoadPairsMasked, masks.low), l.emitAt(code.LoadPairsMasked, l.machine.Bytes(), masks.high)}).parts()
	case g.isSparse():
		for i := range words {
			words[i] = l.gatherWords(l.laneStrides(g), 4*int64(i))
		}
		return words
	}
	l.ifLanesAreMissing(func() {
		l.startBounce(g)
		l.Emit(code.CopyIn, code.Immediates{g.stride, g.bytes()}, l.active.mask)
	})
	switch len(words) {
	case 1:
		return []*code.Value{l.emit(code.Load)}
	case 2:
		return l.toWords(value{l.emit(code.Load), l.emitAt(code.Load, l.machine.Bytes())}).parts()
	case 3:
		return l.loadTriples(g)
	}
	for offset := range g.eachQuad {
		rows := make([]*code.Value, quadWords)
		for lane := range rows {
			rows[lane] = l.Emit(code.LoadQuads, g.quadPlaces(lane, offset))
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
	l.If(code.IfRarely, code.Immediates{}, l.butNot(l.active.mask, l.emit(code.Float32.Equal, sum, sum)))
	for i, place := range places {
		l.Set(&fixed[i], words[place])
	}
	l.CloseTo(depth)
	for i, place := range places {
		words[place] = fixed[i].Value
	}
	return words
}

func (l *lowering) storeGroup(g *group) {
	switch g.kind {
	case scattered:
		l.scatterRecords(g, l.storedWords(g.accesses))
	case narrowCells:
		l.storeNarrow(g)
	case permuted:
		words := l.storedWords(g.accesses)
		l.usually(l.not(l.active.mask), func() { l.storePermuted(g, words) }, func() { l.storeEach(g) })
	default:
		words := l.storedWords(g.accesses)
		l.usually(l.mispredicted(g), func() { l.storeWords(g, words) }, func() { l.storeEach(g) })
	}
}

func (l *lowering) storeEach(g *group) {
	for _, v := range g.accesses {
		l.store(v)
	}
}

func (l *lowering) storeWords(g *group, words []*code.Value) {
	l.pointAtGroup(g)
	switch masks := l.splitMask(l.active.mask); {
	case l.isMasked(g) && len(words) == 1:
		l.emit(code.StoreMasked, l.active.mask, words[0])
	case l.isMasked(g):
		halves := l.toHalves(value{words[0], words[1]})
		l.emit(code.StorePairsMasked, masks.low, halves.low)
		l.emitAt(code.StorePairsMasked, l.machine.Bytes(), masks.high, halves.high)
	case g.isSparse():
		for i, word := range words {
			l.scatterWords(l.laneStrides(g), 4*int64(i), word)
		}
	default:
		isPrefetched := l.prefetchThroughout(g)
		l.ifLanesAreMissing(func() { l.startBounce(g) })
		l.storeInAllLanes(g, words, isPrefetched)
		l.ifLanesAreMissing(func() { l.Emit(code.CopyOut, code.Immediates{g.stride, g.bytes()}, l.active.mask) })
	}
}

func (l *lowering) storeInAllLanes(g *group, words []*code.Value, isPrefetched bool) {
	isTranspose := g.isWhole() && len(words)%quadWords == 0
	waitsOnMemory := l.work <= maxLightWork && (!l.isInterleaved || !isPrefetched)
	if isTranspose && waitsOnMemory {
		l.streamVectors(g, words, isPrefetched)
		return
	}
	if g.isWhole() && !isPrefetched {
		l.prefetchLines(g)
	}
	switch {
	case len(words) == 1:
		l.emit(code.Store, words[0])
	case len(words) == 2:
		for i, half := range l.toHalves(value{words[0], words[1]}).parts() {
			l.emitAt(code.Store, int64(i)*l.machine.Bytes(), half)
		}
	case len(words) == 3:
		l.storeTriples(g, words)
	case isTranspose:
		for offset, whole := range l.wholeVectors(g, words) {
			l.emitAt(code.Store, offset, whole)
		}
	default:
		for offset := range g.eachQuad {
			for lane, row := range l.transposeInQuads(words[offset/4:]) {
				l.Emit(code.StoreQuads, g.quadPlaces(lane, offset), row)
			}
		}
	}
}

// aheadBytes is how far to prefetch: the hardware's own prefetching stops at each page.
const aheadBytes = 4096

// prefetchThroughout is for the first wide records that a kernel with some arithmetic stores, and reports whether g is those.
func (l *lowering) prefetchThroughout(g *group) bool {
	isWide := g.isWhole() && g.stride >= quadBytes
	isBare := l.work <= maxBareWork && !l.isInterleaved
	if l.hasMark || l.f.Cooperates || g.predicted != nil || !isWide || isBare || l.LoopOf(l.at) != nil || !l.machine.Has(code.Prefetch) {
		return false
	}
	bytes := g.stride * int64(l.machine.Lanes)
	if l.isInterleaved {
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

func (l *lowering) prefetchLines(g *group) {
	for line := int64(0); line < g.stride*int64(l.machine.Lanes); line += kernelabi.LineBytes {
		l.prefetchAhead(line)
	}
}

// prefetchNextVector asks for what the items two vectors on will load in this iteration, or two lines on if a vector is shorter.
func (l *lowering) prefetchNextVector(g *group) {
	bytes := max(g.stride*int64(l.machine.Lanes), kernelabi.LineBytes)
	for line := int64(0); line < bytes; line += kernelabi.LineBytes {
		l.prefetch(2*bytes + line)
	}
}

func (l *lowering) prefetchAhead(offset int64) { l.prefetch(aheadBytes + offset) }

// prefetch leaves out a kernel that cooperates, whose accesses go by tiles and not straight on.
func (l *lowering) prefetch(offset int64) {
	if !l.f.Cooperates && l.machine.Has(code.Prefetch) {
		l.emitAt(code.Prefetch, offset)
	}
}

// streamVectors is for a kernel that waits on memory. Zen 4 takes stores at little over half its speed
// if they jump about, or if their prefetches come in a burst.
func (l *lowering) streamVectors(g *group, words []*code.Value, isPrefetched bool) {
	store := func(offset int64, whole *code.Value) {
		if !isPrefetched && offset%kernelabi.LineBytes == 0 {
			l.prefetchAhead(offset)
		}
		l.emitAt(code.Store, offset, whole)
	}
	if 2*(len(words)-1) > len(l.machine.Registers[code.Vector]) { // too many to wait for their turn in registers
		for offset, whole := range l.wholeVectors(g, words) {
			store(offset, whole)
		}
		return
	}
	vectors := maps.Collect(l.wholeVectors(g, words))
	for _, offset := range slices.Sorted(maps.Keys(vectors)) {
		store(offset, vectors[offset])
	}
}

// wholeVectors is a transpose, and gives each vector with its offset. The records of four lanes lie in a row of
// quads, and each quad of the words belongs to one such row. So a few words give a whole vector for every row.
func (l *lowering) wholeVectors(g *group, words []*code.Value) iter.Seq2[int64, *code.Value] {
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
					if !yield(int64(row*quadWords)*g.stride+int64(first*quadBytes), whole) {
						return
					}
				}
			}
		}
	}
}
