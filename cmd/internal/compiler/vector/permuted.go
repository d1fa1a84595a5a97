package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// Permuted groups. The members of a butterfly, or of a step of a tree, have their cells close together, and in the
// same pattern for every vector. So a few whole vectors move, and permutations put the cells in their lanes.
//
//	load X[base + 0 1 4 5 8 9 ...]     →     two masked loads from X[base], and a permute

// Past so many vectors, a gather or a scatter is about as quick.
const maxPermutedVectors = 8

// pattern is an offset as uniform terms, plus a constant for each lane.
type pattern struct {
	uniform []term
	ofLane  []int64
}

// addTo takes in factor·v, and reports whether the sum still has that form.
func (l *lowering) addTo(p *pattern, v *ir.Value, factor int64, depth int) bool {
	if !l.VariesAt(v, l.at) {
		p.uniform = append(p.uniform, term{v, factor})
		return true
	}
	if table := l.byLane.Of(v); table != nil {
		for lane := range p.ofLane {
			p.ofLane[lane] += factor * v.Type.Signed(ir.Entry(table, lane))
		}
		return true
	}
	switch scale, isScaled := v.Factor(); {
	case depth == maxPredictedDepth || !l.LoopOf(v.Block).Holds(l.at):
		return false
	case isScaled:
		return l.addTo(p, v.Args[0], factor*scale, depth+1)
	case v.Op == ir.Add:
		return l.addTo(p, v.Args[0], factor, depth+1) && l.addTo(p, v.Args[1], factor, depth+1)
	case v.Op == ir.Sub:
		return l.addTo(p, v.Args[0], factor, depth+1) && l.addTo(p, v.Args[1], -factor, depth+1)
	}
	return v.Op == ir.Index && l.addTo(p, v.Args[0], factor, depth+1)
}

// permutation says in which word, counted from the lowest, each lane has each word of a group's cells.
type permutation struct {
	uniform []term
	start   int64     // the constant part of the lowest word's offset
	words   [][]int64 // by the group's word, and then by lane
}

// permutedGroup is nil unless the accesses, which have one base, gain by it.
func (l *lowering) permutedGroup(accesses []*ir.Value) *group {
	if !l.f.Cooperates || len(accesses) == 0 || !l.machine.Has(code.Permute) || !l.isShort(accesses[0].Mem) {
		return nil
	}
	first, at := accesses[0], pattern{ofLane: make([]int64, l.machine.Lanes)}
	if !l.VariesAt(first.Args[0], l.at) || !l.addTo(&at, first.Args[0], 1, 0) {
		return nil
	}
	lowest, highest := slices.Min(at.ofLane), slices.Max(at.ofLane)
	p := &permutation{uniform: at.uniform, start: lowest + slices.MinFunc(accesses, byOffset).Offset()}
	end := slices.MaxFunc(accesses, byOffset)
	if span := highest + end.Offset() + end.Cell.Size() - p.start; uint64(highest-lowest) > maxStride*maxStride || span > maxPermutedVectors*l.machine.Bytes() {
		return nil
	}
	for _, v := range accesses {
		for k := int64(0); k < v.Cell.Size(); k += 4 {
			var words []int64
			for _, offset := range at.ofLane {
				words = append(words, (offset+v.Offset()+k-p.start)/4)
			}
			p.words = append(p.words, words)
		}
	}
	return &group{kind: permuted, accesses: accesses, last: accesses[len(accesses)-1], permutation: p}
}

func (l *lowering) pointAtPermuted(g *group) {
	l.pointAt(g.last.Mem)
	l.advanceShort(l.sumOf(g.permutation.uniform), g.permutation.start)
}

// smallNumbers makes a vector of numbers below 32. It is computed once for a call, from constants of a byte for each lane.
func (l *lowering) smallNumbers(numbers []int64) *code.Value {
	const perWord = 4
	packed, lanes := l.u32(0), l.laneNumbers()
	for first := 0; first < len(numbers); first += perWord {
		var word uint32
		for k, n := range numbers[first:][:perWord] {
			word |= uint32(n) << (8 * k)
		}
		packed = l.choose(l.lessS(lanes, l.u32(uint32(first))), packed, l.u32(word))
	}
	return l.and(l.shift(code.ShrU, packed, l.shl(l.and(lanes, l.u32(perWord-1)), 3)), l.u32(0xFF))
}

