// Package photonwords sees a photon as the sixteen words that a .npy file has.
package photonwords

import (
	"math"
	"sync"

	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/sphoton"
)

// Wide is the bits of a photon of f8.
type Wide = [16]uint64

// AreFloats says which words are floats. The others are integers.
var AreFloats = sync.OnceValue(func() (floats [16]bool) {
	for word, leaf := range layout.Of[sphoton.Photon]().Leaves() {
		floats[word] = leaf.Type.Name == "float32"
	}
	return floats
})

// Narrow rounds the floats to f4.
func Narrow(wide *Wide) (p sphoton.Photon) {
	narrow := memview.View[[16]uint32](&p)
	for word, isFloat := range AreFloats() {
		if isFloat {
			narrow[word] = narrowFloat(wide[word])
		} else {
			narrow[word] = Integer(wide[word])
		}
	}
	return p
}

// Integer reads one of a Wide. It may be a 64-bit one in place, as Opticks widens it, or the f4 widened as a float.
func Integer(bits uint64) uint32 {
	if bits > math.MaxUint32 {
		return narrowFloat(bits)
	}
	return uint32(bits)
}

func narrowFloat(bits uint64) uint32 { return math.Float32bits(float32(math.Float64frombits(bits))) }
