package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Stride prediction. With x, y := i%w, i/w, neighbouring items have neighbouring x and the same y, except where a row
// ends. So it is with a clamp, except at the edge. Such an access tests that its lanes are as predicted, and then moves whole vectors.
//
//	load In[y*w + min(x+1, w-1)]     →     if the offsets are lane 0's + 0, 4, 8 ... { one load } else { a gather }
//
// It is for a fast version and for shared variables, whose offsets are known by their low words.

// prediction is an offset as a sum. The test is of its varying terms alone, and so is shared, and made outside a loop that changes only the others.
type prediction struct {
	stride           int64
	uniform, varying []term
	// isCertain means that the number of the item or of the lane is all that varies.
	isCertain bool
}

const (
	maxPredictedDepth = 12
	// A row of a constant length that is shorter than this ends in too many vectors.
	shortestRow = 32
)

// predict is nil if nothing can be said.
func (l *lowering) predict(offset *ir.Value) *prediction {
	p := &prediction{isCertain: true}
	if !l.addTerms(p, offset, 1, 0) {
		return nil
	}
	return p
}

func (l *lowering) addTerms(p *prediction, v *ir.Value, factor int64, depth int) bool {
	if !l.VariesAt(v, l.at) {
		p.uniform = append(p.uniform, term{v, factor})
		return true
	}
	if depth == maxPredictedDepth || !l.LoopOf(v.Block).Holds(l.at) {
		return false
	}
	switch scale, isScaled := v.Factor(); {
	case isScaled:
		return l.addTerms(p, v.Args[0], factor*scale, depth+1)
	case v.Op == ir.Add:
		return l.addTerms(p, v.Args[0], factor, depth+1) && l.addTerms(p, v.Args[1], factor, depth+1)
	case v.Op == ir.Sub:
		return l.addTerms(p, v.Args[0], factor, depth+1) && l.addTerms(p, v.Args[1], -factor, depth+1)
	case v.Op == ir.Index || v.Op == ir.SignExtend || v.Op == ir.ZeroExtend || v.Op == ir.Low:
		return l.addTerms(p, v.Args[0], factor, depth+1)
	}
	stride, isKnown := l.likelyStride(v, depth+1)
	p.stride, p.varying, p.isCertain = p.stride+factor*stride, append(p.varying, term{v, factor}), p.isCertain && (v.Op == ir.Item || v.Op == ir.Lane)
	return isKnown
}

// likelyStride is what a value that is no sum most often gains from one item to the next.
func (l *lowering) likelyStride(v *ir.Value, depth int) (stride int64, isKnown bool) {
	of := func(x *ir.Value) (int64, bool) {
		var p prediction
		isKnown := l.addTerms(&p, x, 1, depth)
		return p.stride, isKnown
	}
	switch v.Op {
	case ir.Item, ir.Lane:
		return 1, true
	case ir.Phi:
		if l.LoopAt(v.Block) != nil { // a counter keeps the stride of its start
			next := v.Args[1]
			stride, isKnown = of(v.Args[0])
			return stride, isKnown && next.Op == ir.Add && next.Args[0] == v && !l.Varying[next.Args[1]]
		}
		stride, isKnown = commonStride(v.Args, of)
		return stride, isKnown && stride != 0
	case ir.Select:
		stride, isKnown = commonStride(v.Args[1:], of)
		if cond := v.Args[0]; isKnown && stride == 0 { // so the condition must seldom change
			_, isSmooth := commonStride(cond.Args, of)
			return 0, cond.Op.IsComparison() && isSmooth
		}
		return stride, isKnown
	case ir.MinS, ir.MinU, ir.MaxS, ir.MaxU:
		return commonStride(v.Args, of)
	case ir.Load, ir.Mul:
		stride, isKnown = commonStride(v.Args, of)
		return 0, isKnown && stride == 0 && (v.Mem == nil || v.Mem.Space != ir.Local)
	case ir.DivS, ir.DivU, ir.ShrS, ir.ShrU, ir.RemS, ir.RemU, ir.And:
		stride, isKnown = of(v.Args[0])
		if !isKnown || l.Varying[v.Args[1]] || !hasLongRows(v, stride) {
			return 0, false
		}
		if v.Op == ir.RemS || v.Op == ir.RemU || v.Op == ir.And {
			return stride, true
		}
		return 0, true
	}
	return 0, false
}

