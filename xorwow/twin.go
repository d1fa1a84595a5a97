package xorwow

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/randconv"
)

// fillWords is Uint32 for each word, with the state in registers.
func (g *State) fillWords(out []uint32) {
	d, v0, v1, v2, v3, v4 := g.d, g.v[0], g.v[1], g.v[2], g.v[3], g.v[4]
	for i := range out {
		d, v0, v1, v2, v3, v4 = d+increment, v1, v2, v3, v4, feedback(v0, v4)
		out[i] = v4 + d
	}
	g.d, g.v = d, vector{v0, v1, v2, v3, v4}
}

// fillValues ends the state's use: an odd normal drops the rest of its pair.
func (g *State) fillValues(path backend.Path, form randconv.Form, out []uint32) {
	paired := len(out)
	if form == randconv.Normals {
		paired &^= 1
	}
	for lo := 0; lo < paired; lo += randconv.Tile {
		tile := out[lo:min(lo+randconv.Tile, paired)]
		g.fillWords(tile)
		form.Convert(path, tile)
	}
	if paired < len(out) {
		out[paired] = math.Float32bits(g.Normal2()[0])
	}
}

// laneStates is a state in each vector lane: v0 to v4, then d.
type laneStates struct {
	words [6][16]uint32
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

// fillLanes gives each state, one for each vector lane, an equal part of out.
func fillLanes(path backend.Path, form randconv.Form, out []uint32, states []State) {
	var lanes laneStates
	for i := range states {
		lanes.set(i, &states[i])
	}
	pitch := len(out) / len(states)
	if lanes.ahead = 512; len(out) <= 1<<15 {
		lanes.ahead = 4 * len(out) // the next rows, as these are too short for it to help
	}
	whole, tile := pitch&^15, 4096/len(states)
	for lo := 0; lo < whole; lo += tile {
		n := min(tile, whole-lo)
		rowWords(path, &lanes, &out[lo], uint64(4*pitch), n/16)
		for i := 0; i < len(states) && form != randconv.Words; i++ {
			form.Convert(path, out[i*pitch+lo:][:n])
		}
	}
	for i := 0; i < len(states) && whole < pitch; i++ {
		g := lanes.get(i)
		g.fillValues(path, form, out[i*pitch+whole:(i+1)*pitch])
	}
}

// fillRun writes one stream, cutting it into vector lanes if that pays for the skips.
func fillRun(path backend.Path, form randconv.Form, out []uint32, g State) {
	if lanes := path.Lanes(); lanes > 0 && len(out) >= 1024*lanes {
		// An odd number of cache lines keeps the lanes in different cache sets.
		part := ((len(out)/lanes/16 - 1) | 1) * 16
		var states [16]State
		for i := range lanes {
			states[i] = g
			g.Skip(uint64(part))
		}
		fillLanes(path, form, out[:lanes*part], states[:lanes])
		out = out[lanes*part:]
	}
	g.fillValues(path, form, out)
}

// rowSource gives the first states of successive rows.
type rowSource struct {
	given  []State
	skip   uint64
	tables *byteTables // for the skip, if there are enough rows to pay for them
	next   State
}

func (a *rowsArgs) rowsFrom(row, rows int) *rowSource {
	s := &rowSource{skip: a.Skip, next: a.Base}
	if a.States.Len() == 0 {
		s.next.SkipSubsequences(uint64(row))
	} else if s.given = a.States.Data()[row:]; a.Skip > 0 && rows > 2*degree {
		s.tables = jumpMatrix(byWords, a.Skip).byBytes()
	}
	return s
}

func (s *rowSource) take(out []State) {
	if s.given == nil {
		successive(out, &s.next)
		return
	}
	s.given = s.given[copy(out, s.given):]
	for i := range out {
		if s.tables == nil {
			out[i].Skip(s.skip)
		} else {
			out[i].d += increment * uint32(s.skip)
			s.tables.apply(&out[i].v)
		}
	}
}

func rowsTwin(r backend.Range, a *rowsArgs) {
	rowWords, pieces, lanes := int(a.RowWords), int(a.Pieces), r.Path.Lanes()
	wordOf := func(item int) int { return item/pieces*rowWords + item%pieces*int(a.PieceWords) }
	out, column := a.Out.Data()[wordOf(r.Lo):wordOf(r.Hi)], wordOf(r.Lo)%rowWords
	rows := a.rowsFrom(r.Lo/pieces, (r.Hi-r.Lo)/pieces)
	var states [16]State

	if rowWords < randconv.ShortRow {
		a.Form.FillShortRows(r.Path, out, rowWords/a.Form.Width(), func(words []uint32, pitch int) {
			for ; len(words) > 0; words = words[pitch:] {
				rows.take(states[:1])
				states[0].fillWords(words[:pitch])
			}
		})
		return
	}
	for ; len(out) > 0; column = 0 {
		n := min(len(out), rowWords-column)
		if column == 0 && lanes > 0 && len(out) >= lanes*rowWords {
			n = lanes * rowWords
			rows.take(states[:lanes])
			fillLanes(r.Path, a.Form, out[:n], states[:lanes])
		} else {
			rows.take(states[:1])
			states[0].Skip(uint64(column))
			fillRun(r.Path, a.Form, out[:n], states[0])
		}
		out = out[n:]
	}
}
