// Package randconv is cuRAND's conversions of random words to uniforms and
// normals, one at a time and a tile at a time.
package randconv

import (
	"math"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/sineunit"
)

// Form is how words become values; lockstep::Form in math.cuh is numbered alike.
type Form uint32

// The forms.
const (
	Words Form = iota
	Uniforms
	Normals             // two words make two values
	Uniforms64          // two words make a float64
	Uniforms64OfOneWord // as Philox's curand_uniform_double
)

// Width is the number of 32-bit words of output in a value.
func (f Form) Width() int {
	if f >= Uniforms64 {
		return 2
	}
	return 1
}

// The products in these conversions are exact, so fusing cannot change them.

// Uniform is cuRAND's float32 in (0, 1].
func Uniform(w uint32) float32 { return float32(w)*0x1p-32 + 0x1p-33 }

// Uniform64 is cuRAND's float64 of 53 bits, in (0, 1].
func Uniform64(a, b uint32) float64 { return float64(int64(a)^int64(b)<<21)*0x1p-53 + 0x1p-54 }

// Uniform64OfOneWord is cuRAND's float64 of 32 bits, in (0, 1].
func Uniform64OfOneWord(w uint32) float64 { return float64(int64(w)+1) * 0x1p-32 }

// NormalPair is cuRAND's Box-Muller transform as the GPU computes it.
func NormalPair(a, b uint32) [2]float32 {
	const step = 0x1.921fb6p-30
	radius := cumath.Sqrt(-2 * cumath.Log(Uniform(a)))
	angle := cumath.FMA(float32(b), step, step/2)
	return [2]float32{radius * cumath.FastSin(angle), radius * cumath.FastCos(angle)}
}

// Input is the part of out where Convert expects the words.
func (f Form) Input(out []uint32) []uint32 {
	if f == Uniforms64OfOneWord {
		return out[len(out)/2:]
	}
	return out
}

// Convert turns words into values in place. For normals their number is even.
func (f Form) Convert(path backend.Path, out []uint32) {
	lanes := path.Lanes()
	if lanes > 0 && len(out) >= lanes && (f == Uniforms || f == Uniforms64) {
		if f == Uniforms {
			uniformVectors(path, nil, &out[0], 0, len(out)/lanes)
		} else {
			uniform64Vectors(path, nil, &out[0], 0, len(out)/lanes)
		}
		out = out[len(out)-len(out)%lanes:]
	}
	switch f {
	case Uniforms:
		for i, w := range out {
			out[i] = math.Float32bits(Uniform(w))
		}
	case Normals:
		if lanes > 0 {
			vectorNormals(path, out)
			return
		}
		for i, pair := range memview.As[[2]uint32](out) {
			memview.As[[2]float32](out)[i] = NormalPair(pair[0], pair[1])
		}
	case Uniforms64:
		values := memview.As[float64](out)
		for i, pair := range memview.As[[2]uint32](out) {
			values[i] = Uniform64(pair[0], pair[1])
		}
	case Uniforms64OfOneWord:
		values := memview.As[float64](out)
		for i, w := range f.Input(out) {
			values[i] = Uniform64OfOneWord(w)
		}
	}
}

func vectorNormals(path backend.Path, out []uint32) {
	step := 2 * path.Lanes()
	whole := len(out) - len(out)%step
	if whole > 0 {
		normalVectors(path, tables(), &out[0], 0, whole/step)
	}
	if rest := out[whole:]; len(rest) > 0 {
		var last [32]uint32
		copy(last[:], rest)
		normalVectors(path, tables(), &last[0], 0, 1)
		copy(rest, last[:])
	}
}

// sineTables is the sine unit, arranged for gathers.
type sineTables struct {
	squares  *[1 << 15]uint32 // by offset/4: the offset's square, and its inverse's << 16
	segments *[64][2]uint32   // A, and B << 16 | -C
}

var tables = sync.OnceValue(func() *sineTables {
	t := &sineTables{new([1 << 15]uint32), new([64][2]uint32)}
	for i := range uint32(len(t.squares)) {
		square := sineunit.Square(i << 2)
		t.squares[i] |= square
		t.squares[i^(1<<15-1)] |= square << 16
	}
	for i, s := range sineunit.Segments {
		t.segments[i] = [2]uint32{uint32(s.A), uint32(s.B<<16 | -s.C)}
	}
	return t
})

// Tile is the number of words that a twin makes and converts while they are in the first-level cache.
const Tile = 3072

// ShortRow is the length, in values, below which rows are better made with FillShortRows.
const ShortRow = 48

// FillShortRows fills out with whole rows of length values, converting many
// rows at once. The words of each tile come from next, in rows pitch words long.
func (f Form) FillShortRows(path backend.Path, out []uint32, length int, next func(words []uint32, pitch int)) {
	width := length * f.Width()
	padded := width
	if f == Normals {
		padded += width % 2
	}
	scratch := make([]uint32, min(Tile/padded, len(out)/width)*padded)
	for len(out) > 0 {
		rows := min(len(scratch)/padded, len(out)/width)
		tile := scratch[:rows*padded]
		next(f.Input(tile), len(f.Input(tile))/rows)
		f.Convert(path, tile)
		switch {
		case padded == width:
			copy(out, tile)
		case width == 1:
			for row := range rows {
				out[row] = tile[2*row]
			}
		default:
			for row := range rows {
				copy(out[row*width:][:width], tile[row*padded:])
			}
		}
		out = out[rows*width:]
	}
}
