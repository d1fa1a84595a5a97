package xorwow

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

// rowsTwin joins the pieces of a row again, since a CPU gains nothing from them.
// Where there are rows enough, each vector lane takes one.
func rowsTwin(r backend.Range, a *rowsArgs) {
	rowWords, pieces, lanes := int(a.RowWords), int(a.Pieces), r.Path.Lanes()
	out := a.Out.Data()[a.firstWord(r.Lo):a.firstWord(r.Hi)]
	rows := a.rowsFrom(r.Lo/pieces, (r.Hi-r.Lo)/pieces)
	if rowWords < randconv.ShortRow {
		a.fillShortRows(r.Path, out, rows)
		return
	}
	column := a.firstWord(r.Lo) % rowWords
	states := make([]State, max(lanes, 1))
	for len(out) > 0 {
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
		column = 0
	}
}

// firstWord is where an item's piece starts in the output.
func (a *rowsArgs) firstWord(item int) int {
	row, piece := item/int(a.Pieces), item%int(a.Pieces)
	return row*int(a.RowWords) + piece*int(a.PieceWords)
}

func (a *rowsArgs) fillShortRows(path backend.Path, out []uint32, rows *rowSource) {
	var state [1]State
	a.Form.FillShortRows(path, out, int(a.RowWords)/a.Form.Width(), func(words []uint32, pitch int) {
		for ; len(words) > 0; words = words[pitch:] {
			rows.take(state[:])
			state[0].fillWords(words[:pitch])
		}
	})
}

// rowSource gives the first states of successive rows: the given ones after a
// skip, or else next and the subsequences that follow it.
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
		return s
	}
	s.given = a.States.Data()[row:]
	// The matrix costs a skip for each bit of the state.
	if a.Skip > 0 && rows > 2*degree {
		s.tables = jumpMatrix(byWords, a.Skip).byBytes()
	}
	return s
}

func (s *rowSource) take(out []State) {
	if s.given == nil {
		successive(out, &s.next)
		return
	}
	n := copy(out, s.given)
	s.given = s.given[n:]
	for i := range out {
		if s.tables == nil {
			out[i].Skip(s.skip)
		} else {
			out[i].d += increment * uint32(s.skip)
			s.tables.apply(&out[i].v)
		}
	}
}
