package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpDeformable(t *trial) {
	s := deformableShape{
		Images:   t.size("images", 2, 2, 8),
		Channels: t.size("channels", 4, 32, 256),
		Groups:   t.size("groups", 2, 4, 4),
		Filters:  t.size("filters", 3, 32, 256),
		Height:   t.size("height", 4, 32, 96),
		Width:    t.size("width", 5, 40, 96),
	}
	pixels := s.Height * s.Width
	depth := s.Channels * deformableTaps
	normal := func() float32 { return float32(t.NormFloat64()) }
	input := values(s.Images*s.Channels*pixels, normal)
	masks := values(s.Images*s.Groups*deformableTaps*pixels, t.Float32)
	offsets := values(2*len(masks), func() float32 { return 1.5 * normal() })
	weights := values(s.Filters*depth, func() float32 { return normal() / float32(math.Sqrt(float64(depth))) })
	output := make([]float32, s.Images*s.Filters*pixels)

	a := deformableArgs{
		deformableShape: s,
		Input:           in(t, "input", input),
		Offsets:         in(t, "offsets", offsets),
		Masks:           in(t, "masks", masks),
		Weights:         in(t, "weights", weights),
		Columns:         Must(backend.Alloc[float32](t.dev, "columns", depth*pixels)),
		// An element is a sum of up to 2304 terms, which cuBLAS may add in another order.
		Output: out(t, "output", output, 2e-6),
	}
	t.own(a.Columns)
	t.run = func(ctx context.Context) error { return deformableRun(ctx, t.dev, a) }

	columns := make([]float32, depth*pixels)
	corners := make([][4]deformableCorner, pixels)
	perGroup := s.Channels / s.Groups
	t.plain = func() {
		for image := range s.Images {
			for z := range s.Groups * deformableTaps {
				group, tap := z/deformableTaps, z%deformableTaps
				field := image*s.Groups*deformableTaps + z
				deformablePlainCorners(corners, offsets[2*field*pixels:][:2*pixels], tap, s)
				for channel := group * perGroup; channel < (group+1)*perGroup; channel++ {
					plane := input[(image*s.Channels+channel)*pixels:][:pixels]
					row := columns[(channel*deformableTaps+tap)*pixels:][:pixels]
					deformablePlainSample(row, plane, masks[field*pixels:][:pixels], corners)
				}
			}
			deformablePlainProduct(output[image*s.Filters*pixels:][:s.Filters*pixels], weights, columns, depth, pixels)
		}
	}
}

// deformablePlainCorners finds the corners of one tap's sample, for every pixel.
func deformablePlainCorners(corners [][4]deformableCorner, offsets []float32, tap int, s deformableShape) {
	downward, rightward := offsets[:len(corners)], offsets[len(corners):]
	for y := range s.Height {
		for x := range s.Width {
			pixel := y*s.Width + x
			atY := float32(y+tap/3-1) + downward[pixel]
			atX := float32(x+tap%3-1) + rightward[pixel]
			row, col := int(math.Floor(float64(atY))), int(math.Floor(float64(atX)))
			down, right := atY-float32(row), atX-float32(col)
			corners[pixel] = [4]deformableCorner{
				s.corner(row, col, (1-down)*(1-right)),
				s.corner(row, col+1, (1-down)*right),
				s.corner(row+1, col, down*(1-right)),
				s.corner(row+1, col+1, down*right),
			}
		}
	}
}

// deformablePlainSample fills the row of the columns for one channel and tap.
func deformablePlainSample(row, plane, masks []float32, corners [][4]deformableCorner) {
	for pixel := range row {
		c := &corners[pixel]
		upper := c[0].share*plane[c[0].pixel] + c[1].share*plane[c[1].pixel]
		lower := c[2].share*plane[c[2].pixel] + c[3].share*plane[c[3].pixel]
		row[pixel] = masks[pixel] * (upper + lower)
	}
}

// deformablePlainProduct adds up whole rows of the columns, so that the inner loop goes along memory.
func deformablePlainProduct(output, weights, columns []float32, depth, pixels int) {
	clear(output)
	for filter := range len(output) / pixels {
		sums := output[filter*pixels:][:pixels]
		for k, weight := range weights[filter*depth:][:depth] {
			for pixel, sample := range columns[k*pixels:][:pixels] {
				sums[pixel] += weight * sample
			}
		}
	}
}
