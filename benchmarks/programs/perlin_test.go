package programs

import (
	"context"
	"math"
)

func setUpPerlin(t *trial) {
	width := t.size("width", 24, 512, 12288)
	height := t.size("height", 10, 320, 8192)
	octaves := t.size("octaves", 3, 6, 8)
	cellSize := float32(t.size("cellSize", 8, 128, 512))

	var permutation [256]uint8
	for k, value := range t.Perm(len(permutation)) {
		permutation[k] = uint8(value)
	}
	image := make([]uint8, width*height)

	a := perlinArgs{
		Permutation: in(t, "permutation", permutation[:]),
		Image:       out(t, "image", image, 4e-5), // fused arithmetic moves a rare pixel to the next grey
		Width:       width,
		Height:      height,
		Octaves:     octaves,
		CellSize:    cellSize,
	}
	t.run = func(ctx context.Context) error { return perlinRun(ctx, t.dev, a) }
	t.plain = func() {
		for y := range height {
			row := image[y*width:][:width]
			v := (float32(y) + 0.5) / cellSize
			for x := range row {
				u := (float32(x) + 0.5) / cellSize
				row[x] = perlinPlainPixel(&permutation, u, v, octaves)
			}
		}
	}
}

func perlinPlainPixel(permutation *[256]uint8, u, v float32, octaves int) uint8 {
	var sum, weights float32
	amplitude := float32(1)
	for range octaves {
		sum += amplitude * perlinPlainNoise(permutation, u, v)
		weights += amplitude
		amplitude /= 2
		u *= 2
		v *= 2
	}
	return uint8(128 + 127.5*(sum/weights))
}

func perlinPlainNoise(permutation *[256]uint8, u, v float32) float32 {
	cornerU := float32(math.Floor(float64(u)))
	cornerV := float32(math.Floor(float64(v)))
	column, row := uint8(int(cornerU)), uint8(int(cornerV)) // sums of bytes wrap, as the lattice does
	du, dv := u-cornerU, v-cornerV

	left := permutation[column] + row
	right := permutation[column+1] + row
	topLeft := perlinRamp(permutation[left], du, dv)
	topRight := perlinRamp(permutation[right], du-1, dv)
	bottomLeft := perlinRamp(permutation[left+1], du, dv-1)
	bottomRight := perlinRamp(permutation[right+1], du-1, dv-1)

	across := perlinFade(du)
	top := perlinBlend(topLeft, topRight, across)
	bottom := perlinBlend(bottomLeft, bottomRight, across)
	return perlinBlend(top, bottom, perlinFade(dv))
}
