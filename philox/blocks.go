package philox

import "github.com/lockstep/lockstep/backend"

// blockWords is the number of words in a block.
const blockWords = 4

// block is the output of the Philox function for one counter.
type block = [blockWords]uint32

// direction says which half of the counter a run of blocks counts in.
type direction int

const (
	along  direction = iota // successive blocks of one subsequence
	across                  // one block of successive subsequences
)

// blockRun is the start of a run of blocks, as the assembly takes it.
type blockRun struct {
	Seed    uint64
	counter [4]uint32
}

const (
	// One turn of the assembly's loop makes this many blocks.
	blocksPerTurnAVX2   = 12
	blocksPerTurnAVX512 = 32
	// Fewer blocks than this are made faster one by one than by a whole turn.
	fewestVectorBlocks = 3
)

// fillBlocks writes the run of blocks that starts at a block number of a subsequence.
func fillBlocks(path backend.Path, out []block, seed, subsequence, number uint64, d direction) {
	counting := &number
	if d == across {
		counting = &subsequence
	}
	for path.Lanes() > 0 && len(out) >= fewestVectorBlocks {
		run := blockRun{seed, [4]uint32{uint32(number), uint32(number >> 32), uint32(subsequence), uint32(subsequence >> 32)}}
		// The assembly counts in 32 bits, so it must stop where the low word would carry.
		beforeCarry := 1<<32 - int(uint32(*counting))
		n := run.fillSome(path, d, out[:min(len(out), beforeCarry)])
		out = out[n:]
		*counting += uint64(n)
	}
	for i := range out {
		writeBlock(&out[i], seed, subsequence, number)
		*counting++
	}
}

// fillSome writes the whole turns of out, or all of it if it is less than a turn, and counts the blocks.
func (run *blockRun) fillSome(path backend.Path, d direction, out []block) int {
	perTurn := blocksPerTurnAVX2
	if path == backend.AVX512 {
		perTurn = blocksPerTurnAVX512
	}
	if turns := len(out) / perTurn; turns > 0 {
		run.doTurns(path, d, &out[0], turns)
		return turns * perTurn
	}
	var turn [blocksPerTurnAVX512]block
	run.doTurns(path, d, &turn[0], 1)
	return copy(out, turn[:])
}

func (run *blockRun) doTurns(path backend.Path, d direction, out *block, turns int) {
	if d == along {
		blocksAlong(path, run, &out[0], 0, turns)
	} else {
		blocksAcross(path, run, &out[0], 0, turns)
	}
}
