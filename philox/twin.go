package philox

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/randconv"
)

// blockRun is the start of a run of blocks.
type blockRun struct {
	Seed    uint64
	counter [4]uint32
}

// The half of the counter that a run counts in, by its low word.
const (
	along  = 0 // successive blocks of one subsequence
	across = 2 // one block of successive subsequences
)

// blocksPerTurn is the number of blocks that one turn of the assembly makes.
func blocksPerTurn(path backend.Path) int {
	if path == backend.AVX512 {
		return 32
	}
	return 12
}

func (run *blockRun) turns(path backend.Path, direction int, out *uint32, n int) {
	if direction == along {
		blocksAlong(path, run, out, 0, n)
	} else {
		blocksAcross(path, run, out, 0, n)
	}
}

func fillBlocks(path backend.Path, out [][4]uint32, seed, subsequence, block uint64, direction int) {
	counting := &block
	if direction == across {
		counting = &subsequence
	}
	for path.Lanes() > 0 && len(out) > 2 {
		run := blockRun{seed, [4]uint32{uint32(block), uint32(block >> 32), uint32(subsequence), uint32(subsequence >> 32)}}
		perTurn := blocksPerTurn(path)
		n := min(len(out), 1<<32-int(uint32(*counting))) // up to the next carry
		if n >= perTurn {
			n -= n % perTurn
			run.turns(path, direction, &out[0][0], n/perTurn)
		} else {
			var turn [32][4]uint32
			run.turns(path, direction, &turn[0][0], 1)
			copy(out[:n], turn[:])
		}
		out, *counting = out[n:], *counting+uint64(n)
	}
	for i := range out {
		writeBlock(&out[i], seed, subsequence, block)
		*counting++
	}
}

// fillWords writes a row's words from the given one on.
func (a *rowsArgs) fillWords(path backend.Path, out []uint32, row, word int) {
	subsequence, position := a.Subsequence+uint64(row), uint64(a.Lane)+uint64(word)
	block := a.Block + position/4
	var edge [4]uint32
	if lane := position % 4; lane != 0 {
		writeBlock(&edge, a.Seed, subsequence, block)
		out, block = out[copy(out, edge[lane:]):], block+1
	}
	whole := memview.As[[4]uint32](out)
	fillBlocks(path, whole, a.Seed, subsequence, block, along)
	if rest := out[4*len(whole):]; len(rest) > 0 {
		writeBlock(&edge, a.Seed, subsequence, block+uint64(len(whole)))
		copy(rest, edge[:])
	}
}

func rowsTwin(r backend.Range, a *rowsArgs) {
	width, length := a.Form.Width(), int(a.Length)
	for i := r.Lo; i < r.Hi; {
		row, column := i/length, i%length
		n := min(r.Hi-i, length-column, randconv.Tile/width)
		switch out := a.Out.Data()[i*width:]; {
		case length < randconv.ShortRow && n == length:
			n *= (r.Hi - i) / length
			a.fillShortRows(r.Path, out[:n*width], row)
		case a.Form == randconv.Normals && (column%2 == 1 || n == 1): // half of a pair
			var pair [2]uint32
			a.fillWords(backend.Portable, pair[:], row, column&^1)
			a.Form.Convert(r.Path, pair[:])
			out[0], n = pair[column%2], 1
		default:
			if a.Form == randconv.Normals {
				n &^= 1
			}
			a.fillWords(r.Path, a.Form.Input(out[:n*width]), row, column)
			a.Form.Convert(r.Path, out[:n*width])
		}
		i += n
	}
}

// fillShortRows gives each vector lane a row of its own.
func (a *rowsArgs) fillShortRows(path backend.Path, out []uint32, row int) {
	blocks := make([][4]uint32, min(randconv.Tile, len(out))/int(a.Length))
	a.Form.FillShortRows(path, out, int(a.Length), func(words []uint32, pitch int) {
		column := blocks[:len(words)/pitch]
		for done, lane, block := 0, int(a.Lane), a.Block; done < pitch; lane, block = 0, block+1 {
			fillBlocks(path, column, a.Seed, a.Subsequence+uint64(row), block, across)
			for ; lane < 4 && done < pitch; lane, done = lane+1, done+1 {
				for i := range column {
					words[i*pitch+done] = column[i][lane]
				}
			}
		}
		row += len(column)
	})
}

// In host order, each group of four values comes from the next of this many subsequences.
const hostStreams = 65536

func hostTwin(r backend.Range, a *hostArgs) {
	width := a.Form.Width()
	out := a.Out.Data()[r.Lo*width : r.Hi*width]
	index, firstStream := a.Start+uint64(r.Lo), a.Offset/4%hostStreams
	var edge [2][4]uint32
	var halves [2][randconv.Tile / 8][4]uint32
	for len(out) > 0 {
		stream, round, skip := index/4%hostStreams, index/4/hostStreams, int(index%4)*width
		// Subsequences before the offset's own have skipped a round more.
		skipped, end := a.Offset/4/hostStreams, uint64(hostStreams)
		if stream < firstStream {
			skipped, end = skipped+1, firstStream
		}
		// Whole groups are made in place, and a part of one in edge.
		blocks, groups := memview.As[[4]uint32](out), min(randconv.Tile/4/width, int(end-stream), len(out)/(4*width))
		ragged := skip > 0 || groups == 0
		if ragged {
			blocks, groups = edge[:], 1
		}
		if width == 1 {
			fillBlocks(r.Path, blocks[:groups], a.Seed, stream, round, across)
		} else {
			for h := range halves {
				fillBlocks(r.Path, halves[h][:groups], a.Seed, stream, 2*round-skipped+uint64(h), across)
			}
			for g := range groups {
				blocks[2*g], blocks[2*g+1] = halves[0][g], halves[1][g]
			}
		}
		words := memview.As[uint32](blocks[:groups*width])
		a.Form.Convert(r.Path, words)
		n := len(words)
		if ragged {
			n = copy(out, words[skip:])
		}
		out, index = out[n:], index+uint64(n/width)
	}
}
