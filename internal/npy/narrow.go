package npy

import "math"

// NarrowFloat gives the bits of the f4 that is nearest to an f8.
func NarrowFloat(bits uint64) uint32 { return math.Float32bits(float32(math.Float64frombits(bits))) }

// NarrowInteger is for a record of f4 that has an integer's bits in place, and was widened to f8.
// The integer may be in place still, as Opticks widens a photon's, or have been widened as a float.
func NarrowInteger(bits uint64) uint32 {
	if bits > math.MaxUint32 {
		return NarrowFloat(bits)
	}
	return uint32(bits)
}
