// Package texunit holds what the scalar and the vector model of the GPU's texture unit share.
package texunit

// Precision is the number of bits after the point that a normalized coordinate keeps.
func Precision(width, height int) uint {
	switch side := max(width, height); {
	case side > 65536:
		return 23
	case side > 8192:
		return 22
	}
	return 21
}
