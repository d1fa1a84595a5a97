// Package texvector is cumath.Tex2D on the CPU's vector paths.
package texvector

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/texunit"
)

// Table is a texture with its modes turned into numbers, so that one routine of
// assembly serves them all. Pairs are by axis.
type Table struct {
	texels *float32
	// A coordinate is limited, multiplied by scale, rounded down, and reduced modulo repeat.
	lowest, highest          [2]float32
	scale, repeat, perRepeat float32
	// Times factor >> shift, it is then in 512ths of a texel.
	factor [2]uint32
	shift  uint32
	// Indices repeat with period, if that is not 0.
	last, period          [2]uint32
	channels              uint32
	mirror, clamp, border uint32 // masks
}

// vectorTable is the name under which the assembly finds a Table's fields. Every
// package whose assembly samples a texture declares it.
type vectorTable Table

const (
	positionBits = 9 // after the point, in a position
	allLanes     = math.MaxUint32
	// From here on every float32 is even, and so at the start of a repeat.
	evenFloats = 1 << 24
)

// NewTable takes a texture among a twin's arguments. It reports false if the
// path has no vectors, or 32-bit indices cannot reach every texel.
func NewTable[T backend.Texel](path backend.Path, texture *backend.Texture[T]) (t Table, ok bool) {
	texels, opts := memview.As[float32](texture.Data()), texture.Options()
	if path.Lanes() == 0 || len(texels) > math.MaxInt32 {
		return t, false
	}
	t = Table{texels: &texels[0], channels: uint32(memview.Size[T]() / 4), scale: 1 << positionBits}
	if opts.Normalized {
		precision := texunit.Precision(texture.Width(), texture.Height())
		t.shift = uint32(precision - positionBits)
		t.scale = float32(int(1) << precision)
	}
	var copies uint32 // of the table in one repeat
	switch {
	case opts.Address == cumath.Border:
		t.border = allLanes
	case opts.Address == cumath.Clamp || !opts.Normalized:
		t.clamp = allLanes
	case opts.Address == cumath.Mirror:
		t.mirror = allLanes
		copies = 2
	default:
		copies = 1
	}
	if copies > 0 {
		t.repeat = float32(copies) * t.scale
		t.perRepeat = 1 / t.repeat
	}
	t.setAxis(0, uint32(texture.Width()), copies, opts.Normalized)
	t.setAxis(1, uint32(texture.Height()), copies, opts.Normalized)
	return t, true
}

func (t *Table) setAxis(axis int, size, copies uint32, normalized bool) {
	const margin = 2 // beyond an edge, past which nothing changes
	t.last[axis] = size - 1
	t.period[axis] = copies * size
	t.factor[axis] = size
	switch {
	case !normalized:
		t.factor[axis] = 1
		t.lowest[axis], t.highest[axis] = -margin, float32(size+margin)
	case copies > 0:
		t.lowest[axis], t.highest[axis] = -evenFloats, evenFloats
	default:
		t.lowest[axis], t.highest[axis] = -margin, margin
	}
}
