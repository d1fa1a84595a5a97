package qcerenkov

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/texunit"
)

// What the assembly takes, and the code that feeds it.

// vectorTable is a texture with its modes turned into numbers. Pairs are by axis.
type vectorTable struct {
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

// newVectorTable reports false if the path has no vectors, or 32-bit indices cannot reach every texel.
func newVectorTable[T backend.Texel](path backend.Path, texture *backend.Texture[T]) (t vectorTable, ok bool) {
	texels, opts := memview.As[float32](texture.Data()), texture.Options()
	if path.Lanes() == 0 || len(texels) > math.MaxInt32 {
		return t, false
	}
	t = vectorTable{texels: &texels[0], channels: uint32(memview.Size[T]() / 4), scale: 512}
	if opts.Normalized {
		t.shift = uint32(texunit.Precision(texture.Width(), texture.Height())) - 9
		t.scale = float32(int(512) << t.shift)
	}
	var repeats uint32
	switch {
	case opts.Address == cumath.Border:
		t.border = math.MaxUint32
	case opts.Address == cumath.Clamp || !opts.Normalized:
		t.clamp = math.MaxUint32
	case opts.Address == cumath.Mirror:
		t.mirror, repeats = math.MaxUint32, 2
	default:
		repeats = 1
	}
	for axis, n := range []uint32{uint32(texture.Width()), uint32(texture.Height())} {
		t.last[axis], t.period[axis], t.factor[axis], t.lowest[axis], t.highest[axis] = n-1, repeats*n, n, -2, 2
		if !opts.Normalized {
			t.factor[axis], t.highest[axis] = 1, float32(n+2)
		} else if repeats > 0 {
			t.repeat = float32(repeats) * t.scale
			t.lowest[axis], t.highest[axis], t.perRepeat = -1<<24, 1<<24, 1/t.repeat
		}
	}
	return t, true
}

const tileValues = 512

// sampleTile has a coordinate for each value, so a float4's is there four times.
type sampleTile struct {
	table vectorTable
	x, y  [tileValues]float32
}

// spread sets a texel's coordinate.
func (t *sampleTile) spread(axis *[tileValues]float32, texel int, value float32) {
	if t.table.channels == 1 {
		axis[texel] = value
	} else {
		*(*[4]float32)(axis[4*texel:]) = [4]float32{value, value, value, value}
	}
}

func (t *sampleTile) sample(path backend.Path, filter cumath.Filter, out []float32) {
	vectors := func(out []float32, start int) {
		if filter == cumath.Linear {
			linearVectors(path, t, &out[0], uint64(4*start), len(out)/path.Lanes())
		} else {
			pointVectors(path, t, &out[0], uint64(4*start), len(out)/path.Lanes())
		}
	}
	whole := len(out) - len(out)%path.Lanes()
	if whole > 0 {
		vectors(out[:whole], 0)
	}
	if whole < len(out) {
		var last [16]float32
		vectors(last[:path.Lanes()], whole)
		copy(out[whole:], last[:])
	}
}

// vectorArgs begins with the step, so that the assembly can use its fields' offsets.
type vectorArgs struct {
	step         step
	Seed, Offset uint64
	low, spacing float32
	// The exact look-up has a row of samples, and the other a table and the row's coordinate.
	samples   *float32
	width, y  float32
	table     vectorTable
	exhausted [16]uint32 // by lane
}

func (a *cerenkovArgs) newVectorArgs() *vectorArgs {
	return &vectorArgs{Seed: a.Seed, Offset: a.Offset, low: a.Low, spacing: a.Spacing, width: float32(a.Width)}
}

func (v *vectorArgs) photons(path backend.Path, id uint64, out []photon) (exhausted uint64) {
	// run makes whole vectors, and counts the lanes that are wanted.
	run := func(out []photon, id uint64, wanted int) {
		if v.samples != nil {
			exactVectors(path, v, &out[0], id, len(out)/path.Lanes())
		} else {
			textureVectors(path, v, &out[0], id, len(out)/path.Lanes())
		}
		for _, n := range v.exhausted[:wanted] {
			exhausted += uint64(n)
		}
		clear(v.exhausted[:])
	}
	whole := len(out) - len(out)%path.Lanes()
	if whole > 0 {
		run(out[:whole], id, path.Lanes())
	}
	if whole < len(out) {
		var last [16]photon
		run(last[:path.Lanes()], id+uint64(whole), len(out)-whole)
		copy(out[whole:], last[:])
	}
	return exhausted
}
