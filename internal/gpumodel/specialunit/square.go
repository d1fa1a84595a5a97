// Package specialunit holds the tables of the GPU's special function unit, which
// the scalar and the vector model share. Each function is a quadratic on each of
// many segments, whose square term comes from one truncated squarer.
package specialunit

// Square is the unit's truncated square of a 17-bit offset into a segment: half the sum of
// those products of two of its bits that weigh 2^18 or more, in such units. The offset's two low bits do not affect it.
//
// The high 8 bits give their whole square. Each of the next 7 gives those 8, shifted right by 1 to 7 and doubled.
// Copies that are 9 bits apart, read in fields that are 10 apart, have those shifts, and a remainder sums the fields.
func Square(offset uint32) uint32 {
	const copies = 1 | 1<<9 | 1<<18 | 1<<27 | 1<<36 | 1<<45 | 1<<54
	high := offset >> 9
	fields := uint64(high) * copies >> 1 & chosenFields[offset>>2&127]
	return high*high>>1 + uint32(fields%(1<<10-1))
}

var chosenFields = func() (masks [128]uint64) {
	for bits := range masks {
		for field := range 7 {
			masks[bits] |= uint64(bits>>(6-field)&1) * (127 >> field) << (10 * field)
		}
	}
	return masks
}()