// lanesOf is the mask of the lanes whose bits are set.
func (l *lowering) lanesOf(bits uint32) *code.Value {
	if bits == 1<<l.machine.Lanes-1 {
		return l.truth(true)
	}
	return l.equal(l.and(l.shift(code.ShrU, l.u32(bits), l.laneNumbers()), l.u32(1)), l.u32(1))
}

// pick gives each lane the word with its number, of those in a list of vectors. A lane whose number is negative gets any.
func (l *lowering) pick(vectors []*code.Value, numbers []int64) (picked *code.Value) {
	lanes := int64(l.machine.Lanes)
	var used []int64 // the vectors that have some of them
	for _, n := range numbers {
		if n >= 0 && !slices.Contains(used, n/lanes) {
			used = append(used, n/lanes)
		}
	}
	for pair := range slices.Chunk(used, 2) {
		within, taken := make([]int64, lanes), uint32(0)
		for lane, n := range numbers {
			if side := slices.Index(pair, n/lanes); n >= 0 && side >= 0 {
				within[lane], taken = int64(side)*lanes+n%lanes, taken|1<<lane
			}
		}
		part := l.emit(code.Permute, vectors[pair[0]], vectors[pair[len(pair)-1]], l.smallNumbers(within))
		if picked != nil {
			part = l.choose(l.lanesOf(taken), part, picked)
		}
		picked = part
	}
	return picked
}

// holders has, for each vector in memory and each of its words, which word of the group's vectors is there, or −1.
func (p *permutation) holders(lanes int64) (holders [][]int64) {
	for part, words := range p.words {
		for lane, word := range words {
			for int64(len(holders)) <= word/lanes {
				holders = append(holders, slices.Repeat([]int64{-1}, int(lanes)))
			}
			holders[word/lanes][word%lanes] = int64(part)*lanes + int64(lane)
		}
	}
	return holders
}

func bitsOfUsed(numbers []int64) (bits uint32) {
	for k, n := range numbers {
		if n >= 0 {
			bits |= 1 << k
		}
	}
	return bits
}

// loadPermuted reads no word that a lane does not ask for, since that may be outside the buffer.
func (l *lowering) loadPermuted(g *group) []value {
	return l.loadUnless(l.not(l.active.mask), g.accesses, func() (loaded []value) {
		holders := g.permutation.holders(int64(l.machine.Lanes))
		vectors := make([]*code.Value, len(holders))
		l.pointAtPermuted(g)
		for k, words := range holders {
			switch used, offset := l.lanesOf(bitsOfUsed(words)), int64(k)*l.machine.Bytes(); {
			case used.Op == code.AllLanes:
				vectors[k] = l.emitAt(code.Load, offset)
			case bitsOfUsed(words) != 0:
				vectors[k] = l.emitAt(code.LoadMasked, offset, used)
			}
		}
		words := g.permutation.words
		for _, v := range g.accesses {
			loaded = append(loaded, l.fromWords(v, func(k uint32) *code.Value { return l.pick(vectors, words[k/4]) }))
			words = words[v.Cell.Size()/4:]
		}
		return loaded
	})
}

func (l *lowering) storePermuted(g *group, words []*code.Value) {
	l.pointAtPermuted(g)
	for k, holders := range g.permutation.holders(int64(l.machine.Lanes)) {
		switch used, offset := l.lanesOf(bitsOfUsed(holders)), int64(k)*l.machine.Bytes(); {
		case used.Op == code.AllLanes:
			l.emitAt(code.Store, offset, l.pick(words, holders))
		case bitsOfUsed(holders) != 0:
			l.emitAt(code.StoreMasked, offset, used, l.pick(words, holders))
		}
	}
}
