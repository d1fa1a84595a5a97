package ptxrun

import (
	"errors"
	"math"
	"slices"
)

const warpThreads = 32

// warp is threads that can wait for one another. They take turns, the last first, as they may on a GPU.
type warp struct {
	threads [warpThreads]*thread
	*block
}

// block is warps that share memory, and that can wait for one another at a barrier.
type block struct {
	shared []byte
	warps  []*warp // that did not end in their first turn
	// sinceBarrier has the uses that the threads have made of each byte, if they are the t of Together.
	sinceBarrier map[memberPlace]history
}

// passBarrier lets the threads go on, if all that have not ended are there.
func (b *block) passBarrier() {
	var waiting []*thread
	for _, w := range b.warps {
		for _, t := range w.threads {
			if !t.done && t.barrier == nil {
				return
			}
			if !t.done {
				waiting = append(waiting, t)
			}
		}
	}
	if len(waiting) == 0 {
		return
	}
	for _, t := range waiting {
		if isCount := len(t.barrier.operands) > 1; isCount { // of a predicate that always holds
			t.registers[t.barrier.operands[0]] = uint64(len(waiting))
		}
		t.barrier = nil
	}
	clear(b.sinceBarrier)
}

// A warp lets the others run after so many votes, in case it never ends.
const votesInSlice = 256

// runAWhile reports whether all the threads have ended.
func (w *warp) runAWhile() (done bool) {
	for range votesInSlice {
		for _, t := range slices.Backward(w.threads[:]) {
			t.runAWhile()
		}
		live := slices.DeleteFunc(slices.Clone(w.threads[:]), func(t *thread) bool { return t.done })
		if slices.ContainsFunc(live, func(t *thread) bool { return t.barrier != nil }) && slices.ContainsFunc(live, func(t *thread) bool { return t.waitsAt != nil }) {
			live[0].stop(errors.New("some threads of a warp wait for the rest, which wait for the block: that is a bug in lockstep-gen"))
		}
		if len(live) == 0 || slices.ContainsFunc(live, func(t *thread) bool { return t.waitsAt == nil }) {
			return len(live) == 0
		}
		release(live)
	}
	return false
}

// release lets the threads pass the instruction at which they all wait.
func release(threads []*thread) {
	in, ballot := threads[0].waitsAt, uint64(0)
	isVote := len(in.operands) > 1
	for _, t := range threads {
		if t.waitsAt != in || uint32(t.registers[in.operands[len(in.operands)-1]]) != math.MaxUint32 {
			t.stop(errors.New("the threads of a warp wait in different places, or not for all: that is a bug in lockstep-gen"))
		}
		if isVote {
			ballot |= t.registers[in.operands[1]] & 1 << (t.registers[threadIndex] % warpThreads)
		}
	}
	for _, t := range threads {
		if t.waitsAt = nil; isVote {
			t.registers[in.operands[0]] = ballot
		}
	}
}

func (t *thread) voteAlone(in *instruction) {
	if uint32(t.registers[in.operands[2]]) != 1<<(t.registers[threadIndex]%warpThreads) {
		t.stop(errors.New("a thread votes with others than those that are with it: that is a bug in lockstep-gen"))
	}
	t.registers[in.operands[0]] = t.registers[in.operands[1]]
}
