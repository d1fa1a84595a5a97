// The forward pass of a modulated deformable convolution, with a filter of 3 by 3, a stride of 1 and a padding of 1.
//
// A tap is one of the filter's nine places. An ordinary convolution reads, for each output pixel and tap, one input pixel.
// Here that place is moved by a learned offset, so the image is sampled between its pixels, bilinearly, with zeros beyond its edges.
// The sample is then scaled by a learned mask. A group is a run of input channels that share their offsets and masks.
//
// The samples of an image are gathered into a matrix, the columns, with a row for each channel and tap and a column for each pixel.
// The output is the product of the weights with that matrix.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/linalg"
)

const deformableTaps = 9

type deformableShape struct {
	Images, Channels, Groups, Filters, Height, Width int
}

type deformableArgs struct {
	deformableShape
	Input   backend.Buffer[float32] // [image][channel][pixel]
	Offsets backend.Buffer[float32] // [image][group][tap][down, right][pixel]
	Masks   backend.Buffer[float32] // [image][group][tap][pixel]
	Weights backend.Buffer[float32] // [filter][channel][tap]
	Columns backend.Buffer[float32] // [channel][tap][pixel], of one image
	Output  backend.Buffer[float32] // [image][filter][pixel]
	Image   int                     // the one that is being gathered
}

// deformableCorner is one of the four pixels around a sample, and its share in that.
type deformableCorner struct {
	pixel int
	share float32
}

// corner gives a pixel beyond the edges no share, and an index that is safe to read.
func (s deformableShape) corner(row, col int, share float32) deformableCorner {
	if row < 0 || row >= s.Height || col < 0 || col >= s.Width {
		return deformableCorner{}
	}
	return deformableCorner{row*s.Width + col, share}
}

// deformableGather samples one tap of one output pixel, in all the channels of a group. z counts the taps of all groups.
//
//lockstep:kernel
func deformableGather(x, y, z int, a *deformableArgs) {
	group, tap := z/deformableTaps, z%deformableTaps
	pixels := a.Height * a.Width
	pixel := y*a.Width + x
	field := a.Image*a.Groups*deformableTaps + z
	atY := float32(y+tap/3-1) + a.Offsets.Data()[2*field*pixels+pixel]
	atX := float32(x+tap%3-1) + a.Offsets.Data()[(2*field+1)*pixels+pixel]
	mask := a.Masks.Data()[field*pixels+pixel]

	top, left := kmath.Floor(atY), kmath.Floor(atX)
	down, right := atY-top, atX-left
	row, col := int(top), int(left)
	corners := [4]deformableCorner{
		a.corner(row, col, (1-down)*(1-right)),
		a.corner(row, col+1, (1-down)*right),
		a.corner(row+1, col, down*(1-right)),
		a.corner(row+1, col+1, down*right),
	}

	perGroup := a.Channels / a.Groups
	for channel := group * perGroup; channel < (group+1)*perGroup; channel++ {
		plane := a.Input.Data()[(a.Image*a.Channels+channel)*pixels:][:pixels]
		var sample float32
		for _, corner := range corners {
			sample += corner.share * plane[corner.pixel]
		}
		a.Columns.Data()[(channel*deformableTaps+tap)*pixels+pixel] = mask * sample
	}
}

// deformableRun convolves the images in turn, so that only one image's columns need room.
func deformableRun(ctx context.Context, dev backend.Device, a deformableArgs) error {
	pixels := a.Height * a.Width
	depth := a.Channels * deformableTaps
	weights := linalg.Matrix[float32]{Rows: a.Filters, Cols: depth, Stride: depth, Data: a.Weights}
	columns := linalg.Matrix[float32]{Rows: depth, Cols: pixels, Stride: pixels, Data: a.Columns}
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for a.Image = range a.Images {
			planes, err := a.Output.Slice(a.Image*a.Filters*pixels, (a.Image+1)*a.Filters*pixels)
			if err != nil {
				return err
			}
			output := linalg.Matrix[float32]{Rows: a.Filters, Cols: pixels, Stride: pixels, Data: planes}
			if err := deformableGatherKernel.Run(ctx, dev, a.Width, a.Height, a.Groups*deformableTaps, a); err != nil {
				return err
			}
			if err := linalg.MulInto(ctx, output, weights, columns); err != nil {
				return err
			}
		}
		return nil
	})
}
