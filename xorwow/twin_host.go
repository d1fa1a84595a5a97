package xorwow

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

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

// fillWholeRounds writes as many rounds of out as it can with vectors, moves the
// states on past them, and counts the words.
func (a *hostArgs) fillWholeRounds(path backend.Path, out []uint32, states []State) (done int) {
	args := columnArgs{States: make([]hostStates, 1), Form: a.Form}
	for column := range states {
		args.States[0].set(column, &states[column])
	}
	for words := roundsAtOnce * hostStreams * a.Form.CellWords(); done+words <= len(out); done += words {
		args.Words = memview.As[[roundsAtOnce][hostStreams]uint32](out[done:])
		args.Pairs = memview.As[[roundsAtOnce][hostStreams][2]uint32](out[done:])
		drawColumnTwin.Do(backend.Range{Hi: hostStreams, Path: path}, &args)
	}
	for column := range states {
		states[column] = args.States[0].get(column)
	}
	return done
}
