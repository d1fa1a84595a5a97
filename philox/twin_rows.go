package philox

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

// rowsTwin relies on every value taking one word, so that a value's column is also the number of its word.
func rowsTwin(r backend.Range, a *rowsArgs) {
	for item := r.Lo; item < r.Hi; {
		item += a.fillSome(r.Path, item, r.Hi-item)
	}
}

// fillSome writes the next stretch of at most `left` values, and counts them.
func (a *rowsArgs) fillSome(path backend.Path, item, left int) int {
	width, length := a.Form.Width(), int(a.Length)
	row, column := item/length, item%length
	out := a.Out.Data()[item*width:]
	n := min(left, length-column)

	if length < randconv.ShortRow && n == length {
		n = left - left%length
		a.fillShortRows(path, out[:n*width], row)
		return n
	}
	run, lane := a.blocksFrom(row, column)
	switch {
	case a.Form.IsNormal() && a.Lane%2 == 1 && column%2 == 0 && n > 1:
		tile := out[:min(n-n%2, randconv.Tile)] // whose pairs lie across the blocks
		fillWords(path, tile, run, lane)
		a.Form.Convert(path, tile)
		return len(tile)
	case lane == 0 && n >= blockWords && (!a.Form.IsNormal() || column%2 == 0):
		n -= n % blockWords
		run.Form = a.Form
		run.fill(path, out[:n*width])
		return n
	}
	return a.fillEdge(out, row, column, n)
}

// blocksFrom gives the blocks from the one that holds a word of a row, and that word's place in it.
func (a *rowsArgs) blocksFrom(row, word int) (run blockRun, lane int) {
	position := uint64(a.Lane) + uint64(word)
	return blockRun{Seed: a.Seed, Subsequence: a.Subsequence + uint64(row), Number: a.Block + position/blockWords}, int(position % blockWords)
}

// fillEdge writes at most n values, without vectors: the rest of a block, or of a pair of normals.
func (a *rowsArgs) fillEdge(out []uint32, row, column, n int) int {
	if a.Form.IsNormal() {
		var pair [2]uint32
		run, lane := a.blocksFrom(row, column-column%2)
		words := run.first()
		pair[0] = words[lane]
		if lane == blockWords-1 {
			run.Number++
			words = run.first()
		}
		pair[0], pair[1] = a.Form.OfPair(pair[0], words[(lane+1)%blockWords])
		return copy(out[:n], pair[column%2:])
	}
	run, lane := a.blocksFrom(row, column)
	words := run.first()
	n = min(n, blockWords-lane)
	for i, word := range words[lane:][:n] {
		if a.Form.Width() == 2 {
			memview.As[float64](out)[i] = randconv.Uniform64OfOneWord(word)
		} else {
			out[i], _ = a.Form.OfPair(word, 0)
		}
	}
	return n
}

// fillWords writes the end of a block, from a lane that is not 0, then whole blocks, then the start of a block.
func fillWords(path backend.Path, out []uint32, run blockRun, lane int) {
	edge := run.first()
	out = out[copy(out, edge[lane:]):]
	run.Number++
	run.fill(path, out)
	run.Number += uint64(len(out) / blockWords)
	edge = run.first()
	copy(out[len(out)-len(out)%blockWords:], edge[:])
}

// fillShortRows gives each vector lane a row of its own, as one row would not fill a vector.
func (a *rowsArgs) fillShortRows(path backend.Path, out []uint32, row int) {
	scratch := make([]block, min(randconv.Tile, len(out))/int(a.Length))
	a.Form.FillShortRows(path, out, int(a.Length), func(words []uint32, pitch int) {
		rows := len(words) / pitch
		a.fillColumns(path, words, pitch, row, scratch[:rows])
		row += rows
	})
}

// fillColumns writes rows of pitch words, making one block of every row at a time.
func (a *rowsArgs) fillColumns(path backend.Path, words []uint32, pitch, firstRow int, blocks []block) {
	for column := range pitch {
		run, lane := a.blocksFrom(firstRow, column)
		if column == 0 || lane == 0 {
			run.IsAcross = true
			run.fill(path, memview.As[uint32](blocks))
		}
		for row := range blocks {
			words[row*pitch+column] = blocks[row][lane]
		}
	}
}
