package philox

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

//go:generate go tool lockstep-gen

// blockWords is the number of words in a block.
const blockWords = 4

// block is the output of the Philox function for one counter.
type block = [blockWords]uint32

// blockRun is successive blocks of one subsequence, or one block of successive
// subsequences, and the form of their values. A group is four values.
type blockRun struct {
	Seed, Subsequence, Number uint64
	Form                      randconv.Form
	IsAcross                  bool
}

// first is the words of the first block.
func (run blockRun) first() (words block) {
	writeBlock(&words, run.Seed, run.Subsequence, run.Number)
	return words
}

// fill writes the whole groups of out. A group of Uniforms64 also takes the block after its own.
func (run blockRun) fill(path backend.Path, out []uint32) {
	counting := &run.Number
	if run.IsAcross {
		counting = &run.Subsequence
	}
	groupWords := blockWords * run.Form.Width()
	for len(out) >= groupWords {
		// Counting in 32 bits leaves much of the first rounds the same for all groups.
		beforeCarry := 1<<32 - int(uint32(*counting))
		groups := min(len(out)/groupWords, beforeCarry)
		drawGroupTwin.Do(backend.Range{Hi: groups, Path: path}, &groupArgs{run, memview.As[block](out), memview.As[[4]float64](out)})
		out = out[groups*groupWords:]
		*counting += uint64(groups)
	}
}

// groupArgs has two views of the output.
type groupArgs struct {
	Run     blockRun
	Blocks  []block
	Doubles [][4]float64
}

//lockstep:kernel cpu
func drawGroup(i int, a *groupArgs) {
	run := &a.Run
	if run.IsAcross {
		a.store(i, countOn(run.Subsequence, i), run.Number)
	} else {
		a.store(i, run.Subsequence, countOn(run.Number, i))
	}
}

func countOn(start uint64, i int) uint64 { return start>>32<<32 | uint64(uint32(start)+uint32(i)) }

// store draws in each case, so that each is compiled as one piece.
func (a *groupArgs) store(i int, subsequence, number uint64) {
	draw := func(number uint64) (words block) {
		writeBlock(&words, a.Run.Seed, subsequence, number)
		return words
	}
	switch a.Run.Form {
	case randconv.Words:
		a.Blocks[i] = draw(number)
	case randconv.Uniforms:
		a.Blocks[i] = converted(draw(number), randconv.Uniforms)
	case randconv.Normals:
		a.Blocks[i] = converted(draw(number), randconv.Normals)
	case randconv.HostNormals:
		a.Blocks[i] = converted(draw(number), randconv.HostNormals)
	case randconv.Uniforms64:
		v, w, of := draw(number), draw(number+1), randconv.Uniform64
		a.Doubles[i] = [4]float64{of(v[0], v[1]), of(v[2], v[3]), of(w[0], w[1]), of(w[2], w[3])}
	case randconv.Uniforms64OfOneWord:
		w, of := draw(number), randconv.Uniform64OfOneWord
		a.Doubles[i] = [4]float64{of(w[0]), of(w[1]), of(w[2]), of(w[3])}
	}
}

func converted(words block, form randconv.Form) (values block) {
	values[0], values[1] = form.OfPair(words[0], words[1])
	values[2], values[3] = form.OfPair(words[2], words[3])
	return values
}
