package randconv

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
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
	HostNormals         // as curandGenerateNormal, whose adding of the mean 0 turns -0 into +0
)

// IsNormal reports whether the values come in pairs.
func (f Form) IsNormal() bool { return f == Normals || f == HostNormals }

// Width is the number of 32-bit words of output in a value.
func (f Form) Width() int {
	if f == Uniforms64 || f == Uniforms64OfOneWord {
		return 2
	}
	return 1
}

// CellWords is the fewest words of output that are made together.
func (f Form) CellWords() int {
	if f.IsNormal() {
		return 2
	}
	return f.Width()
}

// Input is the part of out where Convert expects the words.
func (f Form) Input(out []uint32) []uint32 {
	if f == Uniforms64OfOneWord {
		return out[len(out)/2:]
	}
	return out
}

const negativeZeroBits = 1 << 31

// Convert turns words into values in place. For normals their number is even.
func (f Form) Convert(path backend.Path, out []uint32) {
	switch f {
	case Uniforms:
		convertUniforms(path, out)
	case Normals:
		convertNormals(path, out, math.Float32frombits(negativeZeroBits))
	case HostNormals:
		convertNormals(path, out, 0)
	case Uniforms64:
		convertUniforms64(path, out)
	case Uniforms64OfOneWord:
		values := memview.As[float64](out)
		for i, w := range f.Input(out) {
			values[i] = Uniform64OfOneWord(w)
		}
	}
}

func convertUniforms(path backend.Path, out []uint32) {
	if lanes := path.Lanes(); lanes > 0 && len(out) >= lanes {
		vectors := len(out) / lanes
		uniformVectors(path, nil, &out[0], 0, vectors)
		out = out[vectors*lanes:]
	}
	for i, w := range out {
		out[i] = math.Float32bits(Uniform(w))
	}
}

func convertUniforms64(path backend.Path, out []uint32) {
	if lanes := path.Lanes(); lanes > 0 && len(out) >= lanes {
		vectors := len(out) / lanes
		uniform64Vectors(path, nil, &out[0], 0, vectors)
		out = out[vectors*lanes:]
	}
	values := memview.As[float64](out)
	for i, pair := range memview.As[[2]uint32](out) {
		values[i] = Uniform64(pair[0], pair[1])
	}
}

// Tile is the number of words that a twin makes and converts while they are in the first-level cache.
const Tile = 3072

// ShortRow is the length, in values, below which rows are better made with FillShortRows.
const ShortRow = 48

// FillShortRows fills out with whole rows of length values, converting many
// rows at once. The words of each tile come from next, in rows pitch words long.
func (f Form) FillShortRows(path backend.Path, out []uint32, length int, next func(words []uint32, pitch int)) {
	width := length * f.Width()
	padded := width // to whole pairs of normals
	if f.IsNormal() {
		padded += width % 2
	}
	scratch := make([]uint32, min(Tile/padded, len(out)/width)*padded)
	for len(out) > 0 {
		rows := min(len(scratch)/padded, len(out)/width)
		tile := scratch[:rows*padded]
		words := f.Input(tile)
		next(words, len(words)/rows)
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
