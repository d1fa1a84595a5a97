// The program perlin draws a grey image of Perlin's gradient noise. Each point of a square lattice has a gradient,
// a unit vector that is chosen by hashing the point's coordinates with a permutation of 0 to 255. The noise at a place
// is a smooth blend of four ramps, one from each corner of its cell, that are zero at the corner and rise along its
// gradient. An octave is one layer of such noise, with twice the frequency and half the amplitude of the one before.
// A pixel is the weighted mean of the octaves at its centre, with −1 to 1 mapped to the bytes 0 to 255.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

const perlinDiagonal = 0.70710678 // √½

var perlinGradients = [8][2]float32{
	{1, 0}, {perlinDiagonal, perlinDiagonal},
	{0, 1}, {-perlinDiagonal, perlinDiagonal},
	{-1, 0}, {-perlinDiagonal, -perlinDiagonal},
	{0, -1}, {perlinDiagonal, -perlinDiagonal},
}

type perlinArgs struct {
	Permutation   backend.Buffer[uint8] // of 256 elements
	Image         backend.Buffer[uint8] // by rows
	Width, Height int
	Octaves       int
	CellSize      float32 // of the first octave, in pixels
}

// perlinPixel adds up the octaves of one pixel.
//
//lockstep:kernel
func perlinPixel(x, y int, a *perlinArgs) {
	u := (float32(x) + 0.5) / a.CellSize
	v := (float32(y) + 0.5) / a.CellSize
	var sum, weights float32
	amplitude := float32(1)
	for range a.Octaves {
		sum += amplitude * perlinNoise(a.Permutation.Data(), u, v)
		weights += amplitude
		amplitude /= 2
		u *= 2
		v *= 2
	}
	// The noise is at most √½ in size, so the byte cannot overflow.
	a.Image.Data()[y*a.Width+x] = uint8(128 + 127.5*(sum/weights))
}

// perlinNoise is one octave at (u, v), on a lattice whose cells have sides of 1.
func perlinNoise(permutation []uint8, u, v float32) float32 {
	cornerU, cornerV := kmath.Floor(u), kmath.Floor(v)
	column, row := int(cornerU), int(cornerV)
	du, dv := u-cornerU, v-cornerV

	// A corner's hash is permutation[permutation[column] + row], with both indices modulo 256.
	left := int(permutation[column&255]) + row
	right := int(permutation[(column+1)&255]) + row
	topLeft := perlinRamp(permutation[left&255], du, dv)
	topRight := perlinRamp(permutation[right&255], du-1, dv)
	bottomLeft := perlinRamp(permutation[(left+1)&255], du, dv-1)
	bottomRight := perlinRamp(permutation[(right+1)&255], du-1, dv-1)

	across := perlinFade(du)
	top := perlinBlend(topLeft, topRight, across)
	bottom := perlinBlend(bottomLeft, bottomRight, across)
	return perlinBlend(top, bottom, perlinFade(dv))
}

// perlinRamp is the height of a corner's ramp at the offset (du, dv) from it.
func perlinRamp(hash uint8, du, dv float32) float32 {
	gradient := perlinGradients[hash%8]
	return gradient[0]*du + gradient[1]*dv
}

// perlinFade rises from 0 to 1 with no slope or curvature at either end, so that the cells' edges do not show.
func perlinFade(t float32) float32 {
	return t * t * t * (t*(t*6-15) + 10)
}

func perlinBlend(from, to, share float32) float32 {
	return from + share*(to-from)
}

// perlinRun draws the image.
func perlinRun(ctx context.Context, dev backend.Device, a perlinArgs) error {
	return perlinPixelKernel.Run(ctx, dev, a.Width, a.Height, a)
}
