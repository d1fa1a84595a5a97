package main

import (
	"math/bits"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/philox"
)

//go:generate go tool lockstep-gen

// The spins are bits. Those of each colour of the checkerboard have a buffer of
// their own, in rows, so that no item reads a word that another writes.
const wordSpins = 32

// half is the spins of one colour, and their neighbours.
type half struct {
	Spins, Others backend.Buffer[uint32]
	Rows, Words   int // the words of one row
	Colour        int
}

// against gives, for each of four directions, the spins of word i that differ from their neighbour.
func (h *half) against(i int) [4]uint32 {
	spins, others := h.Spins.Data()[i], h.Others.Data()
	row, word := i/h.Words, i%h.Words
	at := func(row, word int) uint32 { return others[row*h.Words+word] }
	// One neighbour in the row has the same place in the other buffer. The second is before it or after it, by turns.
	level := others[i]
	var beside uint32
	if (row+h.Colour)%2 == 0 {
		beside = level<<1 | at(row, before(word, h.Words))>>(wordSpins-1)
	} else {
		beside = level>>1 | at(row, after(word, h.Words))<<(wordSpins-1)
	}
	above, below := at(before(row, h.Rows), word), at(after(row, h.Rows), word)
	return [4]uint32{spins ^ above, spins ^ below, spins ^ level, spins ^ beside}
}

// before and after step round a ring of n.
func before(k, n int) int {
	if k == 0 {
		return n - 1
	}
	return k - 1
}

func after(k, n int) int {
	if k+1 == n {
		return 0
	}
	return k + 1
}

type updateArgs struct {
	half
	Seed, Step uint64
	// The chances of a flip that raises the energy by 4 or by 8, in units of 2^-32.
	Chance4, Chance8 uint32
}

// update offers each spin of a word a flip, by Metropolis' rule.
//
//lockstep:kernel
func update(i int, a *updateArgs) {
	rng := philox.New(a.Seed, uint64(i), a.Step*wordSpins)
	var lucky4, lucky8 uint32
	for bit := range wordSpins {
		draw := rng.Uint32()
		if draw < a.Chance4 {
			lucky4 |= 1 << bit
		}
		if draw < a.Chance8 {
			lucky8 |= 1 << bit
		}
	}
	d := a.against(i)
	oneOrMore := d[0] | d[1] | d[2] | d[3]
	twoOrMore := d[0]&d[1] | d[2]&d[3] | (d[0]|d[1])&(d[2]|d[3])
	a.Spins.Data()[i] ^= twoOrMore | oneOrMore&lucky4 | lucky8
}

type measureArgs struct {
	half
	Broken backend.Buffer[int64] // one count
}

// measure counts the bonds between unlike spins. Every bond has one end in each colour.
//
//lockstep:kernel
func measure(i int, a *measureArgs) {
	broken := 0
	for _, differing := range a.against(i) {
		broken += bits.OnesCount32(differing)
	}
	atomic.AddInt64(&a.Broken.Data()[0], int64(broken))
}
