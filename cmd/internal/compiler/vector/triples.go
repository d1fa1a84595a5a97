package vector

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// A record of three words moves as a quad, with the first word of the next lane's.
// So that none reaches past the vector's records, the last of every four lanes takes the word before its own instead.

const lastOfQuad = quadWords - 1

func (l *lowering) lastLanes() *code.Value {
	return l.equal(l.and(l.laneNumbers(), l.u32(lastOfQuad)), l.u32(lastOfQuad))
}

func (g *group) triplePlaces(lane int) code.Immediates {
	if lane == lastOfQuad {
		return g.quadPlaces(lane, -4)
	}
	return g.quadPlaces(lane, 0)
}

func (l *lowering) loadTriples(g *group) (words []*code.Value) {
	rows := make([]*code.Value, quadWords)
	for lane := range rows {
		rows[lane] = l.Emit(code.LoadQuads, g.triplePlaces(lane))
	}
	columns := l.transposeInQuads(rows)
	for k := range 3 {
		words = append(words, l.choose(l.lastLanes(), columns[k+1], columns[k]))
	}
	return words
}

// storeTriples goes up through the lanes, so that each overwrites what the one before had too many.
func (l *lowering) storeTriples(g *group, words []*code.Value) {
	x, y, z := words[0], words[1], words[2]
	upperHalf := l.emit(code.ZipHigh, z, z)
	zOfThirdLane := l.emit(code.ZipLow, upperHalf, upperHalf)
	last := l.lastLanes()
	columns := []*code.Value{l.choose(last, zOfThirdLane, x), l.choose(last, x, y), l.choose(last, y, z), z}
	for lane, row := range l.transposeInQuads(columns) {
		l.Emit(code.StoreQuads, g.triplePlaces(lane), row)
	}
}
