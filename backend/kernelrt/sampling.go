package kernelrt

import (
	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/gpumodel/texunit"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

const (
	positionBits = 9 // after the point, in a position
	// From here on every float32 is even, and so at the start of a repeat.
	evenFloats = 1 << 24
	// So far beyond an edge, nothing changes any more.
	margin = 2
)

// sampling describes a texture to vector code.
func sampling(texture *generated.Handle) kernelabi.Sampling {
	s, opts := kernelabi.Sampling{Scale: 1 << positionBits}, texture.Sampler
	if opts.Filter == cumath.Linear {
		s.Linear = 1
	}
	if opts.Normalized {
		precision := texunit.Precision(texture.Width, texture.Height)
		s.Shift, s.Scale = uint32(precision-positionBits), float32(int(1)<<precision)
	}
	var copies uint32 // of the texture in one repeat
	switch {
	case opts.Address == cumath.Border:
		s.Border = 1
	case opts.Address == cumath.Clamp || !opts.Normalized:
		s.Clamp = 1
	case opts.Address == cumath.Mirror:
		s.Mirror, copies = 1, 2
	default:
		copies = 1
	}
	if copies > 0 {
		s.Repeat = float32(copies) * s.Scale
		s.PerRepeat = 1 / s.Repeat
	}
	for axis, size := range [2]uint32{uint32(texture.Width), uint32(texture.Height)} {
		s.Last[axis], s.Period[axis], s.Factor[axis] = size-1, copies*size, size
		switch {
		case !opts.Normalized:
			s.Factor[axis] = 1
			s.Lowest[axis], s.Highest[axis] = -margin, float32(size+margin)
		case copies > 0:
			s.Lowest[axis], s.Highest[axis] = -evenFloats, evenFloats
		default:
			s.Lowest[axis], s.Highest[axis] = -margin, margin
		}
	}
	return s
}
