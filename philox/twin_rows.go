package philox

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/randconv"
)

// rowsTwin makes words a tile at a time, and converts them where they lie. Every
// value takes one word, so a value's column is also the number of its word.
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
	n := min(left, length-column, randconv.Tile/width)

	if length < randconv.ShortRow && n == length {
		n = left - left%length
		a.fillShortRows(path, out[:n*width], row)
		return n
	}
	if a.Form.IsNormal() {
		if column%2 == 1 || n == 1 {
			out[0] = a.halfOfPair(path, row, column)
			return 1
		}
		n -= n % 2
	}
	tile := out[:n*width]
	a.fillWords(path, a.Form.Input(tile), row, column)
	a.Form.Convert(path, tile)
	return n
}

// halfOfPair is the bits of a normal whose partner lies outside the stretch.
func (a *rowsArgs) halfOfPair(path backend.Path, row, column int) uint32 {
	var pair [2]uint32
	a.fillWords(backend.Portable, pair[:], row, column-column%2)
	a.Form.Convert(path, pair[:])
	return pair[column%2]
}

// fillWords writes a row's words from the given one on: the end of a block,
// then whole blocks, then the start of a block.
func (a *rowsArgs) fillWords(path backend.Path, out []uint32, row, word int) {
	subsequence := a.Subsequence + uint64(row)
	position := uint64(a.Lane) + uint64(word)
	number, lane := a.Block+position/blockWords, position%blockWords

	var edge block
	if lane != 0 {
		writeBlock(&edge, a.Seed, subsequence, number)
		n := copy(out, edge[lane:])
		out = out[n:]
		number++
	}
	whole := memview.As[block](out)
	fillBlocks(path, whole, a.Seed, subsequence, number, along)
	if rest := out[blockWords*len(whole):]; len(rest) > 0 {
		writeBlock(&edge, a.Seed, subsequence, number+uint64(len(whole)))
		copy(rest, edge[:])
	}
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
		position := uint64(a.Lane) + uint64(column)
		lane := position % blockWords
		if column == 0 || lane == 0 {
			fillBlocks(path, blocks, a.Seed, a.Subsequence+uint64(firstRow), a.Block+position/blockWords, across)
		}
		for row := range blocks {
			words[row*pitch+column] = blocks[row][lane]
		}
	}
}
