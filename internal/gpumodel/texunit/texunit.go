// Package texunit holds what the scalar and the vector model of the GPU's texture unit share.
package texunit

import "math"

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

// The linear filter weighs two texels in 256ths.
const weights = 256

// Slack is how far from a texel's centre, in texels, the linear filter still gives that texel alone.
const Slack = 0.5 / weights

// ShareOfNeighbour is how many 256ths of another row the linear filter mixes in
// at centre, the normalized coordinate of a row. In a tall texture the coordinate, once cut
// to its precision, no longer hits the centre.
func ShareOfNeighbour(centre float32, row, width, height int) int {
	scale := float64(int(1) << Precision(width, height))
	cut := math.Floor(float64(centre)*scale) / scale
	offset := cut*float64(height) - (float64(row) + 0.5) // exact, fused or not
	return int(math.Abs(math.Floor(offset*weights + 0.5)))
}
