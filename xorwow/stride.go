package xorwow

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// A GPU thread moves from one state to its next, a block of threads further on, by a fixed
// jump M. Look-ups in shared memory limit its speed, and M as a plain matrix takes 160.
//
// But any state is made by feeding five words, fed[0] first, into the empty generator, one at
// each step. M commutes with the step, so the share of fed[j] in word 4-i of the result depends
// only on i+j: the 5 by 5 matrix of these maps H is symmetric. Hence
//
//	word 4-i = (sum over j of H[i+j])(fed[i]) + sum over j other than i of H[i+j](fed[i] + fed[j])
//
// and each pair's term serves two words, which makes 15 maps rather than 25. That is done for
// the low 30 bits of the fed words. With the ten top bits apart, a jump takes 100 look-ups.

const (
	stateWords  = len(vector{})
	groupBits   = 5 // so that a warp's look-ups in one table fall in different banks
	groupValues = 1 << groupBits
	wordGroups  = 32 / groupBits
	topBits     = 32 % groupBits
)

// strideTable is Stride in xorwow.cu.
type strideTable struct {
	pairs [stateWords * (stateWords + 1) / 2][wordGroups][groupValues]uint32 // i and j ≤ i, by rows
	tops  [2][stateWords][groupValues]uint32                                 // fed[4]'s top bits are the lowest
}

var blockStride = backend.NewConstant("xorwow stride", func() []uint32 {
	table := []strideTable{newStrideTable(kernelabi.BlockThreads)}
	return memview.As[uint32](table)
})

func newStrideTable(subsequences uint64) (t strideTable) {
	jump := jumpMatrix(bySubsequences, subsequences).byBytes()
	image := func(fed vector) vector {
		v := fedState(fed)
		jump.apply(&v)
		return v
	}
	for value := range uint32(groupValues) {
		for group := range wordGroups {
			bits := value << (groupBits * group)
			all := image(vector{bits, bits, bits, bits, bits})
			for i := range stateWords {
				var one vector
				one[i] = bits
				one = image(one)
				row := t.pairs[i*(i+1)/2:]
				for j := range i {
					row[j][group][value] = one[stateWords-1-j]
				}
				row[i][group][value] = all[stateWords-1-i]
			}
		}
		for half := range t.tops {
			var fed vector
			for i := range fed {
				fed[i] = value << (groupBits * half) >> (topBits * (stateWords - 1 - i)) << (32 - topBits)
			}
			for i, word := range image(fed) {
				t.tops[half][i][value] = word
			}
		}
	}
	return t
}

// fedState adds a word to the newest of the empty state at each of five steps.
func fedState(fed vector) (v vector) {
	for _, word := range fed {
		v.step()
		v[stateWords-1] ^= word
	}
	return v
}
