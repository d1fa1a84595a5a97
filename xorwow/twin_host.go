package xorwow

import (
	"github.com/lockstep/lockstep/backend"
)

// cellStart says where a cell's words begin. The offset counts as single words,
// whatever the size of a cell.
func (a *hostArgs) cellStart(cell uint64) (stream, word uint64) {
	stream = (a.Offset%hostStreams + cell%hostStreams) % hostStreams
	word = a.Offset/hostStreams + cell/hostStreams*uint64(cellWords(a.Form))
	if stream < a.Offset%hostStreams {
		word++
	}
	return stream, word
}

// fillColumnStates gives the states of successive cells. Neighbours are one
// subsequence apart, except where the streams or the rounds wrap.
func (a *hostArgs) fillColumnStates(out []State, first uint64) {
	for len(out) > 0 {
		stream, word := a.cellStart(first)
		n := min(len(out), int(hostStreams-stream), int(hostStreams-first%hostStreams))
		g := a.Base
		g.SkipSubsequences(stream)
		g.Skip(word)
		successive(out[:n], &g)
		out, first = out[n:], first+uint64(n)
	}
}

func hostTwin(r backend.Range, a *hostArgs) {
	cell := cellWords(a.Form)
	pitch, all := hostStreams*cell, a.Out.Data()
	for item := r.Lo; item < r.Hi; {
		// Whole bands follow on from each other, so they share one set of states.
		band, column := item/hostStreams, item%hostStreams
		columns, bands := min(r.Hi-item, hostStreams-column), 1
		if columns == hostStreams {
			bands = (r.Hi - item) / hostStreams
		}
		item += columns * bands
		first := band*int(a.Rounds)*hostStreams + column
		if first*cell >= len(all) {
			return
		}
		out := all[first*cell : min(len(all), (band+bands)*int(a.Rounds)*pitch)]
		states := make([]State, min(columns, (len(out)-1)/cell+1))
		a.fillColumnStates(states, a.First+uint64(first))
		if r.Path.Lanes() > 0 && len(states) == hostStreams {
			out = out[a.fillRounds(r.Path, out, states):]
		}
		for ; len(out) > 0; out = out[min(pitch, len(out)):] {
			a.fillRound(r.Path, out[:min(len(out), len(states)*cell)], states)
		}
	}
}

func (a *hostArgs) fillRound(path backend.Path, out []uint32, states []State) {
	cell := cellWords(a.Form)
	whole := len(out) / cell
	for i := range whole {
		states[i].fillWords(out[i*cell:][:cell])
	}
	a.Form.Convert(path, out[:whole*cell])
	if whole*cell < len(out) { // half a pair of normals
		states[whole].fillValues(path, a.Form, out[whole*cell:])
	}
}

// pairLane is the lane whose pair of words columnPairs puts in place i.
func pairLane(i, lanes int) int { return i%(lanes/2)/2*4 + i/(lanes/2)*2 + i%2 }

// fillRounds writes the whole rounds of out with vectors, and counts the words.
func (a *hostArgs) fillRounds(path backend.Path, out []uint32, states []State) int {
	cell, lanes := cellWords(a.Form), path.Lanes()
	pitch, vectors := hostStreams*cell, columnWords
	laneOf := func(i int) int { return i % lanes }
	if cell == 2 {
		vectors, laneOf = columnPairs, func(i int) int { return pairLane(i%lanes, lanes) }
	}
	groups := make([]laneStates, hostStreams/lanes)
	for i := range states {
		groups[i/lanes].set(laneOf(i), &states[i])
	}
	const atOnce = 4 // rounds share cache sets, so few are open at a time
	rounds := len(out) / pitch
	for round := 0; round < rounds; round += atOnce {
		n := min(atOnce, rounds-round)
		for g := range groups {
			vectors(path, &groups[g], &out[round*pitch+g*lanes*cell], uint64(4*pitch), n)
		}
		a.Form.Convert(path, out[round*pitch:][:n*pitch])
	}
	for i := range states {
		states[i] = groups[i/lanes].get(laneOf(i))
	}
	return rounds * pitch
}
