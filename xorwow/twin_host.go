package xorwow

import "github.com/lockstep/lockstep/backend"

// hostTwin works on the picture that hostArgs describes: each column is one
// stream, which gives a cell to each round.
func hostTwin(r backend.Range, a *hostArgs) {
	for item := r.Lo; item < r.Hi; {
		band, column := item/hostStreams, item%hostStreams
		columns, bands := min(r.Hi-item, hostStreams-column), 1
		if columns == hostStreams {
			// Whole bands follow on from each other, so one set of states serves them all.
			bands = (r.Hi - item) / hostStreams
		}
		a.fillBands(r.Path, band, bands, column, columns)
		item += columns * bands
	}
}

// fillBands writes some neighbouring columns of some bands, as far as the buffer goes.
func (a *hostArgs) fillBands(path backend.Path, band, bands, column, columns int) {
	cellWords := a.Form.CellWords()
	bandCells, roundWords := int(a.Rounds)*hostStreams, hostStreams*cellWords
	firstCell := band*bandCells + column
	start := firstCell * cellWords
	end := min((band+bands)*bandCells*cellWords, a.Out.Len())
	if start >= end {
		return
	}
	out := a.Out.Data()[start:end]

	cells := (len(out) + cellWords - 1) / cellWords
	states := make([]State, min(columns, cells))
	a.fillColumnStates(states, a.First+uint64(firstCell))
	if path.Lanes() > 0 && len(states) == hostStreams {
		done := a.fillWholeRounds(path, out, states)
		out = out[done:]
	}
	for len(out) > 0 {
		ownWords := min(len(states)*cellWords, len(out))
		a.fillRound(path, out[:ownWords], states)
		out = out[min(roundWords, len(out)):]
	}
}

// cellStart says where a cell's words begin. The offset skips single words,
// whatever the size of a cell, so the streams before its own are a word further on.
func (a *hostArgs) cellStart(cell uint64) (stream, word uint64) {
	offsetStream := a.Offset % hostStreams
	stream = (offsetStream + cell%hostStreams) % hostStreams
	word = a.Offset/hostStreams + cell/hostStreams*uint64(a.Form.CellWords())
	if stream < offsetStream {
		word++
	}
	return stream, word
}

// fillColumnStates gives the states of successive cells. Neighbours are one
// subsequence apart, except where the streams or the rounds wrap.
func (a *hostArgs) fillColumnStates(out []State, cell uint64) {
	for len(out) > 0 {
		stream, word := a.cellStart(cell)
		n := min(len(out), int(hostStreams-stream), int(hostStreams-cell%hostStreams))
		g := a.Base
		g.SkipSubsequences(stream)
		g.Skip(word)
		successive(out[:n], &g)
		out = out[n:]
		cell += uint64(n)
	}
}

// fillRound draws one cell from each state, without vectors.
func (a *hostArgs) fillRound(path backend.Path, out []uint32, states []State) {
	cellWords := a.Form.CellWords()
	whole := len(out) / cellWords
	for i := range whole {
		states[i].fillWords(out[i*cellWords:][:cellWords])
	}
	a.Form.Convert(path, out[:whole*cellWords])
	if halfPair := out[whole*cellWords:]; len(halfPair) > 0 {
		states[whole].fillValues(path, a.Form, halfPair)
	}
}

// laneOfColumn says which lane of its vector must hold a column's state. For
// cells of two words, columnPairs zips two vectors within each 128 bits, so
// the first half of the columns comes from lanes 0, 1, 4, 5, ... and the second
// from lanes 2, 3, 6, 7, ...
func laneOfColumn(column, lanes, cellWords int) int {
	place := column % lanes
	if cellWords == 1 {
		return place
	}
	half, inHalf := place/(lanes/2), place%(lanes/2)
	return inHalf/2*4 + half*2 + inHalf%2
}

// roundsAtOnce is small because rounds lie a power of two apart, and so share cache sets.
const roundsAtOnce = 4

// fillWholeRounds writes the whole rounds of out with vectors, moves the states
// on past them, and counts the words.
func (a *hostArgs) fillWholeRounds(path backend.Path, out []uint32, states []State) int {
	cellWords, lanes := a.Form.CellWords(), path.Lanes()
	drawColumns := columnWords
	if cellWords == 2 {
		drawColumns = columnPairs
	}
	vectors := make([]laneStates, hostStreams/lanes)
	for column := range states {
		vectors[column/lanes].set(laneOfColumn(column, lanes, cellWords), &states[column])
	}

	roundWords := hostStreams * cellWords
	rounds := len(out) / roundWords
	for round := 0; round < rounds; round += roundsAtOnce {
		n := min(roundsAtOnce, rounds-round)
		tile := out[round*roundWords:][:n*roundWords]
		for v := range vectors {
			drawColumns(path, &vectors[v], &tile[v*lanes*cellWords], uint64(wordBytes*roundWords), n)
		}
		a.Form.Convert(path, tile)
	}

	for column := range states {
		states[column] = vectors[column/lanes].get(laneOfColumn(column, lanes, cellWords))
	}
	return rounds * roundWords
}
