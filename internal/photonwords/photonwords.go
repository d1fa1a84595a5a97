// Package photonwords sees a photon as the sixteen words that a .npy file has.
package photonwords

import (
	"math"
	"sync"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/layout"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/sphoton"
)

// Wide is the bits of a photon of f8.
type Wide = [16]uint64

// AreFloats says which words are floats. The others are integers.
var AreFloats = sync.OnceValue(func() (floats [16]bool) {
	for word, leaf := range layout.Of[sphoton.Photon]().Leaves() {
		floats[word] = bitdiff.Kind(leaf.Type.Name).IsFloat()
	}
	return floats
})

// Narrow rounds the floats to f4. An integer may be a 64-bit one in place, as Opticks widens it, or the f4 widened as a float.
func Narrow(wide *Wide) (p sphoton.Photon) {
	narrow := memview.View[[16]uint32](&p)
	for word, isFloat := range AreFloats() {
		if bits := wide[word]; isFloat || bits > math.MaxUint32 {
			narrow[word] = math.Float32bits(float32(math.Float64frombits(bits)))
		} else {
			narrow[word] = uint32(bits)
		}
	}
	return p
}