// commonStride is for a choice among values. Those of stride 0 are taken to be limits, and seldom chosen.
func commonStride(values []*ir.Value, of func(*ir.Value) (int64, bool)) (common int64, isKnown bool) {
	for _, v := range values {
		switch stride, isKnown := of(v); {
		case !isKnown || stride != 0 && common != 0 && stride != common:
			return 0, false
		case stride != 0:
			common = stride
		}
	}
	return common, true
}

// hasLongRows reports whether a quotient or a remainder seldom jumps, if its first operand has that stride.
func hasLongRows(v *ir.Value, stride int64) bool {
	by := v.Args[1]
	length := by.Int()
	switch {
	case by.Op != ir.Const || stride == 0:
		return true
	case v.Op.IsShift():
		length = 1 << min(by.Imm, 32)
	case v.Op == ir.And:
		length = (by.Int() + 1) &^ by.Int() // the lowest bit that it clears
	}
	return length >= shortestRow*max(stride, -stride)
}

// sumOf adds what is computed only once before the rest.
func (l *lowering) sumOf(terms []term) *code.Value {
	var words []*code.Value
	for _, t := range terms {
		words = append(words, l.times(l.value(t.value).low, uint32(t.factor)))
	}
	sum := l.u32(0)
	for _, isInvariant := range []bool{true, false} {
		for _, word := range slices.DeleteFunc(slices.Clone(words), func(w *code.Value) bool { return l.IsInvariant(w) != isInvariant }) {
			sum = l.add(sum, word)
		}
	}
	return sum
}

// lowWord is that of the offset, without the access's constant part.
func (l *lowering) lowWord(p *prediction) *code.Value {
	return l.add(l.sumOf(p.varying), l.sumOf(p.uniform))
}

// mispredicted is the active lanes that are not where lane 0 and the stride put them.
func (l *lowering) mispredicted(g *group) *code.Value {
	if g.predicted == nil || g.predicted.isCertain {
		return l.truth(false)
	}
	starts := l.sub(l.sumOf(g.predicted.varying), l.times(l.laneNumbers(), uint32(g.predicted.stride)))
	return l.butNot(l.active.mask, l.equal(starts, l.firstLane(starts)))
}

func (l *lowering) pointAtPredicted(access *ir.Value, p *prediction) {
	word := l.lowWord(p)
	l.pointAt(access.Mem)
	l.advanceShort(word, access.Offset())
}

// advanceShort adds lane 0 of a word, and a constant, whose sum is near or within a buffer of a fast version.
func (l *lowering) advanceShort(word *code.Value, bytes int64) {
	if bytes < -kernelabi.MaxShortSlack || bytes > kernelabi.MaxShortSlack {
		word, bytes = l.add(word, l.u32(uint32(bytes))), 0
	}
	l.emit(code.AddSigned, word)
	l.advance(l.u64(uint64(bytes)))
}

// usually writes one way for a vector in which no lane is hindered, and another for the rest.
func (l *lowering) usually(hindered *code.Value, usual, otherwise func()) {
	depth := l.Depth()
	if hindered.Op == code.NoLanes {
		usual()
		return
	}
	l.If(code.IfNone, code.EachVector, hindered)
	usual()
	l.CloseTo(depth)
	l.If(code.IfRarely, code.EachVector, hindered)
	otherwise()
	l.CloseTo(depth)
}

// loadUnless gathers the loads if a lane is hindered.
func (l *lowering) loadUnless(hindered *code.Value, loads []*ir.Value, usual func() []value) []value {
	results := newVariables(loads)
	l.usually(hindered, func() { l.setAll(results, usual()) }, func() { l.setAll(results, l.gather(loads...)) })
	return l.getAll(results)
}
