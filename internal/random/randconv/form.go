package randconv

import (
	"github.com/lockstep/lockstep/backend"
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

// Tile is the number of words that a twin makes and then converts, while they are in the first-level cache.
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
