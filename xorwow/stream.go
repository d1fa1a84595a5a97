package xorwow

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

// Drawing many values from a state, or from one in each vector lane.

const maxLanes = 16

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
	const fewestForVectors = 16
	for len(out) >= fewestForVectors {
		tile := out[:min(len(out)-len(out)%2, randconv.Tile)]
		g.fillWords(tile)
		form.Convert(path, tile)
		out = out[len(tile):]
	}
	for len(out) > 0 {
		var pair [2]uint32
		pair[0], pair[1] = form.OfPair(g.Uint32(), g.Uint32())
		out = out[copy(out, pair[:]):]
	}
}

// fillLanes gives each state an equal part of out, and ends its use.
func fillLanes(path backend.Path, form randconv.Form, out []uint32, states []State) {
	pitch := len(out) / len(states)
	lines := pitch / lineWords
	drawLinesTwin.Do(backend.Range{Hi: len(states), Path: path}, &linesArgs{out, states, pitch, lines, form})
	for i := range states {
		states[i].fillValues(path, form, out[i*pitch:][lines*lineWords:pitch])
	}
}

// fillRun writes one stream, cutting it into vector lanes if that pays for the skips.
func fillRun(path backend.Path, form randconv.Form, out []uint32, g State) {
	const wordsWorthASkip = 1024
	if lanes := path.Lanes(); lanes > 0 && len(out) >= wordsWorthASkip*lanes {
		// An odd number of cache lines keeps the lanes in different cache sets.
		lines := (len(out)/lanes/lineWords - 1) | 1
		part := lines * lineWords
		states := make([]State, lanes)
		for lane := range states {
			states[lane] = g
			g.Skip(uint64(part))
		}
		fillLanes(path, form, out[:lanes*part], states)
		out = out[lanes*part:]
	}
	g.fillValues(path, form, out)
}
