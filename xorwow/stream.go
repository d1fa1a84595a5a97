package xorwow

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/randconv"
)

// Drawing many values from a state, or from one in each vector lane.

const (
	wordBytes = 4
	lineWords = 16 // in a cache line, which is what one turn of rowWords writes for each lane
	maxLanes  = 16
)

// fillWords is Uint32 for each word, with the state in registers.
func (g *State) fillWords(out []uint32) {
	d, v0, v1, v2, v3, v4 := g.d, g.v[0], g.v[1], g.v[2], g.v[3], g.v[4]
	for i := range out {
		v0, v1, v2, v3, v4 = v1, v2, v3, v4, feedback(v0, v4)
		d += increment
		out[i] = v4 + d
	}
	g.d, g.v = d, vector{v0, v1, v2, v3, v4}
}

// fillValues ends the state's use: an odd normal drops the rest of its pair.
func (g *State) fillValues(path backend.Path, form randconv.Form, out []uint32) {
	paired := len(out)
	if form.IsNormal() {
		paired -= paired % 2
	}
	for lo := 0; lo < paired; lo += randconv.Tile {
		tile := out[lo:min(lo+randconv.Tile, paired)]
		g.fillWords(tile)
		form.Convert(path, tile)
	}
	if paired < len(out) {
		var pair [2]uint32
		g.fillWords(pair[:])
		form.Convert(backend.Portable, pair[:])
		out[paired] = pair[0]
	}
}

// laneStates is a state in each vector lane: v0 to v4, then d.
type laneStates struct {
	words [6][maxLanes]uint32
	ahead int // bytes from each store of rowWords to the line that it prefetches
}

func (l *laneStates) set(lane int, g *State) {
	for i, word := range g.v {
		l.words[i][lane] = word
	}
	l.words[5][lane] = g.d
}

func (l *laneStates) get(lane int) State {
	w := &l.words
	return State{d: w[5][lane], v: vector{w[0][lane], w[1][lane], w[2][lane], w[3][lane], w[4][lane]}}
}

// prefetchDistance reaches further along a long row. Short rows end before that
// would help, so it reaches to the next set of rows.
func prefetchDistance(words int) int {
	const shortRowsWords, longRowBytes = 1 << 15, 512
	if words <= shortRowsWords {
		return wordBytes * words
	}
	return longRowBytes
}

// fillLanes gives each state, one for each vector lane, an equal part of out.
func fillLanes(path backend.Path, form randconv.Form, out []uint32, states []State) {
	const tileWords = 4096 // of all lanes, which are converted while they are in the cache
	lanes := laneStates{ahead: prefetchDistance(len(out))}
	for lane := range states {
		lanes.set(lane, &states[lane])
	}
	pitch := len(out) / len(states)
	wholeLines, step := pitch-pitch%lineWords, tileWords/len(states)
	for lo := 0; lo < wholeLines; lo += step {
		n := min(step, wholeLines-lo)
		rowWords(path, &lanes, &out[lo], uint64(wordBytes*pitch), n/lineWords)
		if form == randconv.Words {
			continue
		}
		for lane := range states {
			form.Convert(path, out[lane*pitch+lo:][:n])
		}
	}
	if wholeLines == pitch {
		return
	}
	for lane := range states {
		g := lanes.get(lane)
		g.fillValues(path, form, out[lane*pitch:][wholeLines:pitch])
	}
}

// fillRun writes one stream, cutting it into vector lanes if that pays for the skips.
func fillRun(path backend.Path, form randconv.Form, out []uint32, g State) {
	const wordsWorthASkip = 1024
	if lanes := path.Lanes(); lanes > 0 && len(out) >= wordsWorthASkip*lanes {
		// An odd number of cache lines keeps the lanes in different cache sets.
		lines := (len(out)/lanes/lineWords - 1) | 1
		part := lines * lineWords
		var states [maxLanes]State
		for lane := range lanes {
			states[lane] = g
			g.Skip(uint64(part))
		}
		fillLanes(path, form, out[:lanes*part], states[:lanes])
		out = out[lanes*part:]
	}
	g.fillValues(path, form, out)
}
