package vector

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// scatterRecords stores records that may lie anywhere, each by as few stores as it can.
// A lane that is not active stores into the frame, which spares a branch for each.
func (l *lowering) scatterRecords(g *group, words []*code.Value) {
	first := g.accesses[0]
	inBuffer := l.add64(l.addressOf(first.Mem), l.offsetOf(first))
	inFrame := l.inFrame(l.bounceBuffer(g.bytes()))
	addresses := inBuffer.with(inFrame, func(x, y *code.Value) *code.Value { return l.choose(l.active.mask, x, y) })
	l.writeFrame(l.laneOffsets, l.toHalves(addresses))

	quads, vectorBytes := l.machine.Lanes/quadWords, l.machine.Bytes()
	wholeBytes := g.bytes() - g.bytes()%vectorBytes
	for place := range quadWords { // in this order fewest values are live
		column := func(offset int64) *code.Value { return l.transposeInQuads(words[offset/4:])[place] }
		for quad := range quads {
			l.emitAt(code.PointAt, l.laneOffsets+8*int64(quad*quadWords+place))
			l.prefetchRow(g)
			for offset := int64(0); offset < wholeBytes; offset += vectorBytes {
				square := make([]*code.Value, quads)
				for i := range square {
					square[i] = column(offset + int64(i)*quadBytes)
				}
				l.emitAt(code.Store, offset, l.transposeQuads(square)[quad])
			}
			for offset := range g.eachQuad {
				if offset+quadBytes > wholeBytes {
					l.Emit(code.StoreQuad, code.Immediates{offset, int64(quad)}, column(offset))
				}
			}
		}
	}
}

// prefetchRow takes whole lines that are stored in a loop to be a row of the item's own.
// A processor does not follow so many rows at once by itself.
func (l *lowering) prefetchRow(g *group) {
	const aheadBytes = 8 * kernelabi.LineBytes
	if l.LoopOf(l.at) == nil || l.f.Cooperates || !l.machine.Has(code.Prefetch) {
		return
	}
	for line := range g.bytes() / kernelabi.LineBytes {
		l.emitAt(code.Prefetch, aheadBytes+line*kernelabi.LineBytes)
	}
}
